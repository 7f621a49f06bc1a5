// Follows the metrics of every GPU that the process can see, and writes them to a capture. What
// fails becomes a record there, and the rest goes on: without permission, the sensors are still
// read.
#pragma once

#include "collector/sink.h"
#include "replayer/metrics/counter_sampler.h"
#include "replayer/metrics/sensor_reader.h"

#include <deque>

namespace wg::sampler {

class GpuSampler {
public:
    /// For one or two GPUs. With more it is longer, so that one thread can decode them all.
    static constexpr Nanoseconds shortestInterval = 200'000;

    struct Libraries {
        collector::Library& driver;
        collector::Library& cupti;
        collector::Library& nvml;
    };

    /// The libraries and the sink must outlive it.
    GpuSampler(const Libraries& libraries, collector::Sink& sink, Clock now);

    void start(const capture::GpuSampling& plan);
    /// To be called some tens of times a second.
    void read();
    /// Writes the rest, and gives the counters back.
    void finish();

private:
    struct Watched {
        Watched(capture::FrameWriter& frames, int device) : log(frames, device) {}

        LevelLog log;
        std::optional<SensorReader> sensors;
        std::optional<CounterSampler> counters;
    };

    void watch(int device, Nanoseconds interval);
    /// If `work` fails, that is reported, and that source of the GPU is given up.
    static void withSensors(Watched& gpu, const std::function<void()>& work);
    static void withCounters(Watched& gpu, const std::function<void()>& work);
    void save();

    Driver driver_;
    Cupti cupti_;
    Nvml nvml_;
    collector::Sink& sink_;
    Clock now_;
    capture::FrameWriter frames_;
    std::deque<Watched> gpus_;
};

} // namespace wg::sampler
