#include "core/base/files.h"

#include "core/base/error.h"

#include <openssl/sha.h>

#include <array>
#include <cstring>
#include <fcntl.h>
#include <fstream>
#include <random>
#include <sstream>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

namespace wg {

std::optional<std::string> readFile(const fs::path& path) {
    const std::ifstream file(path, std::ios::binary);
    if (!file) {
        return std::nullopt;
    }
    std::ostringstream bytes;
    bytes << file.rdbuf();
    return std::move(bytes).str();
}

void writeFile(const fs::path& path, std::string_view bytes) {
    std::ofstream file(path, std::ios::binary);
    if (!file.write(bytes.data(), std::ssize(bytes)).flush()) {
        fail("Cannot write {}: {}.", path.string(), std::strerror(errno));
    }
}

bool isLocked(const fs::path& path) {
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return false;
    }
    const bool locked = flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(file);
    return locked;
}

std::string digest(std::string_view bytes) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
    SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), hash.data());
    std::string text;
    for (const auto byte : hash) {
        text += fmt::format("{:02x}", byte);
    }
    return text;
}

std::string digestOfFile(const fs::path& path) {
    return digest(MappedFile(path).bytes());
}

std::string uniqueName() {
    std::random_device random;
    return fmt::format("{:08x}{:08x}", random(), random());
}

fs::path stateFolder() {
    const char* state = std::getenv("XDG_STATE_HOME");
    const char* home = std::getenv("HOME");
    if (state && *state) {
        return fs::path(state) / "warpglass";
    }
    return fs::path(home ? home : "/nonexistent") / ".local/state/warpglass";
}

void publishFile(const fs::path& from, const fs::path& to, Replace replace) {
    const int file = open(from.c_str(), O_RDONLY | O_CLOEXEC);
    const bool synced = file >= 0 && fsync(file) == 0;
    const int cause = errno;
    if (file >= 0) {
        close(file);
    }
    if (!synced) {
        fail("Cannot write {}: {}.", to.string(), std::strerror(cause));
    }
    if (replace == Replace::No && fs::exists(to)) {
        fail("{} exists already. Choose another name, or add --force to replace it.", to.string());
    }
    if (std::rename(from.c_str(), to.c_str()) != 0) {
        fail("Cannot write {}: {}.", to.string(), std::strerror(errno));
    }
}

void writeAtomically(const fs::path& path,
                     const std::function<void(const fs::path& draft)>& write) {
    const TemporaryFolder staging(path.string() + ".saving-");
    write(staging.path() / "draft");
    publishFile(staging.path() / "draft", path, Replace::Yes);
}

void copyAtomically(const fs::path& from, const fs::path& to) {
    writeAtomically(to, [&](const fs::path& draft) { writeFile(draft, MappedFile(from).bytes()); });
}

TemporaryFolder::TemporaryFolder(const fs::path& prefix) {
    std::string name = fs::absolute(prefix).string() + "XXXXXX";
    if (!mkdtemp(name.data())) {
        fail("Cannot write in {}: {}.", fs::path(name).parent_path().string(),
             std::strerror(errno));
    }
    path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

MappedFile::MappedFile(const fs::path& path) {
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        fail("Cannot read {}: {}.", path.string(), std::strerror(errno));
    }
    size_ = std::max<off_t>(0, lseek(file, 0, SEEK_END));
    data_ = size_ > 0 ? mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file, 0) : nullptr;
    const int cause = errno;
    close(file);
    if (data_ == MAP_FAILED) {
        fail("Cannot read {}: {}.", path.string(), std::strerror(cause));
    }
}

MappedFile::~MappedFile() {
    if (data_) {
        munmap(data_, size_);
    }
}

} // namespace wg
