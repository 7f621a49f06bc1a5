#include "collector/save/refusal.h"
#include "core/saved/archive.h"
#include "core/saved/cubin_contents.h"
#include "replayer/graph_matching.h"
#include "replayer/graph_transfers.h"
#include "replayer/graph_walk.h"
#include "tests/support/support.h"

#include <fstream>

namespace wg::test {
namespace {

using GraphSteps = std::vector<saved::Step>;
using BranchKind = saved::Branch::Kind;

saved::Kernel kernelNamed(const std::string& symbol) {
    saved::Kernel kernel;
    kernel.symbol = symbol;
    return kernel;
}

saved::Branch branchOn(std::uint64_t handle, BranchKind kind, std::vector<std::uint64_t> bodies) {
    return {.kind = kind, .handle = handle, .bodySteps = std::move(bodies)};
}

/// The kernels' names as they run. One named "-" counts handle 1 down.
std::string namesOfWalk(const GraphSteps& steps, std::uint64_t mostRounds = 10) {
    std::string names;
    replayer::walkGraph(steps, mostRounds, [&](std::size_t step, replayer::Conditions& conditions) {
        names += std::get<saved::Kernel>(steps[step]).symbol;
        if (names.back() == '-') {
            --conditions.at(1);
        }
    });
    return names;
}

TEST(GraphWalk, EachValueChoosesItsBody) {
    const auto walk = [](BranchKind kind, std::uint32_t value) {
        return namesOfWalk({saved::Condition{1, value}, branchOn(1, kind, {2, 1}), kernelNamed("a"),
                            kernelNamed("b"), kernelNamed("c"), kernelNamed("z")});
    };
    EXPECT_EQ(walk(BranchKind::If, 0), "cz");
    EXPECT_EQ(walk(BranchKind::If, 7), "abz");
    EXPECT_EQ(walk(BranchKind::Switch, 0), "abz");
    EXPECT_EQ(walk(BranchKind::Switch, 1), "cz");
    EXPECT_EQ(walk(BranchKind::Switch, 2), "z");
}

TEST(GraphWalk, ALoopGoesRoundUntilItsConditionIsZeroButNotForEver) {
    const GraphSteps steps{saved::Condition{1, 3},
                           saved::Condition{2, 1},
                           branchOn(1, BranchKind::While, {3}),
                           branchOn(2, BranchKind::If, {1}),
                           kernelNamed("a"),
                           kernelNamed("-"),
                           kernelNamed("z")};
    EXPECT_EQ(namesOfWalk(steps, 3), "a-a-a-z");
    EXPECT_THROW(namesOfWalk(steps, 2), collector::Refusal);
    EXPECT_THROW(namesOfWalk({saved::Condition{1, 1}, branchOn(1, BranchKind::While, {0})}),
                 collector::Refusal);
}

TEST(GraphWalk, ABodyCannotReachPastTheSteps) {
    EXPECT_THROW(namesOfWalk({saved::Condition{1, 1}, branchOn(1, BranchKind::If, {1})}),
                 saved::Unreadable);
}

class GraphNodes : public ::testing::Test {
protected:
    static constexpr std::uint32_t nested = saved::NodeLabel::nested;

    /// Returns the kernel's index among the steps.
    std::size_t save(const std::string& symbol, std::uint32_t node, bool hasTwin = false,
                     bool mayLead = false) {
        steps_.emplace_back(saved::NodeLabel{.node = node, .hasTwin = hasTwin, .mayLead = mayLead});
        steps_.emplace_back(kernelNamed(symbol));
        return steps_.size() - 1;
    }

    /// The timeline's launches are numbered from 1.
    void trace(const std::string& symbol, std::uint32_t node) {
        constexpr std::uint64_t graphsId = std::uint64_t{4} << 32;
        traced_.push_back({.launch = static_cast<LaunchId>(traced_.size() + 1),
                           .node = graphsId + node,
                           .look = saved::KernelLook::of(kernelNamed(symbol))});
    }

    /// The launch that each run is, or 0 if that is in doubt.
    std::vector<LaunchId> match(const std::vector<std::size_t>& runs) {
        matcher_.emplace(steps_, traced_);
        std::vector<LaunchId> launches;
        for (const std::size_t step : runs) {
            launches.push_back(matcher_->countRun(step).value_or(0));
        }
        std::ranges::replace_if(
            launches, [&](LaunchId launch) { return launch && matcher_->doubtAbout(launch); }, 0);
        return launches;
    }

    std::string doubtAbout(LaunchId launch) { return matcher_->doubtAbout(launch).value_or(""); }

private:
    GraphSteps steps_;
    std::vector<replayer::TracedNode> traced_;
    std::optional<replayer::NodeMatcher> matcher_;
};

TEST_F(GraphNodes, TwinsAreKnownByTheirIdsInWhateverOrderTheyStarted) {
    const std::vector runs{save("a", 3), save("a", 5), save("a", nested)};
    trace("a", 6);
    trace("a", 5);
    trace("a", 3);
    EXPECT_EQ(match(runs), (std::vector<LaunchId>{3, 2, 1}));
}

TEST_F(GraphNodes, EachRoundIsALaunchOfItsOwnAndTheDriversKernelsAreNone) {
    const std::size_t first = save("a", nested);
    const std::size_t second = save("a", nested);
    for (int round = 0; round < 2; ++round) {
        trace("a", 7);
        trace("memset32", 8);
        trace("a", 9);
    }
    EXPECT_EQ(match({first, second, first, second}), (std::vector<LaunchId>{1, 3, 4, 6}));
    EXPECT_TRUE(contains(doubtAbout(2), "kernels of its own"));

    EXPECT_EQ(match({first, second}), (std::vector<LaunchId>{0, 0}));
    EXPECT_TRUE(contains(doubtAbout(1), "has 4 such launches in its graph, and the replay made 2"));

    EXPECT_EQ(match({first, first, second, second}), (std::vector<LaunchId>{0, 0, 0, 0}));
    EXPECT_TRUE(contains(doubtAbout(1), "another way"));
}

TEST_F(GraphNodes, NestedTwinsCostOnlyThemselves) {
    const std::vector runs{save("a", nested, true), save("a", nested, true), save("a", 0)};
    trace("a", 3);
    trace("a", 4);
    trace("a", 0);
    EXPECT_EQ(match(runs), (std::vector<LaunchId>{0, 0, 3}));
    EXPECT_TRUE(contains(doubtAbout(1), "may run beside it"));
}

TEST_F(GraphNodes, ABodyThatRunsFirstIsNotTakenFromTheNextLaunch) {
    const std::vector runs{save("a", nested, false, true), save("b", nested, false, true),
                           save("c", 1)};
    trace("a", 2);
    trace("c", 1);
    trace("b", 3);
    EXPECT_EQ(match(runs), (std::vector<LaunchId>{1, 0, 2}));
    EXPECT_TRUE(contains(doubtAbout(3), "or to the next"));
}

TEST_F(GraphNodes, NoIdIsBelievedOnceOneIsWrong) {
    const std::vector runs{save("a", 1), save("a", 2)};
    trace("a", 0);
    trace("a", 1);
    EXPECT_EQ(match(runs), (std::vector<LaunchId>{0, 0}));
    EXPECT_TRUE(contains(doubtAbout(2), "not those that the timeline shows"));
}

/// Host memory plays the GPU's, and memcpy the page engine.
class GraphTransfers : public ::testing::Test {
protected:
    saved::Address at(std::size_t offset) const {
        return reinterpret_cast<saved::Address>(memory.data()) + offset;
    }

    template <class Transfer>
    void run(const Transfer& transfer, const std::string& source) {
        const std::vector<saved::Region> regions{{.address = at(0), .bytes = memory.size()}};
        const auto offered = reinterpret_cast<saved::Address>(source.data());
        for (const collector::Move& move : replayer::movesOf(transfer, offered, regions)) {
            ASSERT_LE(move.bytes, saved::pageBytes);
            std::string bytes(move.bytes, '\0');
            if (move.from - at(0) < memory.size()) {
                bytes = memory.substr(move.from - at(0), move.bytes);
            } else if (move.from != 0) {
                bytes = source.substr(move.from - offered, move.bytes);
            }
            ASSERT_EQ(bytes.size(), move.bytes);
            bytes.copy(&memory.at(move.to - at(0)), bytes.size());
        }
    }
    void fill(const saved::Fill& fill) { run(fill, replayer::patternOf(fill)); }
    void copy(const saved::Copy& copy) { run(copy, copy.hostBytes); }

    std::string memory = "0123456789ab";
};

TEST_F(GraphTransfers, AMemsetRepeatsItsElementInEachRow) {
    fill({.address = at(1),
          .pitch = 6,
          .width = 2,
          .height = 2,
          .value = 'x' + ('y' << 8),
          .elementBytes = 2});
    EXPECT_EQ(memory, "0xyxy56xyxyb");

    memory.assign(2 * saved::pageBytes + 2, '.');
    fill({.address = at(0), .width = memory.size() - 1, .value = 'z'});
    EXPECT_EQ(memory.find_first_not_of('z'), memory.size() - 1);
    fill({.address = at(0), .width = 1, .value = 0, .elementBytes = 4});
    EXPECT_EQ(memory.find_first_not_of('\0'), 4U);
}

TEST_F(GraphTransfers, ACopyFollowsThePitchesOfBothSides) {
    copy({.from = {at(0), 2, 0}, .to = {at(6), 3, 0}, .width = 1, .height = 2});
    EXPECT_EQ(memory, "0123450782ab");
    copy({.to = {at(0), 2, 8}, .width = 1, .height = 2, .depth = 2, .hostBytes = "wxyz"});
    EXPECT_EQ(memory, "w1x34507y2zb");
}

TEST_F(GraphTransfers, OnlyACopyToTheHostMayLeaveTheSavedMemory) {
    copy({.from = {at(0)}, .to = {at(100)}, .width = 4, .isToHost = true});
    copy({.from = {at(0)}, .to = {at(8)}, .width = 4, .isToHost = true});
    EXPECT_EQ(memory, "012345670123");
    EXPECT_THROW(copy({.from = {at(0)}, .to = {at(9)}, .width = 4}), collector::Refusal);
    EXPECT_THROW(copy({.from = {at(100)}, .to = {at(0)}, .width = 4}), collector::Refusal);
    EXPECT_THROW(fill({.address = at(0), .pitch = 12, .width = 1, .height = 2}),
                 collector::Refusal);
}

using GraphCalls = InFolder;

TEST_F(GraphCalls, AreFoundThroughCallees) {
    std::ofstream("calls.cu") << R"(
        __device__ __noinline__ void set(unsigned long long handle) { cudaGraphSetConditional(handle, 1); }
        extern "C" __global__ void direct() { cudaGraphSetConditional(1, 0); }
        extern "C" __global__ void indirect() { set(2); }
        extern "C" __global__ void launcher(cudaGraphExec_t graph) {
            cudaGraphLaunch(graph, cudaStreamGraphTailLaunch);
        }
        extern "C" __global__ void plain(int* out) { *out = 1; })";
    for (const char* flag : {"-lineinfo", "-G"}) {
        nvcc({"-cubin", "-arch=sm_90", flag, "calls.cu", "-o", "calls.cubin"});
        const std::string cubin = saved::readBytes("calls.cubin");
        const saved::CubinContents contents(cubin);
        using Names = std::vector<std::string_view>;
        EXPECT_EQ(contents.importsOf("direct"), Names{"cudaGraphSetConditional"}) << flag;
        EXPECT_EQ(contents.importsOf("indirect"), Names{"cudaGraphSetConditional"}) << flag;
        EXPECT_EQ(contents.importsOf("launcher"), Names{"cudaGraphLaunch"}) << flag;
        EXPECT_EQ(contents.importsOf("plain"), Names{}) << flag;
    }
}

TEST_F(GraphCalls, ThroughAPointerAreFoundInRelocatableCode) {
    std::ofstream("pointers.cu") << R"(
        __device__ __noinline__ float twice(float x) { return 2 * x; }
        __device__ float (*chosen)(float) = twice;
        __device__ __noinline__ float apply(float x) { return chosen(x) + 1; }
        extern "C" __global__ void pointing(float* out) { *out = apply(*out); }
        extern "C" __global__ void naming(float* out) { *out = twice(*out); }
        extern "C" __global__ void parent(float* out) { naming<<<1, 1>>>(out); })";
    nvcc({"-cubin", "-rdc=true", "-arch=sm_90", "pointers.cu", "-o", "pointers.cubin"});
    const std::string cubin = saved::readBytes("pointers.cubin");
    const saved::CubinContents contents(cubin);
    EXPECT_TRUE(contents.callsThroughPointer("pointing"));
    EXPECT_FALSE(contents.callsThroughPointer("naming"));
    using Names = std::vector<std::string_view>;
    EXPECT_EQ(contents.calleesOf("pointing"), (Names{"_Z5applyf", "_Z5twicef"}));
    EXPECT_EQ(contents.calleesOf("naming"), Names{"_Z5twicef"});
    ASSERT_EQ(contents.functionSlots.size(), 1U);
    EXPECT_EQ(contents.functionSlots[0].variable, "chosen");
    EXPECT_EQ(contents.functionSlots[0].function, "_Z5twicef");
    EXPECT_TRUE(contents.hasSlotsForAllPointers());
}

TEST_F(GraphCalls, APointerThatCodeMakesHasNoSlot) {
    std::ofstream("pointers.cu") << R"(
        __device__ __noinline__ float twice(float x) { return 2 * x; }
        __device__ __noinline__ float thrice(float x) { return 3 * x; }
        __device__ float (*chosen)(float) = twice;
        extern "C" __global__ void choose() { chosen = thrice; }
        extern "C" __global__ void pointing(float* out) { *out = chosen(*out); })";
    nvcc({"-cubin", "-rdc=true", "-arch=sm_90", "pointers.cu", "-o", "pointers.cubin"});
    const std::string cubin = saved::readBytes("pointers.cubin");
    EXPECT_FALSE(saved::CubinContents(cubin).hasSlotsForAllPointers());
}

} // namespace
} // namespace wg::test
