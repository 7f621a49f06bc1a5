#include "core/session/write/spool.h"

#include "core/base/error.h"

#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace wg {

Spool::Spool(fs::path beside) : beside_(std::move(beside)) {
    if (beside_.empty()) {
        file_ = memfd_create("warpglass", MFD_CLOEXEC);
    } else {
        // O_TMPFILE would do this in one step, but NFS does not have it.
        std::string name = beside_.parent_path() / ".warpglass-XXXXXX";
        file_ = mkostemp(name.data(), O_CLOEXEC);
        if (file_ >= 0) {
            unlink(name.c_str());
        }
    }
    if (file_ < 0) {
        failWithCause();
    }
}

Spool::~Spool() {
    close(file_);
}

void Spool::failWithCause() const {
    if (beside_.empty()) {
        fail("Cannot sort the events in memory: {}.", std::strerror(errno));
    }
    throw WriteError(beside_.string(), errno);
}

Spool::Extent Spool::append(std::string_view bytes) {
    const Extent extent{size_.fetch_add(std::ssize(bytes)), bytes.size()};
    for (std::int64_t offset = extent.offset; !bytes.empty();) {
        const auto written = pwrite(file_, bytes.data(), bytes.size(), offset);
        if (written < 0) {
            failWithCause();
        }
        bytes.remove_prefix(written);
        offset += written;
    }
    return extent;
}

std::string Spool::read(Extent extent) const {
    std::string bytes(extent.size, '\0');
    if (pread(file_, bytes.data(), bytes.size(), extent.offset) != std::ssize(bytes)) {
        failWithCause();
    }
    return bytes;
}

} // namespace wg
