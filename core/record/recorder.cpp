#include "core/record/recorder.h"

#include "core/base/error.h"
#include "core/base/installation.h"
#include "core/base/pattern.h"
#include "core/base/text.h"
#include "core/record/machine/doctor.h"
#include "core/record/measure/pass_runner.h"
#include "core/record/program/consent.h"
#include "core/record/timeline/timeline_import.h"

#include <algorithm>
#include <ctime>
#include <sstream>
#include <unistd.h>

namespace wg {
namespace {

fs::path partialFolderOf(const fs::path& session) {
    return session.string() + partialExtension;
}

fs::path nextFreeName(const std::string& program) {
    for (int number = 1;; ++number) {
        fs::path name =
            fmt::format("{}-{}{}", fs::path(program).filename().string(), number, sessionExtension);
        if (std::error_code ignored;
            !fs::exists(name, ignored) && !fs::exists(partialFolderOf(name), ignored)) {
            return name;
        }
    }
}

void checkAndMakeAbsolute(AnalysisOptions& options) {
    const KernelPattern checked(options.kernel);
    for (auto& folder : options.sourceFolders) {
        folder = fs::absolute(folder);
    }
}

void addDigest(Recording& recording, const std::string& file) {
    if (!recording.digests.contains(file) && access(file.c_str(), R_OK) == 0) {
        recording.digests[file] = digestOfFile(file);
    }
}

/// What is known before the program runs, kept where a recovery finds it.
Recording startRecording(const Command& command, const std::string& host,
                         const PartialFolder& folder) {
    Recording recording{command, formatDate(std::time(nullptr) * 1'000'000'000),
                        std::string(version())};
    addDigest(recording, command.program);
    if (command.selection.expectsHang) {
        recording.notes.emplace_back(
            "With --expect-hang, each call takes a few microseconds longer than it would, and so "
            "does a kernel "
            "that runs during a copy to or from the host. Loading and compiling are not marked.");
    }
    if (const char* other = std::getenv("CUDA_INJECTION64_PATH")) {
        recording.notes.push_back(fmt::format("Another tool asked to be loaded into the program "
                                              "({}). CUDA takes only one, so it was left out.",
                                              other));
    }
    TraceWriter writer(folder.commandFile());
    writer.trace().processes.push_back({.host = host});
    writer.finish();
    writeAnalysis(folder.commandFile(), {recording});
    return recording;
}

/// `ending` is empty for a program that ended well. Returns whether there is GPU work.
bool convertCaptures(const PartialFolder& folder, const std::string& host, std::string ending,
                     Recording& recording, const fs::path& session) {
    const auto timeline = importTimeline(folder.timelineCaptures(), session, host);
    recording.origin = timeline.origin;
    recording.complete = recording.complete && timeline.complete;
    recording.measurements.back().failure = timeline.failure;
    auto& notes = recording.notes;
    notes.insert(notes.end(), timeline.notes.begin(), timeline.notes.end());
    if (timeline.ranOutOfRoom) {
        notes.emplace_back("The disk filled up, and nothing was recorded after that.");
    }
    if (ending.empty() && !timeline.complete && !timeline.ranOutOfRoom) {
        ending = "A process was killed, or ended without running its exit handlers.";
    }
    if (!ending.empty()) {
        notes.push_back(ending +
                        (timeline.complete
                             ? ""
                             : " The recording is incomplete: its last moments may be missing."));
    }
    if (!timeline.failure.empty()) {
        notes.push_back(timeline.failure);
    } else if (timeline.gpuEvents == 0 && timeline.startedCuda && timeline.leftOutLaunches > 0) {
        notes.push_back(fmt::format("No CUDA work was recorded. All of the program's {} fell "
                                    "outside the part that was chosen.",
                                    counted(timeline.leftOutLaunches, "launch", "launches")));
    } else if (timeline.gpuEvents == 0 && !timeline.lostRecords && !timeline.ranOutOfRoom) {
        notes.push_back(timeline.startedCuda && !timeline.complete
                            ? fmt::format("No CUDA work was recorded before that. The program may "
                                          "have launched some{}.",
                                          recording.command.selection.expectsHang
                                              ? ""
                                              : ": --expect-hang keeps what finishes while a call "
                                                "waits for a kernel that hangs")
                            : "No CUDA work was recorded. " +
                                  explainNoCudaWork(timeline.startedCuda));
    }
    for (const auto& process : timeline.processes) {
        addDigest(recording, process.executable);
    }
    writeAnalysis(session, {recording});
    return timeline.gpuEvents > 0;
}

bool saveTimeline(const PartialFolder& folder, const std::string& host, const TargetRun& run,
                  Recording& recording, const fs::path& output, Replace replace) try {
    recording.exitStatus = run.status;
    recording.complete = !run.stopped && !run.timedOut;
    recording.measurements.push_back({Measurement::Timeline, run.seconds});
    if (run.leftRunning > 0) {
        recording.notes.push_back(
            fmt::format("The program left {} running. What they do from now on is not recorded.",
                        counted(run.leftRunning, "process", "processes")));
    }
    const auto ending = run.status != 0 || !recording.complete
                            ? "The program " + describeEnding(run, recording.command) + "."
                            : "";
    const bool hasWork =
        convertCaptures(folder, host, ending, recording, folder.path() / "session");
    publishFile(folder.path() / "session", output, replace);
    fs::remove_all(folder.timelineCaptures());
    return hasWork;
} catch (const std::exception& error) {
    std::error_code ignored;
    fs::remove(folder.path() / "session", ignored);
    fail("{} The captures are kept. Where there is room, run: warpglass import {} -o SESSION",
         error.what(), shellJoin({folder.path()}));
}

void checkNotRebuilt(const Recording& recording) {
    for (const auto& [file, hash] : recording.digests) {
        std::error_code ignored;
        if (!fs::is_regular_file(file, ignored)) {
            throw Error(
                fmt::format(
                    "Cannot run the program again: {} is not there. Analyze on the machine that "
                    "recorded it, or make a new recording.",
                    file),
                Error::notFound);
        }
        if (digestOfFile(file) != hash) {
            fail("{} has been rebuilt since this recording, so new figures would not belong to its "
                 "launches. Make "
                 "a new recording: warpglass record --analyze -- {}",
                 file, describeCommandLine(recording.command));
        }
    }
}

/// Replaces the file at `path` by a copy that has the session's analysis.
void replaceAnalysis(const fs::path& path, const fs::path& folder, const Session& session) {
    const auto copy = folder / "analysed";
    fs::copy_file(path, copy);
    fs::permissions(copy, fs::perms::owner_write, fs::perm_options::add);
    writeAnalysis(copy, session);
    publishFile(copy, path, Replace::Yes);
}

} // namespace

Progress Progress::parse(const std::string& message) {
    Progress progress;
    std::istringstream words(message);
    std::getline(words >> progress.step >> progress.steps >> std::ws, progress.text);
    return progress;
}

fs::path chooseOutput(const RecordOptions& options) {
    return options.output.empty() ? nextFreeName(options.command.arguments.at(0))
                                  : fs::path(expandOutputName(options.output.string()));
}

RecordResult record(RecordOptions options, const ProgressCallback& progress) {
    checkAndMakeAbsolute(options.analysis);
    const fs::path startedIn = fs::current_path();
    RecordResult result{chooseOutput(options)};
    const fs::path output = startedIn / result.session;
    prepareCommand(options.command);
    PartialFolder folder = PartialFolder::create(output, options.replace);
    catchStopSignals();
    const bool isOneOfMany = capture::rankInEnvironment() >= 0 ||
                             (!options.output.empty() && result.session != options.output);
    const std::string host = isOneOfMany ? hostName() : "";
    const Progress first{1, options.runs + countAnalysisRuns(options.analysis, options.runs),
                         "Recording the timeline"};
    ReplayedInput input(first.steps > 1 ? folder.path() / "input" : fs::path());
    Recording recording;
    TargetRun run;
    try {
        recording = startRecording(options.command, host, folder);
        const auto plan = planTimeline(options.command.selection);
        progress(first);
        run = runTarget(options.command, Measurement::Timeline, plan, folder.timelineCaptures(),
                        input, {true, [&](const std::string& text) { progress({.text = text}); }});
    } catch (const Error&) {
        folder.remove();
        throw;
    }

    // The timeline is saved at once, so that nothing that happens in a later pass can cost it.
    rememberConsent(options.command);
    const bool hasWork = saveTimeline(folder, host, run, recording, output, options.replace);
    result.exitStatus = run.status;
    result.warnings = recording.notes;
    result.lacksData = !hasWork || !recording.measurements.back().failure.empty();

    const std::shared_ptr<void> tidy(nullptr, [&](void*) { folder.remove(); });
    if (first.steps > 1 && hasWork && !run.stopped) {
        Session session = loadSession(output, options.analysis.measurements.empty() ? Events::Skip
                                                                                    : Events::Load);
        PassRunner runner(session, folder.path(), input, first, progress, result);
        runner.repeatTimeline(options.runs);
        if (!options.analysis.measurements.empty()) {
            runner.analyze(options.analysis, options.runs);
        }
        replaceAnalysis(output, folder.path(), session);
    }
    fs::current_path(startedIn);
    return result;
}

Recording recover(const PartialFolder& folder, const fs::path& session) {
    if (!fs::exists(folder.timelineCaptures())) {
        fail("{} holds no timeline: either the program never started, or its session was saved "
             "before the recorder "
             "was cut off. The folder can be removed.",
             folder.path().string());
    }
    Session known = loadSession(folder.commandFile(), Events::Skip);
    known.recording.complete = false;
    known.recording.measurements = {{Measurement::Timeline}};
    convertCaptures(
        folder, known.trace.processes.empty() ? "" : known.trace.processes.front().host,
        "This was recovered from the captures of a recorder that was killed or could not save.",
        known.recording, session);
    return known.recording;
}

void checkHasProgram(const Command& command) {
    if (command.program.empty()) {
        fail("This session was made from other files, so it has no program to run again. Record "
             "the program "
             "with its analysis to see inside its kernels.");
    }
}

RecordResult analyze(const fs::path& path, Session session, AnalysisOptions options,
                     const ProgressCallback& progress) {
    checkAndMakeAbsolute(options);
    for (const auto launch : options.launches) {
        if (!session.trace.hasLaunch(launch)) {
            fail("{} has no launch {}: it has {} of them, numbered from 1.", path.string(), launch,
                 session.trace.launchCount);
        }
    }
    std::ranges::sort(options.launches);
    options.launches.erase(std::unique(options.launches.begin(), options.launches.end()),
                           options.launches.end());
    checkNotRebuilt(session.recording);

    const fs::path startedIn = fs::current_path(), file = fs::canonical(path);
    const TemporaryFolder folder(partialFolderOf(file).string() + "-");
    enterDirectory(session.recording.command);
    catchStopSignals();
    RecordResult result{path};
    ReplayedInput input(session.recording.command);
    PassRunner(session, folder.path(), input, {0, countAnalysisRuns(options, 1)}, progress, result)
        .analyze(options, 1);
    replaceAnalysis(file, folder.path(), session);
    fs::current_path(startedIn);
    return result;
}

} // namespace wg
