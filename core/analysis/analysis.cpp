#include "core/analysis/analysis.h"

#include "core/analysis/causes/verdicts.h"
#include "core/analysis/program_stages.h"
#include "core/analysis/verdict.h"
#include "core/timeline/questions.h"

#include <ranges>
#include <set>
#include <span>

namespace wg {
namespace {

/// The costliest kernels get the rules that need no measurement, for one launch each.
constexpr std::size_t judgedKernels = 20;

bool isProblem(const Finding& finding) {
    return finding.severity == Severity::Problem;
}

const KernelRule& ruleOf(const Finding& finding) {
    return *std::ranges::find(kernelRules(), finding.rule, &KernelRule::id);
}

void rank(Findings& findings) {
    constexpr double afterAllProblems = -1;
    std::ranges::stable_sort(findings, std::greater{}, [&](const Finding& finding) {
        return isProblem(finding) ? finding.savedTime : afterAllProblems;
    });
}

/// Opens each problem with the doubts about the figures that it rests on, since a list of problems
/// shows it without its launch's other findings.
void putDoubtsFirst(Findings& findings) {
    const auto isNoDoubt = std::ranges::stable_partition(
        findings, [](const Finding& finding) { return !finding.castsDoubtOn.empty(); });
    const std::span doubts(findings.begin(), isNoDoubt.begin());
    for (Finding& finding : isNoDoubt) {
        const KernelRule& rule = ruleOf(finding);
        const auto isRead = [&](Measurement measurement) { return rule.reads(measurement); };
        std::string opening;
        for (const Finding& doubt : doubts) {
            if (isProblem(finding) && std::ranges::any_of(doubt.castsDoubtOn, isRead)) {
                opening += doubt.title + ", so take this with care. ";
            }
        }
        finding.explanation.insert(0, opening);
    }
}

/// One finding that stands for the same problem in several launches. If every judged launch has the
/// problem, the other launches are taken to lose the smallest share that a judged one did.
Finding mergeAlike(const Trace& trace, const std::vector<const Finding*>& alike, KernelTime all,
                   KernelTime judged) {
    Finding merged = *std::ranges::max(alike, {}, &Finding::savedTime);
    const double ofLargest = std::exchange(merged.savedTime, 0);
    merged.launches = alike.size();
    double smallestShare = 1;
    for (const Finding* each : alike) {
        merged.savedTime += each->savedTime;
        const double share = ratio(each->savedTime, trace.launch(each->launch).duration());
        smallestShare = std::min(smallestShare, share);
        std::ranges::copy(each->mergedRules, std::back_inserter(merged.mergedRules));
    }
    if (alike.size() == judged.launches) {
        merged.savedTime += smallestShare * static_cast<double>(all.total - judged.total);
        merged.launches = all.launches;
    }
    merged.savedLow *= ratio(merged.savedTime, ofLargest);
    merged.savedHigh *= ratio(merged.savedTime, ofLargest);
    const std::set rules(merged.mergedRules.begin(), merged.mergedRules.end());
    merged.mergedRules.assign(rules.begin(), rules.end());
    return merged;
}

/// What tells two problems of one rule apart. A rule has one cure for a launch, whichever line is
/// the worst and whatever figure its title holds.
std::string_view placeOf(const Finding& finding) {
    if (finding.cure) {
        return "";
    }
    return finding.code ? finding.code->text : finding.title;
}

/// One finding for each problem of each kernel, variant and shape.
Findings mergeProblems(const Trace& trace, const Variants& variants,
                       const std::map<LaunchId, Findings>& launches) {
    struct Problem {
        LikeLaunches kernel;
        std::string_view rule, place;
        auto operator<=>(const Problem&) const = default;
    };
    std::map<LikeLaunches, KernelTime> all = timeOfLikeLaunches(trace, variants), judged;
    std::map<Problem, std::vector<const Finding*>> alike;
    for (const auto& [id, findings] : launches) {
        const Event launch = trace.launch(id);
        const auto kernel = LikeLaunches::of(trace.seriesOf(launch), variants);
        ++judged[kernel].launches;
        judged[kernel].total += launch.duration();
        for (const auto& finding : findings) {
            if (isProblem(finding)) {
                alike[{kernel, finding.rule, placeOf(finding)}].push_back(&finding);
            }
        }
    }
    Findings merged;
    for (const auto& [problem, findings] : alike) {
        merged.push_back(mergeAlike(trace, findings, all[problem.kernel], judged[problem.kernel]));
        merged.back().variant = problem.kernel.variant;
    }
    return merged;
}

std::set<LaunchId> launchesToJudge(const Session& session,
                                   const std::vector<KernelSummary>& kernels) {
    std::set<LaunchId> launches;
    for (const auto& [launch, profile] : session.profiles) {
        launches.insert(launch);
    }
    for (std::size_t i = 0; i < std::min(judgedKernels, kernels.size()); ++i) {
        if (kernels[i].representative != 0) {
            launches.insert(kernels[i].representative);
        }
    }
    return launches;
}

bool isOfALaunch(const Finding& finding) {
    return finding.launch != 0;
}

bool readsEvents(const ProgramRule& rule) {
    return rule.runOnSession == nullptr;
}

void findTheSteps(const Session& session, Analysis& analysis, const std::stop_token& stop) {
    if (analysis.gpus) {
        return;
    }
    analysis.gpus = judgeGpus(session.trace, stop);
    if (const JudgedGpu* leading = leadingGpuWithSteps(analysis.gpus)) {
        analysis.usualStep =
            splitUsualStep(session.trace, *leading, analysis.variants, analysis.kernels);
        analysis.time = analysis.usualStep;
        return;
    }
    for (const JudgedGpu& gpu : *analysis.gpus) {
        analysis.time.tracing += static_cast<double>(overlap(gpu.tracingIdle, gpu.whole.span));
    }
}

/// Runs the next `count` stages, and brings the ranking and the verdict up to date.
void addStages(const Session& session, Analysis& analysis, std::size_t count,
               const std::stop_token& stop) {
    const auto rules = std::span(programRules()).subspan(analysis.stagesDone, count);
    if (std::ranges::any_of(rules, readsEvents)) {
        findTheSteps(session, analysis, stop);
    }
    runProgramRules(rules, session, analysis, stop);
    setAsideOneOffs(session, analysis);
    analysis.stagesDone += count;
    if (analysis.isComplete() && !analysis.chosen.isChosen()) {
        std::ranges::move(findOutsideSteps(session.trace, *analysis.gpus, stop),
                          std::back_inserter(analysis.program));
    }
    // A new cure may have taken time from those before it.
    std::erase_if(analysis.ranked, std::not_fn(isOfALaunch));
    std::ranges::copy_if(analysis.program, std::back_inserter(analysis.ranked), isProblem);
    rank(analysis.ranked);
    analysis.verdict = verdictOf(session, analysis);
    analysis.scope = scopeOf(session, analysis);
}

/// Leaves the kernels' problems that lie in the part, each with the gain that it has there.
void narrowKernelProblems(const Trace& trace, Analysis& analysis,
                          const std::vector<KernelSummary>& inPart, Interval time) {
    const auto timeOf = [](const std::vector<KernelSummary>& kernels, const Finding& problem) {
        const auto kernel = std::ranges::find(kernels, problem.kernel, &KernelSummary::name);
        return kernel == kernels.end() ? 0 : kernel->total;
    };
    Findings kept;
    for (Finding& problem : analysis.ranked | std::views::filter(isOfALaunch)) {
        double share = ratio(timeOf(inPart, problem), timeOf(analysis.kernels, problem));
        if (problem.launches == 1) {
            share = overlap(trace.launch(problem.launch).time(), time) > 0 ? 1 : 0;
        }
        if (share > 0) {
            for (double* gain : {&problem.savedTime, &problem.savedLow, &problem.savedHigh}) {
                *gain *= share;
            }
            problem.launches = std::llround(std::max(1.0, share * problem.launches));
            kept.push_back(problem);
        }
    }
    analysis.ranked = std::move(kept);
}

Findings runKernelRules(const LaunchFacts& facts) {
    if (facts.series.isWholeGraph()) {
        return {};
    }
    Findings all;
    for (const auto& rule : kernelRules()) {
        if (!rule.canRun(&facts.profile)) {
            continue;
        }
        for (auto& finding : rule.run(facts)) {
            finding.rule = rule.id;
            finding.launch = facts.id;
            finding.kernel = facts.series.name;
            all.push_back(std::move(finding));
        }
    }
    weighCures(facts, all);
    std::erase_if(all, [&](const Finding& finding) {
        constexpr double gainWorthSaying = 0.05;
        return finding.cure && ruleOf(finding).needsGain && !isProblem(finding) &&
               finding.savedTime < gainWorthSaying * facts.duration();
    });
    rank(all);
    putDoubtsFirst(all);
    return all;
}

} // namespace

bool Analysis::isComplete() const {
    return stagesDone == programRules().size();
}

Findings analyzeLaunch(const Session& session, LaunchId launch) {
    return runKernelRules(LaunchFacts(session, launch));
}

Analysis startAnalysis(const Session& session) {
    Analysis analysis{.variants = Variants(session)};
    analysis.kernels = summarizeKernels(session, analysis.variants);
    analysis.analysed = analysedShareOf(session, analysis.variants);
    analysis.time.kernels = analysis.kernels;
    for (const GpuUse& use : session.trace.gpuUses) {
        analysis.time.include(use);
    }
    for (const LaunchId launch : launchesToJudge(session, analysis.kernels)) {
        const LaunchFacts facts(session, launch);
        analysis.launches[launch] = runKernelRules(facts);
        analysis.ratings[launch] = rateLaunch(facts);
    }
    analysis.ranked = mergeProblems(session.trace, analysis.variants, analysis.launches);

    const auto& rules = programRules();
    addStages(session, analysis, std::ranges::find_if(rules, readsEvents) - rules.begin(), {});
    return analysis;
}

Analysis continueAnalysis(const Session& session, Analysis analysis, const std::stop_token& stop) {
    addStages(session, analysis, 1, stop);
    return analysis;
}

Analysis analyzePart(const Session& session, Analysis analysis, const RunPart& chosen,
                     const std::stop_token& stop) {
    findTheSteps(session, analysis, stop);
    analysis.chosen = chosen;
    analysis.gpus = narrowGpus(session.trace, *analysis.gpus, chosen, stop);
    analysis.time = {.of = TimeSplit::ChosenPart};
    Interval time = chosen.steps ? noTime : chosen.time;
    for (const JudgedGpu& gpu : *analysis.gpus) {
        analysis.time.include(gpu.part.use);
        analysis.time.tracing += static_cast<double>(gpu.tracingIdleInPart());
        time.include(gpu.part.use.span);
    }
    analysis.chosen.time = time;
    analysis.totals = summarizeInterval(session.trace, time, stop);
    analysis.time.kernels = kernelsOfSummary(*analysis.totals, analysis.variants, analysis.kernels);
    narrowKernelProblems(session.trace, analysis, analysis.time.kernels, time);
    analysis.kernels = analysis.time.kernels;
    analysis.program.clear();
    analysis.stagesDone = 0;
    addStages(session, analysis, programRules().size(), stop);
    return analysis;
}

Analysis analyzeSession(const Session& session, const RunPart& chosen) {
    Analysis analysis = startAnalysis(session);
    if (chosen.isChosen()) {
        analysis = analyzePart(session, std::move(analysis), chosen, {});
        checkHasWork(session.trace, *analysis.gpus);
        return analysis;
    }
    addStages(session, analysis, programRules().size() - analysis.stagesDone, {});
    return analysis;
}

Findings ownProblemsOf(const Session& session, const Analysis& analysis) {
    const Trace& trace = session.trace;
    Findings problems;
    for (const auto& [id, findings] : analysis.launches) {
        const auto kernel = LikeLaunches::of(trace.seriesOf(trace.launch(id)), analysis.variants);
        for (const Finding& finding : findings) {
            if (isProblem(finding)) {
                problems.push_back(finding);
                problems.back().variant = kernel.variant;
            }
        }
    }
    rank(problems);
    return problems;
}

TimelineVerdict judgeTimeline(const Session& session) {
    std::vector<ProgramRule> rules;
    std::ranges::copy_if(programRules(), std::back_inserter(rules), [](const ProgramRule& rule) {
        return readsEvents(rule) && !rule.onlyDescribes;
    });
    Analysis analysis{.gpus = judgeGpus(session.trace, {})};
    runProgramRules(rules, session, analysis, {});
    Findings& findings = analysis.program;
    rank(findings);
    if (findings.empty() || !isProblem(findings.front())) {
        return {.isKnown = true};
    }
    return {.isKnown = true,
            .problem = findings.front().title,
            .savedTime = findings.front().savedTime};
}

} // namespace wg
