// Samples one GPU's counters with CUPTI's PM sampling, which needs no context and sees the work of
// all processes. The GPU writes the samples into a buffer by itself, and read() empties that.
//
// Each function throws a Failure, after which the sampler is of no more use.
#pragma once

#include "replayer/metrics/counter_set.h"
#include "replayer/metrics/level_log.h"

#include <functional>

namespace wg::sampler {

/// Gives the system's time, which the timeline has too.
using Clock = std::function<Nanoseconds()>;

class CounterSampler {
public:
    struct Settings {
        int device = 0;
        int capability = 0; ///< 90 for 9.0.
        Nanoseconds interval = 0;
    };

    /// Takes the GPU's counters, which serve one process at a time, until it is destroyed.
    CounterSampler(const Cupti& cupti, const Settings& settings, Clock now, LevelLog& log);

    void start();
    /// Logs the samples since the last call.
    void read();
    /// Logs the rest.
    void stop();

private:
    struct SampleTime {
        Nanoseconds start = 0, end = 0;
    };

    void configure();
    void clearImage();
    void halt();
    /// Returns false if the buffer has overflowed.
    bool drain();
    /// Returns how many samples it had.
    std::size_t logImage(bool hasTheLatest);
    SampleTime timeOf(std::size_t sample) const;
    void checkClock(Nanoseconds endOfLatest);

    const Cupti& cupti_;
    Settings settings_;
    Clock now_;
    LevelLog& log_;
    CounterSet counters_;
    std::vector<std::uint8_t> image_; ///< Of decoded samples.
    std::shared_ptr<CUpti_PmSampling_Object> sampling_;

    Nanoseconds startedAt_ = 0, decodedAt_ = 0;
    std::optional<Nanoseconds> shift_; ///< From the samples' clock to the system's.
    int overflowsInARow_ = 0;
};

} // namespace wg::sampler
