// Runs the sampler (core/capture/gpu_sampling.h) for as long as this object lives.
#pragma once

#include "core/base/file_descriptor.h"
#include "core/base/files.h"
#include "core/session/session.h"

#include <sys/types.h>

namespace wg {

/// Where the sampler's capture lies, for a run whose own are in `captures`.
fs::path samplerFolderBeside(const fs::path& captures);

class SamplerProcess {
public:
    /// Returns once the GPUs that the command would see are being sampled, or that has failed; the
    /// folder then tells why. Throws if the sampler cannot be started at all.
    SamplerProcess(const Command& command, fs::path folder);
    /// Returns once it has ended, so the GPUs' counters are free again.
    ~SamplerProcess();
    SamplerProcess(const SamplerProcess&) = delete;
    SamplerProcess& operator=(const SamplerProcess&) = delete;

private:
    bool isReady() const;
    bool hasEnded();

    fs::path folder_;
    pid_t process_ = 0; ///< 0 once it has been waited for.
    FileDescriptor input_;
};

/// The end of what the sampler in that folder printed, which is nothing unless it failed.
std::string outputOfSampler(const fs::path& folder);

} // namespace wg
