// Reads a file whether or not it is compressed, or writes one either way.
#pragma once

#include "core/base/error.h"
#include "core/base/files.h"

#include <memory>
#include <span>

struct gzFile_s;

namespace wg {

/// Whether the name ends in .gz, in any letter case.
bool hasGzipEnding(const fs::path& path);

class GzipFile {
public:
    // zlib's modes. The compression is its fastest, since a trace can have gigabytes.
    static constexpr const char* reading = "rbe";
    static constexpr const char* writingPlain = "wTe";
    static constexpr const char* writingCompressed = "wb1e";

    GzipFile(fs::path path, const char* mode);

    /// Empty at the end, and where the compression is damaged.
    std::string_view read(std::span<char> buffer);
    void rewind();
    bool isCompressed();
    bool isDamaged();

    /// These throw a WriteError. What was written is safe only after close().
    void write(std::string_view bytes);
    void close();

private:
    int lastError();

    fs::path path_;
    std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

} // namespace wg
