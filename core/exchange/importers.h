// One function for each of the other tools' formats. import.cpp tells them apart. Each hands the
// file's events to the builder, which its caller finishes.
#pragma once

#include "core/exchange/foreign_tables.h"
#include "core/exchange/gzip_file.h"

namespace wg {

void importNvprof(ForeignTables& tables, TraceBuilder& builder);
void importNsight(ForeignTables& tables, TraceBuilder& builder);
void importChromeTrace(GzipFile& file, TraceBuilder& builder);

inline TraceBuilder::Item allocationItem(TraceBuilder::Place gpu, Nanoseconds time,
                                         std::int64_t bytes) {
    return {.kind = EventKind::Allocation,
            .place = gpu,
            .name = "Allocation",
            .start = time,
            .end = time,
            .value = bytes};
}

inline TraceBuilder::Item releaseItem(TraceBuilder::Place gpu, Nanoseconds time,
                                      std::int64_t bytes) {
    return {.kind = EventKind::Release,
            .place = gpu,
            .name = "Release",
            .start = time,
            .end = time,
            .value = bytes};
}

} // namespace wg
