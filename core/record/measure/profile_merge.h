// Puts a pass's results beside the instructions that they belong to.
#pragma once

#include "core/record/measure/pass_results.h"

namespace wg {

/// Replaces that pass's earlier figures, except for launches for which it has none this time.
void mergeResults(Session& session, const PassResults& results, CodeLibrary& library);

/// Adds a further run of the instructions pass.
void mergeRepeat(Session& session, const PassResults& results, CodeLibrary& library);

InstructionCounts countsFrom(const std::map<std::string, std::uint64_t>& figures);

/// Applies what only the opcode tells: which rule an atomic follows, and what the bank model does
/// not cover.
AccessSite settleSite(const MeasuredSite& measured, const Instruction& instruction);

} // namespace wg
