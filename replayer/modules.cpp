#include "replayer/modules.h"

#include "core/saved/cubin_contents.h"

#include <cstring>

namespace wg::replayer {
namespace {

/// Those in which a variable, as it was just loaded, differs from the file.
std::vector<Modules::LoadedWord> loadedWordsOf(const Driver& driver, CUmodule module,
                                               const saved::CubinContents::Variable& variable) {
    const std::string_view inFile = variable.initialValue;
    std::vector<std::uint64_t> words(inFile.size() / sizeof(std::uint64_t));
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    if (words.empty() ||
        !driver.moduleGetGlobal.succeeds(&address, &bytes, module, variable.name.data())) {
        return {};
    }
    driver.memcpyDtoH(words.data(), address, words.size() * sizeof(std::uint64_t));
    std::vector<Modules::LoadedWord> loaded;
    for (std::size_t index = 0; index < words.size(); ++index) {
        const std::size_t offset = index * sizeof(std::uint64_t);
        if (std::memcmp(&words[index], &inFile[offset], sizeof(std::uint64_t)) != 0) {
            loaded.push_back({.offset = offset, .value = words[index]});
        }
    }
    return loaded;
}

} // namespace

Runnable::Runnable(const Driver& driver, CUfunction function, saved::Kernel kernel)
    : driver_(&driver), function_(function), kernel_(std::move(kernel)) {
    for (const saved::LaunchSetting& setting : kernel_.launchSettings) {
        CUlaunchAttribute& attribute = attributes_.emplace_back();
        attribute.id = static_cast<CUlaunchAttributeID>(setting.attribute);
        std::memcpy(&attribute.value, setting.value.data(), sizeof attribute.value);
    }
}

void Runnable::launch(CUstream stream) {
    std::vector<void*> arguments;
    for (const saved::Parameter& parameter : kernel_.parameters) {
        arguments.push_back(&kernel_.arguments.at(parameter.offset));
    }
    const CUlaunchConfig config{.gridDimX = kernel_.grid.x,
                                .gridDimY = kernel_.grid.y,
                                .gridDimZ = kernel_.grid.z,
                                .blockDimX = kernel_.block.x,
                                .blockDimY = kernel_.block.y,
                                .blockDimZ = kernel_.block.z,
                                .sharedMemBytes = kernel_.dynamicShared,
                                .hStream = stream,
                                .attrs = attributes_.data(),
                                .numAttrs = static_cast<unsigned>(attributes_.size())};
    try {
        driver_->launchKernelEx(&config, function_, arguments.data(), /*extra=*/nullptr);
    } catch (const collector::Failure& failure) {
        throw Refusal(std::string("The driver refuses its launch (") + failure.what() + ").");
    }
}

CUmodule Modules::moduleOf(saved::CodeId code) try {
    if (!modules_.contains(code)) {
        std::string cubin = saved::readBytes(folder_.codeFile(code));
        if (editor_) {
            editor_(cubin);
        }
        CUmodule module = nullptr;
        driver_.moduleLoadData(&module, cubin.data());
        add(code, module, cubin);
    }
    return modules_.at(code).handle;
} catch (const std::runtime_error& failure) {
    throw Refusal(std::string("Its code cannot be loaded again (") + failure.what() + ").");
}

void Modules::add(saved::CodeId code, CUmodule module, std::string_view cubin) {
    const saved::CubinContents contents(cubin);
    Module entry{.handle = module};
    if (!contents.functionSlots.empty()) {
        for (const auto& [name, machineCode] : contents.code) {
            if (contents.callsThroughPointer(name)) {
                // Loaded lazily, the functions that it may call would have no addresses yet.
                CUfunction function = nullptr;
                driver_.moduleGetFunction.unchecked(&function, module, std::string(name).c_str());
                entry.pointerCallers.emplace(name);
            }
        }
    }
    for (const auto& slot : contents.functionSlots) {
        CUdeviceptr address = 0;
        std::size_t bytes = 0;
        if (driver_.moduleGetGlobal.succeeds(&address, &bytes, module,
                                             std::string(slot.variable).c_str())) {
            entry.functionTable.push_back(address + slot.offset);
        }
    }
    for (const auto& variable : contents.variables) {
        entry.loadedWords[std::string(variable.name)] = loadedWordsOf(driver_, module, variable);
    }
    modules_[code] = std::move(entry);
}

Runnable Modules::prepare(const saved::Kernel& kernel) {
    CUfunction function = nullptr;
    if (!driver_.moduleGetFunction.succeeds(&function, moduleOf(kernel.code),
                                            kernel.symbol.c_str())) {
        throw Refusal("Its kernel cannot be loaded from its code.");
    }
    // One that the compiler has fixed cannot be set, and one that matters fails the launch.
    for (const auto [number, wanted] : kernel.functionSettings) {
        const auto attribute = static_cast<CUfunction_attribute>(number);
        int value = 0;
        if (driver_.funcGetAttribute.succeeds(&value, attribute, function) && value != wanted) {
            driver_.funcSetAttribute.unchecked(function, attribute, wanted);
        }
    }
    return {driver_, function, kernel};
}

Modules::FunctionTable Modules::functionTableOf(const saved::Kernel& kernel) {
    moduleOf(kernel.code);
    const Module& module = modules_.at(kernel.code);
    return module.pointerCallers.contains(kernel.symbol) ? module.functionTable : FunctionTable{};
}

std::optional<Modules::Variable> Modules::variable(saved::CodeId code, const std::string& symbol) {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    if (!driver_.moduleGetGlobal.succeeds(&address, &bytes, moduleOf(code), symbol.c_str())) {
        return std::nullopt;
    }
    return Variable{
        .address = address, .bytes = bytes, .loadedWords = modules_.at(code).loadedWords[symbol]};
}

} // namespace wg::replayer
