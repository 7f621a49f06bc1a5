#include "core/analysis/analysis.h"

#include "core/analysis/rules.h"
#include "core/base/parallel.h"

#include <set>

namespace wg {
namespace {

constexpr std::size_t judgedKernels = 20;

void rank(Findings& findings) {
    std::ranges::stable_sort(findings, std::greater{}, [](const Finding& finding) {
        return finding.severity == Severity::Problem ? finding.savedTime : -1;
    });
}

Findings runProgramRules(const Session& session, const std::vector<KernelSummary>& kernels,
                         const std::vector<Activity>& activities) {
    const auto& rules = programRules();
    std::vector<Findings> byRule(rules.size());
    forEachInParallel(rules.size(), [&](std::size_t i) {
        const auto& rule = rules[i];
        const auto keep = [&](Findings findings, const std::string& where) {
            for (auto& finding : findings) {
                finding.rule = rule.id;
                if (!where.empty()) {
                    finding.title += " (" + where + ")";
                }
                byRule[i].push_back(std::move(finding));
            }
        };
        if (rule.runOnSession) {
            keep(rule.runOnSession(session, kernels), "");
        } else {
            for (const auto& activity : activities) {
                keep(rule.runOnGpu(activity), activity.name);
            }
        }
    });
    Findings all;
    for (auto& findings : byRule) {
        std::ranges::move(findings, std::back_inserter(all));
    }
    return all;
}

/// One finding for each problem of each kernel and shape. If every judged launch has the problem,
/// the other launches are taken to lose the smallest share that a judged one did.
Findings mergeProblems(const Trace& trace, const std::map<LaunchId, Findings>& launches) {
    using Kernel = std::tuple<std::string_view, Dim3, Dim3>;
    const auto kernelOf = [](const Series& series) {
        return Kernel{series.name, series.shape.grid, series.shape.block};
    };
    std::map<Kernel, KernelTime> all, judged;
    for (const auto& series : trace.series) {
        auto& time = all[kernelOf(series)];
        time = {time.launches + series.count, time.total + series.total};
    }
    std::map<std::tuple<Kernel, std::string_view, std::string>, std::vector<const Finding*>> alike;
    for (const auto& [id, findings] : launches) {
        const Kernel kernel = kernelOf(trace.seriesOf(trace.launch(id)));
        judged[kernel] = {judged[kernel].launches + 1,
                          judged[kernel].total + trace.launch(id).duration()};
        for (const auto& finding : findings) {
            if (finding.severity == Severity::Problem) {
                alike[{kernel, finding.rule, finding.code ? finding.code->text : finding.title}]
                    .push_back(&finding);
            }
        }
    }
    Findings merged;
    for (const auto& [key, findings] : alike) {
        Finding& finding =
            merged.emplace_back(*std::ranges::max(findings, {}, &Finding::savedTime));
        double saved = 0, smallestShare = 1;
        for (const auto* each : findings) {
            saved += each->savedTime;
            smallestShare = std::min(smallestShare,
                                     ratio(each->savedTime, trace.launch(each->launch).duration()));
        }
        const KernelTime whole = all[std::get<0>(key)], seen = judged[std::get<0>(key)];
        const bool inEveryOne = findings.size() == seen.launches;
        finding.savedTime =
            saved +
            (inEveryOne ? smallestShare * static_cast<double>(whole.total - seen.total) : 0);
        finding.launches = inEveryOne ? whole.launches : findings.size();
    }
    return merged;
}

std::array<std::string, 3> judge(const Session& session, const Analysis& analysis,
                                 const std::vector<Activity>& activities) {
    if (!analysis.coversTimeline) {
        return {"Reading the whole timeline for findings…", "", ""};
    }
    if (activities.empty()) {
        return {"No kernel, copy or memset was recorded.",
                session.recording.notes.empty() ? "" : session.recording.notes.back(), ""};
    }
    double span = 0, busy = 0, computing = 0, copying = 0;
    for (const auto& activity : activities) {
        span += static_cast<double>(activity.duration);
        busy += static_cast<double>(activity.busy);
        computing += static_cast<double>(activity.computing);
        copying += static_cast<double>(totalTime(unite(activity.workOfKind(EventKind::Copy))));
    }
    std::array<std::string, 3> verdict;
    verdict[0] = fmt::format("The GPU was busy for {} of the {} from its first work to its last{}: "
                             "{} in kernels, {} in copies.",
                             formatPercent(ratio(busy, span)), formatTime(span),
                             activities.size() > 1 ? " (summed over GPUs and processes)" : "",
                             formatTime(computing), formatTime(copying));
    verdict[1] = "No kernel was recorded.";
    if (!analysis.kernels.empty()) {
        const auto& top = analysis.kernels.front();
        verdict[1] =
            fmt::format("{} takes the most kernel time: {} ({}) in {}.", shortName(top.name),
                        formatTime(top.total), formatPercent(top.share),
                        counted(top.launches, "launch", "launches"));
    }
    verdict[2] = session.profiles.empty() && session.recording.command.program.empty()
                     ? "The timeline shows no problem."
                 : session.profiles.empty()
                     ? "The timeline shows no problem. Analyze the kernels to look inside them."
                     : "No problem was found.";
    if (!analysis.ranked.empty()) {
        const auto& first = analysis.ranked.front();
        verdict[2] = fmt::format(
            "Start here: {}{}{}{}.", first.title,
            first.kernel.empty() ? "" : ", in " + shortName(first.kernel),
            first.code ? " at " + first.code->text : "",
            first.savedTime > 0 ? ", to save about " + formatTime(first.savedTime) : "");
    }
    return verdict;
}

} // namespace

Findings analyzeLaunch(const Session& session, LaunchId launch) {
    const LaunchFacts facts(session, launch);
    Findings all;
    for (const auto& rule : kernelRules()) {
        for (auto& finding : rule.canRun(&facts.profile) ? rule.run(facts) : Findings{}) {
            finding.rule = rule.id;
            finding.launch = launch;
            finding.kernel = facts.series.name;
            all.push_back(std::move(finding));
        }
    }
    rank(all);
    return all;
}

Analysis analyzeSession(const Session& session, WithTimeline withTimeline) {
    Analysis analysis{.kernels = summarizeKernels(session),
                      .coversTimeline = withTimeline == WithTimeline::Yes};
    const auto activities =
        analysis.coversTimeline ? findActivities(session.trace) : std::vector<Activity>();
    analysis.program = runProgramRules(session, analysis.kernels, activities);
    std::set<LaunchId> judged;
    for (const auto& [launch, profile] : session.profiles) {
        judged.insert(launch);
    }
    for (std::size_t i = 0; i < std::min(judgedKernels, analysis.kernels.size()); ++i) {
        if (analysis.kernels[i].representative != 0) {
            judged.insert(analysis.kernels[i].representative);
        }
    }
    for (const auto launch : judged) {
        analysis.launches[launch] = analyzeLaunch(session, launch);
    }

    analysis.ranked = mergeProblems(session.trace, analysis.launches);
    std::ranges::copy_if(
        analysis.program, std::back_inserter(analysis.ranked),
        [](const Finding& finding) { return finding.severity == Severity::Problem; });
    rank(analysis.ranked);
    analysis.verdict = judge(session, analysis, activities);
    return analysis;
}

} // namespace wg
