// Before against after.
#pragma once

#include "core/analysis/kernel_summary.h"
#include "core/analysis/metrics.h"

namespace wg {

struct MetricChange {
    const Metric* metric;
    double before, after;
};

/// One line on either side or both. A line is followed by its text, wherever it has moved.
struct LineChange {
    std::string file, text;
    int lineBefore = 0, lineAfter = 0; ///< 0 where there is no such line.
    bool edited = false;
    Figures before, after;
};

struct KernelChange {
    enum Verdict { Faster, Slower, WithinNoise, Added, Removed };

    std::string name;
    Verdict verdict = WithinNoise;
    Spread before, after; ///< The kernel's time in one run.
    bool noiseMeasured = false;
    LaunchId launchBefore = 0, launchAfter = 0; ///< Whose metrics, findings and lines are compared.
    std::vector<MetricChange> metrics;          ///< Those that differ by 2% or more.
    Findings cured, introduced;
    std::vector<LineChange> lines;

    /// The relative change of the medians; 0 for a kernel that only one side has.
    double change() const {
        return before.median > 0 && after.count > 0 ? after.median / before.median - 1 : 0;
    }
    std::string describeVerdict() const;
};

struct Comparison {
    std::vector<KernelChange> kernels; ///< The most expensive first.
    Findings cured, introduced;        ///< About the whole program.
    std::string summary;
};

Comparison compareSessions(const Session& before, const Session& after);

/// For each text of `after`, its index in `before`, or -1. Equal texts pair up first, in order
/// where they can; then edited ones that resemble each other and lie between the same neighbours.
/// O(before × after).
std::vector<int> matchLines(const std::vector<std::string>& before,
                            const std::vector<std::string>& after);

} // namespace wg
