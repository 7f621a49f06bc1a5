// Reading our own process's memory where it may have been freed or unmapped meanwhile: another
// thread's stack, or an interpreter's objects. The kernel does the reading, so a bad address is a
// failure and never a fault. That needs no rights. All of this is safe in a signal handler.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>

namespace wg::collector {

using Address = std::uintptr_t;

/// Returns how many bytes it could read, from the first on.
std::size_t readOwnMemory(Address from, void* into, std::size_t size);

/// Reads by the block, and keeps the last few, as each read is a system call. So it sees memory as
/// it was, and is for one walk of a stack.
class GuardedMemory {
public:
    bool read(Address from, void* into, std::size_t size);

private:
    /// It divides a page, so a block is readable as a whole or not at all.
    static constexpr std::size_t blockSize = 512;

    struct Block {
        Address start = 0; ///< 0 while it is empty.
        std::array<char, blockSize> bytes;
    };

    const Block* blockAt(Address start);

    std::array<Block, 2> blocks_;
    std::size_t latest_ = 0;
};

/// The same interface for memory that is known to stay as it is.
struct DirectMemory {
    static bool read(Address from, void* into, std::size_t size) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): stacks hold addresses as integers
        std::memcpy(into, reinterpret_cast<const void*>(from), size);
        return true;
    }
};

template <class Value, class Memory>
std::optional<Value> valueAt(Memory& memory, Address address) {
    Value value;
    if (!memory.read(address, &value, sizeof value)) {
        return std::nullopt;
    }
    return value;
}

} // namespace wg::collector
