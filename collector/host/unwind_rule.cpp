// The formats are those of the Linux Standard Base (.eh_frame and its header) and of DWARF's
// section on call frame information.
#include "collector/host/unwind_rule.h"

#include <string>

namespace wg::collector {
namespace {

// DWARF's numbers for registers.
constexpr std::uint64_t framePointerRegister = 6, stackPointerRegister = 7, returnRegister = 16;
// Encodings of pointers.
constexpr std::uint8_t unsigned32 = 0x03, signed32 = 0x0B, fromItself = 0x10, fromIndex = 0x30;

/// A copy of some bytes of the tables. Past their end it reads zeros, and says so afterwards.
class TableBytes {
public:
    TableBytes(Address start, std::string bytes) : start_(start), bytes_(std::move(bytes)) {}

    /// The record whose length is at `start`.
    static TableBytes ofRecord(GuardedMemory& memory, Address start) {
        constexpr std::uint32_t longestRecord = 1 << 20;
        const std::uint32_t length = valueAt<std::uint32_t>(memory, start).value_or(0);
        std::string bytes(length <= longestRecord ? length : 0, '\0');
        if (!memory.read(start + sizeof length, bytes.data(), bytes.size())) {
            bytes.clear();
        }
        return {start + sizeof length, std::move(bytes)};
    }

    template <class Number>
    Number take() {
        Number number = 0;
        if (at_ + sizeof number <= bytes_.size()) {
            std::memcpy(&number, bytes_.data() + at_, sizeof number);
        }
        at_ += sizeof number;
        return number;
    }

    std::uint64_t takeUnsigned() { return takeVariable(/*isSigned=*/false); }
    std::int64_t takeSigned() { return static_cast<std::int64_t>(takeVariable(/*isSigned=*/true)); }

    /// A length, and that many bytes.
    TableBytes takeBlock() {
        const std::size_t length = std::min(takeUnsigned(), bytes_.size());
        TableBytes block(position(), bytes_.substr(std::min(at_, bytes_.size()), length));
        at_ += length;
        return block;
    }

    Address takePointer(std::uint8_t encoding) {
        const Address base = (encoding & 0x70) == fromItself ? position() : 0;
        switch (encoding & 0x0F) {
        case unsigned32: return base + take<std::uint32_t>();
        case signed32: return base + take<std::int32_t>();
        default: return base + take<std::uint64_t>();
        }
    }

    Address position() const { return start_ + at_; }
    bool isAtEnd() const { return at_ >= bytes_.size(); }
    bool wasOverrun() const { return at_ > bytes_.size(); }

private:
    std::uint64_t takeVariable(bool isSigned) {
        std::uint64_t number = 0;
        for (int shift = 0; shift < 64; shift += 7) {
            const auto byte = take<std::uint8_t>();
            number |= std::uint64_t{byte & 0x7FU} << shift;
            if (byte >= 0x80) {
                continue;
            }
            if (isSigned && (byte & 0x40) != 0 && shift + 7 < 64) {
                number |= ~std::uint64_t{0} << (shift + 7);
            }
            break;
        }
        return number;
    }

    Address start_;
    std::string bytes_;
    std::size_t at_ = 0;
};

/// The description of the last function that starts at or before the instruction, or 0.
Address findDescription(GuardedMemory& memory, Address index, Address instruction) {
    struct Header {
        std::uint8_t version, sectionEncoding, countEncoding, entryEncoding;
        std::int32_t section;
        std::uint32_t count;
    };
    struct Entry {
        std::int32_t function, description;
    };
    const auto header = valueAt<Header>(memory, index);
    const bool isUsual = header && header->version == 1 && header->countEncoding == unsigned32 &&
                         header->entryEncoding == (fromIndex | signed32);
    if (!isUsual) {
        return 0;
    }
    Address found = 0;
    for (std::size_t low = 0, high = header->count; low < high;) {
        const std::size_t middle = (low + high) / 2;
        const auto entry = valueAt<Entry>(memory, index + sizeof(Header) + middle * sizeof(Entry));
        if (!entry) {
            return 0;
        }
        if (index + entry->function <= instruction) {
            found = index + entry->description;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

/// What the descriptions of many functions share.
struct CommonPart {
    std::uint64_t codeStep = 1;
    std::int64_t dataStep = -8;
    std::uint8_t pointerEncoding = 0;
    bool hasExtras = false;
    bool isSignalFrame = false;
};

/// Leaves `bytes` at the instructions that all its functions start with.
CommonPart takeCommonPart(TableBytes& bytes) {
    CommonPart common;
    bytes.take<std::uint32_t>(); // its id
    bytes.take<std::uint8_t>();  // its version
    std::string letters;
    while (const char letter = bytes.take<char>()) {
        letters += letter;
    }
    common.codeStep = bytes.takeUnsigned();
    common.dataStep = bytes.takeSigned();
    bytes.takeUnsigned(); // the register of the return address
    common.hasExtras = letters.starts_with('z');
    if (!common.hasExtras) {
        return common;
    }
    TableBytes extras = bytes.takeBlock();
    for (const char letter : letters) {
        switch (letter) {
        case 'R': common.pointerEncoding = extras.take<std::uint8_t>(); break;
        case 'P': extras.takePointer(extras.take<std::uint8_t>()); break;
        case 'L': extras.take<std::uint8_t>(); break;
        case 'S': common.isSignalFrame = true; break;
        default: break;
        }
    }
    return common;
}

/// Runs a function's call frame instructions up to one of its machine instructions.
class RuleMachine {
public:
    RuleMachine(const CommonPart& common, Address function, Address target)
        : common_(common), location_(function), target_(target) {}

    void run(TableBytes& program) {
        while (!program.isAtEnd() && location_ <= target_ && isUnderstood_) {
            step(program);
        }
        isUnderstood_ = isUnderstood_ && !program.wasOverrun();
    }

    UnwindRule rule() const {
        UnwindRule rule = state_.rule;
        if (state_.returnAddress == ReturnAddress::Undefined) {
            rule.kind = UnwindRule::Outermost;
        } else if (!isUnderstood_ || state_.returnAddress == ReturnAddress::Elsewhere) {
            rule.kind = UnwindRule::Unsupported;
        }
        return rule;
    }

private:
    /// DW_CFA_*. The first three hold their operand in their low six bits.
    enum Code : std::uint8_t {
        Advance = 0x40,
        Offset = 0x80,
        Restore = 0xC0,
        Nothing = 0x00,
        Advance1 = 0x02,
        Advance2 = 0x03,
        Advance4 = 0x04,
        OffsetExtended = 0x05,
        RestoreExtended = 0x06,
        Undefined = 0x07,
        SameValue = 0x08,
        InRegister = 0x09,
        RememberState = 0x0A,
        RestoreState = 0x0B,
        DefineFrame = 0x0C,
        DefineFrameRegister = 0x0D,
        DefineFrameOffset = 0x0E,
        DefineFrameExpression = 0x0F,
        Expression = 0x10,
        OffsetExtendedSigned = 0x11,
        ArgumentsSize = 0x2E,
    };
    // DW_OP_*
    static constexpr std::uint8_t dereference = 0x06, plusFramePointer = 0x76,
                                  plusStackPointer = 0x77, plusInstructionPointer = 0x80;

    enum class ReturnAddress { BelowFrame, Undefined, Elsewhere };
    struct State {
        UnwindRule rule{.kind = UnwindRule::Unsupported};
        ReturnAddress returnAddress = ReturnAddress::BelowFrame;
    };

    void step(TableBytes& program) {
        const auto code = program.take<std::uint8_t>();
        const std::uint8_t operand = code & 0x3F;
        switch (code & 0xC0) {
        case Advance: return advance(operand);
        case Offset: return save(operand, static_cast<std::int64_t>(program.takeUnsigned()));
        case Restore: return restore(operand);
        default: return stepExtended(code, program);
        }
    }

    void stepExtended(std::uint8_t code, TableBytes& program) {
        switch (code) {
        case Nothing: return;
        case Advance1: return advance(program.take<std::uint8_t>());
        case Advance2: return advance(program.take<std::uint16_t>());
        case Advance4: return advance(program.take<std::uint32_t>());
        case RememberState: return remembered_.push_back(state_);
        case RestoreState: return restoreState();
        case DefineFrameExpression: return defineFrameBy(program.takeBlock());
        default: return stepWithNumber(code, program.takeUnsigned(), program);
        }
    }

    /// For the instructions whose first operand is a number, which is mostly a register's.
    void stepWithNumber(std::uint8_t code, std::uint64_t number, TableBytes& program) {
        switch (code) {
        case ArgumentsSize: return;
        case OffsetExtended: return save(number, static_cast<std::int64_t>(program.takeUnsigned()));
        case OffsetExtendedSigned: return save(number, program.takeSigned());
        case RestoreExtended:
        case SameValue: return restore(number);
        case Undefined: return lose(number, ReturnAddress::Undefined);
        case InRegister: program.takeUnsigned(); return lose(number, ReturnAddress::Elsewhere);
        case Expression: return saveBy(number, program.takeBlock());
        case DefineFrame:
            state_.rule.offset = static_cast<std::int32_t>(program.takeUnsigned());
            return defineFrameFrom(number);
        case DefineFrameRegister: return defineFrameFrom(number);
        case DefineFrameOffset: state_.rule.offset = static_cast<std::int32_t>(number); return;
        default: isUnderstood_ = false;
        }
    }

    void advance(std::uint64_t steps) { location_ += steps * common_.codeStep; }

    void save(std::uint64_t reg, std::int64_t steps) {
        const auto offset = static_cast<std::int32_t>(steps * common_.dataStep);
        if (reg == framePointerRegister) {
            state_.rule.saved = UnwindRule::AtFrameAddress;
            state_.rule.savedOffset = offset;
        } else if (reg == returnRegister && offset != -8) {
            state_.returnAddress = ReturnAddress::Elsewhere;
        }
    }

    void restore(std::uint64_t reg) {
        if (reg == framePointerRegister) {
            state_.rule.saved = UnwindRule::Unchanged;
        } else if (reg == returnRegister) {
            state_.returnAddress = ReturnAddress::BelowFrame;
        }
    }

    void lose(std::uint64_t reg, ReturnAddress ifReturnAddress) {
        if (reg == framePointerRegister) {
            state_.rule.saved = UnwindRule::Lost;
        } else if (reg == returnRegister) {
            state_.returnAddress = ifReturnAddress;
        }
    }

    void saveBy(std::uint64_t reg, TableBytes expression) {
        lose(reg, ReturnAddress::Elsewhere);
        const bool isFromFramePointer = expression.take<std::uint8_t>() == plusFramePointer;
        const std::int64_t offset = expression.takeSigned();
        if (reg == framePointerRegister && isFromFramePointer && expression.isAtEnd()) {
            state_.rule.saved = UnwindRule::AtFramePointer;
            state_.rule.savedOffset = static_cast<std::int32_t>(offset);
        }
    }

    void restoreState() {
        isUnderstood_ = !remembered_.empty();
        if (isUnderstood_) {
            state_ = remembered_.back();
            remembered_.pop_back();
        }
    }

    void defineFrameFrom(std::uint64_t reg) {
        switch (reg) {
        case stackPointerRegister: state_.rule.kind = UnwindRule::FromStackPointer; break;
        case framePointerRegister: state_.rule.kind = UnwindRule::FromFramePointer; break;
        default: state_.rule.kind = UnwindRule::Unsupported;
        }
    }

    /// Knows the two expressions that toolchains emit: for a realigned stack, and for the stubs of
    /// the procedure linkage table, which have pushed nothing once their function is bound.
    void defineFrameBy(TableBytes expression) {
        const auto first = expression.take<std::uint8_t>();
        state_.rule.offset = static_cast<std::int32_t>(expression.takeSigned());
        const auto second = expression.take<std::uint8_t>();
        if (first == plusFramePointer && second == dereference && expression.isAtEnd()) {
            state_.rule.kind = UnwindRule::BehindFramePointer;
        } else if (first == plusStackPointer && second == plusInstructionPointer) {
            state_.rule.kind = UnwindRule::FromStackPointer;
        } else {
            state_.rule.kind = UnwindRule::Unsupported;
        }
    }

    CommonPart common_;
    Address location_, target_;
    State state_;
    std::vector<State> remembered_;
    bool isUnderstood_ = true;
};

} // namespace

UnwindRule readUnwindRule(const CodeRange& code, Address instruction) {
    GuardedMemory memory;
    const Address found = findDescription(memory, code.unwindIndex, instruction);
    if (found == 0) {
        return {};
    }
    TableBytes description = TableBytes::ofRecord(memory, found);
    const Address backToCommonPart = description.position();
    TableBytes shared =
        TableBytes::ofRecord(memory, backToCommonPart - description.take<std::uint32_t>());
    const CommonPart common = takeCommonPart(shared);
    const Address function = description.takePointer(common.pointerEncoding);
    const Address size = description.takePointer(common.pointerEncoding & 0x0F);
    if (instruction - function >= size) {
        return {};
    }
    if (common.isSignalFrame) {
        return {.kind = UnwindRule::Unsupported};
    }
    if (common.hasExtras) {
        description.takeBlock();
    }
    RuleMachine machine(common, function, instruction);
    machine.run(shared);
    machine.run(description);
    UnwindRule rule = machine.rule();
    rule.function = function;
    return rule;
}

} // namespace wg::collector
