#include "core/record/metrics/metrics_import.h"

#include "core/base/text.h"
#include "core/capture/reader.h"
#include "core/record/metrics/sampler_process.h"
#include "core/record/problems.h"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>

namespace wg {
namespace {

using capture::SamplingProblem;

std::string explainMissingCounters(capture::Problem::Cause cause, const std::string& detail) {
    if (cause == capture::Problem::Other) {
        return fmt::format("Sampling its counters failed ({}). They serve one process at a time, "
                           "so another profiler or DCGM may have them.",
                           detail);
    }
    return explainProblem(cause, detail);
}

std::string explainSamplingProblem(const SamplingProblem& problem, const std::string& detail) {
    switch (problem.effect) {
    case SamplingProblem::NoGpu:
        return fmt::format("The GPU metrics are missing: the driver gave no GPU to sample ({}).",
                           detail);
    case SamplingProblem::NoCounters:
        return "The GPU metrics lack the activity of multiprocessors, tensor cores, DRAM and the "
               "bus. " +
               explainMissingCounters(problem.cause, detail);
    case SamplingProblem::NoSensors:
        return fmt::format("The GPU metrics lack clocks, power and throttling: NVML, which comes "
                           "with the driver, cannot be used ({}).",
                           detail);
    case SamplingProblem::LacksMetric:
        return fmt::format("The GPU metrics lack {}, which this GPU does not give.", detail);
    case SamplingProblem::LostSamples:
        return "The GPU metrics have gaps: samples came faster than this machine could read them.";
    case SamplingProblem::ShiftedTimes:
        return fmt::format("The samples of the GPU's counters were timed by a clock that is {} off "
                           "the host's. They were moved, and may lie some milliseconds beside "
                           "their kernels.",
                           formatTime(std::abs(std::strtod(detail.c_str(), nullptr))));
    }
    return "Sampling the GPU failed.";
}

class MetricsImporter {
public:
    MetricsImporter(const std::vector<IdentifiedGpu>& gpus, Nanoseconds origin, TraceWriter& writer)
        : gpus_(gpus), origin_(origin), writer_(writer), trace_(writer.trace()) {
        for (const Series& series : trace_.series) {
            recorded_.include(series.span);
        }
    }

    void add(const capture::Frame& frame) {
        if (const auto level = frame.as<capture::GpuLevel>()) {
            addLevel(*level);
        } else if (const auto identity = frame.as<capture::DeviceIdentity>()) {
            if (const IdentifiedGpu* user = busiestUserOf(identity->uuid)) {
                used_[identity->ordinal].track = trackOf(*user);
            }
        } else if (const auto problem = frame.as<SamplingProblem>()) {
            if (problem->device == SamplingProblem::allDevices || used_.contains(problem->device)) {
                addOnce(notes_, explainSamplingProblem(*problem,
                                                       std::string(frame.tail<SamplingProblem>())));
            }
        }
    }

    bool hasLevels() const {
        return std::ranges::any_of(used_,
                                   [](const auto& gpu) { return !gpu.second.series.empty(); });
    }
    const std::vector<std::string>& notes() const { return notes_; }

private:
    struct UsedGpu {
        std::uint32_t track = 0;
        std::map<GpuMetric, SeriesId> series;
    };

    Nanoseconds workOn(const IdentifiedGpu& gpu) const {
        Nanoseconds total = 0;
        for (const Series& series : trace_.series) {
            const Track& track = trace_.tracks[series.track];
            if (isGpuWork(series.kind) && track.process == gpu.process &&
                track.device == gpu.identity.ordinal) {
                total += series.total;
            }
        }
        return total;
    }

    const IdentifiedGpu* busiestUserOf(const capture::DeviceIdentity::Uuid& uuid) const {
        const IdentifiedGpu* busiest = nullptr;
        Nanoseconds most = 0;
        for (const IdentifiedGpu& gpu : gpus_) {
            const Nanoseconds work = gpu.identity.uuid == uuid ? workOn(gpu) : 0;
            if (work > most) {
                busiest = &gpu;
                most = work;
            }
        }
        return busiest;
    }

    /// The one for what belongs to no stream.
    std::uint32_t trackOf(const IdentifiedGpu& gpu) {
        for (std::uint32_t id = 0; id < trace_.tracks.size(); ++id) {
            const Track& track = trace_.tracks[id];
            if (track.process == gpu.process && track.device == gpu.identity.ordinal &&
                track.lane == 0) {
                return id;
            }
        }
        trace_.tracks.push_back({.process = gpu.process, .device = gpu.identity.ordinal});
        return trace_.tracks.size() - 1;
    }

    void addLevel(const capture::GpuLevel& level) {
        const auto gpu = used_.find(level.device);
        const bool isKnown = static_cast<std::size_t>(level.metric) < gpuMetricKinds.size();
        if (gpu == used_.end() || !isKnown || level.start < 0 || level.end < 0) {
            return;
        }
        const Interval time{std::max(level.start - origin_, recorded_.start),
                            std::min(level.end - origin_, recorded_.end)};
        if (time.end <= time.start) {
            return;
        }
        const auto [series, isNew] =
            gpu->second.series.try_emplace(level.metric, trace_.series.size());
        if (isNew) {
            const GpuMetricKind& kind = kindOf(level.metric);
            trace_.series.push_back({.track = gpu->second.track,
                                     .kind = EventKind::Counter,
                                     .name = std::string(kind.title),
                                     .symbol = std::string(kind.key)});
        }
        writer_.add({.start = time.start,
                     .end = time.end,
                     .payload = level.level,
                     .series = series->second});
    }

    const std::vector<IdentifiedGpu>& gpus_;
    Nanoseconds origin_;
    TraceWriter& writer_;
    Trace& trace_;
    Interval recorded_ = noTime;
    std::map<std::int32_t, UsedGpu> used_; ///< By the sampler's numbers.
    std::vector<std::string> notes_;
};

std::string explainEarlyEnd(const fs::path& samplerFolder, bool hasLevels) {
    std::string note = hasLevels ? "The GPU metrics end early" : "The GPU metrics are missing";
    note += ": the process that samples them crashed, hung or was killed";
    if (const std::string output = outputOfSampler(samplerFolder); !output.empty()) {
        note += fmt::format(" ({})", output);
    }
    return note + ".";
}

} // namespace

std::vector<std::string> importGpuMetrics(const fs::path& samplerFolder,
                                          const std::vector<IdentifiedGpu>& gpus,
                                          Nanoseconds origin, TraceWriter& writer) {
    const bool hasWork = std::ranges::any_of(writer.trace().series, isGpuWork, &Series::kind);
    if (!hasWork || !fs::is_directory(samplerFolder)) {
        return {};
    }
    MetricsImporter importer(gpus, origin, writer);
    bool endedInOrder = false;
    for (const fs::path& file : capture::capturesIn(samplerFolder)) {
        std::ifstream input(file, std::ios::binary);
        capture::readFrames(input, [&](const capture::Frame& frame) {
            endedInOrder = frame.type == capture::Type::End;
            importer.add(frame);
        });
    }
    std::vector<std::string> notes = importer.notes();
    if (!endedInOrder) {
        notes.push_back(explainEarlyEnd(samplerFolder, importer.hasLevels()));
    } else if (!importer.hasLevels() && notes.empty()) {
        notes.emplace_back("The GPU metrics are missing: no GPU that the program used was sampled. "
                           "Those that CUDA_VISIBLE_DEVICES names as the program starts are.");
    }
    return notes;
}

} // namespace wg
