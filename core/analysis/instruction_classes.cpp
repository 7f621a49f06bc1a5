#include "core/analysis/instruction_classes.h"

#include "core/base/text.h"

#include <algorithm>
#include <cstdio>

namespace wg {
namespace {

/// Compilers load a constant into a register with a half-precision 0 × 0 + constant.
bool isDisguisedMove(const Instruction& instruction) {
    return instruction.opcode() == "HFMA2" && instruction.text.find("-RZ, RZ") != std::string::npos;
}

/// For one warp, from the shape in "HMMA.16816.F32" or "HGMMA.64x128x16.F32".
double tensorFlopsOf(const Instruction& instruction) {
    for (const auto part : split(instruction.mnemonic(), '.')) {
        if (const auto sizes = split(part, 'x'); sizes.size() == 3) {
            double product = 2.0 / 4; // the four warps of a warpgroup each execute it
            for (const auto size : sizes) {
                product *= std::strtod(std::string(size).c_str(), nullptr);
            }
            return product;
        }
        for (const auto& [rowsAndColumns, cells] :
             {std::pair<std::string_view, int>{"168", 16 * 8}, {"88", 8 * 8}}) {
            if (part.starts_with(rowsAndColumns)) {
                return 2.0 * cells *
                       std::strtod(std::string(part.substr(rowsAndColumns.size())).c_str(),
                                   nullptr);
            }
        }
    }
    return 0;
}

} // namespace

bool usesTensorCores(const Instruction& instruction) {
    return instruction.opcode().ends_with("MMA");
}

std::string_view classOf(const Instruction& instruction) {
    const auto opcode = instruction.opcode();
    const auto startsWith = [&](std::initializer_list<std::string_view> prefixes) {
        return std::ranges::any_of(
            prefixes, [&](std::string_view prefix) { return opcode.starts_with(prefix); });
    };
    if (usesTensorCores(instruction)) {
        return "Tensor cores";
    }
    if (isDisguisedMove(instruction) || instruction.mnemonic().starts_with("IMAD.MOV") ||
        startsWith({"MOV", "UMOV", "S2R", "S2UR", "CS2R", "R2UR", "SEL", "PRMT"})) {
        return "Moves";
    }
    if (startsWith({"LDS", "STS", "ATOMS"})) {
        return "Shared memory";
    }
    if (startsWith({"LDL", "STL"})) {
        return "Local memory";
    }
    if (startsWith({"LDC", "ULDC"})) {
        return "Constants";
    }
    if (startsWith({"SHFL", "VOTE", "MATCH", "REDUX"})) {
        return "Between lanes";
    }
    if (startsWith({"LD", "ST", "ATOM", "RED", "TEX", "TLD", "SU", "UTMA", "UBLK"})) {
        return "Global memory";
    }
    if (startsWith({"F2", "I2F", "I2I", "FRND"})) {
        return "Conversions";
    }
    if (startsWith({"MUFU"})) {
        return "Special functions";
    }
    if (startsWith({"DADD", "DMUL", "DFMA", "DSETP"})) {
        return "Double precision";
    }
    if (startsWith({"FADD", "FMUL", "FFMA", "FSET", "FSEL", "FMNMX", "FCHK"})) {
        return "Single precision";
    }
    if (startsWith({"HADD", "HMUL", "HFMA", "HSET", "HMNMX"})) {
        return "Half precision";
    }
    if (startsWith(
            {"BAR", "MEMBAR", "DEPBAR", "WARPSYNC", "WARPGROUP", "SYNCS", "UCGABAR", "FENCE"})) {
        return "Synchronisation";
    }
    if (startsWith({"BRA", "BRX", "JMP", "JMX", "CALL", "RET", "EXIT", "BSSY", "BSYNC", "BREAK",
                    "YIELD"})) {
        return "Control flow";
    }
    if (startsWith({"I", "UI", "VI", "LOP", "ULOP", "PLOP", "SHF", "USHF", "LEA", "ULEA", "POPC",
                    "FLO", "BREV", "BMSK", "SGXT"})) {
        return "Integer and logic";
    }
    return "Other";
}

Flops countFlops(const LaunchProfile& profile) {
    Flops flops;
    for (const auto& row : profile.rows) {
        const auto& instruction = *row.instruction;
        const auto opcode = instruction.opcode();
        if (usesTensorCores(instruction)) {
            flops.tensor +=
                tensorFlopsOf(instruction) * static_cast<double>(row.counts.threadsOn) / warpLanes;
        }
        if (opcode.size() < 4 || isDisguisedMove(instruction)) {
            continue;
        }
        const auto operation = opcode.substr(1, 3);
        const double count = static_cast<double>(row.counts.threadsOn) *
                             (operation == "FMA"                         ? 2
                              : operation == "ADD" || operation == "MUL" ? 1
                                                                         : 0);
        if (opcode.front() == 'F') {
            flops.single += count;
        }
        if (opcode.front() == 'D') {
            flops.doubles += count;
        }
        if (opcode.front() == 'H') {
            flops.half += 2 * count;
        }
    }
    return flops;
}

} // namespace wg
