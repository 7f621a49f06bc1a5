// Derives a counter of the memory that each process has in use on each GPU, from its allocations
// and releases.
#pragma once

#include "core/session/write/deriver.h"
#include "core/session/write/sorter.h"

namespace wg {

class MemoryCounter {
public:
    MemoryCounter(const Trace& trace, const fs::path& beside) : trace_(trace), changes_(beside) {}

    static bool takes(const Event& event) {
        return event.kind == EventKind::Allocation || event.kind == EventKind::Release;
    }
    void add(const Event& change) { changes_.add(change); }

    /// Each value lasts until the next change, and the last one until `end`.
    void finish(Nanoseconds end, Deriver& deriver);

private:
    const Trace& trace_;
    Sorter<Event, StartsBefore> changes_;
};

} // namespace wg
