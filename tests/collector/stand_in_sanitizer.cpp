#include "tests/collector/stand_in_sanitizer.h"

#include "collector/addresses/address_table.h"

#include <cstring>

namespace wg::test {
namespace {

using collector::AddressTable;

/// Where every function is loaded.
constexpr std::uint64_t functionStart = 0x7000;
constexpr std::uint64_t functionBytes = 0x100;

Sanitizer_LaunchData launchDataOf(const DriverCall& call, const RunningKernel& kernel) {
    const Launch& launch = kernel.launch;
    return {.context = call.context.handle(),
            .module = kernel.module.handle(),
            .functionName = launch.symbol,
            .gridDim_x = launch.grid.x,
            .gridDim_y = launch.grid.y,
            .gridDim_z = launch.grid.z,
            .blockDim_x = launch.block.x,
            .blockDim_y = launch.block.y,
            .blockDim_z = launch.block.z,
            .gridId = kernel.graphNode,
            .device = static_cast<CUdevice>(call.context.device)};
}

void countAccesses(AddressTable& table, std::uint32_t accesses) {
    table.sites[0] = {
        .key = collector::siteKey(functionStart + StandInSanitizer::offset, Space::Shared),
        .kind = {.space = Space::Shared, .op = AccessOp::Load, .bytes = bankBytes}};
    collector::StoredPattern pattern{.lanes = {.active = ~0U}, .site = 0, .slot = 0};
    for (int lane = 0; lane < warpLanes; ++lane) {
        pattern.lanes.address[lane] = 2 * bankBytes * lane;
    }
    table.patterns[0] = pattern;
    table.header.stored = 1;
    table.counts[0] += accesses;
}

} // namespace

StandInSanitizer::StandInSanitizer() {
    define<decltype(sanitizerSubscribe)>(
        "sanitizerSubscribe", [this](auto*, Sanitizer_CallbackFunc callback, void* data) {
            callback_ = callback;
            callbackData_ = data;
        });
    define<decltype(sanitizerEnableCallback)>(
        "sanitizerEnableCallback",
        [this](auto, auto, Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id) {
            callbacks_.emplace(domain, id);
        });
    define<decltype(sanitizerGetResultString)>("sanitizerGetResultString",
                                               [](auto, const char** text) { *text = "refused"; });
    define<decltype(sanitizerAddPatches)>("sanitizerAddPatches", [](auto...) {});
    define<decltype(sanitizerPatchInstructions)>("sanitizerPatchInstructions", [](auto...) {});
    define<decltype(sanitizerPatchModule)>(
        "sanitizerPatchModule", [this](CUmodule module) { patchedModules_.insert(module); });
    define<decltype(sanitizerUnpatchModule)>(
        "sanitizerUnpatchModule", [this](CUmodule module) { patchedModules_.erase(module); });
    define<decltype(sanitizerSetLaunchCallbackData)>(
        "sanitizerSetLaunchCallbackData",
        [this](auto, auto, auto, const void* data) { launchData_ = data; });
    define<decltype(sanitizerGetFunctionPcAndSize)>(
        "sanitizerGetFunctionPcAndSize", [](auto, auto, std::uint64_t* pc, std::uint64_t* size) {
            *pc = functionStart;
            *size = functionBytes;
        });
    defineMemory();
}

void StandInSanitizer::defineMemory() {
    const auto allocate = [this](std::size_t bytes) {
        return memory_.emplace_back(bytes / sizeof(std::uint64_t) + 1).data();
    };
    define<decltype(sanitizerAlloc)>(
        "sanitizerAlloc",
        [allocate](auto, void** memory, std::size_t bytes) { *memory = allocate(bytes); });
    define<decltype(sanitizerAllocHost)>(
        "sanitizerAllocHost",
        [allocate](auto, void** memory, std::size_t bytes) { *memory = allocate(bytes); });
    define<decltype(sanitizerMemset)>("sanitizerMemset",
                                      [](void* memory, int value, std::size_t bytes, auto) {
                                          std::memset(memory, value, bytes);
                                      });
    define<decltype(sanitizerMemcpyHostToDeviceAsync)>(
        "sanitizerMemcpyHostToDeviceAsync",
        [](void* to, void* from, std::size_t bytes, auto) { std::memcpy(to, from, bytes); });
    define<decltype(sanitizerMemcpyDeviceToHost)>(
        "sanitizerMemcpyDeviceToHost",
        [](void* to, void* from, std::size_t bytes, auto) { std::memcpy(to, from, bytes); });
    define<decltype(sanitizerStreamSynchronize)>("sanitizerStreamSynchronize", [](auto...) {});
}

void StandInSanitizer::notify(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id,
                              const void* details) const {
    if (callbacks_.contains({domain, id})) {
        callback_(callbackData_, domain, id, details);
    }
}

void StandInSanitizer::notifyCall(Sanitizer_ApiCallbackSite site, const DriverCall& call) const {
    const Sanitizer_CallbackData details{.callbackSite = site,
                                         .functionParams = call.parameters,
                                         .functionReturnValue = &call.result,
                                         .symbolName = call.symbol,
                                         .context = call.context.handle()};
    notify(SANITIZER_CB_DOMAIN_DRIVER_API, call.id, &details);
}

void StandInSanitizer::destroyContext(StandInContext& context) {
    const Sanitizer_ResourceContextData details{.context = context.handle()};
    notify(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
           &details);
}

void StandInSanitizer::loadModule(StandInContext& context, StandInModule& module) {
    const Sanitizer_ResourceModuleData details{.context = context.handle(),
                                               .module = module.handle(),
                                               .cubinSize = module.cubin.size(),
                                               .pCubin = module.cubin.data()};
    notify(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_MODULE_LOADED, &details);
}

void StandInSanitizer::run(const DriverCall& call, const std::vector<RunningKernel>& kernels) {
    launchData_.reset();
    if (kernels.front().graphNode != 0) {
        return runGraph(call, kernels);
    }
    const Sanitizer_LaunchData details = launchDataOf(call, kernels.front());
    notify(SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_BEGIN, &details);
    execute(kernels.front());
    notify(SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_END, &details);
}

void StandInSanitizer::runGraph(const DriverCall& call, const std::vector<RunningKernel>& kernels) {
    const Sanitizer_GraphLaunchData graph{.context = call.context.handle()};
    notify(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_LAUNCH_BEGIN, &graph);
    for (const RunningKernel& kernel : kernels) {
        Sanitizer_GraphNodeLaunchData node{.nodeType = CU_GRAPH_NODE_TYPE_KERNEL};
        node.launchData = launchDataOf(call, kernel);
        notify(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN, &node);
    }
    for (const RunningKernel& kernel : kernels) {
        execute(kernel);
    }
    notify(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_LAUNCH_END, &graph);
}

void StandInSanitizer::execute(const RunningKernel& kernel) {
    if (!patchedModules_.contains(kernel.module.handle())) {
        return;
    }
    patchedLaunches_.push_back(kernel.launch.mark);
    if (!launchData_) {
        hasFaulted_ = true;
        return;
    }
    auto* table = static_cast<AddressTable*>(const_cast<void*>(*launchData_));
    while (table && table->header.isGraphNode && table->header.gridId != kernel.graphNode) {
        table = table->header.earlierNode;
    }
    if (table) {
        countAccesses(*table, kernel.launch.mark);
    }
}

} // namespace wg::test
