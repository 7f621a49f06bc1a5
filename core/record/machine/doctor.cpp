#include "core/record/machine/doctor.h"

#include "core/base/error.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/record/machine/driver.h"
#include "core/record/problems.h"

#include <algorithm>
#include <dlfcn.h>

namespace wg {
namespace {

int majorInUse() {
    return static_cast<int>(cudaInUse());
}

Check checkDriver() {
    const int version = driverVersion();
    if (version == 0) {
        return {"Driver", Check::Broken,
                "This machine has no NVIDIA driver (libcuda.so.1 was not found).",
                "Install driver 580 or later, or at least 525 (in a container: start it with "
                "--gpus all), or "
                "record on a machine "
                "that has one. Sessions open without it."};
    }
    const auto finding =
        fmt::format("The driver supports CUDA {}.{}.", version / 1000, version % 1000 / 10);
    if (version >= majorInUse() * 1000) {
        return {"Driver", Check::Good, finding};
    }
    return {
        "Driver", Check::Broken, finding,
        version < 12000
            ? "Recording needs CUDA 12: install driver 525 or later. Programs built with CUDA 10 "
              "or 11 run on it unchanged."
            : "WARPGLASS_CUDA=13 needs driver 580 or later. Unset it."};
}

Check checkGpus() try {
    const auto gpus = visibleGpus();
    std::vector<std::string> names;
    for (const auto& gpu : gpus) {
        names.push_back(fmt::format("{} (compute capability {}.{})", gpu.name, gpu.capability / 10,
                                    gpu.capability % 10));
    }
    const auto finding = join(names, ", ") + ".";
    const auto [oldest, newest] = std::ranges::minmax(gpus, {}, &Gpu::capability);
    if (cudaInUse() == Cuda::V13 && oldest.capability < oldestForCuda13) {
        return {"GPU", newest.capability < oldestForCuda13 ? Check::Broken : Check::Limited,
                finding,
                "A GPU before Turing (7.5) needs the CUDA 12.9 Toolkit, and WARPGLASS_CUDA unset "
                "or 12."};
    }
    if (oldest.capability < oldestForAnalysis) {
        return {"GPU", Check::Limited, finding,
                "A GPU before Volta (7.0) gets the timeline alone."};
    }
    return {"GPU", Check::Good, finding};
} catch (const Error& error) {
    return {
        "GPU", Check::Broken, error.what(),
        driverVersion() == 0
            ? ""
            : "Check that nvidia-smi lists one, and that CUDA_VISIBLE_DEVICES does not hide it."};
}

Check checkLibrary(const char* name, Tool tool, Check::State without, std::string_view loss) {
    const auto path = findTool(tool, cudaInUse());
    if (!path) {
        return {name, without, std::string(loss), explainMissing(tool, cudaInUse())};
    }
    if (!dlopen(path->c_str(), RTLD_LAZY)) {
        // The Sanitizer API links the driver, whose absence has been reported already.
        const std::string error = dlerror();
        if (!error.starts_with("libcuda.so.1")) {
            return {name, without, error + ".",
                    fmt::format(
                        "Install the CUDA {} Toolkit again, or point CUDA_HOME at another copy.",
                        majorInUse())};
        }
    }
    return {name, Check::Good, path->string()};
}

Check checkDisassembler() {
    const auto path = findTool(Tool::Nvdisasm, cudaInUse());
    if (!path) {
        return {"nvdisasm", Check::Limited,
                "Without it, analysis has figures but no instructions or lines.",
                explainMissing(Tool::Nvdisasm, cudaInUse())};
    }
    try {
        const auto output = runForOutput(*path, {"--version"}).text;
        const auto release = output.find("release ");
        if (release == std::string::npos) {
            fail("{} does not say its version.", path->string());
        }
        const auto number = output.substr(release + 8, output.find(',', release) - release - 8);
        const bool old = std::strtol(number.c_str(), nullptr, 10) < majorInUse();
        return {"nvdisasm", old ? Check::Limited : Check::Good,
                fmt::format("{} (release {})", path->string(), number),
                old ? fmt::format("It cannot read code built with CUDA {}. Set WARPGLASS_NVDISASM "
                                  "to a newer one.",
                                  majorInUse())
                    : ""};
    } catch (const Error& error) {
        return {"nvdisasm", Check::Limited, error.what(),
                "Set WARPGLASS_NVDISASM to a working copy."};
    }
}

bool mayAdministerProfiling() {
    constexpr int sysAdmin = 21, perfMon = 38;
    const auto status = readFile("/proc/self/status").value_or("");
    const auto at = status.find("CapEff:");
    const auto capabilities =
        at == std::string::npos ? 0 : std::strtoull(status.c_str() + at + 7, nullptr, 16);
    return (capabilities >> sysAdmin & 1) != 0 || (capabilities >> perfMon & 1) != 0;
}

Check checkPermission() {
    const auto parameters = readFile("/proc/driver/nvidia/params").value_or("");
    if (parameters.find("RmProfilingAdminOnly: 0") != std::string::npos) {
        return {"Permission", Check::Good, "Every user may read the GPU's counters."};
    }
    if (parameters.find("RmProfilingAdminOnly") == std::string::npos) {
        return {"Permission", Check::Limited, "Unknown: the driver's settings cannot be read here.",
                fmt::format("If the samples and counters passes are refused: {}", permissionCure)};
    }
    if (mayAdministerProfiling()) {
        return {"Permission", Check::Good,
                "Only administrators may read the GPU's counters, and this process is one."};
    }
    return {"Permission", Check::Limited,
            "Only administrators may read the GPU's counters, so the samples and counters passes "
            "will be refused.",
            permissionCure};
}

} // namespace

Check checkCollector() {
    const auto path = collectorLibrary(cudaInUse()).string();
    const bool isFor12 = cudaInUse() == Cuda::V12;
    if (!fs::exists(path)) {
        return {"Collector", Check::Broken, path + " is missing.",
                isFor12 ? "This machine needs the collector for CUDA 12. Install a package of "
                          "Warpglass, or build "
                          "it with -DWARPGLASS_CUDA12=TOOLKIT."
                        : "Install Warpglass again, with its lib folder beside bin."};
    }
    if (isFor12 && driverVersion() >= 13000) {
        return {"Collector", Check::Limited, path,
                "On driver 580, CUPTI 12.9 was seen to return no hardware counters; the other "
                "passes work. For "
                "counters, use the CUDA 13 Toolkit, or on a V100 a driver from 525 to 575."};
    }
    return {"Collector", Check::Good,
            path + (isFor12 ? " (for CUPTI 12.9; an older one lacks some passes)" : "")};
}

std::vector<Check> checkMachine() {
    cudaInUse(); // a wrong WARPGLASS_CUDA is no fault of the GPU
    return {
        checkDriver(),
        checkGpus(),
        checkLibrary("CUPTI", Tool::Cupti, Check::Broken, "Without it, nothing can be recorded."),
        checkLibrary("Sanitizer API", Tool::Sanitizer, Check::Limited,
                     "Without it, there are no bank maps and no layout advice."),
        checkDisassembler(),
        checkPermission(),
        checkCollector()};
}

std::string explainNoCudaWork(bool usedCuda) {
    for (const auto& check : {checkDriver(), checkGpus()}) {
        if (check.state == Check::Broken) {
            return check.finding + " " + check.cure;
        }
    }
    return usedCuda
               ? "The program started CUDA, but ran no kernel, copy or memset. Check the errors "
                 "that its CUDA "
                 "calls return."
               : "The program never started CUDA, or did so in a process that does not inherit its "
                 "environment (as under sudo, ssh or a container).";
}

} // namespace wg
