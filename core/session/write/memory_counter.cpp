#include "core/session/write/memory_counter.h"

#include <map>

namespace wg {

void MemoryCounter::finish(Nanoseconds end, Deriver& deriver) {
    std::map<GpuPlace, Event> current; // each without its end
    for (auto changes = changes_.drain(); !changes.empty(); changes.pop()) {
        const Event& change = changes.front();
        if (change.bytes() == 0) {
            continue;
        }
        const GpuPlace gpu{trace_.trackOf(change).process, trace_.trackOf(change).device};
        const auto [entry, isFirst] = current.try_emplace(gpu);
        Event& level = entry->second;
        if (isFirst) {
            level.series =
                deriver.addSeries(gpu, {.kind = EventKind::Counter, .name = "Memory in use"});
        } else {
            level.end = change.start;
            deriver.add(level);
        }
        level.start = change.start;
        level.payload += change.kind == EventKind::Allocation ? change.bytes() : -change.bytes();
    }
    for (auto& [gpu, level] : current) {
        level.end = end;
        deriver.add(level);
    }
}

} // namespace wg
