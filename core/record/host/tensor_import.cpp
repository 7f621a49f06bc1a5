#include "core/record/host/tensor_import.h"

#include "core/session/write/host_writer.h"

namespace wg {

void TensorImport::add(std::uint32_t track, const TensorLedger::Change& change) {
    const auto isSize = [](std::int64_t bytes) { return bytes >= 0 && bytes <= mostTensorBytes; };
    if (!isPossible(Interval{change.time, change.time}) || !isSize(change.live) ||
        !isSize(change.reserved) || change.bytes > change.live) {
        return;
    }
    const auto [entry, isNew] = gpus_.try_emplace(writer_.trace().tracks[track].device);
    Gpu& gpu = entry->second;
    if (isNew) {
        gpu.live = startCounter(track, liveTensors, change.time);
        gpu.reserved = startCounter(track, reservedForTensors, change.time);
    }
    gpu.ledger.add(change);
    setLevel(gpu.live, change.time, change.live);
    setLevel(gpu.reserved, change.time, change.reserved);
}

Event TensorImport::startCounter(std::uint32_t track, const TensorCounter& counter,
                                 Nanoseconds start) {
    std::vector<Series>& series = writer_.trace().series;
    series.push_back({.track = track,
                      .kind = EventKind::Counter,
                      .name = std::string(counter.title),
                      .symbol = std::string(counter.key)});
    return {.start = start, .series = static_cast<std::uint32_t>(series.size() - 1)};
}

void TensorImport::setLevel(Event& current, Nanoseconds time, std::int64_t level) {
    if (level != current.payload) {
        endLevel(current, time);
        current.payload = level;
    }
}

void TensorImport::endLevel(Event& current, Nanoseconds time) {
    if (time > current.start) {
        current.end = time;
        writer_.add(current);
        current.start = time;
    }
}

void TensorImport::finish(Nanoseconds end) {
    for (auto& [device, gpu] : gpus_) {
        endLevel(gpu.live, end);
        endLevel(gpu.reserved, end);
        writer_.host().addTensorPeak({process_, device}, gpu.ledger.peak());
    }
}

} // namespace wg
