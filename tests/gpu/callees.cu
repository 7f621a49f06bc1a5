// Code that a kernel does not hold itself: functions of another object, and kernels that it
// launches. Compile it with -rdc=true twice, with and without -DCALLEES, and link the two.
//   callees [children | table]
#include "example.h"

#include <string_view>

using Reader = float (*)(const float*);
__device__ float direct(const float* words);
extern __device__ Reader chosen, table[2];

// Each warp makes 100 loads of `stride` wavefronts.
template <int stride>
__device__ __forceinline__ float sumOf(const float* words) {
    float sum = 0;
#pragma unroll 1
    for (int i = 0; i < 100; ++i) sum += words[(threadIdx.x % 32 * stride + i) % 1024];
    return sum;
}

#ifdef CALLEES

__device__ __noinline__ float direct(const float* words) {
    return sumOf<4>(words);
}
__device__ __noinline__ float pointed(const float* words) {
    return sumOf<16>(words);
}
__device__ __noinline__ float other(const float* words) {
    return sumOf<2>(words);
}
__device__ Reader chosen = pointed, table[2] = {pointed, other};

#else

constexpr int blocks = 264, threads = 256;

__device__ __forceinline__ const float* sharedOnes() {
    __shared__ float words[1024];
    for (int i = threadIdx.x; i < 1024; i += blockDim.x) words[i] = 1;
    __syncthreads();
    return words;
}

__global__ void callsDirectly(float* out) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = direct(sharedOnes());
}
__global__ void callsThroughPointer(float* out) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = chosen(sharedOnes());
}
__global__ void callsFromTable(float* out, int entry) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = table[entry](sharedOnes());
}

__global__ void child(float* out) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = sumOf<8>(sharedOnes());
}
__global__ void parent(float* out) {
    for (int i = 0; i < 4; ++i) child<<<blocks, threads>>>(out);
}

void callPlainlyAndInAGraph(float* out) {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    check(cudaStreamCreate(&stream));
    callsDirectly<<<blocks, threads, 0, stream>>>(out);
    callsThroughPointer<<<blocks, threads, 0, stream>>>(out);
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    callsDirectly<<<blocks, threads, 0, stream>>>(out);
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&runnable, graph));
    check(cudaGraphLaunch(runnable, stream));
}

// The last launch calls the same entry as the second, which then names the first function.
void callFromTable(float* out) {
    callsFromTable<<<blocks, threads>>>(out, 0);
    callsFromTable<<<blocks, threads>>>(out, 1);
    Reader entries[2];
    check(cudaMemcpyFromSymbol(entries, table, sizeof entries));
    entries[1] = entries[0];
    check(cudaMemcpyToSymbol(table, entries, sizeof entries));
    callsFromTable<<<blocks, threads>>>(out, 1);
}

int main(int argc, char** argv) {
    const DeviceArray<float> out(blocks * threads);
    if (argc > 1 && std::string_view(argv[1]) == "table") {
        callFromTable(out);
    } else if (argc > 1) {
        parent<<<1, 1>>>(out);
    } else {
        callPlainlyAndInAGraph(out);
    }
    finish();
    return out.read(1)[0] != 100;
}

#endif
