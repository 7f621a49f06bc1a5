#include "core/analysis/launch_facts.h"

#include "core/base/text.h"
#include "core/session/counters.h"

#include <algorithm>

namespace wg {
namespace {

const LaunchProfile& profileOrEmpty(const Session& session, LaunchId id) {
    static const LaunchProfile empty;
    const auto* profile = session.profileOf(id);
    return profile ? *profile : empty;
}

std::vector<UnitLoad> loadsOf(const LaunchFacts& launch,
                              std::initializer_list<std::pair<const char*, const char*>> units) {
    std::vector<UnitLoad> loads;
    for (const auto& [name, counter] : units) {
        if (const auto percent = launch.counter(counter)) {
            loads.push_back({name, std::clamp(*percent / 100, 0.0, 1.0)});
        }
    }
    std::ranges::stable_sort(loads, std::greater{}, &UnitLoad::busy);
    return loads;
}

} // namespace

LaunchFacts::LaunchFacts(const Session& session, LaunchId id)
    : session(session), id(id), event(session.trace.launch(id)),
      series(session.trace.seriesOf(event)),
      device(session.trace.deviceOf(session.trace.trackOf(event))),
      profile(profileOrEmpty(session, id)),
      total(sumWhere(profile, [](const InstructionRow&) { return true; })),
      lines(figuresByLine(profile)) {}

std::optional<double> LaunchFacts::counter(std::string_view name) const {
    const auto found = profile.counters.find(name);
    return found == profile.counters.end() ? std::nullopt : std::optional(found->second);
}

std::vector<UnitLoad> LaunchFacts::computeLoads() const {
    return loadsOf(*this, {{"Instruction issue", counters::issueBusy},
                           {"Integer and logic", counters::integerBusy},
                           {"Single precision", counters::floatBusy},
                           {"Double precision", counters::doubleBusy},
                           {"Tensor cores", counters::tensorBusy},
                           {"Special functions", counters::specialBusy}});
}

std::vector<UnitLoad> LaunchFacts::memoryLoads() const {
    return loadsOf(*this, {{"Load and store unit", counters::loadStoreBusy},
                           {"L1 and shared memory", counters::l1Busy},
                           {"L2 data", counters::l2Busy},
                           {"L2 lookups", counters::l2TagsBusy},
                           {"Device memory", counters::dramBusy}});
}

double LaunchFacts::busiestLoad() const {
    const auto compute = computeLoads(), memory = memoryLoads();
    return std::max(compute.empty() ? 0 : compute.front().busy,
                    memory.empty() ? 0 : memory.front().busy);
}

double LaunchFacts::timeOfCycles(double cycles) const {
    if (!device) {
        return 0;
    }
    const double used =
        std::min<double>(series.shape.grid.count(), device->properties.multiprocessors);
    return ratio(cycles * 1e6, used * device->properties.clockKilohertz);
}

std::vector<const LineFigures*>
LaunchFacts::heaviestLines(const std::function<double(const LineFigures&)>& weight,
                           std::size_t limit) const {
    std::multimap<double, const LineFigures*, std::greater<>> ranked;
    for (const auto& line : lines) {
        if (const double value = weight(line); value > 0) {
            ranked.emplace(value, &line);
        }
    }
    std::vector<const LineFigures*> heaviest;
    for (auto entry = ranked.begin(); entry != ranked.end() && heaviest.size() < limit; ++entry) {
        heaviest.push_back(entry->second);
    }
    return heaviest;
}

CodeLink
LaunchFacts::linkToHeaviest(const LineFigures& line,
                            const std::function<double(const InstructionRow&)>& weight) const {
    return linkTo(profile, std::ranges::max(line.rows, {}, [&](std::size_t row) {
                      return weight(profile.rows[row]);
                  }));
}

void LaunchFacts::estimate(Finding& finding, double savedTime, std::string how) const {
    constexpr double worthActingOn = 0.02;
    finding.savedTime = std::clamp(savedTime, 0.0, duration() / 2);
    finding.estimate = std::move(how);
    if (finding.savedTime > 0 && finding.savedTime >= worthActingOn * duration()) {
        finding.severity = Severity::Problem;
    }
}

} // namespace wg
