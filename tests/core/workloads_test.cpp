// Recordings of tests/gpu/workloads.cu against what its source does.
#include "core/base/text.h"
#include "core/record/measure/planner.h"
#include "core/report/tables.h"
#include "core/timeline/questions.h"
#include "core/timeline/timeline.h"
#include "tests/support/support.h"

namespace wg::test {
namespace {

std::vector<Event> eventsOf(const Trace& trace, EventKind kind, std::string_view name) {
    const EventSet named(
        trace, [&](const Series& series) { return series.kind == kind && series.name == name; });
    std::vector<Event> found;
    for (const Event& event : named.inOrder()) {
        found.push_back(event);
    }
    return found;
}

std::string labelsOf(const Trace& trace) {
    std::string labels;
    for (const auto& row : buildTimeline(trace).rows) {
        labels += row.label + "\n";
    }
    return labels;
}

TEST(Workloads, ThreadsStreamsDomainsAndMemoryHaveNamedRows) {
    const auto labels = labelsOf(recording("names").trace);
    for (const char* label :
         {"conductor (Thread", "pipeline (Stream", "NVTX: solver", "NVTX on the GPU: solver",
          "Graph launches", "Memory, at most 3 MiB"}) {
        EXPECT_TRUE(contains(labels, label));
    }
}

TEST(Workloads, GraphLaunchesAndRangesSpanTheWorkThatTheyStarted) {
    const Trace& trace = recording("names").trace;
    ASSERT_EQ(trace.launchCount, 8);
    const auto expectSpan = [&](const Event& event, LaunchId first, LaunchId last) {
        EXPECT_EQ(std::tuple(event.start, event.end, event.pieces()),
                  std::tuple(trace.launch(first).start, trace.launch(last).end, last - first + 1));
    };
    for (const auto& events : {eventsOf(trace, EventKind::GraphLaunch, "Graph launch"),
                               eventsOf(trace, EventKind::GpuRange, "iteration")}) {
        ASSERT_EQ(events.size(), 2);
        expectSpan(events[0], 1, 3);
        expectSpan(events[1], 4, 6);
    }
    expectSpan(eventsOf(trace, EventKind::GpuRange, "outer").at(0), 1, 8);
}

TEST(Workloads, ALaunchShowsTheHostCodeThatMadeIt) {
    const auto stackOf = [](LaunchId launch) {
        return toCsv(propertyTable(recording("names"), recording("names").trace.launch(launch)));
    };
    EXPECT_TRUE(contains(stackOf(8), "launchEmpty"));
    EXPECT_TRUE(contains(stackOf(8), "workloads.cu:"));
    EXPECT_TRUE(contains(stackOf(1), "launchWithNames"));
    EXPECT_FALSE(contains(stackOf(1), "launchEmpty"));
}

TEST(Workloads, WhatWasLeftOutIsCountedAndIsNoIdleTime) {
    const Trace& trace = recording("paused").trace;
    EXPECT_EQ(trace.launchCount, 3);
    std::vector<std::int64_t> leftOut;
    for (const auto& pause : eventsOf(trace, EventKind::Pause, "Not recorded")) {
        leftOut.push_back(pause.leftOutLaunches());
    }
    EXPECT_EQ(leftOut, (std::vector<std::int64_t>{5, 1, 3}));
    std::vector<std::pair<std::uint64_t, std::uint64_t>> skips;
    for (const auto& [process, skip] : planSkips(trace)) {
        skips.emplace_back(skip.first, skip.end);
    }
    EXPECT_EQ(skips, (decltype(skips){{0, 5}, {7, 8}, {9, UINT64_MAX}}));
    EXPECT_EQ(trace.gpuUses.at(0).duration(),
              trace.launch(2).end - trace.launch(1).start + trace.launch(3).duration());
}

TEST(Workloads, EachForkedWorkerIsAProcessBesideItsParent) {
    EXPECT_EQ(query(recordingPath("forked"),
                    "SELECT count(*) FROM kernels GROUP BY process_id ORDER BY 1"),
              (std::vector<std::string>{"10", "20", "30"}));
    const Trace& trace = recording("forked").trace;
    EXPECT_EQ(std::ranges::count(buildTimeline(trace).rows, 0, &TimelineRow::level), 4);
    EXPECT_EQ(eventsOf(trace, EventKind::Range, "parent").size(), 1);
}

TEST(Workloads, ARangesSumsHaveOnlyWhatLiesInside) {
    const Trace& trace = recording("tour").trace;
    const Event first = trace.launch(1), second = trace.launch(2);
    const auto sums =
        totalsByName(summarizeInterval(trace, {first.end - 100, second.end}), {EventKind::Kernel});
    ASSERT_EQ(sums.size(), 1);
    EXPECT_EQ(sums[0].count, 2);
    EXPECT_EQ(sums[0].total, 100 + second.duration());
}

} // namespace
} // namespace wg::test
