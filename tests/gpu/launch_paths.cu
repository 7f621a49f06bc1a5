// Every way to launch a kernel, and to end a program, that the collector has to get right.
//   launch_paths [ok | crash | abort | fail | hang | idle | once | many | input | host | varying FILE]
#include "example.h"

#include <csignal>
#include <fstream>
#include <thread>
#include <unistd.h>

__device__ __noinline__ unsigned lookUp(const unsigned* table, unsigned index) {
    return table[index];
}

// Each launch is known by its stride: the table is read with gcd(stride, 32) wavefronts.
template <int>
__global__ void strided(unsigned stride, unsigned* out) {
    __shared__ unsigned table[1024];
    for (int i = threadIdx.x; i < 1024; i += 32) table[i] = i;
    __syncwarp();
    out[threadIdx.x] = lookUp(table, threadIdx.x * stride);
}

// Every access has a pattern of its own, far more of them than the addresses pass keeps.
__global__ void scatter(const unsigned* in, unsigned* out, int rounds) {
    __shared__ unsigned table[4096];
    for (int i = threadIdx.x; i < 4096; i += blockDim.x) table[i] = i;
    __syncthreads();
    unsigned random = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
#pragma unroll 1
    for (int i = 0; i < rounds; ++i) {
        random = (random ^ random >> 15) * 2654435761U + 1;
        if (random % 5 != 0) sum += table[random >> 20] + in[random >> 22];
    }
    out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

void launchEveryWay(unsigned* out) {
    strided<0><<<1, 32>>>(1, out);
    strided<0><<<1, 4096>>>(32, out); // fails, and must not count
    cudaGetLastError();
    cudaLaunchConfig_t config{.gridDim = 1, .blockDim = 32};
    check(cudaLaunchKernelEx(&config, strided<0>, 2U, out));
    unsigned stride = 4;
    void* arguments[] = {&stride, &out};
    check(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(strided<0>), 1, 32, arguments));
    std::thread([&] {
        strided<0><<<1, 32, 0, cudaStreamPerThread>>>(8, out);
        finish();
    }).join();

    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    check(cudaStreamCreate(&stream));
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    strided<0><<<1, 32, 0, stream>>>(16, out);
    strided<0><<<1, 32, 0, stream>>>(32, out);
    strided<1><<<1, 32, 0, stream>>>(2, out);
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&runnable, graph));
    for (int i = 0; i < 2; ++i) check(cudaGraphLaunch(runnable, stream));
    finish();
    strided<0><<<1, 32>>>(4, out);
    scatter<<<512, 256>>>(out, out + 1024, 64);
}

int main(int argc, char** argv) {
    const Range beforeCuda("Before CUDA starts");
    const std::string mode = argc > 1 ? argv[1] : "ok";
    check(cudaFree(nullptr));
    if (mode == "idle") return 0;
    const DeviceArray<unsigned> out(1 << 18);
    int launches = mode == "many" ? 200 : 1;
    if (mode == "ok") launchEveryWay(out);
    if (mode == "input" && std::scanf("%d", &launches) != 1) return 9;
    if (mode == "varying") { // one launch fewer in every run but the first
        launches = std::ifstream(argv[2]) ? 2 : 3;
        std::ofstream{argv[2]};
    }
    if (mode == "host") // as JAX does: the launch queues behind a function that a thread of the driver runs
        for (int i = 0; i < 3; ++i) check(cudaLaunchHostFunc(nullptr, [](void*) { usleep(100'000); }, nullptr));
    for (int i = 0; i < launches && mode != "ok"; ++i) strided<0><<<1, 32>>>(2, out);
    finish();
    std::printf("%08x\n", out.checksum(4096));
    if (mode == "crash" || mode == "abort") {
        sleep(1);
        std::raise(mode == "crash" ? SIGSEGV : SIGABRT);
    }
    if (mode == "hang") sleep(600);
    return mode == "fail" ? 3 : 0;
}
