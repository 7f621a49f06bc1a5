#include "replayer/snapshot.h"

namespace wg::replayer {

std::unique_ptr<Snapshot> Snapshot::take(Gpu& gpu, const Stage& stage) {
    std::uint64_t bytes = 0;
    for (const collector::Span& place : stage.places()) {
        bytes += collector::alignedForCopy(place.bytes);
    }
    CUdeviceptr copy = 0;
    if (bytes > 0 && !gpu.driver().memAlloc.succeeds(&copy, bytes)) {
        return nullptr;
    }
    return std::make_unique<Snapshot>(gpu, stage, copy);
}

Snapshot::Snapshot(Gpu& gpu, const Stage& stage, CUdeviceptr copy) : gpu_(gpu), copy_(copy) {
    using collector::Move;
    std::vector<Move> saving;
    std::vector<Move> loading;
    std::vector<Move> resetting;
    CUdeviceptr next = copy;
    for (std::size_t page = 0; page < stage.places().size(); ++page) {
        const collector::Span place = stage.places()[page];
        saving.push_back({.from = place.address, .to = next, .bytes = place.bytes});
        loading.push_back({.from = next, .to = place.address, .bytes = place.bytes});
        if (stage.isKnownToChange(page)) {
            resetting.push_back(loading.back());
        }
        next += collector::alignedForCopy(place.bytes);
    }
    gpu.engine().copy(saving);

    auto* const moves = reinterpret_cast<Move*>(
        moves_.reserve(gpu.driver(), (loading.size() + resetting.size()) * sizeof(Move)));
    std::ranges::copy(resetting, std::ranges::copy(loading, moves).out);
    load_ = {moves, loading.size()};
    reset_ = {moves + loading.size(), resetting.size()};
}

Snapshot::~Snapshot() {
    if (copy_ != 0) {
        gpu_.driver().memFree.unchecked(copy_);
    }
    gpu_.driver().memFreeHost.unchecked(moves_.data());
}

void Snapshot::startLoad() const {
    gpu_.engine().startCopy(load_, /*sparesEqualWords=*/true);
}

void Snapshot::startReset() const {
    gpu_.engine().startCopy(reset_, /*sparesEqualWords=*/true);
}

} // namespace wg::replayer
