#include "core/analysis/occupancy.h"

#include "core/memory/access.h"

#include <cuda_occupancy.h>

#include <algorithm>
#include <array>

namespace wg {
namespace {

/// From Ampere on, the driver keeps 1 KiB of each block's shared memory, and a block may ask for
/// all the rest.
constexpr int firstMajorWithReserve = 8;
constexpr std::size_t reservedSharedBytes = 1024;

/// The calculator divides by these figures and multiplies them as ints. An imported session may
/// lack them, and a damaged one may hold anything.
bool canCalculate(const DeviceProperties& device, const LaunchShape& shape) {
    constexpr std::int64_t beyondAnyGpu = 1 << 24;
    const std::array figures{device.warpsPerMultiprocessor,
                             device.registersPerMultiprocessor,
                             device.sharedPerMultiprocessor,
                             device.threadsPerBlock,
                             static_cast<std::int64_t>(shape.block.count()),
                             shape.registers + std::int64_t{1}}; // 0 registers will do
    return std::ranges::all_of(
        figures, [](std::int64_t value) { return value > 0 && value < beyondAnyGpu; });
}

cudaOccDeviceProp forCalculator(const DeviceProperties& device) {
    cudaOccDeviceProp properties;
    properties.computeMajor = static_cast<int>(device.major);
    properties.computeMinor = static_cast<int>(device.minor);
    properties.maxThreadsPerBlock = static_cast<int>(device.threadsPerBlock);
    properties.maxThreadsPerMultiprocessor =
        static_cast<int>(device.warpsPerMultiprocessor) * warpLanes;
    properties.regsPerBlock = static_cast<int>(device.registersPerBlock);
    properties.regsPerMultiprocessor = static_cast<int>(device.registersPerMultiprocessor);
    properties.warpSize = warpLanes;
    properties.sharedMemPerBlock = device.sharedPerBlock;
    properties.sharedMemPerMultiprocessor = device.sharedPerMultiprocessor;
    properties.numSms = static_cast<int>(device.multiprocessors);
    properties.reservedSharedMemPerBlock = 0;
    if (device.major >= firstMajorWithReserve) {
        properties.reservedSharedMemPerBlock = reservedSharedBytes;
    }
    properties.sharedMemPerBlockOptin =
        device.sharedPerMultiprocessor - properties.reservedSharedMemPerBlock;
    return properties;
}

/// Several may limit at once. The block size comes first, since nothing else helps while it does.
Occupancy::Limit firstLimit(unsigned limitingFactors) {
    if ((limitingFactors & OCC_LIMIT_WARPS) != 0) {
        return Occupancy::BlockSize;
    }
    if ((limitingFactors & OCC_LIMIT_REGISTERS) != 0) {
        return Occupancy::Registers;
    }
    if ((limitingFactors & OCC_LIMIT_SHARED_MEMORY) != 0) {
        return Occupancy::SharedMemory;
    }
    return Occupancy::BlockCount;
}

} // namespace

std::optional<Occupancy> theoreticalOccupancy(const DeviceProperties& device,
                                              const LaunchShape& shape) {
    if (!canCalculate(device, shape)) {
        return std::nullopt;
    }
    const cudaOccDeviceProp properties = forCalculator(device);

    cudaOccFuncAttributes function;
    function.maxThreadsPerBlock = properties.maxThreadsPerBlock;
    function.numRegs = static_cast<int>(shape.registers);
    function.sharedSizeBytes = shape.staticShared;
    function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    function.maxDynamicSharedSizeBytes = shape.dynamicShared;
    function.numBlockBarriers = 1;

    const cudaOccDeviceState state;
    cudaOccResult result{};
    const int threads = static_cast<int>(shape.block.count());
    const cudaOccError error = cudaOccMaxActiveBlocksPerMultiprocessor(
        &result, &properties, &function, &state, threads, shape.dynamicShared);
    if (error != CUDA_OCC_SUCCESS) {
        return std::nullopt;
    }
    const int blocks = result.activeBlocksPerMultiprocessor;
    const int warps = blocks * static_cast<int>(warpsFor(threads));
    return Occupancy{.blocks = blocks,
                     .warps = warps,
                     .fraction = static_cast<double>(warps) /
                                 static_cast<double>(device.warpsPerMultiprocessor),
                     .limit = firstLimit(result.limitingFactors)};
}

std::string_view nameOf(Occupancy::Limit limit) {
    constexpr std::array names{"the block size", "registers", "shared memory",
                               "the number of blocks that a multiprocessor can hold"};
    return names.at(limit);
}

} // namespace wg
