#include "core/record/measure/pass_results.h"

#include "core/base/text.h"
#include "core/record/problems.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <ranges>

namespace wg {
namespace {

constexpr auto noCounters =
    "CUPTI ran the launch but returned no counters. Run warpglass doctor to check this machine.";

class CaptureImporter {
public:
    CaptureImporter(const fs::path& file, const std::vector<PlannedLaunch>& plan,
                    CodeLibrary& library, PassResults& results)
        : reader_(file), library_(library), results_(results) {
        for (const auto& planned : plan) {
            if (planned.processKey == reader_.processKey()) {
                plan_[planned.wanted.launch] = &planned;
            }
        }
    }

    void run(bool endedOnPurpose) {
        reader_.read([this](const capture::Frame& frame) { add(frame); });
        for (const auto& [cause, detail] : reader_.problems()) {
            if (cause == capture::Problem::UnknownMetric) {
                addOnce(results_.warnings, explainProblem(cause, detail));
            } else if (results_.failure.empty()) {
                results_.failure = explainProblem(cause, detail);
            }
        }
        addLosses(results_.warnings, reader_);
        for (const auto& [launch, planned] : plan_) {
            if (auto& result = results_.launches[launch]; result.outcome.match != Match::Missing) {
                finish(*planned, result, reader_.complete() || endedOnPurpose);
            }
        }
    }

private:
    /// Null for a launch that this process was not asked for.
    LaunchResult* resultOf(LaunchId launch) {
        return plan_.contains(launch) ? &results_.launches[launch] : nullptr;
    }

    void add(const capture::Frame& frame) {
        if (const auto figure = frame.as<capture::Figure>()) {
            if (const auto place = locate(figure->launch, figure->place)) {
                resultOf(figure->launch)->figures[*place][reader_.text(figure->name)] +=
                    figure->value;
            }
        } else if (const auto access = frame.as<capture::Access>()) {
            addAccess(*access, frame.tail<capture::Access>());
        } else if (const auto counter = frame.as<capture::Counter>()) {
            if (auto* result = resultOf(counter->launch)) {
                result->counters[reader_.text(counter->name)] = counter->value;
            }
        } else if (const auto cubin = frame.as<capture::Cubin>()) {
            cubins_.try_emplace(cubin->id,
                                std::make_shared<Cubin>(std::string(frame.tail<capture::Cubin>()),
                                                        reader_.text(cubin->origin)));
        } else if (const auto outcome = frame.as<capture::Outcome>()) {
            const auto why = frame.tail<capture::Outcome>();
            if (auto* result = resultOf(outcome->launch)) {
                result->outcome = {why.empty() ? Match::Certain : Match::Missing, std::string(why)};
            }
        } else if (const auto count = frame.as<capture::Count>()) {
            counts_[count->launch] = count->count;
        }
    }

    void addAccess(const capture::Access& access, std::string_view patterns) {
        const auto place = locate(access.launch, access.place);
        if (!place || !std::has_single_bit(access.kind.bytes) || access.kind.bytes > 32) {
            return;
        }
        MeasuredSite measured{{access.kind, true, access.totals,
                               std::vector<LanePattern>(patterns.size() / sizeof(LanePattern))},
                              access.totalsIfCounting};
        patterns.copy(reinterpret_cast<char*>(measured.site.patterns.data()),
                      measured.site.patterns.size() * sizeof(LanePattern));
        resultOf(access.launch)->sites.emplace(*place, std::move(measured));
        resultOf(access.launch)->blockStride = std::max(1U, access.blockStride);
    }

    std::optional<CodeOffset> locate(LaunchId launch, const capture::CodePlace& place) {
        const auto cubin = cubins_.find(place.cubin);
        if (cubin == cubins_.end() || !resultOf(launch)) {
            return std::nullopt;
        }
        const std::string& symbol = reader_.text(place.function);
        const auto [known, isNew] = entries_.try_emplace({place.cubin, symbol});
        if (isNew) {
            known->second = library_.request(cubin->second, symbol);
        }
        if (!known->second) {
            return std::nullopt;
        }
        if (symbol == plan_.at(launch)->symbol) {
            resultOf(launch)->kernel = known->second->fingerprint;
        }
        return CodeOffset{known->second->fingerprint, known->second->start + place.offset};
    }

    void finish(const PlannedLaunch& planned, LaunchResult& result, bool endedWell) {
        if (result.kernel.empty()) {
            result.kernel = onlyCodeNamed(planned.symbol);
        }
        const auto count = counts_.find(planned.wanted.launch);
        if (results_.measurement == Measurement::Instructions &&
            result.figures.empty()) { // every kernel runs at least its EXIT
            result.outcome = {Match::Missing, ""};
        } else if (results_.measurement == Measurement::Counters && result.counters.empty()) {
            result.outcome = {Match::Missing, noCounters};
        } else if (count != counts_.end() && count->second != planned.alikeCount) {
            result.outcome = {Match::Uncertain,
                              fmt::format("This run had {} of this kernel and shape, and the "
                                          "timeline {}, so the figures may be another launch's.",
                                          counted(count->second, "launch", "launches"),
                                          formatCount(planned.alikeCount))};
        } else if (!endedWell && planned.alikeCount > 1) {
            result.outcome = {Match::Uncertain, "This run ended early, so its launches could not "
                                                "be counted against the timeline's."};
        } else if (!planned.doubt.empty()) {
            result.outcome = {Match::Uncertain, planned.doubt};
        }
    }

    /// A launch without any figure still has code to show, unless several modules have a kernel of
    /// its name.
    std::string onlyCodeNamed(const std::string& symbol) {
        std::string fingerprint;
        for (const auto& [id, cubin] : cubins_) {
            if (const auto entry = library_.request(cubin, symbol)) {
                if (!fingerprint.empty() && fingerprint != entry->fingerprint) {
                    return "";
                }
                fingerprint = entry->fingerprint;
            }
        }
        return fingerprint;
    }

    capture::Reader reader_;
    CodeLibrary& library_;
    PassResults& results_;
    std::map<LaunchId, const PlannedLaunch*> plan_;
    std::map<LaunchId, std::uint32_t> counts_;
    std::map<std::uint32_t, std::shared_ptr<const Cubin>> cubins_;
    std::map<std::pair<std::uint32_t, std::string>, std::optional<CodeLibrary::Entry>> entries_;
};

} // namespace

PassResults readPassResults(Measurement measurement, const fs::path& folder,
                            const std::vector<PlannedLaunch>& plan, CodeLibrary& library,
                            const std::string& whyUnmet, bool endedOnPurpose) {
    PassResults results{measurement};
    for (const auto& planned : plan) {
        results.launches[planned.wanted.launch].outcome.note = planned.whyNot(measurement);
    }
    for (const auto& file : capture::capturesIn(folder)) {
        CaptureImporter(file, plan, library, results).run(endedOnPurpose);
    }
    library.startDisassembly();

    const auto any = [&](auto condition) {
        return std::ranges::any_of(results.launches | std::views::values, condition);
    };
    if (results.failure.empty() &&
        any([](const LaunchResult& each) { return each.outcome.note == noCounters; }) &&
        !any([](const LaunchResult& each) { return !each.counters.empty(); })) {
        results.failure = noCounters;
    }
    std::size_t unmet = 0;
    for (auto& [launch, result] : results.launches) {
        if (result.outcome.match == Match::Missing && result.outcome.note.empty()) {
            result.outcome.note = results.failure.empty() ? whyUnmet : results.failure;
            ++unmet;
        }
    }
    if (unmet > 0 && results.failure.empty()) {
        results.failure = fmt::format("{} of {} got no figures. {}", unmet,
                                      counted(plan.size(), "launch", "launches"), whyUnmet);
    }
    return results;
}

} // namespace wg
