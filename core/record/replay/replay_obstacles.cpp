#include "core/record/replay/replay_obstacles.h"

#include <algorithm>
#include <array>

namespace wg {

std::optional<ReplayRefusal> obstacleInImports(const saved::CubinContents& cubin,
                                               std::string_view kernel) {
    for (const std::string_view name : cubin.importsOf(kernel)) {
        const auto has = [name](std::string_view part) { return name.find(part) != name.npos; };
        if (name == "malloc" || name == "free") {
            return {{.reason = "It uses the device's heap, which cannot be saved."}};
        }
        // Runs of the whole program get little from a node, and such kernels do little else.
        if (has("GraphSetConditional")) {
            return {{.reason = "It sets a condition of its graph, so it cannot run outside it.",
                     .fallsBack = false}};
        }
        if (has("cnp") || has("cudaCDP") || has("LaunchDevice") || has("cudaGraph")) {
            return {{.reason = "It launches work from the device, which takes state of the "
                               "driver's that cannot be saved."}};
        }
    }
    if (cubin.callsThroughPointer(kernel) && !cubin.hasSlotsForAllPointers()) {
        return {{.reason = "It calls through a function pointer that is made at run time, and "
                           "holds only in its own process."}};
    }
    return std::nullopt;
}

std::optional<ReplayRefusal> obstacleInTextures(const Function& kernel) {
    constexpr std::array<std::string_view, 10> opcodes{"TEX", "TLD",  "TLD4", "TMML",   "TXD",
                                                       "TXQ", "SULD", "SUST", "SUATOM", "SURED"};
    if (!kernel.isDisassembled()) {
        return {{.reason = "The program has textures, which cannot be saved, and without nvdisasm "
                           "there is no telling whether this kernel uses them."}};
    }
    const auto usesOne = [&](const Instruction& instruction) {
        return std::ranges::count(opcodes, instruction.opcode()) > 0;
    };
    if (std::ranges::any_of(kernel.instructions, usesOne)) {
        return {{.reason = "It uses a texture or a surface, which cannot be saved."}};
    }
    return std::nullopt;
}

ReplayRefusal explainFailedReplay(ReplayRefusal refusal, bool reachesHost) {
    using capture::Refused;
    const bool behavedOtherwise =
        refusal.cause == Refused::OtherOutput || refusal.cause == Refused::TookTooLong;
    if (behavedOtherwise && reachesHost) {
        refusal.reason += " It can reach the host's memory, so it may be talking to the host.";
    } else if (refusal.cause == Refused::Faulted) {
        refusal.reason += " It may use memory that none of its pointers points into, or a "
                          "function's address that the program has copied.";
    }
    // What does not end alone would not end in a run that holds the program up for it either.
    if (refusal.cause == Refused::TookTooLong) {
        refusal.fallsBack = false;
    }
    return refusal;
}

} // namespace wg
