#include "collector/libraries.h"

#include "collector/collector.h"

#include <dlfcn.h>

namespace wg::collector {
namespace {

using capture::Problem;

/// The copy that the target has loaded already, else the one at `path`.
void* load(const char* name, const std::string& path) {
    void* library = dlopen(name, RTLD_NOW | RTLD_NOLOAD);
    if (!library) {
        library = dlopen(path.c_str(), RTLD_NOW);
    }
    if (!library) {
        throw Failure(dlerror());
    }
    return library;
}

void* find(void* library, const char* name) {
    void* symbol = dlsym(library, name);
    if (!symbol) {
        throw Failure(dlerror(), Problem::Unsupported);
    }
    return symbol;
}

Problem::Cause causeOf(CUptiResult result) {
    switch (result) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES: return Problem::Permission;
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
    case CUPTI_ERROR_OLD_PROFILER_API_INITIALIZED:
    case CUPTI_ERROR_HARDWARE_BUSY: return Problem::Clash;
    case CUPTI_ERROR_NOT_SUPPORTED:
    case CUPTI_ERROR_NOT_COMPATIBLE:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED:
    case CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED:
    case CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED:
    case CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED:
    case CUPTI_ERROR_SLI_DEVICE_NOT_SUPPORTED:
    case CUPTI_ERROR_WSL_DEVICE_NOT_SUPPORTED: return Problem::Unsupported;
    default: return Problem::Other;
    }
}

std::string describe(const char* call, const char* error) {
    return std::string(call) + ": " + (error ? error : "unknown error");
}

} // namespace

void* cuptiSymbol(const char* name) {
    static void* const library = load(CUDA_VERSION >= 13000 ? "libcupti.so.13" : "libcupti.so.12",
                                      Collector::instance().library());
    return find(library, name);
}

void* sanitizerSymbol(const char* name) {
    static void* const library = load("libsanitizer-public.so", Collector::instance().library());
    return find(library, name);
}

void* driverSymbol(const char* name) {
    static void* const library = load("libcuda.so.1", "libcuda.so.1");
    return find(library, name);
}

void check(CUptiResult result, const char* call) {
    if (result == CUPTI_SUCCESS) {
        return;
    }
    const char* error = nullptr;
    WG_CUPTI_TRY(cuptiGetResultString, result, &error);
    throw Failure(describe(call, error), causeOf(result));
}

void check(SanitizerResult result, const char* call) {
    if (result == SANITIZER_SUCCESS) {
        return;
    }
    const char* error = nullptr;
    WG_SANITIZER_TRY(sanitizerGetResultString, result, &error);
    throw Failure(describe(call, error),
                  result == SANITIZER_ERROR_NOT_SUPPORTED ? Problem::Unsupported : Problem::Other);
}

void check(CUresult result, const char* call) {
    if (result == CUDA_SUCCESS) {
        return;
    }
    const char* error = nullptr;
    WG_DRIVER_TRY(cuGetErrorName, result, &error);
    throw Failure(describe(call, error));
}

} // namespace wg::collector
