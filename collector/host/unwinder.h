// Walks native stacks, with or without frame pointers. It reads the rule for each instruction once
// (unwind_rule.h), after which a frame costs one look-up and two loads.
#pragma once

#include "collector/host/unwind_rule.h"

#include <span>
#include <unordered_map>

namespace wg::collector {

/// Where a thread was, and the innermost part of its stack.
struct StackCopy {
    static constexpr std::size_t capacity = 32 << 10;

    Address instruction = 0, stackPointer = 0;
    std::optional<Address> framePointer; ///< Linux does not tell that of a sleeping thread.
    std::size_t size = 0;
    std::array<char, capacity> bytes;

    /// Once `stackPointer` is set. Safe in a signal handler.
    void copyStack() { size = readOwnMemory(stackPointer, bytes.data(), capacity); }
};

/// For one thread at a time. Its results last until its next call, are innermost first, and point
/// within each call and not after it. A walk ends before the first frame in the code that holds the
/// address `endAt`, if that is not 0.
class Unwinder {
public:
    /// Frames beyond this many are dropped, which bounds the cost of deep recursion.
    static constexpr std::size_t deepest = 128;

    /// The calling thread's.
    std::span<const Address> ownStack(Address endAt);
    std::span<const Address> stackIn(const StackCopy& copy, Address endAt);

    LoadedCode& code() { return code_; }

private:
    /// A stack's bytes, which are either the real ones or a copy.
    struct StackBytes;
    struct Registers {
        Address instruction = 0, stackPointer = 0;
        std::optional<Address> framePointer;
    };

    struct alignas(32) RecentRule {
        Address instruction = 0;
        UnwindRule rule;
    };
    static constexpr int recentBits = 12;

    /// Returns false if it had to give up before the stack's end.
    bool walk(Registers registers, const StackBytes& stack);
    static bool stepOut(Registers& registers, const UnwindRule& rule, const StackBytes& stack);
    static std::optional<Address>
    guessFramePointer(const Registers& registers, const UnwindRule& rule, const StackBytes& stack);
    void walkWithRuntime();
    const UnwindRule& ruleAt(Address instruction);
    void start(Address endAt);
    bool isEnd(Address address) const { return endsWalk_ && end_.holds(address); }

    LoadedCode code_;
    std::uint32_t unloadsSeen_ = 0;
    std::unordered_map<Address, UnwindRule> rules_;
    /// The same by a hash, where each pushes out the last. A program's own work empties the
    /// processor's caches between two walks, and this costs one miss where the map costs several.
    std::vector<RecentRule> recent_ = std::vector<RecentRule>(1 << recentBits);
    CodeRange end_;
    bool endsWalk_ = false;
    std::vector<Address> frames_;
};

} // namespace wg::collector
