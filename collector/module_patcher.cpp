#include "collector/module_patcher.h"

#include "collector/libraries.h"

asm(".section .rodata\n.balign 16\n.hidden warpglassPatch\nwarpglassPatch:\n.incbin "
    "\"" WARPGLASS_PATCH "\"\n.previous");
extern "C" __attribute__((visibility("hidden"))) const char warpglassPatch[];

namespace wg::collector {
namespace {

/// The functions of a cubin, from the names of its code sections.
std::set<std::string, std::less<>> functionsIn(std::string_view cubin) {
    constexpr std::string_view prefix = ".text.";
    std::set<std::string, std::less<>> names;
    for (auto at = cubin.find(prefix); at != std::string_view::npos;
         at = cubin.find(prefix, at + 1)) {
        names.emplace(cubin.substr(at + prefix.size(), cubin.find('\0', at) - at - prefix.size()));
    }
    return names;
}

} // namespace

void ModulePatcher::load(const Sanitizer_ResourceModuleData& loaded, std::string_view symbol) {
    unload(loaded.module);
    const std::string_view cubin(loaded.pCubin, loaded.cubinSize);
    auto& collector = Collector::instance();
    std::shared_ptr<Module> module;
    collector.offerCubin(cubin, [&] {
        module =
            std::make_shared<Module>(loaded.module, loaded.context, ++cubins_, functionsIn(cubin),
                                     collector.tracker().wantsKernelIn(cubin, true));
        const std::scoped_lock lock(mutex_);
        modules_[loaded.module] = module;
        return module->cubin;
    });
    if (module && (module->staysPatched || module->functions.contains(symbol))) {
        patch(*module);
    }
}

void ModulePatcher::unload(CUmodule handle) {
    const std::scoped_lock lock(mutex_);
    modules_.erase(handle);
}

void ModulePatcher::forget(CUcontext context) {
    const std::scoped_lock lock(mutex_);
    contextsWithPatch_.erase(context);
    std::erase_if(modules_, [&](const auto& entry) { return entry.second->context == context; });
}

void ModulePatcher::patch(CUcontext context, std::string_view symbol) {
    for (const auto& module : holding(context, symbol)) {
        patch(*module);
    }
}

void ModulePatcher::unpatch(CUcontext context, std::string_view symbol) {
    for (const auto& module : holding(context, symbol)) {
        if (!module->staysPatched && module->patched.exchange(false)) {
            WG_SANITIZER(sanitizerUnpatchModule, module->handle);
        }
    }
}

bool ModulePatcher::canUnpatch(CUcontext context, std::string_view symbol) const {
    return std::ranges::any_of(holding(context, symbol), [](const auto& module) {
        return module->patched && !module->staysPatched;
    });
}

bool ModulePatcher::isPatched(CUmodule handle) const {
    const auto module = find(handle);
    return module && module->patched;
}

std::optional<capture::CodePlace> ModulePatcher::placeOf(std::uint64_t pc, CUmodule handle,
                                                         const std::string& kernel,
                                                         capture::FrameWriter& frames) const {
    const auto module = find(handle);
    if (!module) {
        return std::nullopt;
    }
    const auto within = [&](const std::string& function) -> std::optional<capture::CodePlace> {
        std::uint64_t start = 0, size = 0;
        if (WG_SANITIZER_TRY(sanitizerGetFunctionPcAndSize, handle, function.c_str(), &start,
                             &size) != SANITIZER_SUCCESS ||
            pc < start || pc >= start + size) {
            return std::nullopt;
        }
        return capture::CodePlace{module->cubin, frames.text(function),
                                  static_cast<std::uint32_t>(pc - start)};
    };
    auto place = within(kernel);
    for (auto function = module->functions.begin(); !place && function != module->functions.end();
         ++function) {
        place = within(*function);
    }
    return place;
}

std::shared_ptr<ModulePatcher::Module> ModulePatcher::find(CUmodule handle) const {
    const std::scoped_lock lock(mutex_);
    const auto found = modules_.find(handle);
    return found == modules_.end() ? nullptr : found->second;
}

std::vector<std::shared_ptr<ModulePatcher::Module>>
ModulePatcher::holding(CUcontext context, std::string_view symbol) const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::shared_ptr<Module>> found;
    for (const auto& [handle, module] : modules_) {
        if (module->context == context && module->functions.contains(symbol)) {
            found.push_back(module);
        }
    }
    return found;
}

void ModulePatcher::patch(Module& module) {
    if (module.patched) {
        return;
    }
    std::unique_lock lock(mutex_);
    const bool isFirst = contextsWithPatch_.insert(module.context).second;
    lock.unlock();
    if (isFirst) {
        WG_SANITIZER(sanitizerAddPatches, warpglassPatch, module.context);
    }
    for (const auto& [instruction, callback] :
         {std::pair{SANITIZER_INSTRUCTION_SHARED_MEMORY_ACCESS, "warpglassShared"},
          {SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS, "warpglassGlobal"},
          {SANITIZER_INSTRUCTION_MATRIX_MEMORY_ACCESS, "warpglassMatrix"},
          {SANITIZER_INSTRUCTION_MEMCPY_ASYNC, "warpglassAsyncCopy"}}) {
        WG_SANITIZER(sanitizerPatchInstructions, instruction, module.handle, callback);
    }
    WG_SANITIZER(sanitizerPatchModule, module.handle);
    module.patched = true;
}

} // namespace wg::collector
