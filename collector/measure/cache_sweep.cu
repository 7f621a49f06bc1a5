// Reads more memory than L2 holds. That pushes out what the program left there, and leaves nothing
// to write back.
extern "C" __global__ void warpglassSweep(const uint4* memory) {
    const uint4* const mine = memory + blockIdx.x * blockDim.x + threadIdx.x;
    asm volatile(
        "{ .reg .u32 a, b, c, d; ld.volatile.global.v4.u32 {a, b, c, d}, [%0]; }" ::"l"(mine));
}
