// The limiter, the roof, the memory tables and occupancy, on real recordings. Expected figures
// follow from the programs in tests/gpu. Where a test sets a counter, it asks what the words would
// be for a launch that had it.
#include "core/analysis/analysis.h"
#include "core/analysis/memory_tables.h"
#include "core/analysis/occupancy_advice.h"
#include "core/analysis/roof.h"
#include "core/analysis/stall_reasons.h"
#include "core/base/partial_gpu.h"
#include "core/chip/counters.h"
#include "tests/support/support.h"

#include <nlohmann/json.hpp>

namespace wg::test {
namespace {

constexpr double elementsOfFaults = 1 << 24;

class Hardware : public ::testing::Test {
protected:
    void open(const char* name, const char* kernel) {
        session = recording(name);
        id = launchOf(session, kernel);
    }

    LaunchProfile& profile() { return session.profiles.at(id); }
    LaunchFacts facts() const { return {session, id}; }

    void dropCounters() {
        profile().counters.clear();
        profile().outcomes.erase(Measurement::Counters);
    }

    Finding finding(std::string_view rule) const {
        const Findings all = analyzeLaunch(session, id);
        return all.at(std::ranges::find(all, rule, &Finding::rule) - all.begin());
    }

    double value(std::string_view rule, const std::string& key) const {
        const auto values = finding(rule).values;
        return std::map<std::string, double>(values.begin(), values.end()).at(key);
    }

    std::optional<double> cell(std::string_view rule, std::string_view tableKey,
                               std::string_view label, std::string_view key) const {
        const auto tables = finding(rule).tables;
        const auto indexOf = [](const auto& list, std::string_view wanted, auto member) {
            return std::ranges::find(list, wanted, member) - list.begin();
        };
        const FigureTable& table = tables.at(indexOf(tables, tableKey, &FigureTable::key));
        return table.rows.at(indexOf(table.rows, label, &FigureTable::Row::label))
            .cells.at(indexOf(table.columns, key, &FigureTable::Column::key));
    }

    /// For the open launch's code, had it been built and launched so.
    OccupancyAdvice adviceWith(std::uint32_t threads, std::uint32_t registers,
                               std::uint32_t sharedKibibytes) {
        const Event event = session.trace.launch(id);
        LaunchShape& shape = session.trace.series.at(event.series).shape;
        shape.block = {threads, 1, 1};
        shape.registers = registers;
        shape.dynamicShared = sharedKibibytes * 1024;
        return adviseOnOccupancy(facts(), occupancyOf(facts()).value());
    }

    Session session;
    LaunchId id = 0;
};

TEST_F(Hardware, TheLimiterNamesTheBusiestUnitAtEveryLoad) {
    open("kernel_faults", "chasePointers");
    for (const double percent : {12.0, 39.9, 40.1, 59.9, 60.4, 69.9, 81.0}) {
        profile().counters[counters::l2ToCrossbar] = percent;
        const Finding limiter = finding("limiter");
        EXPECT_TRUE(contains(limiter.title, "the crossbar from L2"));
        EXPECT_DOUBLE_EQ(value("limiter", "busiest_percent"), percent);
        EXPECT_EQ(limiter.tables.at(0).rows.at(0).label,
                  "Crossbar from L2 (lts__lts2xbar_cycles_active)");
        if (percent > 50 && percent < 70) {
            EXPECT_TRUE(contains(limiter.advice, "larger tiles"));
            EXPECT_TRUE(contains(limiter.advice, "the stalls"));
        }
    }
}

TEST_F(Hardware, TheLimiterSaysWhatItCannotSeeAndWhatAnAverageHides) {
    open("kernel_faults", "streamFewBlocks");
    EXPECT_TRUE(contains(finding("limiter").arithmetic, "may be busier"));
    EXPECT_TRUE(contains(finding("limiter").explanation, "had warps for only"));
    profile().counters[counters::l2AtomicsBusyMost] = 95;
    EXPECT_TRUE(contains(finding("limiter").explanation, "atomic unit ran at 95%"));
    EXPECT_TRUE(contains(finding("limiter").title, "contention"));
}

TEST_F(Hardware, AUnitKeptBusyByWasteIsNotTheRoof) {
    for (const char* kernel : {"readField", "decayInDoubles", "mixSpilling"}) {
        open("kernel_faults", kernel);
        EXPECT_LT(value("roofline", "share_of_roof"), 0.6 * facts().busiestLoad()) << kernel;
    }
    for (const char* kernel : {"streamTuned", "decayInFloats", "mixInRegisters"}) {
        open("kernel_faults", kernel);
        EXPECT_GT(value("roofline", "share_of_roof"), nearItsRoof) << kernel;
    }
}

TEST_F(Hardware, TheRoofOfAStreamIsItsBytesWithOrWithoutCounters) {
    open("kernel_faults", "streamTuned");
    const double bytes = 2 * 16 * elementsOfFaults;
    const double time = bytes / facts().device->properties.memoryBytesPerSecond * 1e9;
    EXPECT_NEAR(roofOf(facts())->time, time, 0.05 * time);
    dropCounters();
    const Roof roof = roofOf(facts()).value();
    EXPECT_EQ(roof.name, "device memory");
    EXPECT_EQ(roof.memory.amount, bytes);
    EXPECT_NEAR(roof.time, time, 1);
    EXPECT_TRUE(contains(finding("roofline").arithmetic, "Without hardware counters"));
}

TEST_F(Hardware, TheRoofOfAProductIsItsOperationsHoweverOftenItReadsItsFactors) {
    open("kernel_faults", "halfProductOnTensorCores");
    const double operations = 2.0 * 1024 * 1024 * 1024;
    for (const bool hasCounters : {true, false}) {
        if (!hasCounters) {
            dropCounters();
        }
        const Roof roof = roofOf(facts()).value();
        EXPECT_EQ(roof.name, "the tensor cores");
        EXPECT_NEAR(roof.time * facts().cyclesPerNanosecond(), operations / (132 * 4096), 1);
    }
}

TEST_F(Hardware, TheRoofCountsAMultiplyAddAsTwoOperations) {
    open("kernel_faults", "decayInFloats");
    EXPECT_EQ(roofOf(facts())->compute.amount, 2.0 * 512 * 4096 * 256);
}

TEST_F(Hardware, ALaunchThatWasKeptOffSomeMultiprocessorsIsJudgedAgainstTheRest) {
    open("kernel_faults", "decayInFloats");
    EXPECT_EQ(facts().multiprocessors(), 132);
    const double onAll = roofOf(facts())->compute.time;
    profile().counters[counters::cyclesActiveLeast] = 0;
    profile().counters[counters::cyclesActiveMost] = 1000;
    profile().counters[counters::cyclesActiveSum] = 16 * 990;
    EXPECT_EQ(facts().multiprocessors(), 16);
    EXPECT_NEAR(roofOf(facts())->compute.time / onAll, 132.0 / 16, 1e-9);
}

TEST_F(Hardware, InAGreenContextThePeaksAreThoseOfItsMultiprocessors) {
    open("kernel_faults", "chasePointers");
    const double memoryLoad = facts().loads().front().busy;
    session.trace.series.at(session.trace.launch(id).series).flags |= partial_gpu::flagsFor(16);
    EXPECT_EQ(facts().multiprocessors(), 16);
    for (auto& [name, value] : profile().counters) {
        if (!name.starts_with("lts") && !name.starts_with("dram") &&
            contains(name, "pct_of_peak")) {
            value = 0;
        }
    }
    profile().counters["sm__issue_active.avg.pct_of_peak_sustained_elapsed"] = 11;
    EXPECT_NEAR(value("limiter", "compute_percent"), 11.0 * 132 / 16, 1e-9);
    EXPECT_LE(value("limiter", "memory_percent"), 100 * memoryLoad + 1e-9);
    EXPECT_TRUE(contains(finding("limiter").explanation, "16 of the GPU's 132"));
}

TEST_F(Hardware, TablesCountEachOperationEvenWithoutCounters) {
    open("kernel_faults", "readField");
    const double warps = elementsOfFaults / 4 / 32;
    EXPECT_TRUE(cell("memory-bandwidth", "device_memory", "Reads", "bytes") > 0);
    dropCounters();
    EXPECT_EQ(cell("memory-bandwidth", "l1", "Global loads", "requests"), warps);
    EXPECT_EQ(cell("memory-bandwidth", "l1", "Global loads", "sectors_per_request"), 24);
    EXPECT_EQ(cell("memory-bandwidth", "l1", "Global stores", "bytes"), warps * 32 * 8);
    EXPECT_EQ(cell("memory-bandwidth", "l1", "Global loads", "hit_percent"), std::nullopt);
    EXPECT_EQ(finding("memory-bandwidth").tables.size(), 1U);
}

TEST_F(Hardware, TmaTrafficIsCountedOrItsGapStated) {
    open("hopper_waits", "copyThenWait");
    EXPECT_EQ(cell("memory-bandwidth", "l1", "TMA loads", "instructions"), 132 * 100);
    EXPECT_EQ(cell("memory-bandwidth", "l1", "TMA loads", "bytes"), std::nullopt);
    EXPECT_TRUE(contains(finding("global-access").explanation, "TMA may have moved more"));

    profile().counters[counters::tmaLoadSectors] = 1024;
    profile().counters[counters::tmaStoreSectors] = 0;
    profile().counters[counters::tmaReductionSectors] = 0;
    EXPECT_EQ(describeUncountedTraffic(facts()),
              "TMA moved 32 KiB, which no line's figures include.");
}

TEST_F(Hardware, ABulkCopysBytesAreInEveryTable) {
    open("../pairs/tuned", "bulkCopyTuned");
    const double bytes = 4.0 * (24 << 20);
    EXPECT_EQ(cell("memory-bandwidth", "l1", "TMA loads", "bytes"), bytes);
    EXPECT_EQ(cell("memory-bandwidth", "l1", "TMA stores", "bytes"), bytes);
    EXPECT_NEAR(cell("memory-bandwidth", "l2", "Writes", "bytes").value(), bytes, 0.02 * bytes);
    EXPECT_NEAR(cell("memory-bandwidth", "device_memory", "Reads", "bytes").value(), bytes,
                0.02 * bytes);
}

TEST_F(Hardware, TheRoofOfTensorCoresAgreesWithTheirCounter) {
    open("../pairs/tuned", "wgmmaProductTuned");
    EXPECT_NEAR(100 * value("roofline", "share_of_roof"), value("tensor-cores", "busy_percent"), 2);
}

TEST_F(Hardware, TheBusiestLoadIsNsightComputes) {
    const auto theirs =
        nlohmann::json::parse(readFile(sourcePath("tests/data/pairs/waits.ncu.json")).value());
    ASSERT_GE(theirs.size(), 10U);
    for (const auto& [kernel, figures] : theirs.items()) {
        open("../pairs/waits", kernel.c_str());
        const double busiest = figures.at("breakdown").at(figures.at("busiest").get<std::string>());
        EXPECT_NEAR(100 * facts().busiestLoad(), busiest, 5) << kernel;
    }
}

TEST_F(Hardware, ASchedulerIssuesNoMoreWarpsThanAreEligible) {
    open("../pairs/tuned", "polynomialTuned");
    EXPECT_GT(value("occupancy", "issued_warps"), 0.9);
    EXPECT_LE(value("occupancy", "issued_warps"), 1);
    EXPECT_LT(value("occupancy", "issued_warps"), value("occupancy", "eligible_warps"));
    EXPECT_LT(value("occupancy", "eligible_warps"), value("occupancy", "active_warps"));
}

TEST_F(Hardware, OperandsOfWgmmaAreNoAtomics) {
    open("hopper_waits", "multiplyThenWait");
    EXPECT_EQ(cell("memory-bandwidth", "shared", "Operands of wgmma", "instructions"),
              132 * 4 * 2000);
    EXPECT_THROW(cell("memory-bandwidth", "shared", "Atomics", "instructions"), std::out_of_range);
}

TEST_F(Hardware, HitsInL2ThatContradictDeviceMemorysReadsAreLeftOut) {
    open("kernel_faults", "streamTuned");
    const double sectors = 16 * elementsOfFaults / 32;
    profile().counters[counters::l2ReadSectors] = sectors;
    profile().counters[counters::l2ReadHits] = 0;
    EXPECT_EQ(cell("memory-bandwidth", "l2", "Reads", "hit_percent"), 0);
    profile().counters[counters::dramRead] = 0;
    EXPECT_EQ(cell("memory-bandwidth", "l2", "Reads", "hit_percent"), std::nullopt);
    EXPECT_TRUE(contains(finding("memory-bandwidth").explanation, "left out"));
}

TEST_F(Hardware, EveryLimitOfOccupancyIsGiven) {
    // 4,096 blocks of one warp, each with 40 KiB and the driver's 1 KiB, of 228.
    open("kernel_faults", "streamLowOccupancy");
    EXPECT_EQ(cell("occupancy", "occupancy_limits", "Shared memory", "blocks"), 5);
    EXPECT_EQ(cell("occupancy", "occupancy_limits", "Warps", "blocks"), 64);
    EXPECT_EQ(cell("occupancy", "occupancy_limits", "Blocks", "blocks"), 32);
    EXPECT_DOUBLE_EQ(value("occupancy", "waves"), 4096.0 / (5 * 132));
    profile().counters[counters::clusters] = 1024;
    EXPECT_EQ(value("occupancy", "blocks_per_cluster"), 4);
}

TEST_F(Hardware, ACapOnRegistersIsAdvisedOnlyWhereItHelpsAndIsUnlikelyToSpill) {
    open("kernel_faults", "streamTuned");
    // The code that runs has far fewer alive, so the others must be of code that does not.
    EXPECT_EQ(adviceWith(256, 232, 0).snippet, "__launch_bounds__(256, 4)");
    profile().outcomes.erase(Measurement::Instructions);
    // Of 65,536 registers, 256 threads with 96 each fit twice, and with 80 three times.
    EXPECT_EQ(adviceWith(256, 96, 0).snippet, "__launch_bounds__(256, 3)");
    EXPECT_EQ(adviceWith(256, 96, 0).warps, 24);
    // From 232 down to 128 is too far.
    EXPECT_EQ(adviceWith(256, 232, 0).snippet, "");
    // 100 KiB fit only twice too.
    const OccupancyAdvice both = adviceWith(256, 96, 100);
    EXPECT_EQ(both.snippet, "");
    EXPECT_TRUE(contains(both.text, "both limit"));
    // Four blocks leave each 57 KiB, of which the driver keeps one.
    EXPECT_TRUE(
        contains(adviceWith(256, 32, 100).text, "at most 56 KiB of shared memory, 4 blocks"));
}

TEST_F(Hardware, ATritonKernelIsAdvisedInTriton) {
    open("kernel_faults", "streamTuned");
    profile().functions.clear();
    profile().rows.clear();
    session.trace.series.at(session.trace.launch(id).series).symbol = "triton_softmax";
    const OccupancyAdvice advice = adviceWith(256, 96, 0);
    EXPECT_TRUE(contains(advice.text, "num_warps"));
    EXPECT_EQ(advice.snippet, "");
}

TEST(StallNames, AreThoseOfNsightCompute) {
    EXPECT_EQ(nvidiaNameOf(stallReason("long_scoreboard")), "Long Scoreboard");
    EXPECT_EQ(nvidiaNameOf(stallReason("mio_throttle")), "MIO Throttle");
    const FigureTable table = tableOfStalls({{"barrier", 1}, {"lg_throttle", 3}});
    EXPECT_EQ(table.rows.at(0).label, "Global queue full (LG Throttle)");
    EXPECT_EQ(table.rows.at(0).cells.at(1), 75);
}

} // namespace
} // namespace wg::test
