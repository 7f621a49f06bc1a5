// The same constructed program, recorded with and without saving some of its launches.
#include "core/analysis/analysis.h"
#include "core/exchange/import.h"
#include "core/report/export.h"
#include "core/timeline/questions.h"
#include "tests/support/support.h"

namespace wg::test {
namespace {

/// A host thread that queues kernels on one stream. To save a launch, the collector waits for the
/// stream, reads memory, lets the kernel run, and reads memory again.
class SimulatedProgram {
public:
    static constexpr Nanoseconds callTime = 4000, readingTime = 3'000'000;

    /// It saves every n-th launch, or none for 0.
    explicit SimulatedProgram(std::uint32_t saveEvery) : saveEvery_(saveEvery) {}

    void compute(Nanoseconds duration) { host_ += duration; }

    void launch(Nanoseconds duration) {
        ++launches_;
        ++calls_;
        const bool isSaved = saveEvery_ != 0 && launches_ % saveEvery_ == 0;
        if (isSaved) {
            pause();
        }
        add(LaunchCall, {host_, host_ + callTime}, calls_);
        host_ += callTime;
        const Nanoseconds start = std::max(host_, gpu_);
        gpu_ = start + duration;
        add(Kernel, {start, gpu_}, calls_);
        if (isSaved) {
            pause();
        }
    }

    void synchronize() {
        const Nanoseconds called = host_;
        host_ = std::max(host_, gpu_);
        add(Wait, {called, host_}, ++calls_);
    }

    Session finish() {
        add(Whole, {0, host_}, 0);
        const Trace catalogue{
            .processes = {{}},
            .tracks = {{0, 0, 7}, {0, -1, 1}},
            .series = {
                {.name = "step"},
                {.track = 1, .kind = EventKind::RuntimeCall, .name = "cudaLaunchKernel"},
                {.track = 1, .kind = EventKind::RuntimeCall, .name = "cudaDeviceSynchronize"},
                {.track = 1, .kind = EventKind::Range, .name = "whole"},
                {.track = 1,
                 .kind = EventKind::Pause,
                 .flags = event_flags::saving,
                 .name = "Saving a launch"}}};
        return {.trace = constructTrace(catalogue, events_)};
    }

private:
    enum SeriesName : SeriesId { Kernel, LaunchCall, Wait, Whole, Saving };

    void pause() {
        const Nanoseconds start = host_;
        host_ = std::max(host_, gpu_) + readingTime;
        add(Saving, {start, host_}, 0);
    }

    void add(SeriesName series, Interval time, std::uint32_t correlation) {
        events_.push_back(
            {.start = time.start, .end = time.end, .series = series, .correlation = correlation});
    }

    std::uint32_t saveEvery_, launches_ = 0, calls_ = 0;
    Nanoseconds host_ = 0, gpu_ = 0;
    std::vector<Event> events_;
};

using SimulatedStep = void (*)(SimulatedProgram&);

Session simulate(SimulatedStep step, std::uint32_t saveEvery) {
    constexpr int steps = 100;
    SimulatedProgram program(saveEvery);
    for (int i = 0; i < steps; ++i) {
        step(program);
    }
    return program.finish();
}

void waitsForItsHost(SimulatedProgram& program) {
    program.launch(1'000'000);
    program.synchronize();
    program.compute(2'000'000);
}

void hidesItsHostWork(SimulatedProgram& program) {
    program.launch(3'000'000);
    program.compute(2'000'000);
}

void hidesSomeOfItsHostWork(SimulatedProgram& program) {
    program.launch(1'000'000);
    program.compute(500'000);
    program.synchronize();
    program.compute(700'000);
}

void launchesTooSlowly(SimulatedProgram& program) {
    program.launch(1000);
    program.compute(6000);
}

void waitsAfterEachLaunch(SimulatedProgram& program) {
    program.launch(60'000);
    program.synchronize();
    program.compute(2000);
}

std::vector<std::string> rulesWithProblems(const Analysis& analysis) {
    std::vector<std::string> rules;
    for (const Finding& problem : analysis.ranked) {
        rules.push_back(problem.rule);
    }
    return rules;
}

TEST(SavingPauses, TheFindingsAreThoseOfTheUndisturbedProgram) {
    using Rules = std::vector<std::string>;
    for (const auto& [step, problems] :
         {std::pair<SimulatedStep, Rules>{waitsForItsHost, {"idle-gaps", "gpu-utilisation"}},
          {hidesItsHostWork, {}},
          {hidesSomeOfItsHostWork, {"idle-gaps"}},
          {launchesTooSlowly, {"launch-bound"}},
          {waitsAfterEachLaunch, {"needless-sync"}}}) {
        const Analysis alone = analyzeSession(simulate(step, 0));
        EXPECT_EQ(rulesWithProblems(alone), problems);
        for (const std::uint32_t saveEvery : {1, 7}) {
            const Analysis saved = analyzeSession(simulate(step, saveEvery));
            EXPECT_EQ(saved.verdict[0], alone.verdict[0]) << saveEvery;
            EXPECT_EQ(rulesWithProblems(saved), problems) << saveEvery;
            ASSERT_EQ(saved.program.size(), alone.program.size());
            for (std::size_t i = 0; i < alone.program.size(); ++i) {
                const Finding& expected = alone.program[i];
                SCOPED_TRACE(fmt::format("{}, saving one in {}", expected.title, saveEvery));
                EXPECT_EQ(saved.program[i].title, expected.title);
                EXPECT_EQ(saved.program[i].explanation, expected.explanation);
                EXPECT_EQ(saved.program[i].values, expected.values);
                // With every launch saved, no host time is ever seen beside a kernel.
                const double tolerance = saveEvery == 1 ? 0.15 : 0.025;
                EXPECT_NEAR(saved.program[i].savedTime, expected.savedTime,
                            tolerance * expected.savedTime);
            }
        }
    }
}

using SavedSession = InFolder;

TEST_F(SavedSession, TotalsLeaveThePausesOutAlsoAfterAnExportAndAnImport) {
    // Ten launches of 1 ms are saved, each between pauses of 3 ms and of 1 + 3 ms.
    const Session recorded = simulate(waitsForItsHost, 10);
    exportSession(recorded, "trace", {}, "trace.json");
    importFiles({{"trace.json", "trace.json"}}, "", "imported");
    const auto isRange = [](const Series& series) { return series.kind == EventKind::Range; };
    for (const Session& session : {recorded, loadSession("imported")}) {
        const Trace& trace = session.trace;
        EXPECT_EQ(totalsByName(trace, {EventKind::Range}).at(0).total,
                  trace.series.at(seriesWhere(trace, isRange).at(0)).total - 70'000'000);
        // From the first kernel's start to the last one's end: 99 steps and a kernel.
        const Nanoseconds onTheGpu = 99 * (3'000'000 + SimulatedProgram::callTime) + 1'000'000;
        EXPECT_EQ(trace.gpuUses.at(0).duration(), onTheGpu);
        EXPECT_EQ(totalsByName(trace, {EventKind::GpuRange}).at(0).total, onTheGpu);
        EXPECT_TRUE(contains(reportText(Report(session, {})),
                             "Warpglass held the program up for 70 ms to save launches, in 20"));
    }
}

TEST(SavingPauses, AMeasuredRangeLeavesThemOutToo) {
    const Session session = simulate(waitsForItsHost, 1);
    // The first pause lasts 3 ms, and the second follows a call later.
    const Trace part = summarizeInterval(session.trace, {1000, 5'000'000});
    EXPECT_EQ(totalsByName(part, {EventKind::Range}).at(0).total, SimulatedProgram::callTime);
}

TEST(SavingPauses, TheyAreShownAsOursAndNotAsUnrecorded) {
    const Session session = simulate(waitsForItsHost, 10);
    const auto rows = buildTimeline(session.trace).rows;
    EXPECT_EQ(rows.at(0).label, "Warpglass saving");
    const Event pause = EventSet(session.trace, EventKind::Pause).after({}).value();
    const std::string properties = toCsv(propertyTable(session, pause));
    EXPECT_TRUE(contains(properties, "Profiler overhead,Saving a launch"));
    EXPECT_FALSE(contains(properties, "Left out"));
}

} // namespace
} // namespace wg::test
