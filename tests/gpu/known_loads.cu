// Loads whose GPU metrics follow from arithmetic, each for 5 to 40 ms and with a rest before it.
// It prints the number of multiprocessors.
#include "example.h"

#include <chrono>
#include <mma.h>
#include <thread>

constexpr size_t arrayBytes = size_t{1} << 30, busBytes = size_t{256} << 20;
constexpr int copyPasses = 16, productRounds = 100000;

__device__ void waitTwentyMilliseconds() {
    unsigned long long start, time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    for (int tries = 0; tries < 50000000; ++tries) {
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
        if (time - start >= 20000000) return;
    }
}

__global__ void onAll() {
    waitTwentyMilliseconds();
}

__global__ void onOneInFour() {
    waitTwentyMilliseconds();
}

/// Reads twice as much as it writes. The arrays are far larger than any cache.
__global__ void add(const float4* a, const float4* b, float4* sum, size_t count) {
    const size_t at = (blockIdx.x * size_t{blockDim.x} + threadIdx.x) % count;
    const float4 x = a[at], y = b[at];
    sum[at] = {x.x + y.x, x.y + y.y, x.z + y.z, x.w + y.w};
}

__global__ void multiply(float* out, float value) {
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> product;
    fill_fragment(a, __float2half(value));
    fill_fragment(b, __float2half(value));
    fill_fragment(product, 0);
    for (int round = 0; round < productRounds; ++round) mma_sync(product, a, b, product);
    store_matrix_sync(out, product, 16, mem_row_major);
}

void rest() {
    finish();
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
}

int main() {
    int multiprocessors = 0;
    check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    constexpr size_t count = arrayBytes / sizeof(float4);
    DeviceArray<float4> a(count), b(count), sum(count);
    DeviceArray<float> product(16 * 16);
    void* pinned;
    check(cudaMallocHost(&pinned, busBytes));

    // As many blocks as fit, so that every multiprocessor gets some.
    int blocksOnEach = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocksOnEach, onAll, 1024, 0));
    rest();
    onAll<<<multiprocessors * blocksOnEach, 1024>>>();
    rest();
    onOneInFour<<<multiprocessors / 4, 32>>>();
    rest();
    add<<<copyPasses * count / 256, 256>>>(a, b, sum, count);
    rest();
    multiply<<<multiprocessors, 1024>>>(product, 0.001F);
    rest();
    check(cudaMemcpy(a, pinned, busBytes, cudaMemcpyHostToDevice));
    rest();
    check(cudaMemcpy(pinned, a, busBytes, cudaMemcpyDeviceToHost));
    rest();
    std::printf("result %d\n", multiprocessors);
}
