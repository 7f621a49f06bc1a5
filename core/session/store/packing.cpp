#include "core/session/store/packing.h"

#include <zstd.h>

#include <new>

namespace wg {
namespace {

constexpr std::size_t mostCompression = 8;
constexpr const char* unreadable = "some of its packed events cannot be read";

// Making a context costs more than packing a small blob, so each thread keeps one.

ZSTD_CCtx* compressor() {
    thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(
        ZSTD_createCCtx(), ZSTD_freeCCtx);
    return context.get();
}

ZSTD_DCtx* decompressor() {
    thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(
        ZSTD_createDCtx(), ZSTD_freeDCtx);
    return context.get();
}

/// Each part ends a block, so that it gets a code table that fits its own bytes.
std::string compress(std::span<const std::string_view> parts, std::size_t size) {
    std::size_t room = 0;
    for (const auto part : parts) {
        room += ZSTD_compressBound(part.size());
    }
    std::string blob(room, '\0');
    ZSTD_CCtx* const context = compressor();
    if (!context) {
        throw std::bad_alloc();
    }
    ZSTD_CCtx_reset(context, ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setPledgedSrcSize(context, size);
    ZSTD_outBuffer output{blob.data(), blob.size(), 0};
    for (const auto& part : parts) {
        ZSTD_inBuffer input{part.data(), part.size(), 0};
        const auto directive = &part == &parts.back() ? ZSTD_e_end : ZSTD_e_flush;
        if (const auto left = ZSTD_compressStream2(context, &output, &input, directive);
            left != 0) {
            throw sql::Failure(ZSTD_getErrorName(left));
        }
    }
    blob.resize(output.pos);
    return blob;
}

} // namespace

void ColumnReader::throwCutShort() {
    throw sql::Failure(unreadable);
}

// A blob is one zstd frame, and zeros if that is too small. The frame holds the size of each
// column, and then the columns.

std::string packColumns(std::span<const ColumnWriter> columns) {
    ColumnWriter sizes;
    std::vector<std::string_view> parts(1);
    std::size_t size = 0;
    for (const auto& column : columns) {
        sizes.put(std::ssize(column.bytes()));
        parts.push_back(column.bytes());
        size += column.bytes().size();
    }
    parts.front() = sizes.bytes();
    size += sizes.bytes().size();

    std::string blob = compress(parts, size);
    blob.resize(std::max(blob.size(), size / mostCompression + 1));
    return blob;
}

UnpackedColumns::UnpackedColumns(std::string_view blob, std::size_t columns) {
    // Both report an error as a huge number.
    const auto frameSize = ZSTD_findFrameCompressedSize(blob.data(), blob.size());
    const auto size = ZSTD_getFrameContentSize(blob.data(), blob.size());
    sql::expect(frameSize <= blob.size() && size <= mostCompression * blob.size(), unreadable);
    if (!decompressor()) {
        throw std::bad_alloc();
    }
    bytes_ = std::make_unique_for_overwrite<char[]>(size);
    const auto unpacked =
        ZSTD_decompressDCtx(decompressor(), bytes_.get(), size, blob.data(), frameSize);
    sql::expect(unpacked == size, unreadable);

    ColumnReader header({bytes_.get(), size});
    std::vector<std::size_t> sizes(columns);
    for (auto& each : sizes) {
        each = header.take();
    }
    std::string_view rest = header.rest();
    for (const auto each : sizes) {
        sql::expect(each <= rest.size(), unreadable);
        columns_.push_back(rest.substr(0, each));
        rest.remove_prefix(each);
    }
}

} // namespace wg
