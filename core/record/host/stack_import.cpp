#include "core/record/host/stack_import.h"

#include "core/record/problems.h"

namespace wg {

std::pair<std::string, std::string> splitAtZero(const std::string& text) {
    const std::size_t zero = text.find('\0');
    if (zero == std::string::npos) {
        return {text, ""};
    }
    return {text.substr(0, zero), text.substr(zero + 1)};
}

bool StackImport::add(const capture::Frame& frame) {
    if (const auto node = frame.as<capture::StackNode>()) {
        addStack(*node);
    } else if (const auto python = frame.as<capture::PythonPlace>()) {
        addPlace(*python);
    } else if (const auto native = frame.as<capture::NativePlace>()) {
        addPlace(*native);
    } else if (const auto note = frame.as<capture::HostNote>()) {
        addOnce(import_.notes, reader_.text(note->name));
    } else {
        return false;
    }
    return true;
}

void StackImport::addPlace(const capture::PythonPlace& place) {
    const auto [function, file] = splitAtZero(reader_.text(place.name));
    places_.push_back({import_.writer.frame(
        {.language = HostFrame::Python, .function = function, .file = file, .line = place.line})});
}

void StackImport::addPlace(const capture::NativePlace& place) {
    const std::string& module = reader_.text(place.name);
    auto& frames = places_.emplace_back();
    for (const HostSymbols::Place& found : import_.symbols.placesAt(module, place.address)) {
        frames.push_back(import_.writer.frame({.language = HostFrame::Native,
                                               .function = found.function,
                                               .file = found.file,
                                               .line = found.line,
                                               .module = module}));
    }
}

void StackImport::addStack(const capture::StackNode& node) {
    HostStackId stack = idOf(node.caller);
    if (node.place < places_.size()) {
        for (const HostFrameId frame : places_[node.place]) {
            stack = import_.writer.stack(frame, stack);
        }
    }
    stacks_.push_back(stack);
}

} // namespace wg
