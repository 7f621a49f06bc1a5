// Puts a run's results beside the instructions that they belong to.
#pragma once

#include "core/record/measure/run_results.h"

namespace wg {

/// Replaces that measurement's earlier figures, except for launches for which it has none this
/// time.
void mergeResults(Session& session, const RunResults& results, CodeLibrary& library);

/// Adds a further count of the instructions.
void mergeRepeat(Session& session, const RunResults& results, CodeLibrary& library);

InstructionCounts countsFrom(const NamedFigures& figures);

/// Applies what only the opcode tells: which rule an atomic follows, and what the bank model does
/// not cover.
AccessSite settleSite(const MeasuredSite& measured, const Instruction& instruction);

} // namespace wg
