// Findings about the host, on recordings of tests/gpu/planted.py and planted_solver.cu. The lines
// come from the comments in those files, and the gains from their runs without the profiler.
#include "core/analysis/analysis.h"
#include "core/report/report.h"
#include "core/timeline/flame.h"
#include "core/timeline/host_lines.h"
#include "tests/support/support.h"

#include <nlohmann/json.hpp>

#include <ranges>

namespace wg::test {
namespace {

class Planted {
public:
    explicit Planted(const std::string& name)
        : session(loadSession(sourcePath("tests/data/planted/" + name + ".warpglass"))),
          analysis(analyzeSession(session)), name_(name) {}

    /// The comment that the line ends with.
    std::string commentAt(const std::optional<CodeLink>& link) const {
        if (!link) {
            return "";
        }
        const std::string_view line = sourceLinesOf(session, link->file).at(link->line - 1);
        return std::string(trim(line.substr(line.find_last_of("#/") + 1)));
    }

    Finding problemAt(std::string_view comment) const {
        for (const Finding& problem : analysis.ranked) {
            if (commentAt(problem.hostCode) == comment) {
                return problem;
            }
        }
        fail("{} has no problem on the line that {}", name_, comment);
    }

    Finding finding(std::string_view rule) const {
        const auto found = std::ranges::find(analysis.program, rule, &Finding::rule);
        return analysis.program.at(found - analysis.program.begin());
    }

    /// By how much the step got shorter, in nanoseconds.
    double gainOfCure(const std::string& cure) const {
        const auto times =
            nlohmann::json::parse(readFile(sourcePath("tests/data/planted/step_ms.json")).value())
                .at(name_);
        return 1e6 * (times.at("none").get<double>() - times.at(cure).get<double>());
    }

    void expectGain(std::string_view comment, const std::string& cure) const {
        const auto steps = static_cast<double>(analysis.gpus->front().steps.count(Step::Steady));
        const double estimate = problemAt(comment).savedTime / steps;
        EXPECT_LE(estimate, 1.5 * gainOfCure(cure)) << cure;
        EXPECT_GE(1.5 * estimate, gainOfCure(cure)) << cure;
    }

    Session session;
    Analysis analysis;

private:
    std::string name_;
};

TEST(PlantedFaults, OfATrainingLoopAreNamedOnTheirLines) {
    const Planted train("train");
    const Finding loader = train.problemAt("loads");
    EXPECT_TRUE(contains(loader.advice, "num_workers=4"));
    EXPECT_EQ(train.commentAt(loader.hostCause), "decodes a batch");
    EXPECT_TRUE(contains(train.problemAt("uploads the noise").advice, "pin_memory=True"));
    EXPECT_EQ(train.commentAt(train.finding("round-trips").hostCode), "reads the loss");
    const Finding statistics = train.problemAt("sorts the history");
    EXPECT_EQ(train.commentAt(statistics.hostCause), "updates the statistics");
    EXPECT_FALSE(contains(statistics.arithmetic, "Of the idle time"))
        << "its lambda is on its line";
    EXPECT_EQ(train.commentAt(train.finding("slow-steps").hostCode), "saves");
    train.expectGain("loads", "loader");
    train.expectGain("sorts the history", "statistics");
}

TEST(PlantedFaults, OfADecodeLoopAreNamedOnTheirLines) {
    const Planted decode("decode");
    EXPECT_EQ(decode.problemAt("runs a layer").rule, "launch-bound");
    EXPECT_EQ(decode.problemAt("reads the token").rule, "round-trips");
    const Finding text = decode.problemAt("builds the text");
    EXPECT_TRUE(contains(text.title, "in detokenise()"));
    EXPECT_EQ(decode.commentAt(text.hostCause), "makes text");
    const Finding odd = decode.finding("slow-steps");
    EXPECT_TRUE(contains(odd.explanation, "garbage collector"));
    EXPECT_EQ(decode.commentAt(odd.hostCode), "collects");
    decode.expectGain("builds the text", "text");
    decode.expectGain("runs a layer", "launches");
}

// The host of this recording ran at half its speed for some stretches of steps.
TEST(PlantedFaults, DoNotGetTheBlameForStepsThatAreOnlySlower) {
    const Planted decode("decode");
    Findings slow = decode.analysis.program;
    std::erase_if(slow, [](const Finding& finding) { return finding.rule != "slow-steps"; });
    ASSERT_EQ(slow.size(), 2U);
    EXPECT_TRUE(contains(slow[1].explanation, "The data does not say why"));
    EXPECT_EQ(slow[1].severity, Severity::Note);
    EXPECT_FALSE(slow[1].hostCode);
}

TEST(PlantedFaults, OfASolverAreNamedOnTheirLines) {
    const Planted solver("solver");
    EXPECT_TRUE(contains(solver.problemAt("uploads").advice, "cudaMallocHost"));
    EXPECT_TRUE(contains(solver.problemAt("sums a series").title, "in boundaryValue()"));
    EXPECT_EQ(solver.commentAt(solver.finding("round-trips").hostCode), "tests");
    EXPECT_EQ(solver.commentAt(solver.finding("slow-steps").hostCode), "waits for the disk");
    solver.expectGain("uploads", "field");
    solver.expectGain("sums a series", "boundary");
    for (const Finding& problem : solver.analysis.ranked) {
        const bool isInACall = std::set<std::string>{"uploads", "allocates", "frees"}.contains(
            solver.commentAt(problem.hostCode));
        EXPECT_FALSE(isInACall && contains(problem.advice, "Make this code faster"))
            << problem.title;
    }
}

TEST(PlantedFaults, AreGoneFromTheCuredPrograms) {
    const std::set<std::string> guilty{
        "loads",           "reads the loss", "runs a layer", "reads the token",
        "builds the text", "sums a series",  "allocates",    "tests"};
    for (const char* name : {"train-cured", "decode-cured", "solver-cured"}) {
        const Planted cured(name);
        for (const Finding& problem : cured.analysis.ranked) {
            EXPECT_FALSE(guilty.contains(cured.commentAt(problem.hostCode)))
                << name << ": " << problem.title;
            EXPECT_NE(problem.rule, "pageable-async") << name;
        }
    }
}

TEST(TorchMemory, IsHeldByTheLinesThatAskedForIt) {
    const Planted train("train");
    const Finding memory = train.finding("torch-memory");
    EXPECT_EQ(train.commentAt(memory.hostCode), "runs the model");
    const auto& rows = memory.tables.at(0).rows;
    // Three layers, each with its weights and its bias.
    EXPECT_EQ(rows.at(1).label, "planted.py:43");
    EXPECT_EQ(rows.at(1).cells.at(0), 3.0 * (4096 * 4096 + 4096) * sizeof(float));
    EXPECT_EQ(rows.at(1).cells.at(2), 6.0);

    const EventSet levels(train.session.trace,
                          [](const Series& series) { return series.symbol == liveTensors.key; });
    std::int64_t most = 0;
    for (const Event& level : levels.inOrder()) {
        most = std::max(most, level.level());
    }
    EXPECT_EQ(memory.values.at(0).second, static_cast<double>(most));
}

TEST(HostLines, HoldAllOfTheGpusWork) {
    const Planted solver("solver");
    Nanoseconds all = 0;
    for (const Series& series : solver.session.trace.series) {
        all += series.isOwnWork() ? series.total : 0;
    }
    HostCosts sum;
    for (const HostLineTotals& line : totalsByHostLine(solver.session.trace)) {
        sum.include(line.own);
    }
    EXPECT_EQ(sum.onGpu, all);
    EXPECT_EQ(sum.launches, 200U * 8);
}

TEST(HostLines, AreInTheJsonWithBackwardKernelsOnTheirForwardLine) {
    const Planted train("train");
    const auto json = nlohmann::json::parse(reportJson(Report(train.session, {})));
    std::map<std::string, nlohmann::json> lines;
    for (const auto& row : json.at("host_lines")) {
        lines[train.commentAt(CodeLink{.file = row.at("file"), .line = row.at("line")})] = row;
    }
    // Three layers have a product each, and five more in the backward pass: the input needs no
    // gradient.
    std::uint64_t products = 0;
    for (const auto& row : json.at("operators")) {
        products += row.at("name") == "aten::addmm" || row.at("name") == "aten::mm"
                        ? row.at("launches").get<std::uint64_t>()
                        : 0;
    }
    EXPECT_EQ(products, 40U * (3 + 5));
    EXPECT_GT(lines.at("runs the model").at("launches"), products);
    EXPECT_GT(lines.at("reads the loss").at("wait_ns"),
              100 * lines.at("reads the loss").at("gpu_ns").get<double>());
    EXPECT_GT(lines.at("uploads the noise").at("wait_ns"), 0);
    EXPECT_EQ(json.at("problems").at(0).at("line"), train.problemAt("loads").hostCode.value().line);
}

TEST(Flames, OfIdleTimeAddUpToTheGpusIdleTime) {
    const Planted solver("solver");
    const Trace& trace = solver.session.trace;
    const GpuUse& use = trace.gpuUses.at(0);
    const Flame flame = buildFlame(trace, {.onlyIdle = true});
    const FlameNode& main = flame.at(flame[0].children.at(0));
    EXPECT_NEAR(main.time, use.span.duration() - use.busy, 0.2 * main.time)
        << "from about 80 looks";
    for (const FlameNode& node : flame) {
        Nanoseconds ofChildren = 0;
        for (const std::uint32_t child : node.children) {
            ofChildren += flame[child].time;
        }
        EXPECT_LE(ofChildren, node.time) << node.label;
        if (node.label.starts_with("writeSnapshot")) { // it sleeps for 60 ms
            EXPECT_NEAR(node.time, 60e6, 5e6);
            EXPECT_LT(node.running, 4e6);
        }
    }
    EXPECT_EQ(
        std::ranges::count_if(
            flame, [](const FlameNode& node) { return node.label.starts_with("writeSnapshot"); }),
        1);
}

TEST(Flames, ShowTheWorkersOfADataLoader) {
    const Planted cured("train-cured");
    const Flame flame = buildFlame(cured.session.trace, {});
    const auto decodes = [](const FlameNode& node) {
        return node.label.starts_with("Spectra.__getitem__");
    };
    std::set<std::uint32_t> threads;
    for (const FlameNode& node : flame | std::views::filter(decodes)) {
        std::uint32_t top = node.parent;
        while (flame[top].depth > 1) {
            top = flame[top].parent;
        }
        threads.insert(top);
    }
    EXPECT_EQ(threads.size(), 6U);
}

} // namespace
} // namespace wg::test
