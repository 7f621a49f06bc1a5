#include "collector/collector.h"

#include "collector/process/call_stack.h"
#include "collector/process/identity.h"

#include <unistd.h>
#include <utility>

namespace wg::collector {

Collector::Collector(Plan plan, Sink& sink, const Libraries& libraries)
    : plan_(std::move(plan)), sink_(sink), cuda_(libraries), writer_(sink),
      hostEvents_(plan_, writer_) {
    const capture::Process process{
        .start = hostEvents_.start(), .pid = getpid(), .rank = capture::rankInEnvironment()};
    writer_.write([&](capture::FrameWriter& frames) {
        frames.add(process, executablePath() + '\0' + commandLine());
    });
}

void Collector::claimKey() {
    key_ = sink_.claimKey();
    const auto mine = plan_.processes.find(key_);
    if (mine != plan_.processes.end()) {
        tracker_.follow(mine->second);
    }
}

void Collector::storeCubin(std::uint32_t id, std::string_view cubin) {
    const std::string origin = codeOrigin_ ? *codeOrigin_ : callingModule();
    writer_.write([&](capture::FrameWriter& frames) {
        frames.add(capture::Cubin{.id = id, .origin = frames.text(origin)}, cubin);
    });
}

void Collector::storeIfWanted(const CUpti_ResourceData& loaded) {
    const auto& module = *static_cast<const CUpti_ModuleResourceData*>(loaded.resourceDescriptor);
    const std::string_view cubin(module.pCubin, module.cubinSize);
    if (!tracker_.wantsKernelIn(cubin)) {
        return;
    }
    storeCubin(numberOfCubin(cubin), cubin);
}

std::uint32_t Collector::numberOfCubin(std::string_view cubin) const {
    CUpti_GetCubinCrcParams crc{
        .size = CUpti_GetCubinCrcParamsSize, .cubinSize = cubin.size(), .cubin = cubin.data()};
    cuda_.cupti.getCubinCrc(&crc);
    // SASS metrics give only the low half.
    return static_cast<std::uint32_t>(crc.cubinCrc);
}

void Collector::reportOutcome(const WantedLaunch& wanted, std::string_view whyNoFigures) {
    writer_.write([&](capture::FrameWriter& frames) {
        frames.add(capture::Outcome{wanted.launch}, whyNoFigures);
    });
    const std::size_t outcomes = ++outcomes_;
    if (outcomes == tracker_.wanted().size()) {
        sink_.markDone();
    }
}

void Collector::finish() {
    hostEvents_.writeAtEnd();
    const auto counts = tracker_.counts();
    writer_.write([&](capture::FrameWriter& frames) {
        for (const auto& count : counts) {
            frames.add(count);
        }
        frames.add(capture::End{});
    });
}

} // namespace wg::collector
