// The commands that only read and print: report, diff, banks and doctor.
#include "app/cli/commands.h"
#include "core/analysis/gate.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/code/source_finder.h"
#include "core/exchange/import.h"
#include "core/memory/access_text.h"
#include "core/record/machine/doctor.h"
#include "core/report/export.h"
#include "core/timeline/derived_events.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace wg::cli {
namespace {

double parsePercent(std::string_view text) {
    const auto digits = text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0));
    double percent = 0;
    const auto [end, error] =
        std::from_chars(digits.data(), digits.data() + digits.size(), percent);
    if (error != std::errc{} || end != digits.data() + digits.size() || percent < 0 ||
        !std::isfinite(percent)) {
        fail("--fail-above needs a percentage such as 5%, not \"{}\".", text);
    }
    return percent / 100;
}

} // namespace

int runReport(const ReportFlags& flags) {
    Session session = loadAny(flags.session);
    addDerivedEvents(session.trace);
    for (auto& [path, file] : session.sources) {
        if (!flags.sourceFolders.empty() && !file.text) {
            findSource(file, flags.sourceFolders);
        }
    }
    const Report report(session, flags.report);
    const Findings failures = problemsOfRules(session, report.analysis, flags.failOn);
    fmt::print("{}", reportAs(report, flags.format));
    std::fflush(stdout);
    for (const auto& finding : failures) {
        fmt::print(stderr, "{}", warningLine(finding, "error"));
    }
    return failures.empty() ? 0 : 1;
}

int runDiff(const DiffFlags& flags) {
    const double limit = flags.failAbove.empty() ? INFINITY : parsePercent(flags.failAbove);
    const Session before = loadAny(flags.before), after = loadAny(flags.after);
    const Comparison comparison = compareSessions(before, after);
    fmt::print("{}",
               flags.format == "json" ? comparisonJson(comparison) : comparisonText(comparison));
    int status = 0;
    for (const auto& kernel : comparison.kernels) {
        if (kernel.verdict == KernelChange::Slower && kernel.change() > limit) {
            fmt::print(stderr, "warpglass: {} is {} slower, which is above {}.\n",
                       printable(shortName(kernel.name)), formatPercent(kernel.change()),
                       formatPercent(limit));
            status = 1;
        }
    }
    // A gate that compares nothing would pass for ever.
    if (!flags.failAbove.empty() &&
        std::ranges::all_of(comparison.kernels, [](const KernelChange& kernel) {
            return kernel.verdict >= KernelChange::Added;
        })) {
        fail("The two sessions have no kernel in common, so --fail-above has nothing to judge.");
    }
    return status;
}

int runBanks(const BanksFlags& flags) {
    const AccessKind kind = parseAccessKind(flags.op, flags.bytes);
    const LaneMap map = mapLanes(parseAddresses(flags.addresses, kind), kind);
    if (flags.format == "json") {
        fmt::print("{}", laneMapJson(map));
    } else {
        fmt::print("{}, ideal {}\n{}{}", counted(map.cost.transactions, "wavefront"),
                   map.cost.ideal,
                   map.rows > 0 ? "Efficiency: " + describe(splitEfficiency(map.cost)) + "\n" : "",
                   laneMapText(map, Space::Shared, "", warpLanes));
    }
    return 0;
}

int runDoctor() {
    const auto checks = checkMachine();
    constexpr std::array marks{"ok", "limited", "broken"};
    for (const auto& check : checks) {
        fmt::print("{}{}",
                   wrapText(check.finding, "",
                            fmt::format("{:<8} {:<14} ", marks.at(check.state), check.name)),
                   wrapText(check.cure, std::string(24, ' ')));
    }
    const auto worst = std::ranges::max(checks, {}, &Check::state).state;
    constexpr std::array conclusions{
        "This machine can record every pass.", "This machine can record, with the limits above.",
        "This machine cannot record. It can still open sessions, and record on another host."};
    fmt::print("\n{}\n", conclusions.at(worst));
    return worst == Check::Broken ? 1 : 0;
}

} // namespace wg::cli
