#pragma once

#include "core/base/vocabulary.h"

#include <optional>

namespace wg {

struct Occupancy {
    enum Limit { BlockSize, Registers, SharedMemory, BlockCount };
    int blocks = 0; ///< That fit on one multiprocessor.
    int warps = 0;
    double fraction = 0;
    Limit limit = BlockSize;
};

/// By the toolkit's own calculator, with all of shared memory available. Nothing for a GPU that it
/// does not know.
std::optional<Occupancy> theoreticalOccupancy(const DeviceProperties& device,
                                              const LaunchShape& shape);

std::string_view nameOf(Occupancy::Limit limit);

} // namespace wg
