#include "core/analysis/figures.h"

#include <fmt/format.h>

namespace wg {
namespace {

int widthOf(const Instruction& instruction) {
    const std::string modifiers = std::string(instruction.mnemonic()) + ".";
    for (const auto& [suffix, bytes] : {std::pair{".256.", 32},
                                        {".128.", 16},
                                        {".64.", 8},
                                        {".F64.", 8},
                                        {".U16.", 2},
                                        {".S16.", 2},
                                        {".U8.", 1},
                                        {".S8.", 1}}) {
        if (modifiers.find(suffix) != std::string::npos) {
            return bytes;
        }
    }
    return 4;
}

} // namespace

void Figures::add(const LaunchProfile& profile, const InstructionRow& row) {
    for (const auto& [reason, count] : row.stalls) {
        stalls[reason] += count;
        samples += count;
    }
    executions += row.counts.executions;
    threads += row.counts.threads;
    threadsOn += row.counts.threadsOn;
    divergentBranches += row.counts.divergentBranches;
    uniformBranches += row.counts.uniformBranches;
    localSectors += row.counts.localSectors;
    shared.add(profile.traffic(row, Space::Shared));
    global.add(profile.traffic(row, Space::Global));
    sharedFromCupti =
        sharedFromCupti || profile.trafficSource(row, Space::Shared) == Measurement::Instructions;
    for (const auto& site : row.sites) {
        if (site.modelled) {
            (site.kind.space == Space::Shared ? sharedDetail : globalDetail).add(site.totals);
        }
    }
    if (const auto source = profile.trafficSource(row, Space::Global)) {
        const auto* site = row.site(Space::Global);
        globalBytesAsked += source == Measurement::Addresses
                                ? site->totals.lanes * site->kind.bytes
                                : row.counts.threadsOn * widthOf(*row.instruction);
    }
}

Figures sumWhere(const LaunchProfile& profile,
                 const std::function<bool(const InstructionRow&)>& condition) {
    Figures sum;
    for (const auto& row : profile.rows) {
        if (condition(row)) {
            sum.add(profile, row);
        }
    }
    return sum;
}

Figures sumMoving(const LaunchProfile& profile, Space space, Direction direction) {
    return sumWhere(profile, [&](const InstructionRow& row) {
        return profile.trafficSource(row, space) && directionOf(row, space) == direction;
    });
}

std::vector<LineFigures> figuresByLine(const LaunchProfile& profile) {
    std::map<std::tuple<bool, std::string_view, int>, LineFigures> byLine;
    for (std::size_t index = 0; const auto& row : profile.rows) {
        const Location* location = row.location();
        auto& line = location ? byLine[{false, location->file, location->line}]
                              : byLine[{true, row.instruction->mnemonic(), 0}];
        line.location = location;
        line.rows.push_back(index++);
        line.figures.add(profile, row);
    }
    std::vector<LineFigures> lines;
    for (auto& [key, line] : byLine) {
        lines.push_back(std::move(line));
    }
    return lines;
}

const Location* locationIn(const InstructionRow& row, std::string_view file) {
    const auto& locations = row.function->locations;
    for (int at = row.instruction->location; at >= 0; at = locations[at].caller) {
        if (locations[at].file == file) {
            return &locations[at];
        }
    }
    return nullptr;
}

std::map<int, LineFigures> figuresInFile(const LaunchProfile& profile, std::string_view file) {
    std::map<int, LineFigures> lines;
    for (std::size_t index = 0; index < profile.rows.size(); ++index) {
        if (const Location* location = locationIn(profile.rows[index], file)) {
            auto& line = lines[location->line];
            line.location = location;
            line.rows.push_back(index);
            line.figures.add(profile, profile.rows[index]);
        }
    }
    return lines;
}

CodeLink linkTo(const LaunchProfile& profile, std::size_t row) {
    const auto& found = profile.rows[row];
    const Location* location = found.location();
    if (!location) {
        return {row, "", 0,
                fmt::format("{} at 0x{:04x}",
                            found.instruction->text.empty() ? "The instruction"
                                                            : found.instruction->mnemonic(),
                            found.instruction->offset)};
    }
    CodeLink link{row, location->file, location->line, describe(*location)};
    for (int at = location->caller; at >= 0; at = found.function->locations[at].caller) {
        link.text += ", inlined at " + describe(found.function->locations[at]);
    }
    return link;
}

Direction directionOf(const InstructionRow& row, Space space) {
    const auto opcode = row.instruction->opcode();
    const auto* site = row.site(space);
    if (opcode == "LDGSTS" || (site && site->kind.op == AccessOp::AsyncCopy)) {
        return space == Space::Global ? Direction::Load : Direction::Store;
    }
    if (opcode.starts_with("LD") ||
        (site && (site->kind.op == AccessOp::Load || site->kind.op == AccessOp::MatrixLoad))) {
        return Direction::Load;
    }
    if (opcode.starts_with("ST") ||
        (site && (site->kind.op == AccessOp::Store || site->kind.op == AccessOp::MatrixStore))) {
        return Direction::Store;
    }
    return Direction::Atomic;
}

} // namespace wg
