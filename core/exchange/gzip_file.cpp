#include "core/exchange/gzip_file.h"

#include "core/base/text.h"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>

namespace wg {

bool hasGzipEnding(const fs::path& path) {
    return lowerCase(path.extension().string()) == ".gz";
}

GzipFile::GzipFile(fs::path path, const char* mode)
    : path_(std::move(path)), file_(gzopen(path_.c_str(), mode), gzclose) {
    constexpr unsigned bufferBytes = 128 << 10;
    if (!file_) {
        fail("Cannot open {}: {}.", path_.string(), std::strerror(errno));
    }
    gzbuffer(file_.get(), bufferBytes);
}

std::string_view GzipFile::read(std::span<char> buffer) {
    const int size = gzread(file_.get(), buffer.data(), buffer.size());
    // Neither of these is the file's fault.
    if (lastError() == Z_MEM_ERROR) {
        throw std::bad_alloc();
    }
    if (lastError() == Z_ERRNO) {
        fail("Cannot read {}: {}.", path_.string(), std::strerror(errno));
    }
    return {buffer.data(), static_cast<std::size_t>(std::max(size, 0))};
}

void GzipFile::rewind() {
    gzrewind(file_.get());
}

bool GzipFile::isCompressed() {
    return gzdirect(file_.get()) == 0;
}

bool GzipFile::isDamaged() {
    return lastError() != Z_OK;
}

void GzipFile::write(std::string_view bytes) {
    if (gzfwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) {
        throw WriteError(path_, errno);
    }
}

void GzipFile::close() {
    if (gzclose(file_.release()) != Z_OK) {
        throw WriteError(path_, errno);
    }
}

int GzipFile::lastError() {
    int error = Z_OK;
    gzerror(file_.get(), &error);
    return error;
}

} // namespace wg
