// Occupancy is the warps that a multiprocessor holds at once, as a share of the most that it can.
// This works out how many a launch's shape allows.
#pragma once

#include "core/base/vocabulary.h"

#include <optional>

namespace wg {

struct Occupancy {
    enum Limit { BlockSize, Registers, SharedMemory, BlockCount };
    int blocks = 0;          ///< That fit on one multiprocessor.
    int warps = 0;           ///< Of those blocks.
    double fraction = 0;     ///< Of the most warps that the multiprocessor can hold.
    Limit limit = BlockSize; ///< What keeps one more block from fitting.
};

/// By the toolkit's own calculator, with all of shared memory available. Nothing for a GPU that it
/// does not know.
std::optional<Occupancy> theoreticalOccupancy(const DeviceProperties& device,
                                              const LaunchShape& shape);

/// To follow "limited by".
std::string_view nameOf(Occupancy::Limit limit);

} // namespace wg
