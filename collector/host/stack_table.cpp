#include "collector/host/stack_table.h"

#include <ranges>

namespace wg::collector {
namespace {

/// Tells a code object from an earlier one that had its address.
template <class Memory>
std::uint64_t identityOfCode(const PythonLayout& at, Address code, Memory& memory) {
    const auto field = [&](int offset) {
        return valueAt<Address>(memory, code + offset).value_or(0);
    };
    const std::uint64_t firstLine = valueAt<std::uint32_t>(memory, code + at.firstLine).value_or(0);
    const Address lineTable = field(at.lineTable);
    std::uint64_t identity = hashedWith(field(at.function) ^ firstLine << 48, field(at.file) << 3);
    identity = hashedWith(identity ^ code, lineTable << 7);
    // A module's code is freed once it has run, and the next may match it in all of those.
    if (firstLine == 1) {
        const auto start = valueAt<std::uint64_t>(memory, lineTable + python_offsets::bytes);
        identity = hashedWith(identity, start.value_or(0));
    }
    return identity;
}

} // namespace

template <class Memory>
capture::StackId StackTable::ofPython(const PythonRuntime& python, const PythonStack& stack,
                                      Memory& memory) {
    if (stack.depth == 0) {
        return 0;
    }
    std::array<std::uint64_t, PythonStack::deepest> identities;
    std::uint64_t hash = 0;
    for (std::size_t n = 0; n < stack.depth; ++n) {
        identities[n] = identityOfCode(python.layout(), stack.all[n].code, memory);
        hash = hashedWith(hash ^ identities[n], stack.all[n].offset);
    }
    if (const auto known = wholeStacks_.find(hash); known != wholeStacks_.end()) {
        return known->second;
    }
    capture::StackId id = 0;
    for (std::size_t n = stack.depth; n-- > 0;) {
        id = calledBy(id, placeOf(python, stack.all[n], identities[n]));
    }
    remember(hash, id);
    return id;
}

template capture::StackId StackTable::ofPython(const PythonRuntime&, const PythonStack&,
                                               GuardedMemory&);
template capture::StackId StackTable::ofPython(const PythonRuntime&, const PythonStack&,
                                               DirectMemory&);

capture::StackId StackTable::ofNative(LoadedCode& code, std::span<const Address> frames,
                                      capture::StackId caller) {
    std::uint64_t hash = hashedWith(code.unloads(), std::uint64_t{caller} << 32);
    for (const Address address : frames) {
        hash = hashedWith(hash, address);
    }
    if (const auto known = wholeStacks_.find(hash); known != wholeStacks_.end()) {
        return known->second;
    }
    capture::StackId id = caller;
    for (const Address address : frames | std::views::reverse) {
        id = calledBy(id, placeOf(code, address));
    }
    remember(hash, id);
    return id;
}

void StackTable::remember(std::uint64_t hash, capture::StackId stack) {
    if (wholeStacks_.size() == mostStacks) {
        wholeStacks_.clear();
    }
    wholeStacks_.emplace(hash, stack);
}

capture::PlaceId StackTable::placeOf(const PythonRuntime& python, const PythonFrame& frame,
                                     std::uint64_t identity) {
    // For a program that compiles code without end.
    constexpr std::size_t mostCodes = 1 << 16;
    if (codes_.size() == mostCodes) {
        codes_.clear();
    }
    const auto [entry, isNew] = codes_.try_emplace(identity);
    KnownCode& known = entry->second;
    if (isNew) {
        known.code = readPythonCode(python, frame.code);
    }
    if (!known.code) {
        return 0;
    }
    const int line = known.code->lineAt(frame.offset);
    capture::PlaceId& place = known.placesByLine[line];
    if (place == 0) {
        output_(capture::PythonPlace{.line = line}, known.code->function + '\0' + known.code->file);
        place = ++lastPlace_;
    }
    return place;
}

capture::PlaceId StackTable::placeOf(LoadedCode& code, Address address) {
    const auto [place, isNew] =
        nativePlaces_.try_emplace(address ^ std::uint64_t{code.unloads()} << 48);
    if (!isNew) {
        return place->second;
    }
    const CodeRange* const range = code.find(address);
    if (range && !range->file.empty() && !isHidden_(range->file)) {
        output_(capture::NativePlace{.address = address - range->bias}, range->file);
        place->second = ++lastPlace_;
    }
    return place->second;
}

capture::StackId StackTable::calledBy(capture::StackId caller, capture::PlaceId place) {
    const std::uint64_t key = std::uint64_t{caller} << 32 | place;
    if (const auto known = nodes_.find(key); known != nodes_.end()) {
        return known->second;
    }
    if (place == 0 || nodes_.size() == mostStacks) {
        return caller;
    }
    output_(capture::StackNode{.place = place, .caller = caller}, {});
    const auto id = static_cast<capture::StackId>(nodes_.size() + 1);
    nodes_.emplace(key, id);
    return id;
}

} // namespace wg::collector
