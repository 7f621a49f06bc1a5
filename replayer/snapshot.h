// A copy on the GPU of all of a launch's input. With one for each, several launches can take turns
// at the same addresses, by a fixed number of kernels and without reading a file.
#pragma once

#include "replayer/stage.h"

namespace wg::replayer {

class Snapshot {
public:
    /// Of the launch that has just been loaded. Nothing if the GPU has no room.
    static std::unique_ptr<Snapshot> take(Gpu& gpu, const Stage& stage);

    Snapshot(Gpu& gpu, const Stage& stage, CUdeviceptr copy);
    ~Snapshot();
    Snapshot(const Snapshot&) = delete;
    Snapshot& operator=(const Snapshot&) = delete;

    /// Has the stream put all the input back. The launch's addresses must be mapped.
    void startLoad() const;
    /// As Stage::startReset().
    void startReset() const;

    /// How many kernels each of the two launches: one, or none if it has nothing to copy.
    std::size_t kernelsOfLoad() const { return load_.empty() ? 0 : 1; }
    std::size_t kernelsOfReset() const { return reset_.empty() ? 0 : 1; }

private:
    Gpu& gpu_;
    CUdeviceptr copy_;
    collector::PinnedBuffer moves_;
    std::span<const collector::Move> load_, reset_; ///< In that buffer.
};

} // namespace wg::replayer
