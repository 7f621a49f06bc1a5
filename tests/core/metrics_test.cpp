// The familiar metrics against the arithmetic of the examples.
#include "core/analysis/metrics.h"
#include "core/base/error.h"
#include "tests/support/support.h"

namespace wg::test {
namespace {

double metric(const char* kernel, const char* name, int ordinal = 0, const char* from = "tour") {
    return familiarMetric(name)
        .valueFor(LaunchFacts(recording(from), launchOf(recording(from), kernel, ordinal)))
        .value();
}

TEST(Metrics, TheWalkHasItsConflictsUnderTheOldNames) {
    constexpr double steps = 10'000;
    for (int launch = 0; const double ways : {1, 2, 8}) {
        EXPECT_EQ(metric("stridedWalk", "shared_load_transactions_per_request", launch), ways);
        EXPECT_EQ(metric("stridedWalk", "shared_load_transactions", launch), ways * steps);
        EXPECT_EQ(metric("stridedWalk", "shared_ld_bank_conflict", launch), (ways - 1) * steps);
        EXPECT_EQ(metric("stridedWalk", "shared_st_bank_conflict", launch), 0);
        EXPECT_NEAR(metric("stridedWalk", "shared_efficiency", launch),
                    100 * (steps + 32) / (ways * steps + 32), 1e-9);
        ++launch;
    }
}

TEST(Metrics, TransactionsBySizeAddUpToTheBytesMoved) {
    constexpr double floats = 4096 * 4096;
    EXPECT_EQ(metric("readRows", "gld_128b"), floats / 32);
    EXPECT_EQ(metric("readRows", "gld_32b"), 0);
    EXPECT_EQ(metric("readColumns", "gld_32b"), floats);
    EXPECT_EQ(metric("readColumns", "gld_efficiency"), 12.5);
    EXPECT_EQ(metric("readField", "gld_transactions_per_request", 0, "kernel_faults"), 24);
    EXPECT_EQ(metric("readPlain", "gld_transactions_per_request", 0, "kernel_faults"), 8);
    for (const char* kernel : {"readRows", "readColumns", "matrixProduct"}) {
        EXPECT_EQ(metric(kernel, "gld_32b") + 2 * metric(kernel, "gld_64b") +
                      4 * metric(kernel, "gld_128b"),
                  metric(kernel, "gld_transactions"));
    }
    EXPECT_TRUE(familiarMetric("gld_64b").derived);
}

TEST(Metrics, NinetySixBytesCountAsSixtyFourAndThirtyTwo) {
    Session session = recording("tour");
    const LaunchId launch = launchOf(session, "readRows");
    double loads = 0;
    for (auto& row : session.profiles.at(launch).rows) {
        if (row.instruction->opcode() == "LDG") {
            std::swap(row.sites.at(0).totals.lines[2], row.sites.at(0).totals.lines[3]);
            loads += static_cast<double>(row.counts.executions);
        }
    }
    const LaunchFacts facts(session, launch);
    EXPECT_EQ(familiarMetric("gld_32b").valueFor(facts), loads);
    EXPECT_EQ(familiarMetric("gld_64b").valueFor(facts), loads);
    EXPECT_EQ(familiarMetric("gld_128b").valueFor(facts), 0);
}

TEST(Metrics, OperationsAndBranches) {
    EXPECT_EQ(metric("matrixProduct", "flop_count_sp"), 2.0 * 1024 * 1024 * 1024);
    EXPECT_EQ(metric("decayInDoubles", "flop_count_dp", 0, "kernel_faults"),
              2.0 * 4096 * 256 * 512);
    EXPECT_EQ(metric("branchByWarp", "branch_efficiency"), 100);
    EXPECT_NEAR(metric("branchByLane", "warp_execution_efficiency"), 50, 1);
    EXPECT_NEAR(metric("stridedWalk", "achieved_occupancy"), 1.0 / 64, 1e-4);
}

TEST(Metrics, EveryFamiliarNameHasAValueADefinitionAndAFormula) {
    const LaunchFacts facts(recording("tour"), launchOf(recording("tour"), "matrixProduct"));
    const auto chosen = selectMetrics(familiarMetrics(), {"shared_efficiency",
                                                          "shared_load_transactions",
                                                          "shared_store_transactions",
                                                          "shared_load_transactions_per_request",
                                                          "shared_store_transactions_per_request",
                                                          "shared_ld_bank_conflict",
                                                          "shared_st_bank_conflict",
                                                          "gld_efficiency",
                                                          "gst_efficiency",
                                                          "gld_transactions",
                                                          "gst_transactions",
                                                          "gld_transactions_per_request",
                                                          "gst_transactions_per_request",
                                                          "gld_throughput",
                                                          "gst_throughput",
                                                          "gld_32b",
                                                          "gld_64b",
                                                          "gld_128b",
                                                          "branch_efficiency",
                                                          "warp_execution_efficiency",
                                                          "warp_nonpred_execution_efficiency",
                                                          "achieved_occupancy",
                                                          "sm_efficiency",
                                                          "ipc",
                                                          "inst_executed",
                                                          "inst_per_warp",
                                                          "flop_count_sp",
                                                          "flop_count_dp",
                                                          "dram_read_throughput",
                                                          "dram_write_throughput",
                                                          "l2_tex_hit_rate",
                                                          "stall_*"});
    double stalls = 0;
    for (const auto& each : chosen) {
        ASSERT_TRUE(each.valueFor(facts)) << each.name;
        EXPECT_FALSE(each.definition.empty() || each.formula.empty()) << each.name;
        if (each.name.starts_with("stall_")) {
            stalls += *each.valueFor(facts);
        }
    }
    EXPECT_NEAR(stalls, 100, 1e-6);
}

TEST(Metrics, AMissingCounterCostsOnlyWhatNeedsIt) {
    Session session = recording("tour");
    session.profiles.at(4).counters.erase("dram__bytes_read.sum");
    const LaunchFacts facts(session, 4);
    EXPECT_FALSE(familiarMetric("dram_read_throughput").valueFor(facts));
    EXPECT_TRUE(familiarMetric("dram_write_throughput").valueFor(facts));
}

} // namespace
} // namespace wg::test
