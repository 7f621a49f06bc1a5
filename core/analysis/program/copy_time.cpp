// More time in copies between host and device than in kernels.
#include "core/analysis/program/copies.h"

namespace wg {
namespace {

/// Below this, a program only fetches a result or two, and there is nothing to gain.
constexpr double leastCopyTime = 200'000;

/// Data can stay on the GPU only if it comes back to it. New input has to be sent in any case.
std::optional<ProgramCure> keepDataOnTheGpu(const Activity& activity) {
    const Interval kernels = spanOfKernels(activity);
    ProgramCure cure(activity, ProgramCure::Conditional);
    std::map<std::string_view, double> bytes; // by direction
    for (const Event& copy : hostCopies(activity).inOrder(paperSpanOf(activity))) {
        if (copy.end > kernels.start && copy.start < kernels.end) {
            bytes[activity.trace.seriesOf(copy).name] += static_cast<double>(copy.bytes());
            cure.shorten(copy, 0);
            cure.takeOutCallOf(copy);
        }
    }
    const auto [less, more] = std::minmax(bytes["HtoD"], bytes["DtoH"]);
    if (less == 0 || 2 * less < more) {
        return std::nullopt;
    }
    return cure;
}

} // namespace

Findings findCopyTime(const Activity& activity) {
    const CopyTally copies = tallyHostCopies(activity);
    const double copying = copies.covered, computing = activity.use.computing;
    if (copying <= computing || copying < leastCopyTime) {
        return {};
    }
    const Chart chart{
        .kind = Chart::Bars,
        .title = "Time",
        .unit = Chart::Time,
        .points = {
            {.label = "Copies", .y = copying, .marked = true, .meaning = ChartPoint::Transfer},
            {.label = "Kernels", .y = computing}}};
    Finding finding{
        .severity = Severity::Problem,
        .title = "Copies take longer than kernels",
        .explanation = "The GPU does little with the data that it is sent, so the link to the "
                       "host matters more than any kernel.",
        .arithmetic = fmt::format("{} for {} in {}, against {} in kernels.", formatTime(copying),
                                  formatBytes(copies.bytes),
                                  counted(copies.count, "copy", "copies"), formatTime(computing)),
        .advice = "Keep data on the GPU between kernels, copy back only what the host needs, and "
                  "send smaller types.",
        .interval = copies.longest,
        .charts = {chart},
        .values = {{"copy_ns", copying}, {"kernel_ns", computing}},
    };
    placesOfCopies(activity).attachTo(finding, "time in copies");
    if (auto cure = keepDataOnTheGpu(activity)) {
        finding.programCure = finished(std::move(*cure));
        finding.paperChange = "without the copies between kernels, as if the host had no use for "
                              "the data meanwhile";
    }
    return {finding};
}

} // namespace wg
