// A program for test_native.py, which finds its lines by their comments.
#include "tests/host/stand_in_cuda.h"

#include <alloca.h>
#include <cstdio>
#include <ctime>
#include <poll.h>
#include <pthread.h>
#include <thread>
#include <ucontext.h>
#include <vector>

namespace {

volatile unsigned sink = 1;

double processorSeconds() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

void keep(void* memory) {
    asm volatile("" : : "r"(memory) : "memory");
}

[[gnu::always_inline]] inline void inlined() {
    standInLaunch(1); // launches inlined
}

/// Its frame is found through the frame pointer.
[[gnu::noinline]] void withAlloca() {
    keep(alloca(sink * 100));
    inlined(); // calls inlined
    keep(nullptr);
}

/// Its frame's address is kept on the stack.
[[gnu::noinline]] void realigned() {
    alignas(256) char aligned[256];
    keep(aligned);
    keep(alloca(sink * 100));
    withAlloca(); // calls with alloca
    keep(aligned);
}

void onFiber() {
    standInLaunch(2); // launches on a fiber
    keep(nullptr);
}

void runFiber() {
    std::vector<char> stack(1 << 18);
    ucontext_t home, fiber;
    getcontext(&fiber);
    fiber.uc_stack = {.ss_sp = stack.data(), .ss_flags = 0, .ss_size = stack.size()};
    fiber.uc_link = &home;
    makecontext(&fiber, onFiber, 0);
    swapcontext(&home, &fiber);
}

[[gnu::noinline]] void compute(double seconds) {
    for (const double start = processorSeconds(); processorSeconds() < start + seconds;) {
        for (int n = 0; n < 10'000; ++n) {
            sink = sink * 3 % 7;
        }
    }
}

/// Returns whether it was interrupted. Its frame pointer is not on the stack while it sleeps.
[[gnu::noinline]] bool doze(int milliseconds) {
    keep(alloca(sink * 16));
    const int result = poll(nullptr, 0, milliseconds); // sleeps
    keep(nullptr);
    return result != 0;
}

bool (*volatile dozeThroughPointer)(int) = doze;

} // namespace

int main() {
    standInStart();
    realigned(); // calls realigned
    runFiber();
    standInCapture(3); // captures first
    standInCapture(4); // captures second
    standInInstantiateAndLaunch();

    int interruptions = 0;
    std::thread worker([&] {
        pthread_setname_np(pthread_self(), "assembler");
        compute(0.3);                       // computes
        interruptions += doze(300) ? 1 : 0; // dozes
        compute(0.001);
        interruptions += dozeThroughPointer(300) ? 1 : 0; // dozes through a pointer
        for (int round = 0; round < 300; ++round) {
            compute(0.001);
            interruptions += doze(1) ? 1 : 0; // dozes briefly
        }
    });
    worker.join();
    std::printf("%d interruptions\n", interruptions);
}
