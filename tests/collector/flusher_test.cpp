#include "collector/timeline/flusher.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <future>
#include <thread>

namespace wg::collector {
namespace {

TEST(Flusher, SavesWhileAFlushWaitsAndForcesOnlyTheLast) {
    std::promise<void> release, resumed;
    const auto released = release.get_future();
    std::vector<bool> forced, stalled;
    Flusher flusher({.flush =
                         [&](bool isForced) {
                             released.wait();
                             forced.push_back(isForced);
                         },
                     .save =
                         [&](bool isStalled, bool /*withBacklog*/) {
                             stalled.push_back(isStalled);
                             if (stalled.size() == 2) {
                                 release.set_value();
                             }
                             if (!isStalled && std::ranges::count(stalled, false) == 1) {
                                 resumed.set_value();
                             }
                             return true;
                         },
                     .hasLastCall = [] { return false; }});
    {
        const std::jthread flushing([&] { flusher.serveFlushes(); }),
            saving([&] { flusher.saveOften(); });
        resumed.get_future().wait();
        flusher.finish();
    }
    EXPECT_TRUE(stalled.at(0) && stalled.at(1));
    EXPECT_FALSE(stalled.back());
    EXPECT_EQ(std::ranges::count(forced, true), 1);
    EXPECT_TRUE(forced.back());
}

TEST(Flusher, TheBacklogOfTheFirstForcedFlushStands) {
    std::vector<bool> backlogs;
    std::promise<void> called;
    Flusher flusher({.flush = [](bool isForced) { EXPECT_TRUE(isForced); },
                     .save =
                         [&](bool isStalled, bool withBacklog) {
                             if (isStalled) {
                                 return true;
                             }
                             backlogs.push_back(withBacklog);
                             if (backlogs.size() == 1) {
                                 called.set_value();
                             }
                             return true;
                         },
                     .hasLastCall = [] { return true; }});
    {
        const std::jthread flushing([&] { flusher.serveFlushes(); }),
            saving([&] { flusher.saveOften(); });
        called.get_future().wait();
        flusher.finish();
    }
    EXPECT_TRUE(backlogs.front());
    EXPECT_EQ(std::ranges::count(backlogs, true), 1);
    EXPECT_GE(backlogs.size(), 2);
}

} // namespace
} // namespace wg::collector
