#include "tests/support/random_trace.h"

#include <map>
#include <random>

namespace wg::test {
namespace {

class RandomProcess {
public:
    RandomProcess(RandomTrace& trace, std::mt19937& random)
        : trace_(trace), random_(random), process_(trace.catalogue.processes.size()) {
        trace.catalogue.processes.push_back({.pid = 100 + process_});
    }

    void step() {
        const std::uint32_t thread = 1 + below(2);
        const bool isRare = below(500) == 0;
        now_ += below(3000) + (isRare ? below(5'000'000) : 0);
        if (below(4) == 0) {
            const Nanoseconds length = below(20) == 0 ? below(2'000'000) : below(20'000);
            add(EventKind::Range, -1, thread, isRare ? "rare" : "range", {now_, now_ + length}, 0);
        }
        ++correlation_;
        const bool isGraph = below(10) == 0;
        const Interval call{now_ + below(100), now_ + 200 + below(2000)};
        if (below(50) != 0) {
            add(EventKind::RuntimeCall, -1, thread,
                isGraph ? "cudaGraphLaunch" : "cudaLaunchKernel", call, correlation_);
            add(EventKind::DriverCall, -1, thread, "cuLaunch", {call.start + 1, call.end - 1},
                correlation_);
        }
        for (int piece = 0; piece < (isGraph ? 3 : 1); ++piece) {
            addWork(isGraph ? piece + 1 : 0);
        }
        if (below(5) == 0) {
            const auto kind = below(2) == 0 ? EventKind::Allocation : EventKind::Release;
            add(kind, 0, 0, "memory", {now_, now_}, correlation_, 1 + below(1000));
        }
    }

private:
    std::uint32_t below(std::uint32_t limit) { return random_() % limit; }

    /// Clocks disagree a little, so work may seem to start before its call.
    void addWork(std::int64_t node) {
        const Nanoseconds start = now_ - 300 + below(8000);
        const Interval time{start, start + below(6000)};
        const int device = below(8) == 0 ? 1 : 0;
        if (below(6) == 0) {
            add(EventKind::Copy, device, 7 + below(3), "HtoD", time, correlation_, below(1 << 20));
        } else {
            add(EventKind::Kernel, device, 7 + below(3), "kernel" + std::to_string(below(45)), time,
                correlation_, node);
        }
    }

    void add(EventKind kind, int device, std::uint32_t lane, const std::string& name, Interval time,
             std::uint32_t correlation, std::int64_t payload = 0) {
        Trace& catalogue = trace_.catalogue;
        const auto [track, isNewTrack] =
            tracks_.try_emplace({device, lane}, catalogue.tracks.size());
        if (isNewTrack) {
            catalogue.tracks.push_back({process_, device, lane});
        }
        const auto [series, isNew] =
            series_.try_emplace({track->second, kind, name}, catalogue.series.size());
        if (isNew) {
            catalogue.series.push_back({.track = track->second, .kind = kind, .name = name});
        }
        trace_.events.push_back({.start = time.start,
                                 .end = time.end,
                                 .payload = payload,
                                 .series = series->second,
                                 .correlation = correlation,
                                 .kind = kind});
    }

    RandomTrace& trace_;
    std::mt19937& random_;
    std::uint32_t process_;
    Nanoseconds now_ = -1'000'000;
    std::uint32_t correlation_ = 0;
    std::map<std::pair<int, std::uint32_t>, std::uint32_t> tracks_;
    std::map<std::tuple<std::uint32_t, EventKind, std::string>, SeriesId> series_;
};

} // namespace

RandomTrace::RandomTrace(unsigned seed, int steps) {
    std::mt19937 random(seed);
    RandomProcess large(*this, random), small(*this, random);
    for (int step = 0; step < steps; ++step) {
        (step % 10 == 0 ? small : large).step();
    }
    std::ranges::shuffle(events, random);
}

} // namespace wg::test
