// record --gpu-metrics and --graphs, from the command line to the reports. Scripts hand in the
// captures of the program and of the sampler, which are constructed here.
#include "core/base/text.h"
#include "core/capture/frames.h"
#include "core/capture/gpu_sampling.h"
#include "core/timeline/metric_levels.h"
#include "core/timeline/timeline.h"
#include "tests/support/stand_in_replayer.h"
#include "tests/support/support.h"

#include <nlohmann/json.hpp>

namespace wg::test {
namespace {

using capture::SamplingProblem;

/// The program warms up for one round, and then has 20 steps. Each is a graph that runs for 8 of
/// its 10 ms, and a download.
class RecordedMetrics : public InFolder {
protected:
    static constexpr Nanoseconds begin = 1'800'000'000'000'000'000, round = 10'000'000;
    static constexpr int steps = 20;
    static constexpr capture::DeviceIdentity::Uuid usedGpu{"used"}, otherGpu{"other"};

    RecordedMetrics() {
        // The program's only GPU is the sampler's second.
        sampled.add(capture::DeviceIdentity{.ordinal = 0, .uuid = otherGpu});
        sampled.add(capture::DeviceIdentity{.ordinal = 1, .uuid = usedGpu});
        writeFile("program.frames", programsCapture().bytes());
        writeScript("program", R"(cp program.frames "$WARPGLASS_CAPTURE/command1-0.capture")");
    }

    static capture::FrameWriter programsCapture() {
        capture::FrameWriter frames;
        frames.add(capture::Process{.start = begin, .pid = 1, .rank = -1},
                   std::string_view("program\0", 8));
        frames.add(capture::DeviceIdentity{.ordinal = 0, .uuid = usedGpu});
        const capture::TextId graph = frames.text("Graph 2"), download = frames.text("DtoH");
        for (int step = 1; step <= steps + 1; ++step) {
            const Nanoseconds start = begin + step * round, end = start + round * 8 / 10;
            frames.add(capture::Kernel{.event = {.start = start,
                                                 .end = end,
                                                 .kind = EventKind::Kernel,
                                                 .flags = event_flags::wholeGraph,
                                                 .lane = 7,
                                                 .name = graph}});
            frames.add(capture::Event{.start = end,
                                      .end = end + 1000,
                                      .value = 4,
                                      .kind = EventKind::Copy,
                                      .lane = 7,
                                      .name = download});
        }
        frames.add(capture::End{});
        return frames;
    }

    /// From the start of one round to that of another.
    void addLevel(GpuMetric metric, double from, double to, std::int64_t level, int device = 1) {
        sampled.add(capture::GpuLevel{.start = begin + std::llround(from * round),
                                      .end = begin + std::llround(to * round),
                                      .level = level,
                                      .device = device,
                                      .metric = metric});
    }

    void addActivity() {
        for (int step = 1; step <= steps + 1; ++step) {
            addLevel(GpuMetric::MultiprocessorsActive, step, step + 0.8, 900);
            addLevel(GpuMetric::MultiprocessorsActive, step + 0.8, step + 1, 0);
        }
        addLevel(GpuMetric::DramRead, -50, 99, 2'500'000);
        addLevel(GpuMetric::DramRead, -50, 99, 7, 0);
    }

    /// As the real sampler, it hands in the last of its capture when its input has ended.
    ProcessOutput record(bool samplerEndsInOrder = true) {
        if (samplerEndsInOrder) {
            sampled.add(capture::End{});
        }
        writeFile("sampler.frames", sampled.bytes());
        const fs::path installed = installWithReplayer("");
        writeScript(
            "installed/lib/warpglass/warpglass-replayer",
            fmt::format(R"(touch "$2/host1-0.done"; cat >/dev/null; cp {} "$2/host1-0.capture")",
                        shellJoin({fs::absolute("sampler.frames")})));
        return runForOutput(installed, {"record", "--gpu-metrics", "--graphs", "whole", "-o", "s",
                                        "--", "./program"});
    }

    static nlohmann::json reportOn(const std::string& session) {
        return nlohmann::json::parse(warpglass({"report", session, "--format", "json"}).text);
    }

    static std::string notes() { return join(loadSession("s").recording.notes, " "); }

    capture::FrameWriter sampled;
};

TEST_F(RecordedMetrics, TheProgramsGpuGetsRowsAndATableOfItsSteadySteps) {
    addActivity();
    ASSERT_EQ(record().status, 0);
    EXPECT_EQ(notes(), "");
    const Session session = loadSession("s");
    const Timeline timeline = buildTimeline(session.trace);
    EXPECT_EQ(timeline.whole, timeline.gpuWork);
    for (const char* label : {"GPU metrics", "Multiprocessors", "DRAM reads, to 2.5 TB/s"}) {
        EXPECT_EQ(std::ranges::count(timeline.rows, label, &TimelineRow::label), 1) << label;
    }

    const nlohmann::json report = reportOn("s");
    EXPECT_EQ(report["session"]["graphs"], "whole");
    const nlohmann::json& metrics = report["gpu_metrics"];
    ASSERT_EQ(metrics.size(), 2);
    EXPECT_EQ(metrics[0]["name"], "sm_active");
    EXPECT_NEAR(metrics[0]["mean"], 0.8 * 90, 0.01);
    EXPECT_EQ(metrics[0]["highest"], 90);
    EXPECT_EQ(metrics[0]["sampled_ns"], steps * round);
    EXPECT_EQ(metrics[1]["lowest"], 2500);
    EXPECT_EQ(metrics[1]["unit"], "GB/s");
    for (const char* format : {"text", "html"}) {
        const std::string text = warpglass({"report", "s", "--format", format}).text;
        EXPECT_TRUE(contains(text, "GPU metric, in the steady steps"));
        EXPECT_TRUE(contains(text, "72%"));
    }
}

TEST_F(RecordedMetrics, AnExportedTraceHasThemAsCountersAndImportsWhole) {
    addActivity();
    record();
    ASSERT_EQ(warpglass({"export", "s", "-o", "trace.json"}).status, 0);
    const auto events = nlohmann::json::parse(readFile("trace.json").value())["traceEvents"];
    const auto reads = std::ranges::find_if(
        events, [](const nlohmann::json& event) { return event["name"] == "DRAM reads"; });
    ASSERT_NE(reads, events.end());
    EXPECT_EQ((*reads)["ph"], "C");
    EXPECT_EQ((*reads)["args"], (nlohmann::json{{"GB/s", 2500}}));

    ASSERT_EQ(warpglass({"import", "trace.json", "-o", "back"}).status, 0);
    for (const char* key : {"gpu_metrics", "steps", "verdict"}) {
        EXPECT_EQ(reportOn("back")[key], reportOn("s")[key]) << key;
    }
    EXPECT_TRUE(std::ranges::any_of(loadSession("back").trace.series, &Series::isWholeGraph));
}

TEST_F(RecordedMetrics, ThrottlingInTheSteadyStepsIsANote) {
    addLevel(GpuMetric::ThrottledForPower, 0, 11, 0);
    addLevel(GpuMetric::ThrottledForPower, 11, 99, 1000);
    addLevel(GpuMetric::MultiprocessorClock, 0, 11, 900);
    addLevel(GpuMetric::MultiprocessorClock, 11, 99, 700);
    addLevel(GpuMetric::ThrottledForHeat, 0, 21, 0);
    addLevel(GpuMetric::ThrottledForHeat, 21, 99, 1000); // after the last steady step
    record();
    const std::string text = warpglass({"report", "s"}).text;
    EXPECT_TRUE(contains(text, "- The GPU is throttled for power during 50% of the time"));
    EXPECT_TRUE(contains(text, "The clock was 800 MHz on average, from 700 MHz to 900 MHz."));
    EXPECT_FALSE(contains(text, "is throttled for heat"));
    EXPECT_FALSE(contains(warpglass({"report", "s", "--steps", "0-8"}).text, "is throttled"));
}

TEST_F(RecordedMetrics, WithoutPermissionTheSensorsRemainWithTheReason) {
    sampled.add(SamplingProblem{.device = 1,
                                .effect = SamplingProblem::NoCounters,
                                .cause = capture::Problem::Permission},
                "cuptiPmSamplingEnable: CUPTI_ERROR_INSUFFICIENT_PRIVILEGES");
    sampled.add(SamplingProblem{.device = 0, .effect = SamplingProblem::NoSensors});
    addLevel(GpuMetric::Power, 0, 99, 650);
    const ProcessOutput result = record();
    EXPECT_EQ(result.status, 0);
    EXPECT_TRUE(contains(result.text, "ERR_NVGPUCTRPERM"));
    EXPECT_FALSE(contains(notes(), "NVML")) << "the program did not use that GPU";
    EXPECT_EQ(reportOn("s")["gpu_metrics"].at(0)["mean"], 650);
}

TEST_F(RecordedMetrics, ASamplerThatDiesCostsOnlyTheRestOfTheMetrics) {
    addLevel(GpuMetric::Power, 0, 5, 650);
    EXPECT_EQ(record(/*samplerEndsInOrder=*/false).status, 0);
    EXPECT_TRUE(contains(notes(), "The GPU metrics end early"));
    EXPECT_EQ(reportOn("s")["gpu_metrics"].at(0)["sampled_ns"], 4 * round);
    EXPECT_TRUE(loadSession("s").recording.complete);
}

TEST_F(RecordedMetrics, TheRealSamplerSaysWhyItHasNoGpu) {
    const ProcessOutput result = warpglass({"record", "--gpu-metrics", "--env",
                                            "CUDA_VISIBLE_DEVICES=", "-o", "s", "--", "./program"});
    EXPECT_EQ(result.status, 0);
    EXPECT_TRUE(notes().starts_with("The GPU metrics are missing: the driver gave no GPU"))
        << notes();
    EXPECT_FALSE(contains(notes(), "crashed"));
    EXPECT_TRUE(loadSession("s").recording.command.selection.withGpuMetrics);
}

TEST_F(RecordedMetrics, AnalysingWholeGraphsSaysWhatToRecordInstead) {
    const ProcessOutput result =
        warpglass({"record", "--graphs", "whole", "--analyze", "-o", "s", "--", "./program"});
    EXPECT_TRUE(contains(result.text, "no kernel was launched outside a graph"));
    EXPECT_TRUE(contains(result.text, "--graphs nodes"));
    for (const char* command : {"analyze", "replay"}) {
        const ProcessOutput refusal = warpglass({command, "s", "--launch", "1"});
        EXPECT_NE(refusal.status, 0);
        EXPECT_TRUE(contains(refusal.text, "Launch 1 is all of Graph 2"));
    }
    EXPECT_TRUE(contains(warpglass({"record", "--graphs", "some", "--", "./program"}).text,
                         "{nodes,whole}"));
}

// tests/gpu/known_loads.cu on an H200.
TEST(RealMetrics, TheyAreThoseOfEachKernelsArithmetic) {
    const Session& session = recording("known_loads");
    const auto meanDuring = [&](std::string_view kernel, GpuMetric metric) {
        constexpr Nanoseconds twoSamples = 400'000;
        const Event launch = session.trace.launch(launchOf(session, kernel));
        const Activity whole(session.trace, session.trace.gpuUses.at(0));
        const auto levels =
            levelsOf(whole.narrowedTo({launch.start + twoSamples, launch.end - twoSamples}));
        return kindOf(metric).valueOf(levels.at(metric).mean);
    };
    EXPECT_NEAR(meanDuring("onAll", GpuMetric::MultiprocessorsActive), 100, 0.5);
    EXPECT_NEAR(meanDuring("onOneInFour", GpuMetric::MultiprocessorsActive), 25, 0.5);
    const double written = static_cast<double>(std::int64_t{16} << 30) /
                           session.trace.launch(launchOf(session, "add")).duration();
    EXPECT_NEAR(meanDuring("add", GpuMetric::DramWrite), written, 0.01 * written);
    EXPECT_NEAR(meanDuring("add", GpuMetric::DramRead), 2 * written, 0.02 * written);
}

} // namespace
} // namespace wg::test
