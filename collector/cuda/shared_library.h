// The one place that loads NVIDIA's libraries.
#pragma once

#include "collector/cuda/library.h"

#include <atomic>
#include <string>
#include <utility>

namespace wg::collector {

/// Loaded when its first function is asked for, and never unloaded. A run that never asks never
/// loads it, which matters: CUPTI and the Sanitizer API cannot share a process.
class SharedLibrary : public Library {
public:
    /// The copy called `name` that the program has loaded already, else the one at `path`.
    SharedLibrary(std::string name, std::string path)
        : name_(std::move(name)), path_(std::move(path)) {}

    void* find(const char* function) override;

private:
    void* load() const;

    std::string name_;
    std::string path_;
    std::atomic<void*> handle_ = nullptr; ///< Threads that race to load it get the same one.
};

} // namespace wg::collector
