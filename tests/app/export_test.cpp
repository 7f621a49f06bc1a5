#include "core/base/installation.h"
#include "core/base/text.h"
#include "core/exchange/import.h"
#include "core/report/export.h"
#include "tests/support/support.h"

#include <nlohmann/json.hpp>

#include <csignal>
#include <random>
#include <sys/wait.h>
#include <thread>

namespace wg::test {
namespace {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

/// Every stored event but call stacks, with all that is known of it.
Words describeEvents(const Session& session) {
    const Trace& trace = session.trace;
    Words lines;
    for (const auto& event : recordedEventsOf(trace)) {
        const Series& s = trace.seriesOf(event);
        const Track& track = trace.trackOf(event);
        const Process& process = trace.processes[track.process];
        const Device* device = trace.deviceOf(track);
        if (s.kind == EventKind::CallStack) {
            continue;
        }
        lines.push_back(
            fmt::format("{} {} {} {} {} {} {} | {} {} {} {} {} | {} {} {} {} {} {} {}", event.start,
                        event.end, event.payload, event.correlation, static_cast<int>(s.kind),
                        s.name, s.flags, process.pid, process.rank, track.device, track.lane,
                        track.name, s.kind == EventKind::Range ? s.symbol : "",
                        formatDim(s.shape.grid), formatDim(s.shape.block), s.shape.registers,
                        s.shape.staticShared, s.shape.dynamicShared, device ? device->name : ""));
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

    /// A Chrome trace of this many kernels.
    static void writeTrace(const fs::path& path, int kernels, std::string_view name = "k") {
        std::string text = "[";
        for (int i = 0; i < kernels; ++i) {
            text +=
                fmt::format(R"({{"ph": "X", "cat": "kernel", "name": "{}", "ts": {}, "dur": 1}},)",
                            name, 2 * i);
        }
        writeFile(path, text + "]");
    }

    /// Runs `warpglass` after shell commands that set its limits.
    static ProcessOutput limited(const std::string& limits, Words words) {
        words.insert(words.begin(), installationRoot() / "bin/warpglass");
        return runForOutput("/bin/sh", {"-c", limits + "; exec " + shellJoin(words)});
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

TEST_F(Export, TheEndingCountsInAnyLetterCaseAndBeforeGz) {
    const std::string tour = recordingPath("tour");
    EXPECT_TRUE(exported(tour, "R.HTML").starts_with("<!DOCTYPE html>"));
    for (const auto& [plain, packed] :
         {std::pair{"r.csv", "r.csv.gz"}, {"r.html", "R.Html.GZ"}, {"r.json", "r.gz"}}) {
        exported(tour, packed);
        EXPECT_TRUE(runForOutput("/bin/sh", {"-c", fmt::format("gzip -dc <{}", packed)}).text ==
                    exported(tour, plain))
            << packed;
    }
    EXPECT_TRUE(contains(warpglass({"export", tour, "-o", "r.pdf.gz"}).text, "--format"));
}

TEST_F(Export, AnImportNeverDestroysItsInput) {
    writeTrace("t.json", 1);
    writeTrace("u.warpglass", 1);
    fs::create_symlink("t.json", "link");
    fs::create_directory("r.warpglass.partial");
    const auto before = readFile("t.json");
    for (const Words& words :
         {Words{"import", "t.json", "--force", "-o", "./t.json"},
          Words{"import", "t.json", "--force", "-o", "link"},
          Words{"import", "u.warpglass", "t.json", "--force", "-o", "t.json"},
          Words{"import", "u.warpglass", "--force"},
          Words{"import", "r.warpglass.partial/", "-o", "r.warpglass.partial/s"}}) {
        const auto result = warpglass(words);
        EXPECT_EQ(result.status, 125);
        EXPECT_TRUE(contains(result.text, "Give -o another name"));
    }
    EXPECT_EQ(readFile("t.json"), before);
    EXPECT_EQ(readFile("u.warpglass"), before);
}

TEST_F(Export, AReplacedFileKeepsItsLinkAndItsMode) {
    constexpr auto ownerOnly = fs::perms::owner_read | fs::perms::owner_write;
    writeTrace("t.json", 1);
    fs::create_directory("far");
    fs::create_symlink("file", "far/link");
    fs::create_symlink("far/link", "out.html");
    for (const auto& [command, start] :
         {std::pair{"export", "<!DOCTYPE"}, {"import", "SQLite format"}}) {
        writeFile("far/file", "old");
        fs::permissions("far/file", ownerOnly);
        EXPECT_EQ(warpglass({command, "t.json", "--force", "-o", "out.html"}).status, 0);
        EXPECT_TRUE(fs::is_symlink("out.html") && fs::is_symlink("far/link"));
        EXPECT_TRUE(readFile("far/file").value().starts_with(start));
        EXPECT_EQ(fs::status("far/file").permissions(), ownerOnly);
    }
    fs::create_symlink("loop.html", "loop.html");
    EXPECT_EQ(warpglass({"export", "t.json", "--force", "-o", "loop.html"}).status, 125);
}

TEST_F(Export, ASignalLeavesNoTemporaryFile) {
    writeTrace("t.json", 500'000);
    for (const auto& [signal, words] :
         {std::pair{SIGINT, Words{"warpglass", "import", "t.json", "-o", "s"}},
          {SIGTERM, Words{"warpglass", "export", "t.json", "-o", "out.json"}},
          {SIGHUP, Words{"warpglass", "report", "t.json"}}}) {
        ProcessSpec spec{.program = installationRoot() / "bin/warpglass",
                         .arguments = words,
                         .output = "/dev/null"};
        spec.environment["TMPDIR"] = fs::current_path();
        const auto handler = std::signal(signal, SIG_DFL); // a background job ignores SIGINT
        const pid_t child = startProcess(spec);
        std::signal(signal, handler);
        int status = 0;
        while (files().size() == 1) {
            ASSERT_EQ(waitpid(child, &status, WNOHANG), 0) << "it made no temporary folder";
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
        kill(child, signal);
        waitpid(child, &status, 0);
        EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == signal);
        ASSERT_EQ(files(), Words{"t.json"});
    }
}

TEST_F(Export, AFailedWriteNamesItsCauseAndKeepsTheOldFile) {
    writeFile("old.html", "precious");
    for (const char* format : {"html", "trace"}) {
        const auto result = limited("ulimit -f 8", {"export", recordingPath("tour"), "--force",
                                                    "--format", format, "-o", "old.html"});
        EXPECT_EQ(result.status, 125);
        EXPECT_TRUE(contains(result.text, "Cannot write old.html: File too large."));
    }
    EXPECT_EQ(readFile("old.html"), "precious");
    EXPECT_EQ(files(), Words{"old.html"});
}

TEST_F(Export, AnImportThatRunsOutOfRoomNamesTheCause) {
    writeTrace("t.json", 100'000);
    const auto result = limited("ulimit -f 1000", {"import", "t.json"});
    EXPECT_EQ(result.status, 125);
    EXPECT_TRUE(contains(result.text, "File too large"));
    EXPECT_EQ(files(), Words{"t.json"});
}

TEST_F(Export, EveryFormatIsValidUtf8WhateverTheNamesAndSourcesAre) {
    writeTrace("caf\xE9.json", 1,
               "gr\xF6\xDF"
               "e\\u0001");
    for (const char* name : {"r.csv", "r.html", "r.json"}) {
        const std::string text = exported("caf\xE9.json", name);
        EXPECT_NO_THROW(Json(text).dump()) << name; // it refuses all but UTF-8
        EXPECT_FALSE(contains(text, "\x01"));
    }
    const std::string text = warpglass({"report", "caf\xE9.json"}).text;
    EXPECT_TRUE(contains(text, "café.json"));
    EXPECT_TRUE(contains(text, "größe\\x01"));

    Session session = loadSession(recordingPath("tour"));
    for (auto& [path, file] : session.sources) {
        if (file.text) {
            file.text = replaced(*file.text, "= tile[x][row]", "= tile[x][row] /* \xB5s */");
        }
    }
    const Report report(session, {});
    for (const char* format : {"text", "csv", "html"}) {
        EXPECT_TRUE(contains(reportAs(report, format), "/* µs */")) << format;
    }
    EXPECT_TRUE(contains(reportAs(report, "json"), "/* \\u00b5s */"));
}

} // namespace
} // namespace wg::test
