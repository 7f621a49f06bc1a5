// Sums of a launch's figures over instructions: for a line, or for the whole kernel.
#pragma once

#include "core/analysis/finding.h"
#include "core/session/profile.h"

#include <functional>

namespace wg {

struct Figures {
    std::uint64_t samples = 0;
    Stalls stalls;
    std::uint64_t executions = 0, threads = 0, threadsOn = 0, divergentBranches = 0,
                  uniformBranches = 0, localSectors = 0;
    Traffic shared, global;
    AccessTotals sharedDetail, globalDetail; ///< Of the accesses that the addresses pass modelled.
    std::uint64_t globalBytesAsked = 0;      ///< Active lanes times the width.
    bool sharedFromCupti = false; ///< Some wavefronts are CUPTI's figure, not the bank model's.

    void add(const LaunchProfile& profile, const InstructionRow& row);
    const Traffic& traffic(Space space) const { return space == Space::Shared ? shared : global; }
};

Figures sumWhere(const LaunchProfile& profile,
                 const std::function<bool(const InstructionRow&)>& condition);

struct LineFigures {
    const Location* location = nullptr; ///< Null for unmapped code.
    std::vector<std::size_t> rows;
    Figures figures;
};

/// By the innermost line outside the toolkit's headers, in order of file and line. Unmapped
/// instructions are grouped by mnemonic.
std::vector<LineFigures> figuresByLine(const LaunchProfile& profile);

/// The lines of one file. Code that is inlined from other files counts on the line that calls it.
std::map<int, LineFigures> figuresInFile(const LaunchProfile& profile, std::string_view file);

/// The innermost place in `file` that an instruction came from, or null.
const Location* locationIn(const InstructionRow& row, std::string_view file);

CodeLink linkTo(const LaunchProfile& profile, std::size_t row);

enum class Direction : std::uint8_t { Load, Store, Atomic };
Direction directionOf(const InstructionRow& row, Space space);
/// The instructions that access a space in one direction.
Figures sumMoving(const LaunchProfile& profile, Space space, Direction direction);

} // namespace wg
