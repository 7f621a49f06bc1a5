#include "core/analysis/comparison.h"

#include "core/analysis/analysis.h"
#include "core/analysis/rules.h"

#include <cmath>

namespace wg {
namespace {

/// From repeated runs; failing those, from the launches of one run, if there are several of a
/// single shape.
Spread timeOf(const Session& session, const KernelSummary& kernel) {
    constexpr std::uint64_t enoughLaunches = 5;
    if (kernel.runTotals.size() > 1 || kernel.launches < enoughLaunches) {
        return spreadOf(kernel.runTotals);
    }
    std::vector<char> alike;
    for (const auto& series : session.trace.series) {
        alike.push_back(series.name == kernel.name && series.shape == kernel.shape ? 1 : 0);
    }
    std::vector<double> durations;
    for (const auto& launch : session.trace.launches()) {
        if (alike[launch.series] != 0) {
            durations.push_back(static_cast<double>(launch.duration()));
        }
    }
    if (durations.size() != kernel.launches) {
        return spreadOf(kernel.runTotals);
    }
    const Spread each = spreadOf(durations);
    const double total = kernel.runTotals.front();
    return {total, total * ratio(each.low, each.median), total * ratio(each.high, each.median),
            each.count};
}

void judge(KernelChange& change) {
    change.noiseMeasured = change.before.count > 1 || change.after.count > 1;
    // A side that was timed once is taken to vary as much as the other.
    const auto widened = [](Spread own, const Spread& other) {
        return own.count > 1 ? own
                             : Spread{own.median, own.median * ratio(other.low, other.median),
                                      own.median * ratio(other.high, other.median)};
    };
    const Spread before = widened(change.before, change.after),
                 after = widened(change.after, change.before);
    change.verdict = after.high < before.low   ? KernelChange::Faster
                     : after.low > before.high ? KernelChange::Slower
                                               : KernelChange::WithinNoise;
}

struct SourceLine {
    std::string file, text;
    const LineFigures* line;
};

std::vector<SourceLine> mappedLines(const LaunchFacts& launch) {
    std::vector<SourceLine> lines;
    std::map<std::string_view, std::vector<std::string_view>> texts;
    for (const auto& [path, file] : launch.session.sources) {
        if (file.text) {
            texts[path] = splitLines(*file.text);
        }
    }
    for (const auto& line : launch.lines) {
        if (!line.location) {
            continue;
        }
        const auto& text = texts[line.location->file];
        const bool known = line.location->line >= 1 && line.location->line <= std::ssize(text);
        lines.push_back(
            {line.location->file.substr(line.location->file.rfind('/') + 1),
             known ? std::string(trim(text[line.location->line - 1])) : describe(*line.location),
             &line});
    }
    return lines;
}

std::vector<LineChange> compareLines(const LaunchFacts& launchBefore,
                                     const LaunchFacts& launchAfter) {
    const auto before = mappedLines(launchBefore), after = mappedLines(launchAfter);
    const auto textsOf = [](const std::vector<SourceLine>& lines) {
        std::vector<std::string> texts;
        for (const auto& line : lines) {
            texts.push_back(line.text);
        }
        return texts;
    };
    const auto match = matchLines(textsOf(before), textsOf(after));
    std::vector<LineChange> changes;
    for (std::size_t j = 0; j < after.size(); ++j) {
        LineChange& change =
            changes.emplace_back(LineChange{.file = after[j].file,
                                            .text = after[j].text,
                                            .lineAfter = after[j].line->location->line,
                                            .after = after[j].line->figures});
        if (match[j] < 0) {
            continue;
        }
        const SourceLine& old = before[match[j]];
        change.lineBefore = old.line->location->line;
        change.edited = old.text != change.text;
        change.before = old.line->figures;
    }
    for (int i = 0; i < std::ssize(before); ++i) {
        if (std::ranges::count(match, i) == 0) {
            changes.push_back({.file = before[i].file,
                               .text = before[i].text,
                               .lineBefore = before[i].line->location->line,
                               .before = before[i].line->figures});
        }
    }
    return changes;
}

/// The problems of `these` that `others` lacks. `lineIn` gives a line's number on the other side.
Findings problemsMissingFrom(const Findings& these, const Findings& others,
                             const std::function<int(int)>& lineIn) {
    Findings missing;
    std::ranges::copy_if(these, std::back_inserter(missing), [&](const Finding& finding) {
        return finding.severity == Severity::Problem &&
               std::ranges::none_of(others, [&](const Finding& other) {
                   const bool bothHaveLines =
                       finding.code && other.code && finding.code->line > 0 && other.code->line > 0;
                   return other.severity == Severity::Problem && other.rule == finding.rule &&
                          (!bothHaveLines || lineIn(finding.code->line) == other.code->line);
               });
    });
    return missing;
}

void compareLaunches(KernelChange& change, const LaunchFacts& before, const LaunchFacts& after) {
    for (const auto& metric : familiarMetrics()) {
        if (const auto old = metric.valueFor(before), now = metric.valueFor(after); old && now) {
            const bool isMeasuredShare = metric.unit == Metric::Percent &&
                                         metric.measurements.front() == Measurement::Samples;
            if (std::abs(*now - *old) > (isMeasuredShare ? 5 : 0.02 * std::abs(*old))) {
                change.metrics.push_back({&metric, *old, *now});
            }
        }
    }
    if (!before.profile.rows.empty() && !after.profile.rows.empty()) {
        change.lines = compareLines(before, after);
    }

    // A problem is not cured because one side lacks the pass that finds it.
    const auto comparable = [&](const LaunchFacts& launch) {
        Findings findings = analyzeLaunch(launch.session, launch.id);
        std::erase_if(findings, [&](const Finding& finding) {
            const KernelRule& rule =
                *std::ranges::find(kernelRules(), finding.rule, &KernelRule::id);
            const bool needsCounters = rule.id == "occupancy" || rule.id == "hotspots";
            return !rule.canRun(&before.profile) || !rule.canRun(&after.profile) ||
                   (needsCounters && before.profile.has(Measurement::Counters) !=
                                         after.profile.has(Measurement::Counters)) ||
                   (rule.id == "different-work" &&
                    (before.profile.repeats == 0 || after.profile.repeats == 0)) ||
                   (rule.id == "source-mapping" &&
                    (before.profile.rows.empty() || after.profile.rows.empty()));
        });
        return findings;
    };
    const auto translate = [&](int LineChange::* from, int LineChange::* to) {
        return [&change, from, to](int line) {
            const auto found = std::ranges::find(change.lines, line, from);
            return found == change.lines.end() ? 0 : (*found).*to;
        };
    };
    const Findings old = comparable(before), now = comparable(after);
    change.cured =
        problemsMissingFrom(old, now, translate(&LineChange::lineBefore, &LineChange::lineAfter));
    change.introduced =
        problemsMissingFrom(now, old, translate(&LineChange::lineAfter, &LineChange::lineBefore));
}

/// By full name, or else by short name where that is unambiguous, as after a change of parameters.
const KernelSummary* counterpartOf(const KernelSummary& kernel,
                                   const std::vector<KernelSummary>& own,
                                   const std::vector<KernelSummary>& others) {
    if (const auto same = std::ranges::find(others, kernel.name, &KernelSummary::name);
        same != others.end()) {
        return &*same;
    }
    const auto similar = [name = shortName(kernel.name)](const KernelSummary& other) {
        return shortName(other.name) == name;
    };
    return std::ranges::count_if(own, similar) == 1 && std::ranges::count_if(others, similar) == 1
               ? &*std::ranges::find_if(others, similar)
               : nullptr;
}

std::string summarize(const std::vector<KernelChange>& kernels) {
    double before = 0, after = 0;
    std::map<KernelChange::Verdict, std::size_t> counts;
    for (const auto& kernel : kernels) {
        before += kernel.before.median;
        after += kernel.after.median;
        ++counts[kernel.verdict];
    }
    constexpr std::array words{"faster", "slower", "within noise", "added", "removed"};
    std::vector<std::string> parts;
    for (const auto& [verdict, count] : counts) {
        parts.push_back(fmt::format("{} {}", count, words.at(verdict)));
    }
    if (kernels.empty()) {
        return "Neither session has a kernel.";
    }
    const bool unsure = std::ranges::any_of(kernels, [](const KernelChange& kernel) {
        return kernel.verdict <= KernelChange::Slower && !kernel.noiseMeasured;
    });
    return fmt::format("Kernel time went from {} to {}. Kernels: {}.{}", formatTime(before),
                       formatTime(after), join(parts, ", "),
                       unsure ? " Record with --repeat 5 to tell small changes from noise." : "");
}

} // namespace

std::string KernelChange::describeVerdict() const {
    if (verdict == Added || verdict == Removed) {
        return verdict == Added ? "added" : "removed";
    }
    if (verdict == WithinNoise) {
        return noiseMeasured ? "within noise" : "unchanged";
    }
    return std::string(verdict == Faster ? "faster" : "slower") +
           (noiseMeasured ? "" : " (noise not measured)");
}

Comparison compareSessions(const Session& before, const Session& after) {
    const Analysis old = analyzeSession(before), now = analyzeSession(after);
    Comparison comparison;
    for (const auto& kernel : now.kernels) {
        KernelChange& change =
            comparison.kernels.emplace_back(KernelChange{.name = kernel.name,
                                                         .verdict = KernelChange::Added,
                                                         .after = timeOf(after, kernel),
                                                         .launchAfter = kernel.representative});
        const KernelSummary* counterpart = counterpartOf(kernel, now.kernels, old.kernels);
        if (!counterpart) {
            continue;
        }
        change.before = timeOf(before, *counterpart);
        change.launchBefore = counterpart->representative;
        judge(change);
        if (change.launchBefore != 0 && change.launchAfter != 0) {
            compareLaunches(change, {before, change.launchBefore}, {after, change.launchAfter});
        }
    }
    for (const auto& kernel : old.kernels) {
        if (!counterpartOf(kernel, old.kernels, now.kernels)) {
            comparison.kernels.push_back({.name = kernel.name,
                                          .verdict = KernelChange::Removed,
                                          .before = timeOf(before, kernel),
                                          .launchBefore = kernel.representative});
        }
    }
    std::ranges::stable_sort(comparison.kernels, std::greater{}, [](const KernelChange& kernel) {
        return std::max(kernel.before.median, kernel.after.median);
    });
    comparison.cured = problemsMissingFrom(old.program, now.program, std::identity{});
    comparison.introduced = problemsMissingFrom(now.program, old.program, std::identity{});
    comparison.summary = summarize(comparison.kernels);
    return comparison;
}

} // namespace wg
