// The stand-ins of tests/collector as a library, which is both libcuda.so.1 and CUPTI. So a real
// program, in C++ or through ctypes, can "launch" under the real recorder and collector.
#include "tests/host/stand_in_cuda.h"

#include "core/capture/protocol.h"
#include "tests/collector/stand_in_cupti.h"

#include <dlfcn.h>

namespace {

using namespace wg::test;

/// Never destroyed, because the collector calls it while the process exits.
struct Machine {
    StandInCupti cupti;
    StandInDriver driver{{&cupti}};
    std::mutex turn; ///< The program's threads take turns.
    StandInDriver::Graph graph;
}& machine = *new Machine;

/// The nodes of the captured graph count from here, and those of the instantiated one from 1.
constexpr std::uint64_t firstCapturedNode = 1000;

void notifyOfNode(CUpti_CallbackId id, std::uint64_t node, std::uint64_t original = 0) {
    CUpti_GraphData graph{.node = std::bit_cast<CUgraphNode>(node),
                          .originalNode = std::bit_cast<CUgraphNode>(original)};
    const CUpti_ResourceData details{.resourceDescriptor = &graph};
    machine.cupti.notify(CUPTI_CB_DOMAIN_RESOURCE, id, &details);
}

/// All these functions take at most six integers or pointers, which travel in the same registers.
using AnyFunction = int (*)(void*, void*, void*, void*, void*, void*);

} // namespace

void standInStart() {
    if (const char* const collector = std::getenv(wg::capture::driverVariable)) {
        reinterpret_cast<int (*)()>(dlsym(dlopen(collector, RTLD_NOW), "InitializeInjection"))();
    }
}

void standInLaunch(unsigned nanoseconds) {
    const std::scoped_lock lock(machine.turn);
    machine.driver.launch({.mark = nanoseconds});
}

void standInDownload() {
    const std::scoped_lock lock(machine.turn);
    machine.driver.download(4);
}

void standInProfile(int isOn) {
    machine.driver.call(isOn != 0 ? CUPTI_DRIVER_TRACE_CBID_cuProfilerStart
                                  : CUPTI_DRIVER_TRACE_CBID_cuProfilerStop);
}

void standInCapture(unsigned nanoseconds) {
    notifyOfNode(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, firstCapturedNode + machine.graph.size());
    machine.graph.push_back({.mark = nanoseconds});
}

void standInInstantiateAndLaunch() {
    for (std::uint64_t index = 0; index < machine.graph.size(); ++index) {
        notifyOfNode(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, index + 1);
        notifyOfNode(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, index + 1, firstCapturedNode + index);
    }
    machine.driver.launchGraph(machine.graph);
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, std::uint64_t* id) {
    *id = std::bit_cast<std::uint64_t>(node);
    return CUPTI_SUCCESS;
}

// Exports a function of a stand-in under its real name.
#define EXPORT(library, name)                                                                      \
    extern "C" int forward_##name(void*, void*, void*, void*, void*, void*) __asm__(#name);        \
    int forward_##name(void* a, void* b, void* c, void* d, void* e, void* f) {                     \
        static const auto function = reinterpret_cast<AnyFunction>(machine.library.find(#name));   \
        return function(a, b, c, d, e, f);                                                         \
    }

EXPORT(driver, cuPointerGetAttributes)
EXPORT(driver, cuStreamIsCapturing)
EXPORT(driver, cuStreamSynchronize)
EXPORT(cupti, cuptiActivityEnable)
EXPORT(cupti, cuptiActivityEnableDriverApi)
EXPORT(cupti, cuptiActivityFlushAll)
EXPORT(cupti, cuptiActivityGetNextRecord)
EXPORT(cupti, cuptiActivityGetNumDroppedRecords)
EXPORT(cupti, cuptiActivityRegisterCallbacks)
EXPORT(cupti, cuptiActivitySetAttribute)
EXPORT(cupti, cuptiEnableCallback)
EXPORT(cupti, cuptiEnableDomain)
EXPORT(cupti, cuptiGetCallbackName)
EXPORT(cupti, cuptiGetTimestamp)
EXPORT(cupti, cuptiGetVersion)
EXPORT(cupti, cuptiSetThreadIdType)
EXPORT(cupti, cuptiSubscribe_v2)
