#include "collector/measure/launch_tracker.h"

#include <algorithm>
#include <atomic>
#include <set>
#include <string>

namespace wg::collector {
namespace {

/// The graphLaunch of a plain launch's key.
constexpr std::uint32_t outsideGraphs = 0;

std::uint64_t nextSerial() {
    static std::atomic<std::uint64_t> last = 0;
    return ++last;
}

/// A function's code is in a section that is named after it.
bool holdsAnyOf(std::string_view cubin, const std::set<std::string>& symbols) {
    return std::ranges::any_of(symbols, [&](const std::string& symbol) {
        return cubin.find(".text." + symbol + '\0') != std::string_view::npos;
    });
}

} // namespace

LaunchTracker::LaunchTracker() : serial_(nextSerial()) {}

void LaunchTracker::follow(ProcessPlan plan) {
    plan_ = std::move(plan);
    for (const WantedLaunch& wanted : plan_.wanted) {
        alike_[{wanted.key, wanted.symbol}].wanted.push_back(&wanted);
    }
}

bool LaunchTracker::wantsKernelIn(std::string_view cubin) const {
    std::set<std::string> symbols;
    for (const WantedLaunch& wanted : plan_.wanted) {
        symbols.insert(wanted.symbol);
    }
    return holdsAnyOf(cubin, symbols);
}

bool LaunchTracker::wantsGraphNodeIn(std::string_view cubin) const {
    std::set<std::string> symbols;
    for (const WantedLaunch& wanted : plan_.wanted) {
        if (wanted.isGraphNode()) {
            symbols.insert(wanted.symbol);
        }
    }
    return holdsAnyOf(cubin, symbols);
}

const WantedLaunch* LaunchTracker::launch(const SeenLaunch& seen) {
    const std::scoped_lock lock(mutex_);
    Thread& thread = callingThread();
    countCall(thread);
    return countKernel(seen, thread, outsideGraphs);
}

bool LaunchTracker::wantsNext(const SeenLaunch& seen) {
    const std::scoped_lock lock(mutex_);
    if (skipsNextCall()) {
        return false;
    }
    std::uint32_t order = callingThread().order;
    if (order == Thread::unnumbered) {
        order = threadCount_;
    }
    const Alike* const alike = findAlike(seen, order, outsideGraphs);
    return alike && alike->next();
}

void LaunchTracker::retract(const SeenLaunch& seen) {
    const std::scoped_lock lock(mutex_);
    --calls_;
    Thread& thread = callingThread();
    Alike* const alike = findAlike(seen, thread.order, outsideGraphs);
    if (alike && !thread.skips) {
        --alike->seen;
    }
    const bool isLastThread = thread.order + 1 == threadCount_;
    if (thread.isNew && isLastThread) {
        thread = {};
        --threadCount_;
    }
}

std::vector<const WantedLaunch*> LaunchTracker::graphLaunch() {
    const std::scoped_lock lock(mutex_);
    Thread& thread = callingThread();
    countCall(thread);
    if (thread.skips) {
        return {};
    }
    ++thread.graphLaunches;
    std::vector<const WantedLaunch*> nodes;
    for (const WantedLaunch& wanted : plan_.wanted) {
        if (wanted.key.thread == thread.order && wanted.key.graphLaunch == thread.graphLaunches) {
            nodes.push_back(&wanted);
        }
    }
    return nodes;
}

const WantedLaunch* LaunchTracker::graphNode(const SeenLaunch& seen) {
    const std::scoped_lock lock(mutex_);
    const Thread& thread = callingThread();
    return countKernel(seen, thread, thread.graphLaunches);
}

std::vector<capture::Count> LaunchTracker::counts() {
    const std::scoped_lock lock(mutex_);
    std::vector<capture::Count> counts;
    for (const auto& [key, alike] : alike_) {
        if (alike.seen == 0) {
            continue;
        }
        for (const WantedLaunch* wanted : alike.wanted) {
            counts.push_back({.launch = wanted->launch, .count = alike.seen});
        }
    }
    return counts;
}

const WantedLaunch* LaunchTracker::Alike::next() const {
    const auto match = std::ranges::find(wanted, seen, &WantedLaunch::ordinal);
    return match == wanted.end() ? nullptr : *match;
}

LaunchTracker::Thread& LaunchTracker::callingThread() const {
    // Thread-local, because the system reuses the std::thread::id of a thread that has ended.
    thread_local Thread thread;
    thread_local std::uint64_t owner = 0;
    if (owner != serial_) {
        owner = serial_;
        thread = {};
    }
    return thread;
}

bool LaunchTracker::skipsNextCall() const {
    const auto next = std::ranges::upper_bound(plan_.skips, calls_, {}, &capture::Skip::end);
    return next != plan_.skips.end() && calls_ >= next->first;
}

void LaunchTracker::countCall(Thread& thread) {
    thread.skips = skipsNextCall();
    ++calls_;
    thread.isNew = !thread.skips && thread.order == Thread::unnumbered;
    if (thread.isNew) {
        thread.order = threadCount_;
        ++threadCount_;
    }
}

LaunchTracker::Alike* LaunchTracker::findAlike(const SeenLaunch& seen, std::uint32_t thread,
                                               std::uint32_t graphLaunch) {
    const capture::LaunchKey key{.device = seen.device,
                                 .thread = thread,
                                 .graphLaunch = graphLaunch,
                                 .grid = seen.grid,
                                 .block = seen.block};
    const auto found = alike_.find({key, seen.symbol});
    return found == alike_.end() ? nullptr : &found->second;
}

const WantedLaunch* LaunchTracker::countKernel(const SeenLaunch& seen, const Thread& thread,
                                               std::uint32_t graphLaunch) {
    Alike* const alike = findAlike(seen, thread.order, graphLaunch);
    if (!alike || thread.skips) {
        return nullptr;
    }
    const WantedLaunch* const wanted = alike->next();
    ++alike->seen;
    return wanted;
}

} // namespace wg::collector
