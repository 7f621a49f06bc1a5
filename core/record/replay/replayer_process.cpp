#include "core/record/replay/replayer_process.h"

#include "core/capture/reader.h"
#include "core/record/machine/driver.h"
#include "core/record/problems.h"
#include "core/record/program/pipe.h"
#include "core/record/program/run.h"
#include "core/record/program/stop_request.h"
#include "core/saved/replay_job.h"

#include <chrono>
#include <csignal>
#include <sys/wait.h>
#include <thread>

namespace wg {
namespace {

constexpr const char* replayerLog = "log";

void addRecord(ReplayReport& report, const capture::Frame& frame) {
    if (const auto replayed = frame.as<capture::Replayed>()) {
        report.replayed[replayed->launch] = *replayed;
    } else if (const auto refused = frame.as<capture::Refused>()) {
        report.refused[refused->launch] = refusalOf(*refused, frame.tail<capture::Refused>());
    } else if (const auto begun = frame.as<capture::Replaying>()) {
        report.lastBegun = begun->launch;
    }
}

void readCapture(ReplayReport& report, const fs::path& file) {
    capture::Reader reader(file);
    reader.read([&](const capture::Frame& frame) { addRecord(report, frame); });
    report.processKey = reader.processKey();
    for (const auto& [cause, detail] : reader.problems()) {
        if (cause != capture::Problem::UnknownMetric && report.failure.empty()) {
            report.failure = explainProblem(cause, detail);
            report.failureCause = cause;
        }
    }
    if (reader.ranOutOfRoom()) {
        report.failure = "The disk filled up, so the replayer could not write its results.";
    }
}

} // namespace

ReplayerProcess::ReplayerProcess(std::string_view task, const capture::FrameWriter& plan,
                                 fs::path folder, int device, Environment environment)
    : folder_(std::move(folder)) {
    fs::create_directory(folder_);
    writeFile(folder_ / capture::planFile, plan.bytes());
    // It is its own collector. And it needs one kernel of each module, which may have thousands.
    environment.erase(capture::driverVariable);
    environment["CUDA_MODULE_LOADING"] = "LAZY";

    const fs::path program = replayerProgram(cudaInUse());
    Pipe pipe = makePipe("start the replayer");
    process_ =
        startProcess({.program = program,
                      .arguments = {program, std::string(task), folder_, std::to_string(device)},
                      .environment = std::move(environment),
                      .input = pipe.readEnd.get(),
                      .output = folder_ / replayerLog});
    input_ = std::move(pipe.writeEnd);
}

ReplayerProcess::~ReplayerProcess() {
    kill();
    if (!status_) {
        waitpid(process_, nullptr, 0);
    }
}

void ReplayerProcess::abandon() {
    kill();
    status_ = 0;
}

void ReplayerProcess::kill() const {
    if (!status_) {
        ::kill(process_, SIGKILL);
    }
}

ReplayReport ReplayerProcess::run(std::string_view job) {
    constexpr std::chrono::milliseconds pause{1};
    const auto start = std::chrono::steady_clock::now();
    writeFile(folder_ / saved::jobFile, job);
    input_ = FileDescriptor();

    ReplayReport report;
    while (!isDone() && report.ending.empty()) {
        std::this_thread::sleep_for(pause);
        report.ending = ending();
    }
    if (isDone()) {
        report.ending.clear();
    }
    report.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    report.log = endOfLog(folder_ / replayerLog);
    for (const fs::path& file : capture::capturesIn(folder_)) {
        readCapture(report, file);
    }
    return report;
}

std::string ReplayerProcess::ending() {
    if (stopRequested()) {
        kill();
        return "The replayer was stopped on request.";
    }
    int status = 0;
    if (waitpid(process_, &status, WNOHANG) == 0) {
        return "";
    }
    status_ = shellStatus(status);
    return "The replayer " + describeEnding({.status = *status_}, {}) + ".";
}

bool ReplayerProcess::isDone() const {
    return std::ranges::any_of(fs::directory_iterator(folder_), [](const auto& entry) {
        return entry.path().extension() == capture::doneExtension;
    });
}

} // namespace wg
