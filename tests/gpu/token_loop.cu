// A loop like that of a language model's decoder: each round launches one graph of short kernels,
// and then waits for a word of its result. It prints the median nanoseconds of a round and of its
// launch call, and how many kernels ran.
//
//     token_loop KIND NODES ROUNDS
//
//     chain       each node follows the one before
//     branches    four such chains side by side
//     ahead       a chain, and the host does not wait in the rounds
//     mixed       a chain, and after it a second graph of a host function, a memset and a kernel
#include "example.h"

#include <algorithm>
#include <chrono>

constexpr unsigned long long nodeNanoseconds = 3000;

__device__ unsigned long long now() {
    unsigned long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

__global__ void layer(unsigned* count) {
    const unsigned long long start = now();
    for (int tries = 0; tries < 100000 && now() - start < nodeNanoseconds; ++tries) {
    }
    atomicAdd(count, 1);
}

/// The one kernel outside a graph.
__global__ void prepare(unsigned* count) {
    *count = 0;
}

template <class Work>
cudaGraphExec_t capture(cudaStream_t stream, Work work) {
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work();
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&runnable, graph));
    return runnable;
}

void launchChains(cudaStream_t first, int chains, int nodes, unsigned* count) {
    cudaEvent_t meeting;
    check(cudaEventCreate(&meeting));
    check(cudaEventRecord(meeting, first));
    std::vector<cudaStream_t> streams(chains, first);
    for (int chain = 1; chain < chains; ++chain) {
        check(cudaStreamCreate(&streams[chain]));
        check(cudaStreamWaitEvent(streams[chain], meeting));
    }
    for (int node = 0; node < nodes; ++node) layer<<<1, 1, 0, streams[node % chains]>>>(count);
    for (int chain = 1; chain < chains; ++chain) {
        check(cudaEventRecord(meeting, streams[chain]));
        check(cudaStreamWaitEvent(first, meeting));
    }
}

long long hostTime() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

long long median(std::vector<long long> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

int main(int argc, char** argv) {
    if (argc != 4) {
        std::fprintf(stderr, "usage: token_loop chain|branches|ahead|mixed NODES ROUNDS\n");
        return 2;
    }
    const std::string kind = argv[1];
    const int nodes = std::atoi(argv[2]), rounds = std::atoi(argv[3]);
    DeviceArray<unsigned> count(1), scratch(1024);
    unsigned* word;
    cudaStream_t stream;
    check(cudaMallocHost(&word, sizeof *word));
    check(cudaStreamCreate(&stream));
    prepare<<<1, 1, 0, stream>>>(count);
    finish();

    std::vector<cudaGraphExec_t> graphs{
        capture(stream, [&] { launchChains(stream, kind == "branches" ? 4 : 1, nodes, count); })};
    if (kind == "mixed") {
        graphs.push_back(capture(stream, [&] {
            check(cudaLaunchHostFunc(stream, [](void*) {}, nullptr));
            check(cudaMemsetAsync(scratch, 0, 4096, stream));
            layer<<<1, 1, 0, stream>>>(count);
        }));
    }

    std::vector<long long> roundTimes, callTimes;
    const long long begun = hostTime();
    for (int round = 0; round < rounds; ++round) {
        const long long start = hostTime();
        for (cudaGraphExec_t graph : graphs) check(cudaGraphLaunch(graph, stream));
        callTimes.push_back(hostTime() - start);
        check(cudaMemcpyAsync(word, count, sizeof *word, cudaMemcpyDeviceToHost, stream));
        if (kind != "ahead") check(cudaStreamSynchronize(stream));
        roundTimes.push_back(hostTime() - start);
    }
    finish();
    const long long round = kind == "ahead" ? (hostTime() - begun) / rounds : median(roundTimes);
    std::printf("result %lld %lld %u\n", round, median(callTimes), *word);
}
