#include "core/analysis/stall_reasons.h"

#include <algorithm>

namespace wg {
namespace {

using enum StallGroup;

constexpr std::array reasons{
    StallReason{"selected", "Issuing", Issuing, "",
                "were issuing an instruction, which is no stall",
                "The line is hot because it runs so often. Run fewer instructions here."},
    StallReason{"not_selected", "Ready, not chosen", Issuing, "stall_not_selected",
                "were ready, but another warp had its turn",
                "There are enough warps. Only running fewer instructions helps."},
    StallReason{"long_scoreboard", "Waiting for global memory", GlobalMemory,
                "stall_memory_dependency", "waited for a load from global, local or texture memory",
                "Start the load earlier and do other work before using it, load several "
                "independent values at "
                "once, or keep reused data in shared memory."},
    StallReason{
        "lg_throttle", "Global queue full", GlobalMemory, "stall_memory_throttle",
        "waited for room in the queue of global and local memory instructions",
        "Use fewer, wider accesses (such as float4), coalesce them, and remove register spills."},
    StallReason{"tex_throttle", "Texture queue full", GlobalMemory, "stall_texture",
                "waited for room in the texture unit's queue",
                "Fetch fewer, wider texels. On some GPUs double precision shares this queue."},
    StallReason{"drain", "Finishing stores", GlobalMemory, "stall_memory_throttle",
                "had ended, and waited for their last stores",
                "Coalesce the final stores, or spread them through the kernel."},
    StallReason{
        "short_scoreboard", "Waiting for shared memory", SharedMemory, "stall_exec_dependency",
        "waited for a result from shared memory, a shuffle, a conversion or a special function",
        "Remove bank conflicts, keep reused values in registers, or put independent work between "
        "the "
        "instruction and the use of its result."},
    StallReason{"mio_throttle", "Shared queue full", SharedMemory, "stall_pipe_busy",
                "waited for room in the queue that shared memory and special functions use",
                "Remove bank conflicts, and use fewer, wider shared accesses."},
    StallReason{"barrier", "Waiting at a barrier", Synchronization, "stall_sync",
                "waited at a barrier for the other warps of their block",
                "Even out the work before the barrier, or use smaller blocks, so that others can "
                "run meanwhile."},
    StallReason{"membar", "Memory fence", Synchronization, "stall_sync",
                "waited for earlier memory operations to pass a fence",
                "Use fewer fences, or one of a narrower scope, such as __threadfence_block()."},
    StallReason{"sleeping", "Sleeping", Synchronization, "stall_sleeping",
                "slept, in __nanosleep() or while polling an asynchronous barrier",
                "Look at the warps or the copy that they are waiting for."},
    StallReason{"warpgroup_arrive", "Waiting for the warpgroup", Synchronization, "stall_sync",
                "waited for the other warps of their warpgroup before a wgmma",
                "Give the four warps equal work before the wgmma."},
    StallReason{"gmma", "Waiting for wgmma", Compute, "stall_pipe_busy",
                "waited for the tensor cores to take or finish a wgmma",
                "This is the best kind of wait if the tensor cores are busy. If they are not, keep "
                "another wgmma "
                "group in flight."},
    StallReason{"wait", "Arithmetic latency", Compute, "stall_exec_dependency",
                "waited the fixed few cycles that an arithmetic result takes",
                "Interleave independent chains of arithmetic (unroll with several accumulators), "
                "or run more warps."},
    StallReason{"math_pipe_throttle", "Arithmetic unit busy", Compute, "stall_pipe_busy",
                "waited for an arithmetic unit that other warps kept busy",
                "Use cheaper arithmetic, such as single precision or fast intrinsics, or move work "
                "to another unit."},
    StallReason{"dispatch_stall", "Dispatch", Compute, "stall_other",
                "were held back by the dispatcher, as by a clash over register ports",
                "The source has little say in this. Look at the other reasons."},
    StallReason{"imc_miss", "Constant cache miss", Other, "stall_constant_memory_dependency",
                "waited for constant memory, which also holds the kernel's parameters",
                "Each kernel pays this once as it starts. Otherwise, have all lanes of a warp read "
                "the same constant."},
    StallReason{
        "no_instructions", "Fetching instructions", Other, "stall_inst_fetch",
        "waited for their next instruction to be fetched",
        "A very short kernel always shows this. Otherwise unroll less, so that the loop fits the "
        "instruction cache."},
    StallReason{"branch_resolving", "Resolving a branch", Other, "stall_inst_fetch",
                "waited for the target of a branch", "Unroll short loops, and branch less often."},
    StallReason{"misc", "Other", Other, "stall_other",
                "waited for a reason that the hardware does not name",
                "Look at the other reasons."},
};

} // namespace

StallReason stallReason(std::string_view name) {
    const auto* known = std::ranges::find(reasons, name, &StallReason::name);
    return known != reasons.end()
               ? *known
               : StallReason{name,
                             name,
                             Other,
                             "stall_other",
                             "waited for a reason that Warpglass does not know yet",
                             "Nsight Compute's manual describes each stall reason."};
}

std::vector<std::pair<StallReason, std::uint64_t>> rankStalls(const Stalls& stalls) {
    std::vector<std::pair<StallReason, std::uint64_t>> ranked;
    for (const auto& [name, samples] : stalls) {
        if (samples > 0) {
            ranked.emplace_back(stallReason(name), samples);
        }
    }
    std::ranges::stable_sort(ranked, std::greater{},
                             [](const auto& entry) { return entry.second; });
    return ranked;
}

std::string_view explainWait(const Instruction& instruction) {
    const auto name = instruction.mnemonic();
    if (name.starts_with("WARPGROUP.DEPBAR")) {
        return "This is wgmma.wait_group: the warps wait for the tensor cores to finish a group of "
               "wgmma "
               "instructions.";
    }
    if (name.starts_with("WARPGROUP.ARRIVE")) {
        return "This is wgmma.fence: the four warps of a warpgroup meet before their next wgmma.";
    }
    if (instruction.opcode().ends_with("GMMA")) {
        return "This is a wgmma, which waits until the tensor cores have room for it.";
    }
    if (name.starts_with("SYNCS.PHASECHK")) {
        return "This polls an mbarrier, most often for a bulk copy (TMA) to arrive. More stages in "
               "the pipeline "
               "let the copy start earlier.";
    }
    if (name.starts_with("UTMA") || name.starts_with("UBLKCP")) {
        return "This starts or awaits a bulk copy (TMA), and waits while that engine is busy.";
    }
    if (name.starts_with("DEPBAR") || name.starts_with("LDGDEPBAR")) {
        return "This waits for asynchronous copies, as cp.async.wait_group does. Keep more of them "
               "in flight.";
    }
    if (name.starts_with("BAR")) {
        return "This is __syncthreads() or a named barrier: the warps that come first wait for the "
               "last.";
    }
    if (name.starts_with("UCGABAR")) {
        return "This is a cluster barrier, which waits for the other blocks of the cluster.";
    }
    return "";
}

} // namespace wg
