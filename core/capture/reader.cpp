#include "core/capture/reader.h"

#include <algorithm>
#include <fstream>

namespace wg::capture {

void Reader::read(const std::function<void(const Frame&)>& visit) {
    std::ifstream file(file_, std::ios::binary);
    bool ended = false;
    const bool whole = readFrames(file, [&](const Frame& frame) {
        if (const auto record = frame.as<Text>()) {
            if (record->id == texts_.size()) {
                texts_.emplace_back(frame.tail<Text>());
            }
        } else if (const auto problem = frame.as<Problem>()) {
            problems_.emplace_back(problem->cause, frame.tail<Problem>());
        } else if (const auto loss = frame.as<Loss>()) {
            losses_[text(loss->what)] += loss->count;
        } else if (frame.type == Type::End) {
            ended = true;
        } else {
            visit(frame);
        }
    });
    complete_ = whole && (ended || !startedCuda());
}

const std::string& Reader::text(TextId id) const {
    if (id >= texts_.size()) {
        return texts_.front();
    }
    return texts_[id];
}

bool Reader::ranOutOfRoom() const {
    const auto writable = fs::status(file_).permissions() & fs::perms::owner_write;
    return writable == fs::perms::none && !complete_;
}

std::vector<fs::path> capturesIn(const fs::path& folder) {
    std::vector<fs::path> files;
    for (const auto& entry : fs::directory_iterator(folder)) {
        if (entry.path().extension() == captureExtension) {
            files.push_back(entry.path());
        }
    }
    std::ranges::sort(files);
    return files;
}

std::optional<Process> processOf(const fs::path& file) {
    std::string start(signature.size() + sizeof(FrameHeader) + sizeof(Process), '\0');
    std::ifstream input(file, std::ios::binary);
    input.read(start.data(), std::ssize(start));
    if (!input || !start.starts_with(signature)) {
        return std::nullopt;
    }
    const auto body = std::string_view(start).substr(signature.size() + sizeof(FrameHeader));
    return Frame{Type::Process, body}.as<Process>();
}

} // namespace wg::capture
