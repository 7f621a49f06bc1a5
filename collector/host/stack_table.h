// Numbers stacks, and writes each place and each stack once. A stack that was seen before costs one
// hash of its frames and one look-up.
#pragma once

#include "collector/host/host_output.h"
#include "collector/host/loaded_code.h"
#include "collector/host/python_code.h"

#include <unordered_map>

namespace wg::collector {

/// For one thread at a time.
class StackTable {
public:
    /// Whether a file's frames are left out.
    using FileFilter = bool (*)(std::string_view file);

    StackTable(HostOutput output, FileFilter isHidden)
        : output_(std::move(output)), isHidden_(isHidden) {}

    /// `memory` is for the code objects. Frames without a sound one are left out.
    template <class Memory>
    capture::StackId ofPython(const PythonRuntime& python, const PythonStack& stack,
                              Memory& memory);

    /// The native frames, innermost first, that `caller` has called.
    capture::StackId ofNative(LoadedCode& code, std::span<const Address> frames,
                              capture::StackId caller);

private:
    /// Bounds our memory. Past it, a new stack ends where the known ones do.
    static constexpr std::size_t mostStacks = 1 << 20;

    struct KnownCode {
        std::optional<PythonCode> code;
        std::map<int, capture::PlaceId> placesByLine;
    };

    capture::PlaceId placeOf(const PythonRuntime& python, const PythonFrame& frame,
                             std::uint64_t identity);
    capture::PlaceId placeOf(LoadedCode& code, Address address);
    /// With no place, that is the caller itself.
    capture::StackId calledBy(capture::StackId caller, capture::PlaceId place);
    void remember(std::uint64_t hash, capture::StackId stack);

    HostOutput output_;
    FileFilter isHidden_;
    capture::PlaceId lastPlace_ = 0;
    std::unordered_map<std::uint64_t, KnownCode> codes_;               ///< By identity.
    std::unordered_map<std::uint64_t, capture::PlaceId> nativePlaces_; ///< By address and unloads.
    std::unordered_map<std::uint64_t, capture::StackId> nodes_;        ///< By caller and place.
    std::unordered_map<std::uint64_t, capture::StackId> wholeStacks_;  ///< By a hash of the frames.
};

} // namespace wg::collector
