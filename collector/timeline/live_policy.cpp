#include "collector/timeline/live_policy.h"

namespace wg::collector {
namespace {

/// A signature costs about a microsecond, so later launches go without.
constexpr std::size_t mostSignatures = 1 << 14;

} // namespace

LivePolicy::LivePolicy(Collector& collector, ActivityReader& reader)
    : collector_(collector), host_(collector.hostEvents()), reader_(reader),
      plan_(*collector.plan().saving), tally_(plan_.asksAboutKernels != 0) {
    reader.translator().reportKernelTimes([this](std::uint32_t correlation, Nanoseconds duration) {
        const std::scoped_lock lock(mutex_);
        tally_.addTime(correlation, duration);
    });
}

LivePolicy::Considered& LivePolicy::consideredOfThread() {
    thread_local Considered considered;
    return considered;
}

bool LivePolicy::considers(const EnteredLaunch& launch) {
    const std::uint32_t correlation = launch.callback.correlationId;
    const Nanoseconds now = host_.now();
    if (host_.gate().canShut() && !host_.gate().admits(correlation, now)) {
        return false;
    }
    // The timeline then has none of its nodes, so none can be chosen.
    if (!launch.function && collector_.plan().timesGraphsWhole) {
        return false;
    }
    noteSignature(launch);
    const bool isLateEnough = now >= plan_.from;
    if (plan_.asksAboutKernels != 0 && !(isLateEnough && isCandidate(launch))) {
        return false;
    }
    Considered& considered = consideredOfThread();
    considered.kind = {.handle = launch.handle,
                       .grid = launch.call.grid,
                       .block = launch.call.block,
                       .dynamicShared = launch.call.dynamicShared};
    const std::scoped_lock lock(mutex_);
    considered.advice = tally_.count(considered.kind, correlation, isLateEnough && !hasGivenUp_);
    return considered.advice != KernelTally::Advice::Skip;
}

void LivePolicy::noteSignature(const EnteredLaunch& launch) {
    std::unique_lock lock(mutex_);
    if (!launch.function || signatures_.size() >= mostSignatures) {
        return;
    }
    lock.unlock();
    const std::uint64_t arguments = launch.signature();
    lock.lock();
    signatures_.push_back({.correlation = launch.callback.correlationId, .arguments = arguments});
    launchingThreads_.insert(host_.thread());
}

/// A graph is, whatever its nodes: it costs one save however often it is launched.
bool LivePolicy::isCandidate(const EnteredLaunch& launch) {
    return !launch.function || isChosenKernel(launch.function->symbol);
}

bool LivePolicy::isChosenKernel(const std::string& symbol) {
    const std::scoped_lock lock(asking_);
    if (const auto known = answers_.find(symbol); known != answers_.end()) {
        return known->second;
    }
    const PauseScope pause(*this, /*isAfterLaunch=*/false);
    return answers_[symbol] = collector_.askAboutKernel(symbol);
}

std::optional<SaveOrder> LivePolicy::order(const EnteredLaunch& launch) {
    const Considered& considered = consideredOfThread();
    const bool needsTimes = considered.advice == KernelTally::Advice::NeedsTimes;
    if (needsTimes) {
        reader_.flushSoon();
    }
    const std::scoped_lock lock(mutex_);
    if (needsTimes && !tally_.decide(considered.kind)) {
        return std::nullopt;
    }
    const saved::Folder folder(collector_.plan().savingFolder);
    return SaveOrder{.file = folder.callFile(collector_.key(), launch.callback.correlationId),
                     .duration = tally_.durationOf(considered.kind)};
}

void LivePolicy::noteSaved(std::uint64_t bytes) {
    const std::scoped_lock lock(mutex_);
    tally_.noteSaved(consideredOfThread().kind, bytes);
}

/// The reason is not kept: if the launch is wanted, the second run tries it and gives its own.
void LivePolicy::noteRefused(const Refusal& refusal) {
    const std::scoped_lock lock(mutex_);
    tally_.noteRefused(consideredOfThread().kind);
    hasGivenUp_ = hasGivenUp_ || refusal.cause() == capture::Refused::Waits;
}

void LivePolicy::noteOwnCalls(CUpti_CallbackId id, const CUpti_CallbackData& call) {
    reader_.translator().ownCalls().note(
        {.correlation = call.correlationId, .function = id, .at = host_.now()});
}

void LivePolicy::noteOwnThread(const CUpti_CallbackData& call) {
    noteOwnCalls(CUPTI_DRIVER_TRACE_CBID_INVALID, call);
}

void LivePolicy::beginPause(bool isAfterLaunch) {
    reader_.translator().savingPauses().begin(host_.thread(), host_.now(), isAfterLaunch);
}

void LivePolicy::endPause() {
    const Nanoseconds end = host_.now();
    const Nanoseconds start = reader_.translator().savingPauses().end(host_.thread(), end);
    host_.queue(capture::Event{.start = start,
                               .end = end,
                               .kind = EventKind::Pause,
                               .flags = event_flags::saving,
                               .device = -1},
                "Saving a launch");
}

void LivePolicy::writeSignatures() {
    const std::scoped_lock lock(mutex_);
    if (launchingThreads_.size() < 2) {
        return;
    }
    try {
        const saved::Folder folder(collector_.plan().savingFolder);
        saved::writeArchive(folder.signaturesFile(collector_.key()), signatures_);
    } catch (const std::system_error&) {
        return; // launches that needed them are marked as uncertain
    }
}

} // namespace wg::collector
