// The Sanitizer API, as far as the collector uses it. It also plays the address patch: a patched
// kernel makes as many accesses as its mark, each a load of shared memory with a stride of two
// words.
#pragma once

#include "tests/collector/stand_in_driver.h"

#include <deque>
#include <set>
#include <utility>
#include <vector>

namespace wg::test {

class StandInSanitizer : public StandInLibrary, public StandInTool {
public:
    /// Of that load, in each kernel.
    static constexpr std::uint32_t offset = 0x40;

    StandInSanitizer();

    /// The marks of the launches that ran with patched code.
    const std::vector<std::uint32_t>& patchedLaunches() const { return patchedLaunches_; }
    /// Whether patched code was launched without callback data, which faults a real program.
    bool hasFaulted() const { return hasFaulted_; }

    void destroyContext(StandInContext& context) override;
    void loadModule(StandInContext& context, StandInModule& module) override;
    void enter(const DriverCall& call) override { notifyCall(SANITIZER_API_ENTER, call); }
    void run(const DriverCall& call, const std::vector<RunningKernel>& kernels) override;
    void leave(const DriverCall& call) override { notifyCall(SANITIZER_API_EXIT, call); }

private:
    void defineMemory();
    void notify(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id,
                const void* details) const;
    void notifyCall(Sanitizer_ApiCallbackSite site, const DriverCall& call) const;
    void runGraph(const DriverCall& call, const std::vector<RunningKernel>& kernels);
    void execute(const RunningKernel& kernel);

    Sanitizer_CallbackFunc callback_ = nullptr;
    void* callbackData_ = nullptr;
    std::set<std::pair<Sanitizer_CallbackDomain, Sanitizer_CallbackId>> callbacks_;

    std::deque<std::vector<std::uint64_t>> memory_;
    std::set<CUmodule> patchedModules_;
    /// As on driver 580, all the nodes of a graph get what was set last.
    std::optional<const void*> launchData_;
    std::vector<std::uint32_t> patchedLaunches_;
    bool hasFaulted_ = false;
};

} // namespace wg::test
