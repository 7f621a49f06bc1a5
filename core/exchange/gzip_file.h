#pragma once

#include "core/base/error.h"
#include "core/base/files.h"

#include <zlib.h>

#include <cstring>
#include <memory>
#include <span>

namespace wg {

/// Reads a file whether or not it is compressed, or writes one either way.
class GzipFile {
public:
    static constexpr const char *reading = "rbe", *writingPlain = "wTe",
                                *writingCompressed = "wb1e";

    GzipFile(fs::path path, const char* mode)
        : path_(std::move(path)), file_(gzopen(path_.c_str(), mode), gzclose) {
        if (!file_) {
            fail("Cannot open {}: {}.", path_.string(), std::strerror(errno));
        }
        gzbuffer(file_.get(), 1 << 17);
    }

    /// Empty at the end, and where the compression is damaged.
    std::string_view read(std::span<char> buffer) {
        return {buffer.data(), static_cast<std::size_t>(
                                   std::max(0, gzread(file_.get(), buffer.data(), buffer.size())))};
    }
    void rewind() { gzrewind(file_.get()); }
    bool isCompressed() { return gzdirect(file_.get()) == 0; }
    bool isDamaged() {
        int error = Z_OK;
        gzerror(file_.get(), &error);
        return error != Z_OK;
    }

    void write(std::string_view bytes) {
        check(gzfwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
    }
    void close() { check(gzclose(file_.release()) == Z_OK); }

private:
    void check(bool written) const {
        if (!written) {
            fail("Cannot write {}: {}.", path_.string(), std::strerror(errno));
        }
    }

    fs::path path_;
    std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

} // namespace wg
