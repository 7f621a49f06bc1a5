// When something on the timeline is worth a finding. These shares, and the constants in each rule's
// file, are rules of thumb and not measurements. The tests hold each rule to an example that has
// the fault, and to its cured twin.
#pragma once

#include "core/timeline/activity.h"

namespace wg {

/// A share of a GPU's recorded time, below which a finding would be noise. A rule whose advice is
/// hard to follow asks for more.
enum class Share : int {
    Hundredth = 100,
    Fiftieth = 50,
    Twentieth = 20,
    Tenth = 10,
};

constexpr Nanoseconds shareOf(Nanoseconds time, Share share) {
    return time / static_cast<int>(share);
}

/// Whether `time` is at least that share of the GPU's.
inline bool matters(double time, Share share, const Activity& activity) {
    return time >= static_cast<double>(shareOf(activity.duration, share));
}

} // namespace wg
