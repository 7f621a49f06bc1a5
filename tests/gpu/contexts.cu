// Programs that destroy a context while they hold memory: contexts MODE.
#include "example.h"

#include <cuda.h>

#include <functional>
#include <map>
#include <string>

constexpr std::size_t mebibyte = 1 << 20;

__global__ void touch(char* memory) {
    if (memory) *memory = 1;
}

void check(CUresult result) {
    check(static_cast<cudaError_t>(result)); // the two number their results alike
}

char* allocateAndTouch(std::size_t bytes) {
    char* memory = nullptr;
    check(cudaMalloc(&memory, bytes));
    touch<<<1, 1>>>(memory);
    finish();
    return memory;
}

/// Three times 256 MiB, each left to a reset.
void leaveToResets() {
    for (int round = 0; round < 3; ++round) {
        allocateAndTouch(256 * mebibyte);
        check(cudaDeviceReset());
    }
}

/// Twice an array of 64 MiB, each left to a reset.
void leaveArrays() {
    for (int round = 0; round < 2; ++round) {
        const auto format = cudaCreateChannelDesc<float>();
        cudaArray_t array = nullptr;
        check(cudaMallocArray(&array, &format, 4096, 4096));
        touch<<<1, 1>>>(nullptr);
        finish();
        check(cudaDeviceReset());
    }
}

/// 8 MiB stay in the primary context, while two others come and go. Each frees 16 MiB and leaves 32.
void destroyOtherContexts() {
    allocateAndTouch(8 * mebibyte);
    for (int round = 0; round < 2; ++round) {
        CUcontext context = nullptr;
        check(cuCtxCreate_v4(&context, nullptr, 0, 0));
        check(cudaFree(allocateAndTouch(16 * mebibyte)));
        allocateAndTouch(32 * mebibyte);
        check(cuCtxDestroy(context));
    }
}

/// 64 MiB from a pool outlive a reset, and are freed after 16 MiB more have come and gone.
void keepPooled() {
    void* pooled = nullptr;
    check(cudaMallocAsync(&pooled, 64 * mebibyte, nullptr));
    finish();
    check(cudaDeviceReset());
    check(cudaFree(allocateAndTouch(16 * mebibyte)));
    check(cudaFreeAsync(pooled, nullptr));
    finish();
}

/// The same with 64 MiB that were allocated in a green context, which borrows the primary one's memory.
void keepGreen() {
    check(cudaSetDevice(0));
    CUdevResource multiprocessors{};
    CUdevResourceDesc description = nullptr;
    CUgreenCtx green = nullptr;
    CUcontext context = nullptr;
    check(cuDeviceGetDevResource(0, &multiprocessors, CU_DEV_RESOURCE_TYPE_SM));
    check(cuDevResourceGenerateDesc(&description, &multiprocessors, 1));
    check(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    check(cuCtxFromGreenCtx(&context, green));
    check(cuCtxPushCurrent(context));
    char* const memory = allocateAndTouch(64 * mebibyte);
    check(cuCtxPopCurrent(&context));
    check(cuGreenCtxDestroy(green));
    check(cudaFree(allocateAndTouch(16 * mebibyte)));
    check(cudaFree(memory));
}

int main(int /*argc*/, char** argv) {
    const std::map<std::string, std::function<void()>> modes{{"resets", leaveToResets},
                                                             {"arrays", leaveArrays},
                                                             {"others", destroyOtherContexts},
                                                             {"pooled", keepPooled},
                                                             {"green", keepGreen}};
    modes.at(argv[1])();
}
