// What saving and replaying need to know of a cubin: its kernels' code, and its variables.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

namespace wg::saved {

/// Views into the cubin. Anything but a cubin has no contents.
struct CubinContents {
    /// One in global or constant memory.
    struct Variable {
        std::string_view name; ///< A zero byte follows it.
        /// As the file has it, before the loader fills in addresses. Empty if it starts as zeros.
        std::string_view initialValue;
    };

    /// A word of a variable that the loader fills with a function's address.
    struct FunctionSlot {
        std::string_view variable, function;
        std::uint64_t offset = 0;
    };

    explicit CubinContents(std::string_view cubin);

    /// The machine code of each function that has a section of its own, as all kernels have.
    std::map<std::string_view, std::string_view> code;
    std::vector<Variable> variables;
    /// The functions that the driver provides, such as malloc and vprintf.
    std::vector<std::string_view> imports;
    /// Each function that calls another by name, and that other.
    std::vector<std::pair<std::string_view, std::string_view>> calls;
    /// The functions of relocatable code that call through a pointer, and those that one may name.
    std::vector<std::string_view> indirectCallers, pointedFunctions;
    std::vector<FunctionSlot> functionSlots; ///< Only if something calls through a pointer.

    /// The functions with code of their own here that a kernel can come to call.
    std::vector<std::string_view> calleesOf(std::string_view kernel) const;

    /// The imports that a kernel can come to call.
    std::vector<std::string_view> importsOf(std::string_view kernel) const;

    /// Whether it can come to jump to an address of code, which holds in one process only. Without
    /// -rdc, a function pointer is an offset in its kernel instead.
    bool callsThroughPointer(std::string_view kernel) const;

    /// Whether each function that a pointer may name has a slot. Only then do the slots tell what
    /// an address of another process stood for.
    bool hasSlotsForAllPointers() const;
};

} // namespace wg::saved
