#include "core/record/machine/driver.h"

#include "core/base/error.h"

#include <cuda.h>

#include <algorithm>
#include <array>
#include <dlfcn.h>

namespace wg {
namespace {

template <class Function>
Function* lookUp(const char* name) {
    static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
    return driver ? reinterpret_cast<Function*>(dlsym(driver, name)) : nullptr;
}

Cuda examineMachine() {
    if (const char* chosen = std::getenv("WARPGLASS_CUDA"); chosen && *chosen) {
        if (chosen == std::string_view("12")) {
            return Cuda::V12;
        }
        if (chosen == std::string_view("13")) {
            return Cuda::V13;
        }
        fail("WARPGLASS_CUDA is \"{}\". Set it to 12 or 13, or unset it.", chosen);
    }
    const int driver = driverVersion();
    std::vector<Gpu> gpus;
    try {
        if (driver >= 13000 && hasOldGpu("/sys/bus/pci/devices")) {
            gpus = visibleGpus();
        }
    } catch (const Error&) { // NOLINT(bugprone-empty-catch)
        // The program meets the same failure, and its session explains it.
    }
    return chooseCuda(driver, gpus, findTool(Tool::Cupti, Cuda::V12).has_value(),
                      findTool(Tool::Cupti, Cuda::V13).has_value());
}

} // namespace

int driverVersion() {
    int version = 0;
    const auto ask = lookUp<decltype(cuDriverGetVersion)>("cuDriverGetVersion");
    return ask && ask(&version) == CUDA_SUCCESS ? version : 0;
}

std::vector<Gpu> visibleGpus() {
    if (driverVersion() == 0) {
        fail("No GPU can be used without the driver.");
    }
    if (const auto result = lookUp<decltype(cuInit)>("cuInit")(0); result != CUDA_SUCCESS) {
        const char* error = nullptr;
        lookUp<decltype(cuGetErrorString)>("cuGetErrorString")(result, &error);
        fail("The driver found no usable GPU ({}).", error ? error : "unknown error");
    }
    int count = 0;
    lookUp<decltype(cuDeviceGetCount)>("cuDeviceGetCount")(&count);
    if (count == 0) {
        fail("The driver found no GPU.");
    }
    std::vector<Gpu> gpus;
    for (int device = 0; device < count; ++device) {
        std::array<char, 256> name{};
        int major = 0, minor = 0;
        const auto attribute = lookUp<decltype(cuDeviceGetAttribute)>("cuDeviceGetAttribute");
        lookUp<decltype(cuDeviceGetName)>("cuDeviceGetName")(name.data(), name.size(), device);
        attribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
        attribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
        gpus.push_back({name.data(), 10 * major + minor});
    }
    return gpus;
}

bool hasOldGpu(const fs::path& pciDevices) {
    constexpr long nvidia = 0x10DE, displayController = 3, firstTuring = 0x1E00;
    std::error_code ignored;
    return std::ranges::any_of(
        fs::directory_iterator(pciDevices, ignored), [](const fs::directory_entry& device) {
            const auto number = [&](const char* file) {
                return std::strtol(readFile(device.path() / file).value_or("").c_str(), nullptr,
                                   16);
            };
            return number("vendor") == nvidia && number("class") >> 16 == displayController &&
                   number("device") < firstTuring;
        });
}

Cuda chooseCuda(int driver, const std::vector<Gpu>& gpus, bool hasToolkit12, bool hasToolkit13) {
    const auto old = std::ranges::count_if(
        gpus, [](const Gpu& gpu) { return gpu.capability < oldestForCuda13; });
    if ((driver > 0 && driver < 13000) || (old > 0 && old == std::ssize(gpus))) {
        return Cuda::V12;
    }
    return hasToolkit12 && (old > 0 || !hasToolkit13) ? Cuda::V12 : Cuda::V13;
}

Cuda cudaInUse() {
    static const Cuda chosen = examineMachine();
    return chosen;
}

} // namespace wg
