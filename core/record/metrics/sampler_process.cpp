#include "core/record/metrics/sampler_process.h"

#include "core/base/process.h"
#include "core/base/text.h"
#include "core/capture/frames.h"
#include "core/capture/gpu_sampling.h"
#include "core/record/machine/driver.h"
#include "core/record/program/command.h"
#include "core/record/program/pipe.h"
#include "core/record/program/stop_request.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <sys/wait.h>
#include <thread>

namespace wg {
namespace {

constexpr const char* samplerLog = "log";
/// Without its persistence daemon, the driver takes seconds to wake each GPU.
constexpr std::chrono::seconds timeToGetReady{30};
constexpr std::chrono::seconds timeToFinish{10}, timeToDie{2};

capture::FrameWriter planSampling(const Selection& selection) {
    const auto cupti = findTool(Tool::Cupti, cudaInUse());
    if (!cupti) {
        throw Error(explainMissing(Tool::Cupti, cudaInUse()));
    }
    capture::FrameWriter plan;
    plan.add(
        capture::GpuSampling{.delay = static_cast<Nanoseconds>(selection.delaySeconds * 1e9),
                             .duration = static_cast<Nanoseconds>(selection.durationSeconds * 1e9)},
        cupti->string());
    return plan;
}

/// Returns whether it came true in time.
bool awaitCondition(std::chrono::seconds limit, const std::function<bool()>& condition) {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline) {
            return false;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return true;
}

} // namespace

fs::path samplerFolderBeside(const fs::path& captures) {
    return captures.parent_path() / capture::samplerRole;
}

SamplerProcess::SamplerProcess(const Command& command, fs::path folder)
    : folder_(std::move(folder)) {
    fs::create_directory(folder_);
    writeFile(folder_ / capture::planFile, planSampling(command.selection).bytes());
    Environment environment = environmentOf(command);
    environment.erase(capture::driverVariable);

    const fs::path program = replayerProgram(cudaInUse());
    Pipe pipe = makePipe("start sampling the GPU");
    process_ = startProcess({.program = program,
                             .arguments = {program, std::string(capture::samplerRole), folder_},
                             .environment = std::move(environment),
                             .input = pipe.readEnd.get(),
                             .output = folder_ / samplerLog});
    input_ = std::move(pipe.writeEnd);
    awaitCondition(timeToGetReady, [this] { return isReady() || hasEnded() || stopRequested(); });
}

SamplerProcess::~SamplerProcess() {
    input_ = FileDescriptor();
    const auto isOver = [this] { return hasEnded(); };
    if (!awaitCondition(timeToFinish, isOver)) {
        kill(process_, SIGKILL);
        awaitCondition(timeToDie, isOver); // it may be stuck in the driver for good
    }
}

bool SamplerProcess::isReady() const {
    std::error_code ignored;
    return std::ranges::any_of(fs::directory_iterator(folder_, ignored), [](const auto& entry) {
        return entry.path().extension() == capture::doneExtension;
    });
}

bool SamplerProcess::hasEnded() {
    if (process_ != 0 && waitpid(process_, nullptr, WNOHANG) != 0) {
        process_ = 0;
    }
    return process_ == 0;
}

std::string outputOfSampler(const fs::path& folder) {
    const std::string output = readFile(folder / samplerLog).value_or("");
    return std::string(split(trim(output), '\n').back());
}

} // namespace wg
