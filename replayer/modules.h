// The machine code of saved launches, loaded again.
#pragma once

#include "core/saved/folder.h"
#include "replayer/gpu.h"

#include <functional>
#include <map>
#include <set>

namespace wg::replayer {

/// A kernel with all that its launch needs.
class Runnable {
public:
    Runnable(const Driver& driver, CUfunction function, saved::Kernel kernel);

    /// Does not wait for it. Throws a Refusal if the driver will not take the launch.
    void launch(CUstream stream);

    CUfunction function() const { return function_; }
    const saved::Kernel& kernel() const { return kernel_; }

private:
    const Driver* driver_;
    CUfunction function_;
    saved::Kernel kernel_;
    std::vector<CUlaunchAttribute> attributes_;
};

/// Each is loaded when it is first asked for, and stays. All functions throw a Refusal.
class Modules {
public:
    Modules(const Driver& driver, saved::Folder folder)
        : driver_(driver), folder_(std::move(folder)) {}

    /// Each saved cubin passes through it from now on, before it is loaded.
    void setEditor(std::function<void(std::string& cubin)> editor) { editor_ = std::move(editor); }

    CUmodule moduleOf(saved::CodeId code);
    /// For code that was not saved, such as an edit. `cubin` may be empty if it is not known.
    void add(saved::CodeId code, CUmodule module, std::string_view cubin);

    /// Gives its function the settings that the program had given it.
    Runnable prepare(const saved::Kernel& kernel);

    /// A word of a variable that the loader has filled with an address, such as a function's.
    struct LoadedWord {
        std::uint64_t offset = 0;
        std::uint64_t value = 0;
    };
    struct Variable {
        saved::Address address = 0;
        std::uint64_t bytes = 0;
        std::vector<LoadedWord> loadedWords;
    };
    /// Nothing if the module has none of that name.
    std::optional<Variable> variable(saved::CodeId code, const std::string& symbol);

    /// The slots from which a kernel gets its function pointers. Empty if it calls through none.
    using FunctionTable = std::vector<saved::Address>;
    FunctionTable functionTableOf(const saved::Kernel& kernel);

private:
    struct Module {
        CUmodule handle = nullptr;
        std::map<std::string, std::vector<LoadedWord>> loadedWords; ///< By variable.
        std::set<std::string, std::less<>> pointerCallers;          ///< However indirectly.
        FunctionTable functionTable;
    };

    const Driver& driver_;
    saved::Folder folder_;
    std::function<void(std::string&)> editor_;
    std::map<saved::CodeId, Module> modules_;
};

} // namespace wg::replayer
