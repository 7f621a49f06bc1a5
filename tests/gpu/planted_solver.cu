// A Jacobi solver with faults on the host, which the tests find by the comments on their lines.
// Compile it with -g. It prints the time of its median round, in milliseconds.
//   planted_solver [scratch] [boundary] [field] [residual]    runs it with these faults cured
#include "example.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <set>
#include <string>
#include <thread>

constexpr int side = 4096, cells = side * side, rounds = 200, sweepsInRound = 8;
constexpr int coefficientCount = 2 << 20;

__global__ void sweep(const float* from, float* to, const float* coefficients, float* residual) {
    const int cell = blockIdx.x * blockDim.x + threadIdx.x;
    if (cell >= side && cell < cells - side) {
        const float around = from[cell - 1] + from[cell + 1] + from[cell - side] + from[cell + side];
        to[cell] = coefficients[cell % coefficientCount] * around;
    }
    if (cell == cells / 2) {
        *residual = to[cell] - from[cell];
    }
}

float boundaryValue(int round) {
    double sum = 0;
    for (int term = 1; term < 40'000; ++term) {
        sum += std::sin(term * (round + 0.5)) / term; // sums a series
    }
    return static_cast<float>(sum);
}

void writeSnapshot() {
    std::this_thread::sleep_for(std::chrono::milliseconds(60)); // waits for the disk
}

int main(int argc, char** argv) {
    const std::set<std::string> cured(argv + 1, argv + argc);
    const DeviceArray<float> field(cells), keptScratch(cells), coefficients(coefficientCount), residual(1);
    std::vector<float> onHost(coefficientCount, 0.25F);
    if (cured.contains("field")) {
        check(cudaHostRegister(onHost.data(), coefficientCount * sizeof(float), 0));
    }
    std::vector<cudaEvent_t> ends(rounds);
    volatile float boundary = 0;
    for (int round = 0; round < rounds; ++round) {
        float* scratch = keptScratch;
        if (!cured.contains("scratch")) {
            check(cudaMalloc(&scratch, cells * sizeof(float))); // allocates
        }
        const std::size_t bytes = coefficientCount * sizeof(float);
        check(cudaMemcpyAsync(coefficients, onHost.data(), bytes, cudaMemcpyDefault)); // uploads
        for (int pair = 0; pair < sweepsInRound / 2; ++pair) {
            sweep<<<cells / 256, 256>>>(field, scratch, coefficients, residual);
            sweep<<<cells / 256, 256>>>(scratch, field, coefficients, residual);
        }
        float change = 0;
        if (!cured.contains("residual")) {
            check(cudaMemcpy(&change, residual, sizeof change, cudaMemcpyDefault)); // tests
        }
        if (!cured.contains("scratch")) {
            check(cudaFree(scratch)); // frees
        }
        if (!cured.contains("boundary")) {
            boundary = boundary + boundaryValue(round); // updates the boundary
        }
        if (round == 120) {
            writeSnapshot();
        }
        check(cudaEventCreate(&ends[round]));
        check(cudaEventRecord(ends[round]));
    }
    finish();
    std::vector<float> times(rounds - 1);
    for (int round = 0; round + 1 < rounds; ++round) {
        check(cudaEventElapsedTime(&times[round], ends[round], ends[round + 1]));
    }
    std::ranges::sort(times);
    std::printf("%g\n", times[times.size() / 2]);
}
