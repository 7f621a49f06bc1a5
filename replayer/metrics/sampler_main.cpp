#include "replayer/metrics/sampler_main.h"

#include "collector/cuda/shared_library.h"
#include "collector/process/capture_file.h"
#include "replayer/metrics/gpu_sampler.h"

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

namespace wg::sampler {
namespace {

/// NVML's own readings change no more often.
constexpr int millisecondsBetweenReads = 25;

struct SamplerPlan {
    capture::GpuSampling sampling;
    std::string cupti;
};

SamplerPlan readSamplerPlan(const std::filesystem::path& file) {
    std::optional<SamplerPlan> plan;
    std::ifstream input(file, std::ios::binary);
    capture::readFrames(input, [&](const capture::Frame& frame) {
        if (const auto sampling = frame.as<capture::GpuSampling>()) {
            plan = {*sampling, std::string(frame.tail<capture::GpuSampling>())};
        }
    });
    if (!plan) {
        throw collector::Failure(file.string() + " is no plan for sampling a GPU");
    }
    return *plan;
}

Nanoseconds systemTime() {
    return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// Waits for that until the next read is due. The recorder writes nothing.
bool hasInputEnded() {
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
    return poll(&input, 1, millisecondsBetweenReads) > 0;
}

} // namespace

void serveRecorder(const std::filesystem::path& folder) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // The terminal sends these to the program's whole group, and the program may outlive them.
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
        std::signal(signal, SIG_IGN);
    }
    const SamplerPlan plan = readSamplerPlan(folder / capture::planFile);
    collector::CaptureFile file(folder);
    collector::SharedLibrary driver("libcuda.so.1", "libcuda.so.1");
    collector::SharedLibrary cupti(plan.cupti, plan.cupti);
    collector::SharedLibrary management(nvml::library, nvml::library);

    GpuSampler sampler({.driver = driver, .cupti = cupti, .nvml = management}, file, systemTime);
    sampler.start(plan.sampling);
    file.markDone();
    while (!hasInputEnded()) {
        sampler.read();
    }
    sampler.finish();
    std::_Exit(EXIT_SUCCESS);
}

} // namespace wg::sampler
