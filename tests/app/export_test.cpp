#include "core/base/text.h"
#include "core/exchange/import.h"
#include "tests/support/support.h"

#include <nlohmann/json.hpp>

#include <random>

namespace wg::test {
namespace {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

/// Every stored event but call stacks, with all that is known of it.
Words describeEvents(const Session& session) {
    const Trace& trace = session.trace;
    Words lines;
    for (const auto& event : trace.events) {
        const Series& s = trace.seriesOf(event);
        const Track& track = trace.trackOf(event);
        const Process& process = trace.processes[track.process];
        const Device* device = trace.deviceOf(track);
        if (s.kind == EventKind::CallStack) {
            continue;
        }
        lines.push_back(
            fmt::format("{} {} {} {} {} {} {} | {} {} {} {} {} | {} {} {} {} {} {} {}", event.start,
                        event.end, event.value, event.correlation, static_cast<int>(s.kind), s.name,
                        s.flags, process.pid, process.rank, track.device, track.lane, track.name,
                        s.kind == EventKind::Range ? s.symbol : "", formatDim(s.shape.grid),
                        formatDim(s.shape.block), s.shape.registers, s.shape.staticShared,
                        s.shape.dynamicShared, device ? device->name : ""));
    }
    std::ranges::sort(lines);
    return lines;
}

class Export : public InFolder {
protected:
    static std::string exported(const fs::path& session, const std::string& name, Words more = {}) {
        more.insert(more.begin(), {"export", session, "--force", "-o", name});
        const auto result = warpglass(more);
        EXPECT_EQ(result.status, 0) << result.text;
        return readFile(name).value_or("");
    }

    /// Two processes of one pid, whose events overlap at random.
    static void writeTangle(const fs::path& path) {
        std::mt19937 random(7);
        TraceWriter writer(path);
        Trace& trace = writer.trace();
        trace.processes = {{5, 0}, {5, 1}};
        trace.tracks = {{0, -1, 5, "main"}, {1, -1, 5}, {0, 0, 7, "\"pipe\""}, {1, 0, 7}};
        trace.series = {{0, EventKind::Range, 0, "a\n\\", "domain"},
                        {1, EventKind::Range, event_flags::unfinished, "b"},
                        {2, EventKind::Kernel, 0, "k"},
                        {3, EventKind::Copy, event_flags::pageable, "DtoH"}};
        for (int i = 0; i < 400; ++i) {
            const auto start = static_cast<Nanoseconds>(random() % 20'000) - 1000;
            writer.add({start, start + static_cast<Nanoseconds>(random() % 1500), i,
                        static_cast<std::uint32_t>(i % 4)});
        }
        writer.finish();
    }
};

TEST_F(Export, ATraceImportsAgainWithEveryInterval) {
    writeTangle("tangle");
    std::vector<fs::path> sessions{"tangle", recordingPath("tour")};
    for (const auto& entry : fs::directory_iterator(sourcePath("tests/data/sessions"))) {
        sessions.push_back(entry.path());
    }
    for (int number = 0; const auto& session : sessions) {
        const char* name = ++number % 2 == 0 ? "t.json.gz" : "t.json";
        exported(session, name);
        const Session before = loadSession(session), after = loadAny(name);
        EXPECT_EQ(describeEvents(after), describeEvents(before)) << session;
        EXPECT_EQ(after.recording.origin, before.recording.origin);
    }
}

TEST_F(Export, SlicesOnEachThreadOfATraceNest) {
    writeTangle("tangle");
    const Json trace = Json::parse(exported("tangle", "t.json"));
    std::map<std::pair<int, int>, std::vector<std::pair<long, long>>> threads;
    for (const auto& event : trace["traceEvents"]) {
        if (event["ph"] == "X") {
            const auto start = std::lround(1000 * event["ts"].get<double>()),
                       end = start + std::lround(1000 * event["dur"].get<double>());
            auto& others = threads[{event["pid"], event["tid"]}];
            for (const auto& [from, to] : others) {
                ASSERT_TRUE(to <= start || (from <= start && end <= to));
            }
            others.emplace_back(start, end);
        }
    }
    EXPECT_GT(threads.size(), 4);
}

TEST_F(Export, AFlowLeadsFromItsLaunchCallToEachKernel) {
    const Json trace = Json::parse(exported(recordingPath("tour"), "t.json"));
    std::map<Json, Json> slices, starts;
    const auto placeOf = [](const Json& event) {
        return Json{event["pid"], event["tid"], event["ts"]};
    };
    int kernels = 0;
    for (const auto& event : trace["traceEvents"]) {
        if (event["ph"] == "X") {
            slices.try_emplace(placeOf(event), event);
        }
        if (event["ph"] == "s") {
            starts[event["id"]] = slices.at(placeOf(event));
        }
        if (event["ph"] != "f" || slices.at(placeOf(event))["cat"] != "kernel") {
            continue;
        }
        ++kernels;
        EXPECT_EQ(starts.at(event["id"])["name"], "cudaLaunchKernel");
        EXPECT_EQ(starts.at(event["id"])["args"]["correlation"],
                  slices.at(placeOf(event))["args"]["correlation"]);
    }
    EXPECT_EQ(kernels, 12);
}

TEST_F(Export, TheHtmlReportLinksAFindingToItsLineAndKeepsTextAsText) {
    fs::copy_file(recordingPath("tour"), "s");
    execute("s", "UPDATE names SET name = '<script>alert(1)</script>' WHERE name LIKE 'readRows%'");
    const std::string html = exported("s", "r.html");
    const int line = lineOf(recording("tour"), "= tile[x][row]");
    const auto link = html.find(fmt::format("\">tour.cu:{}</a>", line));
    ASSERT_NE(link, std::string::npos);
    const auto anchor = html.substr(html.rfind('#', link) + 1, link - html.rfind('#', link) - 1);
    const auto row = html.substr(html.find("<tr id=\"" + anchor + "\""));
    EXPECT_TRUE(contains(splitLines(row).front(), "32 (ideal 1)"));
    EXPECT_TRUE(contains(html, "&lt;script&gt;"));
    for (const char* outside : {"<script", "src=", "href=\"h", "url("}) {
        EXPECT_FALSE(contains(html, outside));
    }
}

TEST_F(Export, ATableIsOneCsvFile) {
    const auto text = exported(recordingPath("tour"), "t.csv", {"--table", "launches"});
    EXPECT_TRUE(text.starts_with("\xEF\xBB\xBFtable,id,name,"));
    EXPECT_EQ(splitLines(text).size(), 1 + 12);
}

TEST_F(Export, WarningsLookLikeACompilersAndGateABuild) {
    const std::string tour = recordingPath("tour");
    const auto line = fmt::format("tour.cu:{}: ", lineOf(recording("tour"), "= tile[x][row]"));
    EXPECT_TRUE(contains(exported(tour, "w.txt"),
                         line + "warning: Bank conflicts: 32 transactions per access"));
    const auto gated =
        warpglass({"report", tour, "--section", "summary", "--fail-on", "spills,shared-access"});
    EXPECT_EQ(gated.status, 1);
    EXPECT_TRUE(contains(gated.text, line + "error: "));
    EXPECT_EQ(warpglass({"report", tour, "--fail-on", "spills"}).status, 0);
    EXPECT_EQ(
        warpglass({"report", tour, "--fail-on", "shared-access", "--kernel", "Padded"}).status, 0);
    EXPECT_EQ(warpglass({"report", tour, "--fail-on", "any"}).status, 1);
    EXPECT_TRUE(
        contains(warpglass({"report", tour, "--fail-on", "shared-acess"}).text, "shared-access"));
    EXPECT_EQ(
        warpglass({"report", recordingPath("idle-gaps"), "--fail-on", "shared-access"}).status,
        125);
}

TEST_F(Export, NothingIsReplacedUnasked) {
    fs::copy_file(recordingPath("tour"), "s.json");
    writeFile("kept.html", "precious");
    EXPECT_TRUE(contains(warpglass({"export", "s.json", "-o", "kept.html"}).text, "--force"));
    EXPECT_TRUE(contains(warpglass({"export", "s.json", "--force", "-o", "s.json"}).text,
                         "the session itself"));
    EXPECT_TRUE(contains(warpglass({"export", "s.json", "-o", "x.doc"}).text, "--format"));
    EXPECT_EQ(readFile("kept.html"), "precious");
    EXPECT_EQ(files(), (Words{"kept.html", "s.json"}));
}

} // namespace
} // namespace wg::test
