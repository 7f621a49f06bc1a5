#include "collector/host/unwinder.h"

#include <algorithm>
#include <pthread.h>
#include <unwind.h>

namespace wg::collector {
namespace {

struct StackBounds {
    Address low = 0, high = 0;
};

StackBounds askForOwnStackBounds() {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) {
        return {.low = 1, .high = 1};
    }
    void* low = nullptr;
    std::size_t size = 0;
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    return {.low = reinterpret_cast<Address>(low), .high = reinterpret_cast<Address>(low) + size};
}

StackBounds ownStackBounds() {
    thread_local StackBounds bounds;
    if (bounds.high == 0) {
        bounds = askForOwnStackBounds();
    }
    return bounds;
}

/// Where `call *offset(%rip)` or `jmp *offset(%rip)` goes, given the address after it.
Address targetThroughTable(GuardedMemory& memory, Address after) {
    const auto offset = valueAt<std::int32_t>(memory, after - 4).value_or(0);
    return valueAt<Address>(memory, after + offset).value_or(0);
}

/// Whether a call of `target` reaches `function`, at once or through a stub of the linker's.
bool leadsTo(GuardedMemory& memory, Address target, Address function) {
    if (target == function) {
        return true;
    }
    // A stub is `jmp *offset(%rip)`, perhaps after endbr64 and a prefix.
    constexpr std::uint16_t jumpThroughTable = 0x25FF;
    for (const Address jump : {target, target + 4, target + 5}) {
        if (valueAt<std::uint16_t>(memory, jump) == jumpThroughTable) {
            return targetThroughTable(memory, jump + 6) == function;
        }
    }
    return false;
}

/// Whether the instruction before `address` is a call of `function`, and of no other.
bool returnsFrom(Address function, Address address) {
    GuardedMemory memory;
    const auto before = valueAt<std::array<std::uint8_t, 7>>(memory, address - 7);
    if (!before) {
        return false;
    }
    const auto byteAt = [&](std::size_t back) { return (*before)[before->size() - back]; };
    if (byteAt(5) == 0xE8) {
        const auto offset = valueAt<std::int32_t>(memory, address - 4).value_or(0);
        return leadsTo(memory, address + offset, function);
    }
    if (byteAt(6) == 0xFF && byteAt(5) == 0x15) {
        return targetThroughTable(memory, address) == function;
    }
    return false;
}

} // namespace

struct Unwinder::StackBytes {
    Address low = 0, high = 0;
    Address bytes = 0; ///< Where the byte of `low` can be read.

    std::optional<Address> wordAt(Address address) const {
        if (address < low || address >= high || high - address < sizeof(Address)) {
            return std::nullopt;
        }
        const DirectMemory memory;
        return valueAt<Address>(memory, bytes + (address - low));
    }
};

void Unwinder::start(Address endAt) {
    frames_.clear();
    if (code_.unloads() != unloadsSeen_) {
        unloadsSeen_ = code_.unloads();
        rules_.clear();
        std::ranges::fill(recent_, RecentRule{});
    }
    endsWalk_ = endAt != 0;
    if (endsWalk_ && !end_.holds(endAt)) {
        const CodeRange* const range = code_.find(endAt);
        end_ = range ? *range : CodeRange{.start = endAt, .end = endAt + 1};
    }
}

const UnwindRule& Unwinder::ruleAt(Address instruction) {
    constexpr Address spread = 0x9E3779B97F4A7C15;
    RecentRule& recent = recent_[instruction * spread >> (64 - recentBits)];
    if (recent.instruction == instruction) {
        return recent.rule;
    }
    const auto [rule, isNew] = rules_.try_emplace(instruction);
    if (isNew) {
        if (const CodeRange* const range = code_.find(instruction)) {
            rule->second = readUnwindRule(*range, instruction);
        }
    }
    recent = {instruction, rule->second};
    return recent.rule;
}

[[gnu::noinline]] std::span<const Address> Unwinder::ownStack(Address endAt) {
    start(endAt);
    Address instruction = 0, stackPointer = 0, framePointer = 0;
    asm volatile("mov %%rbp, %0; mov %%rsp, %1; lea (%%rip), %2"
                 : "=a"(framePointer), "=c"(stackPointer), "=d"(instruction));
    const StackBounds bounds = ownStackBounds();
    const bool isOnThreadsStack = stackPointer >= bounds.low && stackPointer < bounds.high;
    const StackBytes stack{.low = stackPointer, .high = bounds.high, .bytes = stackPointer};
    if (!isOnThreadsStack || !walk({instruction, stackPointer, framePointer}, stack)) {
        walkWithRuntime();
    }
    return frames_;
}

std::span<const Address> Unwinder::stackIn(const StackCopy& copy, Address endAt) {
    start(endAt);
    walk({copy.instruction, copy.stackPointer, copy.framePointer},
         {.low = copy.stackPointer,
          .high = copy.stackPointer + copy.size,
          .bytes = reinterpret_cast<Address>(copy.bytes.data())});
    return frames_;
}

bool Unwinder::walk(Registers registers, const StackBytes& stack) {
    while (frames_.size() < deepest && !isEnd(registers.instruction)) {
        frames_.push_back(registers.instruction);
        const UnwindRule& rule = ruleAt(registers.instruction);
        if (rule.kind == UnwindRule::Outermost) {
            return true;
        }
        if (!stepOut(registers, rule, stack)) {
            return false;
        }
    }
    return true;
}

bool Unwinder::stepOut(Registers& registers, const UnwindRule& rule, const StackBytes& stack) {
    std::optional<Address>& framePointer = registers.framePointer;
    if (!framePointer && rule.kind == UnwindRule::FromFramePointer) {
        framePointer = guessFramePointer(registers, rule, stack);
    }
    std::optional<Address> frame;
    if (rule.kind == UnwindRule::FromStackPointer) {
        frame = registers.stackPointer + rule.offset;
    } else if (rule.kind == UnwindRule::FromFramePointer && framePointer) {
        frame = *framePointer + rule.offset;
    } else if (rule.kind == UnwindRule::BehindFramePointer && framePointer) {
        frame = stack.wordAt(*framePointer + rule.offset);
    }
    if (!frame || *frame <= registers.stackPointer) {
        return false;
    }
    const auto returnAddress = stack.wordAt(*frame - sizeof(Address));
    if (!returnAddress || *returnAddress == 0) {
        return false;
    }
    if (rule.saved == UnwindRule::AtFrameAddress) {
        // In an epilogue, the tables may still name a slot that has been popped.
        const Address slot = *frame + rule.savedOffset;
        framePointer = slot < registers.stackPointer ? framePointer : stack.wordAt(slot);
    } else if (rule.saved == UnwindRule::AtFramePointer && framePointer) {
        framePointer = stack.wordAt(*framePointer + rule.savedOffset);
    } else if (rule.saved == UnwindRule::Lost) {
        framePointer.reset();
    }
    registers.instruction = *returnAddress - 1;
    registers.stackPointer = *frame;
    return true;
}

/// Such a function's return address lies just above where its frame pointer points. So this looks
/// for the nearest word that follows a call of it. A call through a register will not do: earlier
/// ones have left their addresses in the frame too, and a short stack is better than a wrong one.
std::optional<Address> Unwinder::guessFramePointer(const Registers& registers,
                                                   const UnwindRule& rule,
                                                   const StackBytes& stack) {
    constexpr Address largestFrame = 2048, alignment = 16, lowestCode = 1 << 16;
    const Address first = (registers.stackPointer + alignment - 1) / alignment * alignment;
    for (Address candidate = first; candidate < first + largestFrame; candidate += alignment) {
        const auto word = stack.wordAt(candidate + rule.offset - sizeof(Address));
        if (word && *word >= lowestCode && returnsFrom(rule.function, *word)) {
            return candidate;
        }
    }
    return std::nullopt;
}

/// The C++ runtime's unwinder knows every rule, and reads the tables anew for each frame.
void Unwinder::walkWithRuntime() {
    frames_.clear();
    frames_.reserve(deepest); // so that nothing is thrown through it
    const auto addFrame = [](_Unwind_Context* frame, void* self) {
        auto& unwinder = *static_cast<Unwinder*>(self);
        const Address after = _Unwind_GetIP(frame);
        if (after == 0 || unwinder.isEnd(after - 1) || unwinder.frames_.size() == deepest) {
            return _URC_END_OF_STACK;
        }
        unwinder.frames_.push_back(after - 1);
        return _URC_NO_REASON;
    };
    _Unwind_Backtrace(addFrame, this);
}

} // namespace wg::collector
