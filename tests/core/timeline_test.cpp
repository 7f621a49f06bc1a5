#include "core/timeline/timeline.h"
#include "tests/support/support.h"

#include <random>

namespace wg::test {
namespace {

TEST(Lane, BusyTimeAndPixelsEqualCountingEachNanosecond) {
    std::mt19937 random(5);
    std::vector<int> busy(20'000);
    std::vector<Event> events;
    for (Nanoseconds time = 0; time < 19'000;) {
        const Event event{time + static_cast<Nanoseconds>(random() % 9),
                          time + 9 + static_cast<Nanoseconds>(random() % 5)};
        std::fill(busy.begin() + event.start, busy.begin() + event.end, 1);
        time = events.emplace_back(event).end;
    }
    Lane lane(events.data());
    for (EventIndex index = 0; index < events.size(); ++index) {
        lane.append(index);
    }
    const auto count = [&](Nanoseconds from, Nanoseconds to) {
        return std::count(busy.begin() + from, busy.begin() + to, 1);
    };
    for (int round = 0; round < 500; ++round) {
        const auto from = static_cast<Nanoseconds>(random() % 10'000),
                   width = static_cast<Nanoseconds>(20 + random() % 9'000);
        const auto pixel = lane.spans(static_cast<double>(from), static_cast<double>(width), 1);
        ASSERT_EQ(pixel.size(), 1);
        ASSERT_EQ(std::llround(pixel[0].busy * static_cast<double>(width)),
                  count(from, from + width));
    }
    const auto spans = lane.spans(0, 100, 150);
    ASSERT_EQ(spans.size(), 150);
    for (const auto& span : spans) {
        EXPECT_DOUBLE_EQ(span.busy,
                         count(std::llround(span.left * 100), std::llround(span.right * 100)) /
                             100.0);
    }
}

TEST(Timeline, EventsInAnyOrderLandInTheirLaneByTime) {
    std::mt19937 random(9);
    for (const int swaps : {0, 1, 7, 1000}) {
        Trace trace{.processes = {{}},
                    .tracks = {{0, -1, 1}},
                    .series = {{.kind = EventKind::RuntimeCall}}};
        for (Nanoseconds start = 0; start < 5000; start += 10) {
            trace.events.push_back({start, start + 5});
        }
        for (int i = 0; i < swaps; ++i) {
            std::swap(trace.events[random() % 500], trace.events[random() % 500]);
        }
        const Timeline timeline = buildTimeline(trace);
        EXPECT_EQ(timeline.whole.duration(), 4995);
        const auto events = timeline.rows.back().lanes.at(0).events();
        ASSERT_EQ(events.size(), 500);
        for (std::size_t i = 0; i < events.size(); ++i) {
            ASSERT_EQ(trace.events[events[i]].start, 10 * i);
        }
    }
}

TEST(Timeline, TheTourHasARowForEachKindOfEvent) {
    std::map<std::string, std::size_t> events;
    for (const auto& row : buildTimeline(recording("tour").trace).rows) {
        for (const auto& lane : row.lanes) {
            events[row.label] += lane.events().size();
        }
    }
    EXPECT_EQ(events["stridedWalk"], 3);
    EXPECT_EQ(events["decay"], 2);
    EXPECT_EQ(events["NVTX"], 7);
    for (const char* label :
         {"Runtime API", "Driver API", "Copy HtoD", "Copy DtoH", "Synchronisation"}) {
        EXPECT_GT(events[label], 0) << label;
    }
}

TEST(Timeline, AKernelLeadsToItsLaunchCallAndBack) {
    const Trace& trace = recording("tour").trace;
    for (EventIndex launch = 0; launch < trace.launchCount; ++launch) {
        const auto calls = correlatedEvents(trace, launch);
        ASSERT_EQ(calls.size(), 1);
        EXPECT_EQ(trace.seriesOf(trace.events[calls[0]]).name, "cudaLaunchKernel");
        EXPECT_EQ(correlatedEvents(trace, calls[0]), std::vector{launch});
    }
}

TEST(Timeline, SearchIgnoresCaseAndWrapsAround) {
    const Trace& trace = recording("tour").trace;
    EXPECT_EQ(findEvent(trace, "STRIDED", std::nullopt, true), 0U);
    EXPECT_EQ(findEvent(trace, "strided", 2, true), 0U);
    EXPECT_EQ(findEvent(trace, "strided", 0, false), 2U);
    EXPECT_EQ(findEvent(trace, "no such thing", 0, true), std::nullopt);
}

} // namespace
} // namespace wg::test
