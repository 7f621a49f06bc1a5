#include "core/analysis/occupancy.h"

#include "core/memory/access.h"

#include <cuda_occupancy.h>

#include <algorithm>

namespace wg {

std::optional<Occupancy> theoreticalOccupancy(const DeviceProperties& device,
                                              const LaunchShape& shape) {
    const auto sane = [](std::int64_t value) { return value > 0 && value < 1 << 24; };
    if (!std::ranges::all_of(std::array{device.warpsPerMultiprocessor,
                                        device.registersPerMultiprocessor,
                                        device.sharedPerMultiprocessor, device.threadsPerBlock,
                                        static_cast<std::int64_t>(shape.block.count()),
                                        shape.registers + std::int64_t{1}},
                             sane)) {
        return std::nullopt;
    }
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
    // From Ampere on, the driver keeps 1 KiB of each block's shared memory, and a block may ask for
    // all the rest.
    properties.reservedSharedMemPerBlock = device.major >= 8 ? 1024 : 0;
    properties.sharedMemPerBlockOptin =
        device.sharedPerMultiprocessor - properties.reservedSharedMemPerBlock;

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
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &function, &state, threads,
                                                shape.dynamicShared) != CUDA_OCC_SUCCESS) {
        return std::nullopt;
    }
    Occupancy occupancy{result.activeBlocksPerMultiprocessor};
    occupancy.warps = occupancy.blocks * ((threads + warpLanes - 1) / warpLanes);
    occupancy.fraction =
        static_cast<double>(occupancy.warps) / static_cast<double>(device.warpsPerMultiprocessor);
    const auto limited = [&](unsigned factor) { return (result.limitingFactors & factor) != 0; };
    occupancy.limit = limited(OCC_LIMIT_WARPS)           ? Occupancy::BlockSize
                      : limited(OCC_LIMIT_REGISTERS)     ? Occupancy::Registers
                      : limited(OCC_LIMIT_SHARED_MEMORY) ? Occupancy::SharedMemory
                                                         : Occupancy::BlockCount;
    return occupancy;
}

std::string_view nameOf(Occupancy::Limit limit) {
    constexpr std::array names{"the block size", "registers", "shared memory",
                               "the number of blocks that a multiprocessor can hold"};
    return names.at(limit);
}

} // namespace wg
