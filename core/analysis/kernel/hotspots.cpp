// The lines on which warps were sampled most, what they waited for, and which load that was.
#include "core/analysis/rules.h"
#include "core/analysis/stall_reasons.h"
#include "core/code/scoreboard.h"

namespace wg {
namespace {

constexpr std::uint64_t enoughSamples = 100;
constexpr double surelySampled =
    20'000; ///< One warp gives hundreds of samples in this many nanoseconds.
constexpr double hotShare = 0.15, dominantShare = 0.4;

/// Shared memory has its queue and its scoreboard in common with the special-function unit. In a
/// kernel without shared accesses, that unit is what these stalls are about.
auto stallsOf(const LaunchFacts& launch, const Figures& figures) {
    auto stalls = rankStalls(figures.stalls);
    const bool usesShared = std::ranges::any_of(launch.profile.rows, [](const InstructionRow& row) {
        const auto opcode = row.instruction->opcode();
        return opcode.empty() || opcode.starts_with("LDS") || opcode.starts_with("STS") ||
               opcode == "ATOMS" || opcode == "LD" || opcode == "ST";
    });
    for (auto& [reason, samples] : stalls) {
        if (usesShared || reason.group != StallGroup::SharedMemory) {
            continue;
        }
        const bool isQueue = reason.name == "mio_throttle";
        reason.title = isQueue ? "Special-function queue full" : "Waiting for a special function";
        reason.meaning =
            isQueue ? "waited for room in the queue of conversions, special functions and shuffles"
                    : "waited for the result of a conversion, a special function or a shuffle";
        reason.advice = "Use fewer conversions between types, divisions and functions such as exp "
                        "and sin, or move "
                        "them out of the loop.";
    }
    return stalls;
}

Chart chartOfStalls(const LaunchFacts& launch, const Figures& figures) {
    std::map<std::string, double> shares;
    for (const auto& [reason, samples] : stallsOf(launch, figures)) {
        shares[std::string(reason.title)] += 100 * ratio(samples, figures.samples);
    }
    return chartOfLargest("Samples by stall reason", Chart::Percent, shares);
}

/// Of the instructions whose scoreboards a row waits for, the nearest that can cause this kind of
/// stall.
std::optional<std::size_t> awaitedRow(const LaunchProfile& profile, std::size_t index,
                                      bool longLatency) {
    const auto& row = profile.rows[index];
    const std::size_t inFunction = row.instruction - row.function->instructions.data();
    std::optional<std::size_t> nearest;
    for (const auto awaited : awaitedInstructions(*row.function, inFunction)) {
        const auto& instruction = row.function->instructions[awaited];
        const auto opcode = instruction.opcode();
        const bool isLong = opcode == "LD" || opcode.starts_with("LDG") || opcode == "LDL" ||
                            opcode.starts_with("T") || opcode.starts_with("SU") ||
                            opcode == "ATOM" || opcode == "ATOMG";
        if (isLong == longLatency && (!nearest || awaited < inFunction)) {
            nearest = index - inFunction + awaited;
        }
    }
    return nearest;
}

/// A wait is often sampled on the instruction after the one that names it.
std::string_view explainWaitNear(const LaunchProfile& profile, std::size_t index,
                                 const StallReason& reason) {
    if (reason.group == StallGroup::Issuing) {
        return "";
    }
    const auto& row = profile.rows[index];
    if (const auto own = explainWait(*row.instruction); !own.empty()) {
        return own;
    }
    const bool followsWait = reason.group == StallGroup::Synchronization || reason.name == "gmma" ||
                             row.instruction->opcode() == "BRA";
    return followsWait && index > 0 ? explainWait(*profile.rows[index - 1].instruction) : "";
}

Finding describeHotspot(const LaunchFacts& launch, const LineFigures& line) {
    const auto [reason, samples] = stallsOf(launch, line.figures).front();
    const double share = ratio(line.figures.samples, launch.total.samples);
    Finding finding{.title = fmt::format("{}: a hotspot with {} of samples", reason.title,
                                         formatPercent(share)),
                    .explanation = fmt::format("On this line, warps mostly {}.", reason.meaning),
                    .arithmetic = fmt::format(
                        "{} of the kernel's {} samples are here, {} of them for this reason.",
                        formatCount(line.figures.samples), formatCount(launch.total.samples),
                        formatCount(samples)),
                    .advice = std::string(reason.advice),
                    .charts = {chartOfStalls(launch, line.figures)},
                    .values = {{"samples", line.figures.samples}, {"share_percent", 100 * share}}};
    const auto name = reason.name;
    finding.code = launch.linkToHeaviest(line, [&](const InstructionRow& row) {
        return row.stalls.contains(name) ? row.stalls.find(name)->second : 0;
    });
    if (const auto wait = explainWaitNear(launch.profile, finding.code->row, reason);
        !wait.empty()) {
        finding.explanation += fmt::format(" {}", wait);
    }
    if (const auto awaited =
            name.ends_with("_scoreboard")
                ? awaitedRow(launch.profile, finding.code->row, name == "long_scoreboard")
                : std::nullopt) {
        const Instruction& instruction = *launch.profile.rows[*awaited].instruction;
        finding.cause = linkTo(launch.profile, *awaited);
        finding.explanation += finding.cause->file.empty()
                                   ? fmt::format(" They wait for the {}.", finding.cause->text)
                                   : fmt::format(" They wait for the {} of {}.",
                                                 instruction.mnemonic(), finding.cause->text);
        finding.explanation +=
            explainWait(instruction).empty() ? "" : fmt::format(" {}", explainWait(instruction));
    }
    // In a kernel that keeps some unit busy, or is over in a moment, warps have to wait somewhere.
    constexpr double shortestTunable = 10'000;
    if (launch.isLatencyBound() && share >= dominantShare && reason.group != StallGroup::Issuing &&
        launch.duration() >= shortestTunable) {
        launch.estimate(finding, launch.duration() * ratio(samples, launch.total.samples) / 10,
                        "A tenth of the launch's time that these samples stand for.");
    }
    return finding;
}

} // namespace

Findings findHotspots(const LaunchFacts& launch) {
    const auto samples = launch.total.samples;
    if (samples == 0 && launch.duration() >= surelySampled) {
        return {
            {.title = "No samples came back",
             .explanation =
                 "The launch was long enough, yet CUPTI returned no sample of it. The instruction "
                 "counts are exact all the same.",
             .arithmetic = fmt::format("0 samples in {}.", formatTime(launch.duration())),
             .advice =
                 "Analyze this launch alone, while no other profiler or context uses the GPU.",
             .values = {{"samples", samples}}}};
    }
    if (samples < enoughSamples) {
        return {
            {.title = "Too short to sample well",
             .explanation =
                 "The kernel ended before enough samples could be taken, so their spread over the "
                 "lines means little. The instruction counts are exact all the same.",
             .arithmetic =
                 fmt::format("{} in {}; at least {} are needed.", counted(samples, "sample"),
                             formatTime(launch.duration()), enoughSamples),
             .advice = "Give it more work: more blocks, or more iterations. If it was analysed "
                       "beside a launch "
                       "of many milliseconds, "
                       "analyze it alone, which samples more often.",
             .values = {{"samples", samples}}}};
    }
    Finding overview{.title = "Why warps wait",
                     .charts = {chartOfStalls(launch, launch.total)},
                     .values = {{"samples", samples}}};
    std::vector<std::string> sentences;
    for (const auto& [reason, count] : stallsOf(launch, launch.total)) {
        if (count >= samples / 20) {
            sentences.push_back(fmt::format("In {} of the samples, warps {}.",
                                            formatPercent(ratio(count, samples)), reason.meaning));
        }
    }
    overview.explanation = join(sentences, " ");
    overview.arithmetic =
        fmt::format("{}, each of one warp at one moment.", counted(samples, "sample"));
    Findings findings{overview};
    for (const auto* line :
         launch.heaviestLines([](const LineFigures& each) { return each.figures.samples; })) {
        if (ratio(line->figures.samples, samples) >= hotShare) {
            findings.push_back(describeHotspot(launch, *line));
        }
    }
    return findings;
}

} // namespace wg
