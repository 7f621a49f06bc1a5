#include "collector/host/own_memory.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

namespace wg::collector {
namespace {

/// Some containers forbid process_vm_readv, even on oneself.
std::atomic<bool> isVectorReadForbidden = false;

/// The file is opened anew each time, because the program may close any descriptor.
ssize_t readThroughProc(Address from, void* into, std::size_t size) {
    const int file = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return -1;
    }
    const ssize_t count = pread(file, into, size, static_cast<off_t>(from));
    close(file);
    return count;
}

ssize_t readByAnyMeans(Address from, void* into, std::size_t size) {
    if (!isVectorReadForbidden) {
        const iovec local{.iov_base = into, .iov_len = size};
        // NOLINTNEXTLINE(performance-no-int-to-ptr): only the kernel follows it
        const iovec remote{.iov_base = reinterpret_cast<void*>(from), .iov_len = size};
        const ssize_t count = process_vm_readv(getpid(), &local, 1, &remote, 1, 0);
        if (count >= 0 || (errno != EPERM && errno != ENOSYS)) {
            return count;
        }
        isVectorReadForbidden = true;
    }
    return readThroughProc(from, into, size);
}

} // namespace

std::size_t readOwnMemory(Address from, void* into, std::size_t size) {
    const int programsErrno = errno;
    const ssize_t count = readByAnyMeans(from, into, size);
    errno = programsErrno;
    return std::max<ssize_t>(count, 0);
}

const GuardedMemory::Block* GuardedMemory::blockAt(Address start) {
    if (start == 0) {
        return nullptr;
    }
    if (blocks_[latest_].start != start) {
        latest_ = 1 - latest_;
    }
    Block& block = blocks_[latest_];
    if (block.start != start) {
        const bool isWhole = readOwnMemory(start, block.bytes.data(), blockSize) == blockSize;
        block.start = isWhole ? start : 0;
    }
    return block.start == start ? &block : nullptr;
}

bool GuardedMemory::read(Address from, void* into, std::size_t size) {
    const std::size_t offset = from % blockSize;
    if (offset + size > blockSize) {
        return readOwnMemory(from, into, size) == size;
    }
    const Block* const block = blockAt(from - offset);
    if (block) {
        std::memcpy(into, block->bytes.data() + offset, size);
    }
    return block != nullptr;
}

} // namespace wg::collector
