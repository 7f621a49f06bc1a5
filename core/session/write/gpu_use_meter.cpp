#include "core/session/write/gpu_use_meter.h"

namespace wg {
namespace {

/// Moves `reached` to the end of the piece, and returns how much of the piece was not yet covered.
Nanoseconds cover(const Event& piece, Nanoseconds& reached) {
    const Nanoseconds from = std::max(reached, piece.start);
    reached = std::max(reached, piece.end);
    return reached - from;
}

} // namespace

GpuUseMeter::GpuUseMeter(const Trace& trace, Pauses pauses) : pauses_(std::move(pauses)) {
    for (auto& [process, correlations] : pauses_) {
        std::ranges::sort(correlations);
    }
    for (const auto& series : trace.series) {
        Gpu* gpu = nullptr;
        if (series.isOwnWork()) {
            const Track& track = trace.tracks[series.track];
            gpu = &gpus_[{track.process, track.device}];
            gpu->use = {.process = track.process, .device = track.device};
            gpu->pauses = &pauses_[track.process];
        }
        gpuOfSeries_.push_back(gpu);
    }
}

void GpuUseMeter::add(const Event& event) {
    Gpu* const gpu = gpuOfSeries_[event.series];
    if (!gpu) {
        return;
    }
    GpuUse& use = gpu->use;
    if (!gpu->hasWork) {
        gpu->hasWork = true;
        use.span = {event.start, event.start};
    }
    const auto pausesBefore =
        std::ranges::upper_bound(*gpu->pauses, event.correlation) - gpu->pauses->begin();
    if (event.start > use.span.end && pausesBefore != gpu->pausesBeforeLatest) {
        use.unrecorded.push_back({use.span.end, event.start});
    }
    gpu->pausesBeforeLatest = pausesBefore;

    use.busy += cover(event, use.span.end);
    if (event.kind == EventKind::Kernel) {
        use.computing += cover(event, gpu->kernelsEnd);
    } else if (event.kind == EventKind::Copy) {
        use.copying += cover(event, gpu->copiesEnd);
    }
}

std::vector<GpuUse> GpuUseMeter::finish() {
    std::vector<GpuUse> uses;
    for (auto& [place, gpu] : gpus_) {
        if (gpu.hasWork) {
            uses.push_back(std::move(gpu.use));
        }
    }
    return uses;
}

} // namespace wg
