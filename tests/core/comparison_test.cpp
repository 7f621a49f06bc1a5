#include "core/analysis/comparison.h"
#include "core/base/text.h"
#include "tests/support/support.h"

#include <cmath>

namespace wg::test {
namespace {

TEST(Comparison, ACureIsSeenInTimeMetricsFindingsAndOnItsMovedLine) {
    const Session &before = recording("transpose-before"), &after = recording("transpose-after");
    const auto comparison = compareSessions(before, after);
    const KernelChange& change = comparison.kernels.at(0);
    ASSERT_EQ(shortName(change.name), "transposeTiled");
    EXPECT_EQ(change.verdict, KernelChange::Faster);
    EXPECT_TRUE(change.noiseMeasured);
    EXPECT_EQ(change.cured.at(0).rule, "shared-access");
    EXPECT_TRUE(change.introduced.empty());

    const auto metric =
        std::ranges::find(change.metrics, &familiarMetric("shared_load_transactions_per_request"),
                          &MetricChange::metric);
    ASSERT_NE(metric, change.metrics.end());
    EXPECT_EQ(std::pair(metric->before, metric->after), std::pair(32.0, 1.0));
    const auto line =
        std::ranges::find(change.lines, lineOf(before, "= tile[x][row]"), &LineChange::lineBefore);
    ASSERT_NE(line, change.lines.end());
    EXPECT_EQ(line->lineAfter, line->lineBefore + 2);
    EXPECT_EQ(line->before.shared.transactions, 32 * line->after.shared.transactions);
}

TEST(Comparison, AChangeWithinTheSpreadOfTheRunsIsNoise) {
    const auto withRuns = [](std::initializer_list<double> factors) {
        Session session = recording("transpose-before");
        session.repeats.clear();
        const auto kernel = summarizeKernels(session).front();
        for (const double factor : factors) {
            session.repeats.push_back({{kernel.name, {1, std::llround(factor * kernel.total)}}});
        }
        return session;
    };
    const Session before = withRuns({0.9, 1.1, 0.95, 1.05});
    EXPECT_EQ(compareSessions(before, withRuns({1.04, 1.06, 1.07, 1.1})).kernels.at(0).verdict,
              KernelChange::WithinNoise);
    EXPECT_EQ(
        compareSessions(before, withRuns({2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2})).kernels.at(0).verdict,
        KernelChange::Slower);
}

TEST(Comparison, KernelsOnOneSideOnlyAreAddedOrRemoved) {
    const auto comparison = compareSessions(recording("race"), recording("empty_loops"));
    ASSERT_EQ(comparison.kernels.size(), 2);
    EXPECT_EQ(comparison.kernels[0].verdict, KernelChange::Removed);
    EXPECT_EQ(comparison.kernels[1].verdict, KernelChange::Added);
}

TEST(Comparison, LinesAreFollowedThroughInsertionsAndEdits) {
    EXPECT_EQ(matchLines({"a = load(i);", "sum += tile[x][y];", "store(sum);"},
                         {"prefetch();", "a = load(i);", "sum += tile[x][y ^ x];", "store(sum);"}),
              (std::vector{-1, 0, 1, 2}));
    EXPECT_EQ(matchLines({"first();", "second();"}, {"second();", "first();"}),
              (std::vector{1, 0}));
}

} // namespace
} // namespace wg::test
