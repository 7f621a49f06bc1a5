// What the rules about copies share.
#pragma once

#include "core/analysis/rules.h"

namespace wg {

/// The copies between host and device that meet a condition.
inline std::vector<const Event*>
hostCopies(const Activity& activity,
           const std::function<bool(const Event&, const Series&)>& condition = {}) {
    return activity.workWhere([&](const Event& copy, const Series& series) {
        return series.kind == EventKind::Copy && (series.name == "HtoD" || series.name == "DtoH") &&
               (!condition || condition(copy, series));
    });
}

inline double totalBytes(const std::vector<const Event*>& copies) {
    double bytes = 0;
    for (const auto* copy : copies) {
        bytes += static_cast<double>(copy->value);
    }
    return bytes;
}

/// The time that the host spent in the calls that made these copies.
inline double callTime(const Activity& activity, const std::vector<const Event*>& copies) {
    double time = 0;
    for (const auto* copy : copies) {
        if (const Event* call = activity.callOf(*copy)) {
            time += static_cast<double>(call->duration());
        }
    }
    return time;
}

inline Interval longestOf(const std::vector<const Event*>& copies) {
    const Event* longest = std::ranges::max(copies, {}, &Event::duration);
    return {longest->start, longest->end};
}

} // namespace wg
