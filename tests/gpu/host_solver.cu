// A C++ program for test_host.py, which finds its lines by the comments.
#include <chrono>
#include <cstdio>
#include <thread>

__global__ void relax(float* values) {
    values[threadIdx.x] += 1;
}
__global__ void firstNode(float* values) {
    values[threadIdx.x] += 2;
}
__global__ void secondNode(float* values) {
    values[threadIdx.x] += 3;
}

volatile unsigned sink = 1;

__attribute__((noinline)) void assemble() {
    for (int n = 0; n < 50'000'000; ++n) {
        sink = sink * 3 % 7; // computes
    }
}

void runGraph(float* values) {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    firstNode<<<1, 32, 0, stream>>>(values);  // captures first
    secondNode<<<1, 32, 0, stream>>>(values); // captures second
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&instance, graph, 0);
    cudaGraphLaunch(instance, stream);
    cudaGraphLaunch(instance, stream);
    cudaStreamSynchronize(stream); // waits for the stream
}

int main() {
    float* values = nullptr;
    cudaMalloc(&values, 32 * sizeof(float)); // allocates
    cudaMemset(values, 0, 32 * sizeof(float));
    for (int round = 0; round < 3; ++round) {
        relax<<<1, 32>>>(values); // launches
    }
    cudaDeviceSynchronize(); // waits for the device
    assemble();
    std::this_thread::sleep_for(std::chrono::milliseconds(100)); // sleeps
    runGraph(values);
    float result = 0;
    cudaMemcpy(&result, values, sizeof result, cudaMemcpyDeviceToHost); // downloads
    cudaFree(values);                                                   // frees
    std::printf("%g\n", result);
}
