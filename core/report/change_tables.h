// The tables of a comparison.
#pragma once

#include "core/analysis/comparison.h"
#include "core/report/table.h"

namespace wg {

/// A row for each kernel, in the order of `comparison.kernels`.
Table changeTable(const Comparison& comparison);
Table metricChangeTable(const KernelChange& change);
Table lineChangeTable(const KernelChange& change);

} // namespace wg
