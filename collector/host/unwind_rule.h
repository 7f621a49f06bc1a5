// How to get from one instruction of x86-64 to its caller, read from the .eh_frame section that
// compilers emit for exceptions. Only three registers matter for that, so a rule is a few numbers.
#pragma once

#include "collector/host/loaded_code.h"

namespace wg::collector {

/// The *frame address* is the stack pointer as it was before the call. The return address lies just
/// below it.
struct UnwindRule {
    enum Kind : std::uint8_t {
        Outermost,   ///< The thread's first function, or code without tables.
        Unsupported, ///< The tables say more than these rules can.
        FromStackPointer,
        FromFramePointer,
        /// It is stored at an offset from the frame pointer, as in functions that realign the
        /// stack.
        BehindFramePointer,
    };
    /// Where the caller's frame pointer is.
    enum Saved : std::uint8_t { Unchanged, Lost, AtFrameAddress, AtFramePointer };

    Kind kind = Outermost;
    Saved saved = Unchanged;
    std::int32_t offset = 0;      ///< For the frame address.
    std::int32_t savedOffset = 0; ///< For the caller's frame pointer.
    Address function = 0;         ///< Its first instruction.
};

/// Takes some twenty system calls, and cannot fault even if the code is unloaded meanwhile.
UnwindRule readUnwindRule(const CodeRange& code, Address instruction);

} // namespace wg::collector
