#include "core/code/scoreboard.h"

#include <map>
#include <set>

namespace wg {
namespace {

// From the lowest bit: 4 of stall cycles, 1 of yield, 3 for the scoreboard raised until the result
// is written, 3 for the one raised until the operands are read (7 is none), and a mask of 6 to wait
// for.
std::uint32_t raisedBy(const Instruction& instruction) {
    return ((1U << (instruction.control >> 5 & 7)) | (1U << (instruction.control >> 8 & 7))) & 0x3F;
}
std::uint32_t awaitedBy(const Instruction& instruction) {
    return instruction.control >> 11 & 0x3F;
}

bool fallsThrough(const Instruction& instruction) {
    const auto name = instruction.mnemonic();
    const bool conditional =
        instruction.isPredicated() || instruction.text.find(',') != std::string::npos;
    return conditional || (name != "BRA" && name != "EXIT" && instruction.opcode() != "RET");
}

} // namespace

std::vector<std::size_t> awaitedInstructions(const Function& function, std::size_t index) {
    const auto& instructions = function.instructions;
    std::multimap<int, std::size_t> jumpsTo;
    for (std::size_t i = 0; i < instructions.size(); ++i) {
        if (instructions[i].target >= 0 && instructions[i].opcode() == "BRA") {
            jumpsTo.emplace(instructions[i].target, i);
        }
    }

    std::set<std::size_t> found;
    std::vector<std::uint32_t> searched(instructions.size());
    std::vector<std::pair<std::size_t, std::uint32_t>> open{
        {index, awaitedBy(instructions[index])}};
    while (!open.empty()) {
        const auto [at, boards] = open.back();
        open.pop_back();
        const auto visit = [&](std::size_t earlier) {
            const std::uint32_t fresh = boards & ~searched[earlier];
            searched[earlier] |= fresh;
            if ((fresh & raisedBy(instructions[earlier])) != 0) {
                found.insert(earlier);
            }
            // A scoreboard counts, so it may stand for several instructions, back to the last wait
            // for it.
            if (const auto left = fresh & ~awaitedBy(instructions[earlier]); left != 0) {
                open.emplace_back(earlier, left);
            }
        };
        if (at > 0 && fallsThrough(instructions[at - 1])) {
            visit(at - 1);
        }
        for (auto [jump, end] = jumpsTo.equal_range(static_cast<int>(instructions[at].offset));
             jump != end; ++jump) {
            visit(jump->second);
        }
    }
    return {found.begin(), found.end()};
}

} // namespace wg
