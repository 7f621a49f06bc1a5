#include "core/record/measure/profile_merge.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace wg {
namespace {

/// Null for an offset in a function's padding.
InstructionRow* rowAt(LaunchProfile& profile, const CodeOffset& place, CodeLibrary& library) {
    std::size_t first = 0;
    auto function = profile.functions.begin();
    for (; function != profile.functions.end() && (*function)->fingerprint != place.fingerprint;
         ++function) {
        first += (*function)->instructions.size();
    }
    if (function == profile.functions.end()) {
        profile.addFunction(library.function(place.fingerprint));
        function = profile.functions.end() - 1;
    }
    const auto& instructions = (*function)->instructions;
    const auto found =
        std::ranges::lower_bound(instructions, place.offset, {}, &Instruction::offset);
    return found != instructions.end() && found->offset == place.offset
               ? &profile.rows[first + (found - instructions.begin())]
               : nullptr;
}

/// Gives rows their instructions once a disassembler has been installed.
void upgradeCode(LaunchProfile& profile, const std::string& kernel, CodeLibrary& library) {
    if (profile.functions.front()->isDisassembled() ||
        !library.function(kernel)->isDisassembled()) {
        return;
    }
    const auto oldFunctions = std::exchange(profile.functions, {});
    for (auto& old : std::exchange(profile.rows, {})) {
        if (old.function != oldFunctions.front().get()) {
            continue;
        }
        if (auto* row = rowAt(profile, {kernel, old.instruction->offset}, library)) {
            *row = {row->function,         row->instruction,     old.counts,
                    std::move(old.stalls), std::move(old.sites), std::move(old.repeats)};
        }
    }
}

void clearPass(LaunchProfile& profile, Measurement measurement) {
    if (measurement == Measurement::Instructions) {
        profile.repeats = 0;
    }
    for (auto& row : profile.rows) {
        if (measurement == Measurement::Samples) {
            row.stalls.clear();
        }
        if (measurement == Measurement::Addresses) {
            row.sites.clear();
        }
        if (measurement != Measurement::Instructions) {
            continue;
        }
        row.counts = {};
        row.repeats.clear();
    }
}

void scaleUp(AccessSite& site, std::uint64_t blocks, std::uint32_t stride) {
    const std::uint64_t counted = (blocks + stride - 1) / stride;
    const double factor =
        static_cast<double>(blocks) / static_cast<double>(std::max<std::uint64_t>(1, counted));
    site.totals.combine(site.totals, [&](unsigned long long& mine, unsigned long long same) {
        mine = std::llround(same * factor);
    });
    for (auto& pattern : site.patterns) {
        pattern.count = std::llround(pattern.count * factor);
    }
}

bool ranOtherCode(const LaunchProfile& profile, const LaunchResult& result) {
    return !result.kernel.empty() && !profile.functions.empty() &&
           profile.functions.front()->fingerprint != result.kernel;
}

} // namespace

InstructionCounts countsFrom(const std::map<std::string, std::uint64_t>& figures) {
    InstructionCounts counts;
    for (const auto& field : countFields) {
        if (const auto found = figures.find(field.sassMetric); found != figures.end()) {
            counts.*field.member = found->second;
        }
    }
    return counts;
}

AccessSite settleSite(const MeasuredSite& measured, const Instruction& instruction) {
    AccessSite site = measured.site;
    if (site.kind.space == Space::Global) {
        return site;
    }
    const auto has = [&](std::string_view part) {
        return instruction.mnemonic().find(part) != std::string_view::npos;
    };
    if (site.kind.op == AccessOp::Atomic) {
        site.modelled = instruction.opcode() == "ATOMS" && !has(".CAST") && site.kind.bytes <= 8;
        if (has(".POPC")) {
            site.kind.op = AccessOp::AtomicCount;
            site.totals = measured.totalsIfCounting;
        } else if (has(".CAS")) {
            site.kind.op = AccessOp::AtomicCas;
            site.totals.add(measured.site.totals);
            site.totals.accesses = measured.site.totals.accesses;
            site.totals.lanes = measured.site.totals.lanes;
        }
    }
    // A copy that bypasses L1 is written as its sectors arrive, not by the unit that the model
    // describes.
    if (site.kind.op == AccessOp::AsyncCopy) {
        site.modelled = instruction.opcode() == "LDGSTS" && !has(".BYPASS");
    }
    return site;
}

void mergeResults(Session& session, const PassResults& results, CodeLibrary& library) {
    const Measurement measurement = results.measurement;
    for (const auto& [launch, result] : results.launches) {
        LaunchProfile& profile = session.profiles[launch];
        profile.launch = launch;
        const MeasurementOutcome outcome =
            ranOtherCode(profile, result)
                ? MeasurementOutcome{Match::Missing, "The kernel had other machine code in this "
                                                     "run than in the others."}
                : result.outcome;
        if (outcome.match != Match::Missing || !profile.has(measurement)) {
            profile.outcomes[measurement] = outcome;
        }
        if (outcome.match == Match::Missing) {
            continue;
        }

        if (!result.kernel.empty() && profile.functions.empty()) {
            profile.addFunction(library.function(result.kernel));
        } else if (!result.kernel.empty()) {
            upgradeCode(profile, result.kernel, library);
        }
        clearPass(profile, measurement);
        for (const auto& [name, value] : result.counters) {
            profile.counters[name] = value;
        }
        for (const auto& [place, figures] : result.figures) {
            if (auto* row = rowAt(profile, place, library)) {
                if (measurement == Measurement::Samples) {
                    row->stalls = {figures.begin(), figures.end()};
                } else {
                    row->counts = countsFrom(figures);
                }
            }
        }
        if (measurement == Measurement::Addresses) {
            profile.blockStride = result.blockStride;
        }
        for (const auto& [place, measured] : result.sites) {
            if (auto* row = rowAt(profile, place, library)) {
                AccessSite& site = row->sites.emplace_back(settleSite(measured, *row->instruction));
                if (result.blockStride > 1) {
                    scaleUp(site,
                            session.trace.seriesOf(session.trace.launch(launch)).shape.grid.count(),
                            result.blockStride);
                }
            }
        }
    }
}

void mergeRepeat(Session& session, const PassResults& results, CodeLibrary& library) {
    for (const auto& [launch, result] : results.launches) {
        LaunchProfile& profile = session.profiles[launch];
        if (result.outcome.match != Match::Certain || !profile.has(Measurement::Instructions) ||
            ranOtherCode(profile, result)) {
            continue;
        }
        ++profile.repeats;
        for (const auto& [place, figures] : result.figures) {
            if (auto* row = rowAt(profile, place, library)) {
                row->repeats.resize(profile.repeats);
                row->repeats.back() = countsFrom(figures);
            }
        }
        for (auto& row : profile.rows) {
            row.repeats.resize(profile.repeats);
        }
    }
}

} // namespace wg
