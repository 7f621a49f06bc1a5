// The one place that loads NVIDIA's libraries. They are found at run time, because the target may
// bring its own CUPTI, of another minor version than our headers.
#pragma once

#include <cuda.h>
#include <cupti_result.h>
#include <sanitizer_result.h>

namespace wg::collector {

// These throw a Failure when the library or the function is missing.
void* cuptiSymbol(const char* name);
void* sanitizerSymbol(const char* name);
void* driverSymbol(const char* name);

// These throw a Failure that names the call, unless it succeeded.
void check(CUptiResult result, const char* call);
void check(SanitizerResult result, const char* call);
void check(CUresult result, const char* call);

} // namespace wg::collector

#define WG_LOOK_UP(symbol, function)                                                               \
    ([] {                                                                                          \
        static const auto found = reinterpret_cast<decltype(&(function))>(symbol(#function));      \
        return found;                                                                              \
    }())

/// Calls a function and returns its result.
#define WG_CUPTI_TRY(function, ...) WG_LOOK_UP(::wg::collector::cuptiSymbol, function)(__VA_ARGS__)
#define WG_SANITIZER_TRY(function, ...)                                                            \
    WG_LOOK_UP(::wg::collector::sanitizerSymbol, function)(__VA_ARGS__)
#define WG_DRIVER_TRY(function, ...)                                                               \
    WG_LOOK_UP(::wg::collector::driverSymbol, function)(__VA_ARGS__)

/// Calls a function and checks its result.
#define WG_CUPTI(function, ...)                                                                    \
    ::wg::collector::check(WG_CUPTI_TRY(function, __VA_ARGS__), #function)
#define WG_SANITIZER(function, ...)                                                                \
    ::wg::collector::check(WG_SANITIZER_TRY(function, __VA_ARGS__), #function)
#define WG_DRIVER(function, ...)                                                                   \
    ::wg::collector::check(WG_DRIVER_TRY(function, __VA_ARGS__), #function)
