// The definition of each familiar metric.
#include "core/analysis/instruction_classes.h"
#include "core/analysis/metrics.h"
#include "core/analysis/occupancy.h"
#include "core/analysis/stall_reasons.h"
#include "core/memory/lane_map.h"
#include "core/session/counters.h"

#include <fmt/format.h>

#include <algorithm>

namespace wg {
namespace {

using Value = std::optional<double>;
using Facts = const LaunchFacts&;
using enum Metric::Unit;

Value quotient(Value numerator, Value denominator, double factor = 1) {
    return numerator && denominator && *denominator > 0 ? Value(factor * *numerator / *denominator)
                                                        : std::nullopt;
}

/// A count that is told from opcodes means nothing when there was no disassembler.
Value ifDisassembled(Facts launch, double value) {
    return std::ranges::all_of(launch.profile.functions,
                               [](const auto& function) { return function->isDisassembled(); })
               ? Value(value)
               : std::nullopt;
}

void addMemoryMetrics(std::vector<Metric>& metrics) {
    const std::vector either{Measurement::Addresses, Measurement::Instructions},
        addresses{Measurement::Addresses};
    metrics.push_back({"shared_efficiency", Percent,
                       "How much of what shared memory could deliver was wanted. Broadcasts lower "
                       "it, but cost nothing.",
                       "distinct bytes / (128 × wavefronts)", addresses, false, [](Facts l) {
                           return quotient(l.total.sharedDetail.usefulBytes,
                                           l.total.sharedDetail.transactions,
                                           100.0 / wavefrontBytes);
                       }});
    for (const auto& entry :
         {std::tuple{Direction::Load, "load", "ld"}, {Direction::Store, "store", "st"}}) {
        const auto direction = std::get<0>(entry);
        const std::string word = std::get<1>(entry), brief = std::get<2>(entry),
                          prefix = "g" + brief;
        const auto shared = [direction](Facts l) {
            return sumMoving(l.profile, Space::Shared, direction).shared;
        };
        const auto global = [direction](Facts l) {
            return sumMoving(l.profile, Space::Global, direction);
        };
        metrics.insert(
            metrics.end(),
            {
                {"shared_" + word + "_transactions", Count,
                 "Wavefronts that shared " + word + "s took.", "sum of wavefronts", either, false,
                 [=](Facts l) { return Value(shared(l).transactions); }},
                {"shared_" + word + "_transactions_per_request", Number,
                 "Wavefronts for each warp's shared " + word + ".", "wavefronts / accesses", either,
                 false,
                 [=](Facts l) { return quotient(shared(l).transactions, shared(l).accesses); }},
                {"shared_" + brief + "_bank_conflict", Count,
                 "Extra wavefronts that bank conflicts cost shared " + word + "s.",
                 "wavefronts − ideal wavefronts", either, false,
                 [=](Facts l) { return Value(shared(l).extra()); }},
                {prefix + "_efficiency", Percent,
                 "How much of what global " + word +
                     "s moved was asked for. Lanes that share an address can take it past 100%.",
                 "bytes asked for / (32 × sectors)", either, false,
                 [=](Facts l) {
                     const auto sum = global(l);
                     return quotient(sum.globalBytesAsked, sum.global.transactions,
                                     100.0 / sectorBytes);
                 }},
                {prefix + "_transactions", Count,
                 "Sectors of 32 bytes that global " + word + "s moved.", "sum of sectors", either,
                 false, [=](Facts l) { return Value(global(l).global.transactions); }},
                {prefix + "_transactions_per_request", Number,
                 "Sectors for each warp's global " + word + ".", "sectors / accesses", either,
                 false,
                 [=](Facts l) {
                     const auto sum = global(l).global;
                     return quotient(sum.transactions, sum.accesses);
                 }},
                {prefix + "_throughput", BytesPerSecond,
                 "The rate at which global " + word + "s moved data, from any level of cache.",
                 "32 × sectors / the launch's time on the timeline", either, false,
                 [=](Facts l) {
                     return quotient(global(l).global.transactions, l.duration(),
                                     sectorBytes * 1e9);
                 }},
            });
        for (const int sectors : {1, 2, 4}) {
            metrics.push_back(
                {fmt::format("{}_{}b", prefix, sectors * sectorBytes), Count,
                 fmt::format("Global {} transactions of {} bytes.", word, sectors * sectorBytes),
                 fmt::format("cache lines with {} bytes moved{}", sectors * sectorBytes,
                             sectors < 4 ? " + those with 96 (counted as 64 + 32)" : ""),
                 addresses, true, [=](Facts l) {
                     const auto sum = global(l).globalDetail;
                     return Value(sum.lines[sectors - 1] + (sectors < 4 ? sum.lines[2] : 0));
                 }});
        }
    }
}

void addInstructionMetrics(std::vector<Metric>& metrics) {
    const std::vector from{Measurement::Instructions};

    metrics.insert(
        metrics.end(),
        {
            {"branch_efficiency", Percent,
             "Branches on which all active lanes of the warp went the same way.",
             "uniform branches / (uniform + divergent branches)", from, false,
             [](Facts l) {
                 return quotient(l.total.uniformBranches,
                                 l.total.uniformBranches + l.total.divergentBranches, 100)
                     .value_or(100);
             }},
            {"warp_execution_efficiency", Percent, "Active lanes in each instruction, out of 32.",
             "thread instructions / (32 × warp instructions)", from, false,
             [](Facts l) {
                 return quotient(l.total.threads, l.total.executions, 100.0 / warpLanes);
             }},
            {"warp_nonpred_execution_efficiency", Percent,
             "The same, without the lanes that a predicate switched off.",
             "thread instructions with a true predicate / (32 × warp instructions)", from, false,
             [](Facts l) {
                 return quotient(l.total.threadsOn, l.total.executions, 100.0 / warpLanes);
             }},
            {"inst_executed", Count, "Instructions that warps executed, on all multiprocessors.",
             "sum of warp executions", from, false,
             [](Facts l) { return Value(l.total.executions); }},
            {"inst_per_warp", Number, "Instructions that each warp executed, on average.",
             "warp instructions / warps launched", from, false,
             [](Facts l) { return quotient(l.total.executions, l.warps()); }},
            {"flop_count_sp", Count,
             "Single-precision additions and multiplications, by all threads.",
             "FADD + FMUL + 2 × FFMA", from, false,
             [](Facts l) { return ifDisassembled(l, countFlops(l.profile).single); }},
            {"flop_count_dp", Count,
             "Double-precision additions and multiplications, by all threads.",
             "DADD + DMUL + 2 × DFMA", from, false,
             [](Facts l) { return ifDisassembled(l, countFlops(l.profile).doubles); }},
        });
}

void addCounterMetrics(std::vector<Metric>& metrics) {
    using namespace counters;
    const std::vector from{Measurement::Counters};
    metrics.insert(
        metrics.end(),
        {
            {"theoretical_occupancy",
             Number,
             "The warps that fit on a multiprocessor, as a fraction of its maximum.",
             "by cuda_occupancy.h, from the block size, registers and shared memory",
             {Measurement::Timeline},
             false,
             [](Facts l) {
                 const auto fit = l.device
                                      ? theoreticalOccupancy(l.device->properties, l.series.shape)
                                      : std::nullopt;
                 return fit ? Value(fit->fraction) : std::nullopt;
             }},
            {"achieved_occupancy", Number,
             "The warps on a busy multiprocessor, on average, as a fraction of its maximum.",
             fmt::format("{} / 100", occupancy), from, false,
             [](Facts l) { return quotient(l.counter(occupancy), 100); }},
            {"sm_efficiency", Percent,
             "The time for which a multiprocessor had at least one warp, on average.",
             fmt::format("{} / {}", cyclesActive, cyclesElapsed), from, false,
             [](Facts l) {
                 return quotient(l.counter(cyclesActive), l.counter(cyclesElapsed), 100);
             }},
            {"ipc", Number, "Instructions that a busy multiprocessor executed in each cycle.",
             fmt::format("{} / (multiprocessors × {})", instructions, cyclesActive), from, false,
             [](Facts l) {
                 return quotient(quotient(l.counter(instructions), l.counter(cyclesActive)),
                                 l.device ? l.device->properties.multiprocessors : 0);
             }},
            {"dram_read_throughput", BytesPerSecond, "The rate of reads from device memory.",
             fmt::format("{} / {}", dramRead, duration), from, false,
             [](Facts l) { return quotient(l.counter(dramRead), l.counter(duration), 1e9); }},
            {"dram_write_throughput", BytesPerSecond, "The rate of writes to device memory.",
             fmt::format("{} / {}", dramWritten, duration), from, false,
             [](Facts l) { return quotient(l.counter(dramWritten), l.counter(duration), 1e9); }},
            {"l2_tex_hit_rate", Percent, "Sectors that L1 asked of L2 and that L2 had.",
             fmt::format("{} / {}, at most 100% (they come from different runs)", l2Hits,
                         l2Sectors),
             from, false,
             [](Facts l) {
                 const auto rate = quotient(l.counter(l2Hits), l.counter(l2Sectors), 100);
                 return rate ? Value(std::min(*rate, 100.0)) : rate;
             }},
        });
}

void addStallMetrics(std::vector<Metric>& metrics) {
    for (const auto& [name, cause] :
         {std::pair{"stall_memory_dependency", "for data from global, local or texture memory"},
          {"stall_exec_dependency", "for an arithmetic or shared-memory result"},
          {"stall_memory_throttle", "for room in the global memory queue"},
          {"stall_pipe_busy", "for a busy arithmetic or shared-memory unit"},
          {"stall_sync", "at a barrier or fence"},
          {"stall_inst_fetch", "for their next instruction"},
          {"stall_constant_memory_dependency", "for constant memory"},
          {"stall_texture", "for the texture unit"},
          {"stall_not_selected", "for their turn, though ready"},
          {"stall_sleeping", "asleep"},
          {"stall_other", "for any other reason"}}) {
        metrics.push_back(
            {name,
             Percent,
             fmt::format("Stalls in which warps waited {}.", cause),
             "samples with these reasons / samples of stalled warps",
             {Measurement::Samples},
             true,
             [metric = std::string_view(name)](Facts l) {
                 double these = 0, stalled = 0;
                 for (const auto& [reason, samples] : rankStalls(l.total.stalls)) {
                     stalled += reason.familiarMetric.empty() ? 0 : static_cast<double>(samples);
                     these += reason.familiarMetric == metric ? static_cast<double>(samples) : 0;
                 }
                 return quotient(these, stalled, 100);
             }});
    }
}

} // namespace

const std::vector<Metric>& familiarMetrics() {
    static const auto all = [] {
        std::vector<Metric> metrics;
        for (const auto add :
             {addMemoryMetrics, addInstructionMetrics, addCounterMetrics, addStallMetrics}) {
            add(metrics);
        }
        return metrics;
    }();
    return all;
}

} // namespace wg
