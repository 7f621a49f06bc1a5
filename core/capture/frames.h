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

namespace wg::capture {

inline constexpr std::string_view signature = "WGCAPT01";

struct FrameHeader {
    Type type;
    std::uint32_t size;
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
        add(Text{++lastText_}, text);
        return texts_.emplace(text, lastText_).first->second;
    }

    std::string_view bytes() const { return bytes_; }
    void clear() { bytes_.clear(); }

private:
    /// Bounds our memory in a program that names every NVTX range anew.
    static constexpr std::size_t rememberedTexts = 1 << 16;

    std::string bytes_{signature};
    std::map<std::string, TextId, std::less<>> texts_;
    TextId lastText_ = 0;
};

struct Frame {
    Type type;
    std::string_view body;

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
    auto left = static_cast<std::int64_t>(file.seekg(0, std::ios::end).tellg());
    std::streambuf& input = *file.seekg(0).rdbuf();
    std::string body(signature.size(), '\0');
    left -= input.sgetn(body.data(), std::ssize(body));
    if (body != signature) {
        return false;
    }
    for (FrameHeader header{}; left > 0; left -= header.size) {
        left -= static_cast<std::int64_t>(sizeof header);
        if (left < 0 ||
            input.sgetn(reinterpret_cast<char*>(&header), sizeof header) != sizeof header ||
            header.size > left) {
            return false;
        }
        body.resize(header.size);
        if (input.sgetn(body.data(), header.size) != header.size) {
            return false;
        }
        visit({header.type, body});
    }
    return true;
}

} // namespace wg::capture
