// Recognises the wanted launches of a plan among all the launches of an analysis pass.
#pragma once

#include "core/capture/records.h"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace wg::collector {

struct WantedLaunch : capture::Wanted {
    std::string symbol;
};

/// Safe to call from any thread once the plan is in. Its memory follows the plan, not the launches.
class LaunchTracker {
public:
    void want(WantedLaunch launch) {
        const auto& stored = wanted_.emplace_back(std::move(launch));
        alike_[{stored.key, stored.symbol}].wanted.push_back(&stored);
    }

    /// In rising order.
    void skip(const capture::Skip& calls) { skips_.push_back(calls); }

    const std::deque<WantedLaunch>& wanted() const { return wanted_; }

    /// Counts a launch by the calling thread, and returns its entry if it is wanted.
    const WantedLaunch* launch(std::uint32_t device, std::string_view symbol, Dim3 grid, Dim3 block,
                               bool inGraph = false) {
        const std::scoped_lock lock(mutex_);
        Thread& thread = callingThread();
        if (!inGraph) {
            countCall(thread);
        }
        if (thread.skips) {
            return nullptr;
        }
        const auto found = alike_.find(
            {{device, thread.order, inGraph ? thread.graphLaunches : 0, grid, block}, symbol});
        if (found == alike_.end()) {
            return nullptr;
        }
        const auto ordinal = found->second.seen++;
        const auto match = std::ranges::find(found->second.wanted, ordinal, &WantedLaunch::ordinal);
        return match == found->second.wanted.end() ? nullptr : *match;
    }

    /// Whether launch() would return an entry for this plain launch. Counts nothing.
    bool wantsNext(std::uint32_t device, std::string_view symbol, Dim3 grid, Dim3 block) {
        const std::scoped_lock lock(mutex_);
        const auto order = std::min(callingThread().order, threadCount_);
        const auto found = alike_.find({{device, order, 0, grid, block}, symbol});
        return !skipsNext() && found != alike_.end() &&
               std::ranges::count(found->second.wanted, found->second.seen,
                                  &WantedLaunch::ordinal) > 0;
    }

    /// Takes back a plain launch that failed, as the timeline has no kernel for it.
    void retract(std::uint32_t device, std::string_view symbol, Dim3 grid, Dim3 block) {
        const std::scoped_lock lock(mutex_);
        --calls_;
        if (const auto found =
                alike_.find({{device, callingThread().order, 0, grid, block}, symbol});
            found != alike_.end() && !callingThread().skips) {
            --found->second.seen;
        }
    }

    /// Counts a graph launch by the calling thread, and returns the wanted nodes in it.
    std::vector<const WantedLaunch*> graphLaunch() {
        const std::scoped_lock lock(mutex_);
        Thread& thread = callingThread();
        countCall(thread);
        if (thread.skips) {
            return {};
        }
        ++thread.graphLaunches;
        std::vector<const WantedLaunch*> nodes;
        for (const auto& wanted : wanted_) {
            if (wanted.key.thread == thread.order &&
                wanted.key.graphLaunch == thread.graphLaunches) {
                nodes.push_back(&wanted);
            }
        }
        return nodes;
    }

    bool wantsKernelIn(std::string_view cubin, bool graphNodesOnly = false) const {
        std::vector<std::string_view> tried;
        return std::ranges::any_of(wanted_, [&](const WantedLaunch& wanted) {
            if ((graphNodesOnly && wanted.key.graphLaunch == 0) ||
                std::ranges::count(tried, wanted.symbol) > 0) {
                return false;
            }
            tried.emplace_back(wanted.symbol);
            return cubin.find(".text." + wanted.symbol + '\0') != std::string_view::npos;
        });
    }

    /// The counts of the keys that were met. A pass that cannot see into graphs meets none of their
    /// nodes.
    std::vector<capture::Count> counts() {
        const std::scoped_lock lock(mutex_);
        std::vector<capture::Count> counts;
        for (const auto& [key, alike] : alike_) {
            for (const auto* wanted : alike.wanted) {
                if (alike.seen > 0) {
                    counts.push_back({wanted->launch, alike.seen});
                }
            }
        }
        return counts;
    }

private:
    struct Thread {
        std::uint32_t order = UINT32_MAX;
        std::uint32_t graphLaunches = 0;
        bool skips = false; ///< Its latest launch call is one that the timeline left out.
    };
    struct Alike {
        std::vector<const WantedLaunch*> wanted;
        std::uint32_t seen = 0;
    };

    /// Thread-local, because the system reuses the std::thread::id of a thread that has ended.
    Thread& callingThread() {
        thread_local std::map<const LaunchTracker*, Thread> threads;
        return threads[this];
    }

    bool skipsNext() const {
        const auto next = std::ranges::upper_bound(skips_, calls_, {}, &capture::Skip::end);
        return next != skips_.end() && calls_ >= next->first;
    }

    void countCall(Thread& thread) {
        thread.skips = skipsNext();
        ++calls_;
        if (!thread.skips && thread.order == UINT32_MAX) {
            thread.order = threadCount_++;
        }
    }

    std::mutex mutex_;
    std::deque<WantedLaunch> wanted_;
    std::map<std::pair<capture::LaunchKey, std::string_view>, Alike> alike_;
    std::uint32_t threadCount_ = 0;
    std::vector<capture::Skip> skips_;
    std::uint64_t calls_ = 0;
};

} // namespace wg::collector
