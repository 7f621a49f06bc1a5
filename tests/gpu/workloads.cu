// Programs whose records can be counted: workloads MODE [COUNT].
#include "example.h"

#include <cuda.h>
#include <nvtx3/nvToolsExtCudaRt.h>

#include <cassert>
#include <chrono>
#include <csignal>
#include <fstream>
#include <functional>
#include <map>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

// Their header is a package of its own.
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

__global__ void empty() {}

/// Launch N reads with a stride of 2^(N % 6) words, and so takes as many wavefronts.
template <int>
__global__ void numbered(unsigned stride, unsigned* out) {
    __shared__ unsigned table[1024];
    table[threadIdx.x] = stride;
    __syncwarp();
    out[threadIdx.x] = table[threadIdx.x * stride];
}

__global__ void spin(long long cycles) {
    for (const long long start = clock64(); clock64() - start < cycles;) {
    }
}

__global__ void failAssert(int zero) {
    assert(zero != 0);
}

__attribute__((noinline)) void launchEmpty(int count, cudaStream_t stream = nullptr) {
    for (int i = 0; i < count; ++i) empty<<<1, 1, 0, stream>>>();
}

/// Twelve launches: 0 and 1 alone, 2 to 4 while profiling, 5 and 6 and then 8 in a range, 11 a second later.
void launchNumbered(int) {
    const DeviceArray<unsigned> out(32);
    int next = 0;
    const auto launch = [&](int count) {
        for (; count > 0; --count, ++next) (next < 11 ? numbered<0> : numbered<1>)<<<1, 32>>>(1U << next % 6, out);
    };
    launch(2);
    cudaProfilerStart();
    launch(3);
    cudaProfilerStop();
    for (const int count : {2, 1}) {
        (Range("step"), launch(count));
        launch(1);
    }
    launch(1);
    finish();
    if (const char* wake = std::getenv("LAST_LAUNCH_AT"))
        std::this_thread::sleep_until(std::chrono::system_clock::time_point(1s * std::atol(wake)));
    launch(1);
    finish();
}

void launchOnThreads(int count) {
    std::vector<std::jthread> threads;
    for (int i = 0; i < 16; ++i)
        threads.emplace_back([=] {
            const Range range("worker");
            launchEmpty(count, cudaStreamPerThread);
            check(cudaStreamSynchronize(cudaStreamPerThread));
        });
}

/// Names, a domain, a graph of three nodes that is launched twice, the driver's own launch, and 3 MiB at the peak.
void launchWithNames(int) {
    nvtxNameOsThreadA(getpid(), "conductor");
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    check(cudaStreamCreate(&stream));
    nvtxNameCudaStreamA(stream, "pipeline");
    {
        const DeviceArray<char> one(1 << 20), two(2 << 20);
    }
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launchEmpty(3, stream);
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&runnable, graph));
    const Range outer("outer");
    const auto domain = nvtxDomainCreateA("solver");
    nvtxEventAttributes_t event{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    event.messageType = NVTX_MESSAGE_TYPE_ASCII;
    event.message.ascii = "iteration";
    for (int i = 0; i < 2; ++i) {
        nvtxDomainRangePushEx(domain, &event);
        check(cudaGraphLaunch(runnable, stream));
        nvtxDomainRangePop(domain);
    }
    CUfunction function;
    check(cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(empty)));
    cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr);
    launchEmpty(1, stream);
    finish();
    nvtxMarkA("barrier");
}

/// Prints the nanoseconds a launch, and the process's memory in KiB.
void timeLaunches(int count) {
    launchEmpty(100);
    finish();
    const auto start = Clock::now();
    launchEmpty(count);
    finish();
    const auto time = std::chrono::duration<double, std::nano>(Clock::now() - start).count() / count;
    long pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    std::printf("result %f %ld\n", time, pages * getpagesize() / 1024);
}

/// Launches while 4 GiB cross the bus.
void launchDuringCopies(int count) {
    constexpr std::size_t bytes = 1 << 30;
    void *onHost = nullptr, *onDevice = nullptr;
    cudaStream_t beside = nullptr;
    check(cudaMallocHost(&onHost, bytes));
    check(cudaMalloc(&onDevice, bytes));
    check(cudaStreamCreateWithFlags(&beside, cudaStreamNonBlocking));
    launchEmpty(1), finish();
    for (int i = 0; i < 4; ++i) check(cudaMemcpyAsync(onDevice, onHost, bytes, cudaMemcpyDefault, beside));
    launchEmpty(count), finish();
}

/// Calls that may wait for the default stream, by name.
std::map<std::string, std::function<void()>> prepareCalls() {
    constexpr std::size_t bytes = 8 << 20;
    void *pageable = std::calloc(bytes, 1), *pinned = nullptr, *onDevice = nullptr;
    check(cudaMallocHost(&pinned, bytes));
    check(cudaMalloc(&onDevice, bytes));
    const auto copy = [](void* to, void* from, cudaMemcpyKind kind, std::size_t size) {
        return [=] { check(cudaMemcpy(to, from, size, kind)); };
    };
    const auto copySoon = [=](void* to, cudaMemcpyKind kind) {
        return [=] { check(cudaMemcpyAsync(to, onDevice, 4, kind)); };
    };
    constexpr auto down = cudaMemcpyDeviceToHost, up = cudaMemcpyHostToDevice;
    return {{"download", copy(pageable, onDevice, cudaMemcpyDefault, bytes)},
            {"download-word", copy(pageable, onDevice, down, 4)},
            {"download-pinned", copy(pinned, onDevice, down, bytes)},
            {"download-async", copySoon(pageable, down)},
            {"download-async-default", copySoon(pageable, cudaMemcpyDefault)},
            {"download-async-pinned", copySoon(pinned, down)},
            {"download-pitched", [=] { check(cudaMemcpy2D(pageable, 512, onDevice, 1024, 256, 8, down)); }},
            {"download-driver", [=] { cuMemcpyDtoH(pageable, reinterpret_cast<CUdeviceptr>(onDevice), 4); }},
            {"upload", copy(onDevice, pageable, cudaMemcpyDefault, bytes)},
            {"upload-word", copy(onDevice, pageable, up, 4)},
            {"upload-pinned", copy(onDevice, pinned, up, bytes)},
            {"upload-pinned-word", copy(onDevice, pinned, up, 4)},
            {"within-device", copy(static_cast<char*>(onDevice) + 4, onDevice, cudaMemcpyDefault, 4)},
            {"free", [=] { check(cudaFree(onDevice)); }},
            {"full-queue", [] {
                 for (int i = 0; i < 100'000; ++i) spin<<<1, 1>>>(0);
             }}};
}

/// Makes each copy behind a kernel of 0.1 s, and prints whether the kernel had finished when the call returned.
void copyBehindKernels(int) {
    for (const auto& [name, call] : prepareCalls()) {
        if (name == "free" || name == "full-queue") continue;
        call(), finish(); // the first may allocate
        spin<<<1, 1>>>(200'000'000);
        const auto start = Clock::now();
        call();
        std::printf("%s %s\n", name.c_str(), Clock::now() - start > 50ms ? "waited" : "returned");
        finish();
    }
}

/// Prints the nanoseconds for a launch and the download of a word.
void timeDownloads(int count) {
    const auto download = prepareCalls().at("download-word");
    launchEmpty(1), download();
    const auto start = Clock::now();
    for (int i = 0; i < count; ++i) launchEmpty(1), download();
    std::printf("result %f\n", std::chrono::duration<double, std::nano>(Clock::now() - start).count() / count);
}

/// Captures `count` kernels and a copy to pageable memory while another thread makes such a copy, and runs the
/// graph.
void copyDuringCapture(int count) {
    const DeviceArray<int> onDevice(1);
    int captured = 0, beside = 0;
    cudaStream_t stream, other;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    for (auto* each : {&stream, &other}) check(cudaStreamCreateWithFlags(each, cudaStreamNonBlocking));
    launchEmpty(1), finish();
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launchEmpty(count - 1, stream);
    check(cudaMemcpyAsync(&captured, onDevice, sizeof captured, cudaMemcpyDeviceToHost, stream));
    std::jthread([&] { check(cudaMemcpyAsync(&beside, onDevice, sizeof beside, cudaMemcpyDeviceToHost, other)); });
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&runnable, graph));
    check(cudaGraphLaunch(runnable, stream));
    finish();
}

/// Finishes `count` launches, and is killed a second into a call that waits for a kernel of ten seconds.
/// With OUTSIDE set, ending it is left to another process.
void getStuck(const std::string& call, int count) {
    const auto calls = prepareCalls();
    const Range range("stuck");
    spin<<<1, 1>>>(0);
    launchEmpty(1), finish();
    spin<<<1, 1>>>(10'000'000); // so that the rest finish during the call
    launchEmpty(count - 1);
    spin<<<1, 1>>>(20'000'000'000);
    const std::jthread killer([] {
        if (!std::getenv("OUTSIDE")) std::this_thread::sleep_for(1s), std::raise(SIGKILL);
    });
    calls.at(call)();
    _exit(1);
}

/// While a kernel hangs, other streams finish `count` launches, three of them in a graph, a memset and a copy.
/// It is killed in cudaFree, a second later for each 50,000 launches.
void workBesideHang(int count) {
    const auto calls = prepareCalls();
    const DeviceArray<int> words(2);
    cudaStream_t beside;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    check(cudaStreamCreateWithFlags(&beside, cudaStreamNonBlocking));
    check(cudaStreamBeginCapture(beside, cudaStreamCaptureModeGlobal));
    launchEmpty(3, beside);
    check(cudaStreamEndCapture(beside, &graph));
    check(cudaGraphInstantiate(&runnable, graph));
    const auto work = [&] {
        check(cudaGraphLaunch(runnable, beside));
        check(cudaMemsetAsync(words, 0, 4, beside));
        check(cudaMemcpyAsync(static_cast<int*>(words) + 1, words, 4, cudaMemcpyDeviceToDevice, beside));
    };
    spin<<<1, 1>>>(0), work(), finish(); // loading later would wait for the GPU
    spin<<<1, 1>>>(60'000'000'000);
    work();
    std::jthread([&] { launchEmpty(10, beside); });
    launchEmpty(count - 16, beside);
    check(cudaStreamSynchronize(beside));
    const auto wait = 1s * ((count + 49'999) / 50'000);
    const std::jthread killer([=] { std::this_thread::sleep_for(wait), std::raise(SIGKILL); });
    calls.at("free")();
}

/// All of these finish `count` launches first, or queue them before a kernel that runs for seconds.
void endBadly(const std::string& mode, int count) {
    if (mode.starts_with("stuck-")) return getStuck(mode.substr(mode.find('-') + 1), count);
    spin<<<1, 1>>>(0); // loading it later would wait for the GPU
    cudaStream_t beside = nullptr;
    if (mode.starts_with("beside")) {
        launchEmpty(1), finish();
        check(cudaStreamCreateWithFlags(&beside, cudaStreamNonBlocking));
        spin<<<1, 1>>>(20'000'000'000);
    }
    launchEmpty(beside ? count - 1 : count, beside);
    if (mode != "queued") check(cudaStreamSynchronize(beside));
    if (mode == "_exit") _exit(0);
    if (mode == "beside-crash") *static_cast<volatile int*>(nullptr) = 0;
    if (mode == "beside-deaf") std::signal(SIGTERM, SIG_IGN);
    if (mode == "beside-deaf" || mode == "beside-waiting") finish();
    if (mode == "hung" || mode == "queued") spin<<<1, 1>>>(6'000'000'000);
    if (mode == "fault") std::this_thread::sleep_for(1s), failAssert<<<1, 1>>>(0), finish();
    if (mode == "waiting") std::puts("ready"), std::fflush(stdout), std::this_thread::sleep_for(60s);
    for (const auto start = Clock::now(); Clock::now() - start < 1s;)
        mode == "busy" ? spin<<<1, 1>>>(100'000) : std::this_thread::sleep_for(1ms);
    std::raise(SIGKILL);
}

int main(int argc, char** argv) {
    const std::map<std::string, std::function<void(int)>> modes{
        {"numbered", launchNumbered},
        {"threads", launchOnThreads},
        {"names", launchWithNames},
        {"timed", timeLaunches},
        {"during-copies", launchDuringCopies},
        {"timed-downloads", timeDownloads},
        {"behind-kernels", copyBehindKernels},
        {"during-capture", copyDuringCapture},
        {"work-beside-hang", workBesideHang},
        {"reset", [](int count) { launchEmpty(count), check(cudaDeviceReset()), launchEmpty(count), finish(); }},
        {"plain", [](int count) { launchEmpty(count), finish(), nvtxMarkA("barrier"); }},
        {"fork", [](int count) {
             const Range range("parent");
             for (int child = 1; child <= 3; ++child)
                 if (fork() == 0) launchEmpty(child * count), finish(), _exit(0);
             while (wait(nullptr) > 0) {
             }
         }}};
    const std::string mode = argv[1];
    const int count = argc > 2 ? std::atoi(argv[2]) : 100;
    modes.contains(mode) ? modes.at(mode)(count) : endBadly(mode, count);
}
