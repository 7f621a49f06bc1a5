#include "core/remote/remote_job.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/record/program/consent.h"
#include "core/record/program/target.h"
#include "core/remote/recorder_copy.h"
#include "core/session/session_file.h"

#include <chrono>
#include <unistd.h>

namespace wg {
namespace {

using Words = std::vector<std::string>;

/// As shellJoin(), but "~/" is the home folder on the host.
std::string joinPaths(const Words& words) {
    Words quoted;
    for (const auto& word : words) {
        quoted.push_back(word.starts_with("~/") ? "~/" + shellJoin({word.substr(2)})
                                                : shellJoin({word}));
    }
    return join(quoted, " ");
}

/// A folder on the host, with the recorder's `out`, `err`, `pid`, `node`, `status` and `session`.
class Job {
public:
    Job(const Command& command, const std::string& name, const ProgressCallback& progress)
        : command_(command), progress_(progress), shell_(command.host, command.launcher) {
        progress({.text = "Connecting to " + command.host});
        try {
            shell_.greet();
        } catch (const RemoteShell::Lost& lost) {
            fail("Cannot start a shell on {}{}. {}", command.host,
                 command.launcher.empty() ? "" : " with " + command.launcher, lost.what());
        }
        provideRecorder(shell_, command.host, progress);
        shell_.ask(fmt::format(R"sh(job=$home/job-{}; mkdir -p "$job" && reply made || reply
alive() {{ [ ! -e "$job/status" ] && {{ [ "$(cat "$job/node")" != "$(uname -n)" ] || kill -0 "$(cat "$job/pid")"; }}; }} 2>/dev/null)sh",
                               shellJoin({name})),
                   "Cannot write on " + command.host + ".");
    }

    void upload(const fs::path& file, const std::string& to) {
        shell_.upload(file, "cat >" + to,
                      fmt::format("Cannot copy {} to {}.", file.string(), command_.host));
    }

    /// `arguments` is shell text.
    void start(const std::string& arguments, const std::string& input = "/dev/null") {
        shell_.ask(fmt::format(R"sh(uname -n >"$job/node"; : >"$job/out"; : >"$job/err"
( "$warpglass" {} <{} >"$job/out" 2>"$job/err" & echo $! >"$job/pid"; wait $!; echo $? >"$job/code"; mv "$job/code" "$job/status" ) </dev/null >/dev/null 2>&1 &
until [ -s "$job/pid" ] || ! kill -0 $!; do sleep 0.01; done; reply started)sh",
                               arguments, input),
                   "Cannot start the recorder.");
    }

    /// Shows the output from its start, until the recorder has ended.
    RecordResult follow() {
        if (shell_.ask(R"([ -e "$job/node" ] && reply there || reply gone)", "") == "gone") {
            remove();
            throw Gone(fmt::format(
                "The recording is not on {}: it never started, or its folder was removed.",
                command_.host));
        }
        shell_.send(R"sh(( (while alive; do sleep 0.05; done; sleep 0.05) & watcher=$!
tail -c +1 -s 0.05 -f --pid=$watcher "$job/out" & tail -c +1 -s 0.05 -f --pid=$watcher "$job/err" >&2 & wait
reply "$(cat "$job/status" 2>/dev/null)" ) </dev/null &
)sh");
        RecordResult result;
        const auto status = shell_.awaitReply(
            {[](std::string_view bytes) { measurement(bytes, stdout); },
             [&](std::string_view bytes) { listen(bytes, result); }, [this] { passStopOn(); }});
        shell_.finish();
        result.exitStatus = status.empty()
                                ? Error::ownFailure
                                : static_cast<int>(std::strtol(status.c_str(), nullptr, 10));
        return result;
    }

    /// Throws the recorder's own failure, if it left nothing to fetch.
    void fetch(const RecordResult& result, const fs::path& session, bool mayBeUnchanged) {
        const auto state = shell_.ask(
            R"sh([ -e "$job/session" ] || "$warpglass" import "$job/session.partial" >/dev/null 2>&1
if [ -e "$job/session" ]; then reply saved; elif [ -e "$job/session.partial/1-timeline" ]; then reply "$job"; else reply none; fi)sh",
            "");
        if (state != "saved" && state != "none") {
            fail("{} has the captures, in {}, but cannot make a session of them. {}", command_.host,
                 state, failure_);
        }
        if (state == "none" || (mayBeUnchanged && !failure_.empty())) {
            remove();
            throw Gone(
                fmt::format("On {}: {}", command_.host,
                            failure_.empty() ? "The recorder ended without a session." : failure_),
                result.exitStatus == 0 ? Error::ownFailure : result.exitStatus);
        }
        progress_({.text = "Fetching the session"});
        shell_.download(R"("$job/session")", session);
        Recording recording = loadSession(session, Events::Skip).recording;
        // What the host sent counts as agreed only for that host, whatever it says itself.
        std::tie(recording.command.host, recording.command.launcher) =
            std::pair(command_.host, command_.launcher);
        writeRecording(session, recording);
        rememberConsent(recording.command);
    }

    /// A connection that drops now leaves only litter.
    void remove() {
        try {
            shell_.ask(R"(rm -rf "$job"; reply removed)", "");
        } catch (const RemoteShell::Lost& lost) {
            progress_({.text = fmt::format("The recording's folder stays on {}. {}", command_.host,
                                           lost.what())});
        }
    }

    /// Nothing is left to fetch.
    struct Gone : Error {
        using Error::Error;
    };

private:
    static void measurement(std::string_view bytes, std::FILE* stream) {
        std::fwrite(bytes.data(), 1, bytes.size(), stream);
        std::fflush(stream);
    }

    void listen(std::string_view bytes, RecordResult& result) {
        parser_.add(bytes);
        while (const auto piece = parser_.next()) {
            if (piece->kind == progress::Step) {
                progress_(Progress::parse(piece->text));
            }
            if (piece->kind == progress::Warning) {
                result.warnings.push_back(piece->text);
            }
            if (piece->kind == progress::Failure) {
                failure_ = piece->text;
            }
            if (piece->kind == progress::Output && failure_.empty()) {
                measurement(piece->text, stderr);
            }
        }
    }

    void passStopOn() {
        constexpr std::chrono::seconds patience(60);
        const auto now = std::chrono::steady_clock::now();
        if (stoppedAt_ && now - *stoppedAt_ > patience) {
            throw RemoteShell::Lost("The recorder there has not stopped yet.");
        }
        if (!stopRequested() || stoppedAt_) {
            return;
        }
        stoppedAt_ = now;
        shell_.send(
            R"sh(alive && [ "$(cat "$job/node")" = "$(uname -n)" ] && kill -TERM "$(cat "$job/pid")")sh"
            "\n");
    }

    Command command_;
    const ProgressCallback& progress_;
    RemoteShell shell_;
    progress::Parser parser_;
    std::string failure_;
    std::optional<std::chrono::steady_clock::time_point> stoppedAt_;
};

/// `prepare` copies what the job needs, and `start` starts its recorder.
RecordResult runJob(const Command& command, const fs::path& output, Replace replace,
                    bool isAnalysis, const ProgressCallback& progress,
                    const std::function<void(Job&)>& prepare,
                    const std::function<void(Job&)>& start) {
    PartialFolder folder = PartialFolder::create(output, replace);
    catchStopSignals();
    bool mayBeRunning = false;
    try {
        const std::string name = uniqueName();
        TraceWriter(folder.commandFile()).finish();
        writeRecording(folder.commandFile(), {command});
        rememberConsent(command);
        Job job(command, name, progress);
        prepare(job);
        writeFile(folder.remoteJobFile(), name);
        mayBeRunning = true;
        start(job);
        RecordResult result = job.follow();
        job.fetch(result, folder.path() / "session", isAnalysis);
        publishFile(folder.path() / "session", output, replace);
        folder.remove();
        job.remove();
        return result;
    } catch (const std::exception& error) {
        const bool isLost = dynamic_cast<const RemoteShell::Lost*>(&error) != nullptr;
        const auto why =
            isLost ? fmt::format("The connection to {} ended. {}", command.host, error.what())
                   : error.what();
        if (mayBeRunning && !dynamic_cast<const Job::Gone*>(&error)) {
            fail(
                "{} The recording goes on there, and is kept. Fetch it with: warpglass import {}{}",
                trim(why), replace == Replace::Yes ? "--force " : "", shellJoin({folder.path()}));
        }
        folder.remove();
        if (isLost) {
            throw Error(why);
        }
        throw;
    }
}

} // namespace

RecordResult recordRemotely(const RecordOptions& options, const Words& flags,
                            const ProgressCallback& progress) {
    const fs::path output = chooseOutput(options);
    std::error_code ignored;
    const fs::path input = fs::is_regular_file("/proc/self/fd/0", ignored) ? "/proc/self/fd/0" : "";
    // It stays there, for later analysis.
    const std::string inputThere =
        input.empty() ? "/dev/null"
                      : fmt::format(R"("$home/input-{}")", digestOfFile(input).substr(0, 16));
    RecordResult result = runJob(
        options.command, output, options.replace, false, progress,
        [&](Job& job) {
            if (!input.empty()) {
                job.upload(input, inputThere);
            }
        },
        [&](Job& job) {
            job.start(
                fmt::format(
                    R"sh(record --progress -o "$(printf %s "$job" | sed 's/%/%%/g')/session" {} -- {})sh",
                    joinPaths(flags), joinPaths(options.command.arguments)),
                inputThere);
        });
    result.session = output;
    return result;
}

RecordResult analyzeRemotely(const fs::path& session, const Command& command, const Words& flags,
                             const ProgressCallback& progress) {
    RecordResult result = runJob(
        command, fs::canonical(session), Replace::Yes, true, progress,
        [&](Job& job) { job.upload(session, R"("$job/session")"); },
        [&](Job& job) {
            job.start(R"(analyze --progress --yes --here "$job/session" )" + joinPaths(flags));
        });
    result.session = session;
    return result;
}

RecordResult fetchRemoteJob(const PartialFolder& folder, const fs::path& session,
                            const ProgressCallback& progress) {
    const Command command = loadSession(folder.commandFile(), Events::Skip).recording.command;
    const std::string name = readFile(folder.remoteJobFile()).value_or("");
    if (!hasConsent(command) || name.empty() ||
        name.find_first_not_of("0123456789abcdef") != std::string::npos) {
        fail("{} was not left by a recording of yours, so its host is not contacted.",
             folder.path().string());
    }
    catchStopSignals();
    try {
        Job job(command, name, progress);
        RecordResult result = job.follow();
        job.fetch(result, session, false);
        job.remove();
        return result;
    } catch (const RemoteShell::Lost& lost) {
        fail("The connection to {} ended. {} The recording is kept there; try again.", command.host,
             lost.what());
    } catch (const Job::Gone& gone) {
        throw Error(fmt::format("{} {} can be removed.", gone.what(), folder.path().string()));
    }
}

} // namespace wg
