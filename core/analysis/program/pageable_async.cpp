// Copies that were asked to be asynchronous, and are not.
#include "core/analysis/program/copies.h"

namespace wg {

Findings findPageableAsync(const Activity& activity) {

    constexpr std::int64_t inlined =
        64 << 10; // the driver sends smaller copies along with the command
    const auto copies = hostCopies(activity, [&](const Event& copy, const Series& series) {
        if ((series.flags & event_flags::pageable) == 0 || copy.value <= inlined) {
            return false;
        }
        const Event* call =
            activity.callOf(copy); // only its name tells, in the files of some other tools
        return (series.flags & event_flags::asynchronous) != 0 ||
               (call && activity.trace->seriesOf(*call).name.ends_with("Async"));
    });
    const double blocked = callTime(activity, copies);
    if (copies.empty() || blocked < static_cast<double>(activity.duration) / 50) {
        return {};
    }
    return {
        {.severity = Severity::Problem,
         .title = fmt::format("{} pageable memory", counted(copies.size(), "asynchronous copy uses",
                                                            "asynchronous copies use")),
         .explanation =
             "With pageable memory, cudaMemcpyAsync holds the host until the data has been staged "
             "or has arrived, so nothing more is queued meanwhile.",
         .arithmetic = fmt::format("These calls held the host for {}, {} each. With pinned memory "
                                   "a call takes a few microseconds.",
                                   formatTime(blocked), formatTime(blocked / copies.size())),
         .advice = "Allocate these buffers with cudaMallocHost, or pin them with cudaHostRegister.",
         .savedTime = static_cast<double>(totalTime(copies)) / 4,
         .estimate = "A quarter of the copies' time, which other work could then hide.",
         .interval = longestOf(copies),
         .values = {{"copies", copies.size()}, {"blocked_ns", blocked}}}};
}

} // namespace wg
