// The framing of capture files: a signature, then for each record its type, its size, its struct
// and a tail of any length. Files only grow, so whatever was written before a crash can be read.
#pragma once

#include "core/capture/records.h"

#include <cstring>
#include <functional>
#include <istream>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace wg::capture {

inline constexpr std::string_view signature = "WGCAPT01";

struct FrameHeader {
    Type type;
    std::uint32_t size; ///< Of the record and its tail.
};

/// Gathers frames in memory, and numbers the texts that they refer to.
class FrameWriter {
public:
    template <class Record>
    void add(const Record& record, std::string_view tail = {}) {
        const FrameHeader header{Record::type,
                                 static_cast<std::uint32_t>(sizeof record + tail.size())};
        bytes_.append(reinterpret_cast<const char*>(&header), sizeof header);
        bytes_.append(reinterpret_cast<const char*>(&record), sizeof record);
        bytes_.append(tail);
    }

    /// Adds a Text record if the text is new, so call it before adding the record that refers to
    /// it.
    TextId text(std::string_view text) {
        if (text.empty()) {
            return 0;
        }
        if (const auto known = texts_.find(text); known != texts_.end()) {
            return known->second;
        }
        if (texts_.size() >= rememberedTexts) {
            texts_.clear();
        }
        ++lastText_;
        add(Text{lastText_}, text);
        texts_.emplace(text, lastText_);
        return lastText_;
    }

    std::string_view bytes() const { return bytes_; }
    /// Drops the bytes, once they are in a file. Texts keep their numbers.
    void clear() { bytes_.clear(); }

private:
    /// Bounds our memory in a program that names every NVTX range anew.
    static constexpr std::size_t rememberedTexts = 1 << 16;

    std::string bytes_{signature};
    std::map<std::string, TextId, std::less<>> texts_;
    TextId lastText_ = 0;
};

/// One record as it was read. Its bytes last only for the visit.
struct Frame {
    Type type;
    std::string_view body;

    /// Nothing for a frame of another type, or one that is too short.
    template <class Record>
    std::optional<Record> as() const {
        if (type != Record::type || body.size() < sizeof(Record)) {
            return std::nullopt;
        }
        Record record;
        std::memcpy(&record, body.data(), sizeof record);
        return record;
    }

    /// Only for a frame that is a `Record`.
    template <class Record>
    std::string_view tail() const {
        return body.substr(sizeof(Record));
    }
};

/// Calls `visit` for each whole frame, holding one at a time. Returns false when the file is cut
/// short or is no capture.
inline bool readFrames(std::istream& file, const std::function<void(const Frame&)>& visit) {
    const auto fileSize = static_cast<std::int64_t>(file.seekg(0, std::ios::end).tellg());
    std::streambuf& input = *file.seekg(0).rdbuf();
    const auto read = [&](void* into, std::int64_t size) {
        return input.sgetn(static_cast<char*>(into), size) == size;
    };

    std::string body(signature.size(), '\0');
    if (!read(body.data(), std::ssize(body)) || body != signature) {
        return false;
    }
    std::int64_t left = fileSize - std::ssize(signature);
    while (left > 0) {
        FrameHeader header{};
        if (!read(&header, sizeof header)) {
            return false;
        }
        left -= static_cast<std::int64_t>(sizeof header) + header.size;
        if (left < 0) {
            return false; // before a damaged size can claim memory
        }
        body.resize(header.size);
        if (!read(body.data(), header.size)) {
            return false;
        }
        visit({header.type, body});
    }
    return true;
}

} // namespace wg::capture
