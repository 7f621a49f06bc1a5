// The cost of tracing is kept out of the findings, and graphs that are timed whole make a session
// like any other. The model tells what each program would take without being traced.
#include "core/analysis/comparison.h"
#include "core/analysis/gate.h"
#include "core/analysis/stages.h"
#include "core/base/error.h"
#include "core/record/measure/launch_choice.h"
#include "core/record/measure/whole_graphs.h"
#include "core/report/report.h"
#include "tests/support/modelled_program.h"
#include "tests/support/support.h"

namespace wg::test {
namespace {

constexpr int decodedTokens = 50, nodesOfAToken = 200;
constexpr Nanoseconds tracingOfANode = 2 * microsecond;

struct DecodeLoop {
    ModelledProgram::Graph graph{.nodes = nodesOfAToken, .nodeTime = 3 * microsecond};
    bool fetchesEachToken = true;
    Nanoseconds hostWork = 30 * microsecond; ///< Between the tokens.

    DecodeLoop traced() const {
        DecodeLoop loop = *this;
        loop.graph.tracingOfANode = tracingOfANode;
        return loop;
    }

    DecodeLoop whole() const {
        DecodeLoop loop = *this;
        loop.graph.wholeName = "Graph 2";
        return loop;
    }

    /// It warms up on a stream of its own, as PyTorch asks.
    Session session() const {
        ModelledProgram program;
        for (int kernel = 0; kernel < 3 * nodesOfAToken; ++kernel) {
            program.launch(fmt::format("layer{}", kernel % 5), graph.nodeTime, 2);
        }
        program.synchronize();
        for (int token = 0; token < decodedTokens; ++token) {
            program.launchGraph(graph);
            if (fetchesEachToken) {
                program.fetchOneValue();
            }
            program.compute(hostWork);
        }
        return program.session();
    }

    double tokenTime() const { return analyzeSession(session()).usualStep.span; }
};

std::vector<std::string> rulesRankedIn(const Analysis& analysis) {
    std::vector<std::string> rules;
    for (const Finding& problem : analysis.ranked) {
        rules.push_back(problem.rule);
    }
    return rules;
}

const Finding& programFinding(const Analysis& analysis, std::string_view rule) {
    return analysis.program.at(std::ranges::find(analysis.program, rule, &Finding::rule) -
                               analysis.program.begin());
}

double figureIn(const Finding& finding, std::string_view name) {
    const std::map<std::string_view, double> values(finding.values.begin(), finding.values.end());
    return values.at(name);
}

double steadyStepsIn(const Analysis& analysis) {
    return static_cast<double>(leadingGpuWithSteps(analysis.gpus)->steps.count(Step::Steady));
}

TEST(TracingCost, ItIsEstimatedAndCalledSoWhileTheStepKeepsItsRecordedTime) {
    const DecodeLoop alone;
    const Analysis analysis = analyzeSession(alone.traced().session());
    const double lost = analysis.usualStep.span - alone.tokenTime();
    ASSERT_EQ(lost, nodesOfAToken * tracingOfANode);

    const Finding& cost = programFinding(analysis, "tracing-cost");
    EXPECT_EQ(cost.severity, Severity::Note);
    EXPECT_NEAR(figureIn(cost, "tracing_ns") / steadyStepsIn(analysis), lost, 0.05 * lost);
    EXPECT_TRUE(contains(cost.title, "estimated"));
    EXPECT_EQ(cost.snippet, "--graphs whole");
    EXPECT_NEAR(analysis.time.tracing, lost, 0.05 * lost);
    EXPECT_TRUE(contains(analysis.scope.at(0), "--graphs whole"));
    EXPECT_TRUE(contains(programFinding(analysis, "steps").arithmetic, "Idle, in the tracing"));
}

TEST(TracingCost, TheWaitForEachTokenHasTheGainThatItHasAlone) {
    const DecodeLoop alone;
    const double gain = alone.tokenTime() - DecodeLoop{.fetchesEachToken = false}.tokenTime();
    for (const DecodeLoop& loop : {alone.traced(), alone.whole()}) {
        const Analysis analysis = analyzeSession(loop.session());
        ASSERT_EQ(rulesRankedIn(analysis), std::vector<std::string>{"round-trips"});
        const Finding& wait = analysis.ranked.front();
        EXPECT_LE(wait.savedLow / steadyStepsIn(analysis), gain);
        EXPECT_GE(wait.savedHigh / steadyStepsIn(analysis), gain);
    }
}

TEST(TracingCost, WhatTheGpusWorkHidesCostsNothing) {
    const Analysis analysis =
        analyzeSession(DecodeLoop{.fetchesEachToken = false}.traced().session());
    EXPECT_EQ(analysis.time.tracing, 0);
    EXPECT_FALSE(contains(join(analysis.scope, " "), "--graphs whole"));
    EXPECT_TRUE(analysis.ranked.empty());
}

TEST(TracingCost, TheProgramsOwnIdleTimeStaysItsProblem) {
    const DecodeLoop slow{.hostWork = 2 * millisecond};
    const auto idleOf = [](const DecodeLoop& loop) {
        return figureIn(programFinding(analyzeSession(loop.session()), "idle-gaps"), "idle_ns");
    };
    EXPECT_NEAR(idleOf(slow.traced()), idleOf(slow), 0.01 * idleOf(slow));
}

TEST(TracingCost, AChosenPartHasItsOwnShare) {
    const Session session = DecodeLoop().traced().session();
    const Analysis analysis = analyzeSession(session, {.steps = {{10, 19}}});
    const double lost = 10 * nodesOfAToken * tracingOfANode;
    EXPECT_NEAR(analysis.time.tracing, lost, 0.05 * lost);
    EXPECT_EQ(rulesRankedIn(analysis), std::vector<std::string>{"round-trips"});
}

TEST(TracingCost, TheTimelineHasARowForIt) {
    const Session session = DecodeLoop().traced().session();
    const Timeline timeline = buildTimeline(session.trace);
    EXPECT_EQ(std::ranges::count(timeline.rows, "Tracing, estimated", &TimelineRow::label), 1);
    const auto cost = EventSet(session.trace, &Series::isTracingCost).after(std::nullopt);
    ASSERT_TRUE(cost);
    EXPECT_TRUE(contains(toText(propertyTable(session, *cost)), "An estimate"));
}

TEST(TracingCost, AComparisonSaysWhatOfTheChangeIsNotThePrograms) {
    const DecodeLoop loop;
    const Session traced = loop.traced().session();
    const auto warningsAgainst = [&](const DecodeLoop& other) {
        return join(compareSessions(traced, other.session()).warnings, " ");
    };
    EXPECT_EQ(warningsAgainst(loop.traced()), "");
    EXPECT_TRUE(contains(warningsAgainst(DecodeLoop{.fetchesEachToken = false}.traced()),
                         "That part of the change is not the program's"));
    EXPECT_TRUE(contains(warningsAgainst(loop.whole()), "Record both with the same --graphs"));
}

/// tests/gpu/token_loop.cu on an H200, with the cost of tracing worked out as it is today.
Analysis analysisOfTokens(std::string_view name) {
    const Trace& recorded = recording(name).trace;
    return analyzeSession({.trace = constructTrace(recorded, recordedEventsOf(recorded))});
}

/// What that program measured there without Warpglass: a round, and one in which it does not wait.
constexpr double roundAlone = 739'386, roundAheadAlone = 733'393;

// The rest is lost on the GPU, where traced work runs a little longer. That is not estimated.
TEST(TracingCost, TheEstimateIsMostOfWhatARealLoopLoses) {
    for (const auto& [name, leastShare] : {std::pair{"tokens-nodes", 0.7}, {"tokens-whole", 0.6}}) {
        const Analysis analysis = analysisOfTokens(name);
        const double lost = analysis.usualStep.span - roundAlone;
        const Finding& cost = programFinding(analysis, "tracing-cost");
        const double estimate = figureIn(cost, "tracing_ns") / steadyStepsIn(analysis);
        EXPECT_GT(estimate, leastShare * lost) << name;
        EXPECT_LT(estimate, lost) << name;
        EXPECT_EQ(cost.advice.empty(), name == std::string_view("tokens-whole"));
    }
}

TEST(TracingCost, ARealLoopsWaitDoesNotGainWhatTheTracingCosts) {
    const Analysis analysis = analysisOfTokens("tokens-nodes");
    const double gain = programFinding(analysis, "round-trips").savedTime / steadyStepsIn(analysis);
    EXPECT_LT(gain, 2 * (roundAlone - roundAheadAlone));
    EXPECT_EQ(std::ranges::count(analysis.program, "idle-gaps", &Finding::rule), 0);
    EXPECT_EQ(analysisOfTokens("tokens-nodes-ahead").time.tracing, 0);
}

TEST(TracingCost, BranchesThatStartOneAfterTheOtherAreItsCostToo) {
    const Trace catalogue{.processes = {{}},
                          .tracks = {{0, -1, 1}, {0, 0, 7}, {0, 0, 8}, {0, 0, 9}},
                          .series = {{.kind = EventKind::RuntimeCall, .name = "cudaGraphLaunch"},
                                     {.track = 1, .name = "first"},
                                     {.track = 2, .name = "second"},
                                     {.track = 3, .name = "forked later"}}};
    std::vector<Event> events;
    for (const auto& [series, start, end] :
         {std::tuple{0U, 0, 100}, {1U, 40, 60}, {1U, 60, 300}, {2U, 90, 350}, {3U, 300, 400}}) {
        events.push_back({.start = start * microsecond,
                          .end = end * microsecond,
                          .payload = series == 0 ? 0 : std::ssize(events),
                          .series = series,
                          .correlation = 1});
    }
    const Analysis analysis = analyzeSession({.trace = constructTrace(catalogue, events)});
    EXPECT_EQ(figureIn(programFinding(analysis, "tracing-cost"), "graphs_ns"), 50 * microsecond);
}

TEST(WholeGraphs, EachLaunchIsAStepInWhichTheGpuComputes) {
    const Session session = DecodeLoop().whole().session();
    const Analysis analysis = analyzeSession(session);
    EXPECT_EQ(leadingGpuWithSteps(analysis.gpus)->steps.all.size(), decodedTokens);
    EXPECT_EQ(analysis.usualStep.span, DecodeLoop().tokenTime());
    EXPECT_EQ(analysis.usualStep.computing, (4 * nodesOfAToken - 1) * microsecond);
    EXPECT_TRUE(contains(analysis.verdict[1], "Graph 2 takes the most"));
    EXPECT_TRUE(contains(analysis.scope.at(0), "--graphs nodes"));
    EXPECT_EQ(std::ranges::count(session.trace.series, EventKind::GraphLaunch, &Series::kind), 0);
}

TEST(WholeGraphs, AGraphThatIsMadeAnewInEachRoundStillGivesSteps) {
    ModelledProgram program;
    for (int round = 0; round < 20; ++round) {
        program.launchGraph({.nodes = 10,
                             .nodeTime = 50 * microsecond,
                             .wholeName = fmt::format("Graph {}", 2 + 3 * round)});
        program.fetchOneValue();
    }
    const Analysis analysis = analyzeSession(program.session());
    ASSERT_TRUE(leadingGpuWithSteps(analysis.gpus));
    EXPECT_EQ(leadingGpuWithSteps(analysis.gpus)->steps.all.size(), 20);
}

TEST(WholeGraphs, NoRuleTakesThemForSmallKernels) {
    for (const Nanoseconds nodeTime : {microsecond, 100 * microsecond}) {
        ModelledProgram program;
        program.catalogue.devices.push_back({.properties = {.multiprocessors = 132}});
        for (int round = 0; round < 100; ++round) {
            program.launchGraph({.nodes = 1, .nodeTime = nodeTime, .wholeName = "Graph 2"});
        }
        const Analysis analysis = analyzeSession(program.session());
        for (const char* rule : {"launch-bound", "kernel-concurrency"}) {
            EXPECT_EQ(std::ranges::count(analysis.program, rule, &Finding::rule), 0) << rule;
        }
        EXPECT_TRUE(analysis.launches.begin()->second.empty());
    }
}

TEST(WholeGraphs, OnlyKernelsOutsideThemAreAnalysed) {
    const Session session = DecodeLoop().whole().session();
    const Trace& trace = session.trace;
    const std::vector<LaunchId> chosen = chooseLaunches(trace, {});
    EXPECT_FALSE(chosen.empty());
    for (const LaunchId launch : chosen) {
        EXPECT_NO_THROW(checkIsNoWholeGraph(trace, launch));
    }
    EXPECT_THROW(checkIsNoWholeGraph(trace, trace.launchCount), Error);
    // 50 graphs of 799 µs, and 600 kernels of 3 µs.
    EXPECT_TRUE(contains(explainUnseenKernels(trace).value_or(""), "The graphs have 95.7%"));
    EXPECT_FALSE(explainUnseenKernels(DecodeLoop().session().trace));
}

} // namespace
} // namespace wg::test
