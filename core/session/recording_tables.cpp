// How the program was run, how each measurement went, and the kernels' times in repeated runs.
#include "core/session/database.h"

namespace wg::sql {
namespace {

/// Calls `visit(name, member)` for each member that is a number, a text or a list of either.
template <class AnyRecording, class Visit>
void forEachSetting(AnyRecording& recording, Visit visit) {
    auto& command = recording.command;
    visit("program", command.program);
    visit("argument", command.arguments);
    visit("directory", command.directory);
    visit("environment", command.environment);
    visit("inherited", command.inherited);
    visit("input", command.input);
    visit("host", command.host);
    visit("launcher", command.launcher);
    visit("recorded_at", recording.recordedAt);
    visit("recorded_by", recording.recordedBy);
    visit("note", recording.notes);
    visit("timeout_s", command.timeoutSeconds);
    visit("waits_for_start", command.selection.waitsForStart);
    visit("range", command.selection.range);
    visit("delay_s", command.selection.delaySeconds);
    visit("duration_s", command.selection.durationSeconds);
    visit("skipped_launches", command.selection.skippedLaunches);
    visit("launches", command.selection.launches);
    visit("with_stacks", command.selection.withStacks);
    visit("expects_hang", command.selection.expectsHang);
    visit("host_detail", command.selection.hostDetail);
    visit("no_host_sources", command.selection.leavesOutHostSources);
    visit("whole_graphs", command.selection.timesGraphsWhole);
    visit("gpu_metrics", command.selection.withGpuMetrics);
    visit("exit_status", recording.exitStatus);
    visit("complete", recording.complete);
    visit("origin_ns", recording.origin);
    visit("saved_launches", recording.savedLaunches);
    visit("replayed_launch", recording.replayed.launch);
    visit("replayed_recording", recording.replayed.recording);
    visit("replayed_ns", recording.replayed.times);
    visit("timeline_judged", recording.timelineVerdict.isKnown);
    visit("timeline_problem", recording.timelineVerdict.problem);
    visit("timeline_saved_ns", recording.timelineVerdict.savedTime);
}

template <class Member>
constexpr bool isTexts = std::is_same_v<std::remove_cvref_t<Member>, std::vector<std::string>>;
template <class Member>
constexpr bool isTimes = std::is_same_v<std::remove_cvref_t<Member>, std::vector<Nanoseconds>>;

constexpr std::string_view digestPrefix = "digest:";

} // namespace

Recording readRecording(const Database& database) {
    Recording recording;
    recording.command.selection.hostDetail = HostDetail::None; // older sessions do not say
    for (Rows rows(database, "SELECT name, value, CAST(value AS REAL), CAST(value AS INTEGER) FROM "
                             "settings ORDER BY rowid");
         rows.next();) {
        std::string name, value;
        double real = 0;
        std::int64_t integer = 0;
        rows.read(name, value, real, integer);
        forEachSetting(recording, [&]<class Member>(std::string_view known, Member& member) {
            if (name != known) {
                return;
            }
            if constexpr (isTexts<Member>) {
                member.push_back(value);
            } else if constexpr (isTimes<Member>) {
                member.push_back(integer);
            } else if constexpr (std::is_floating_point_v<Member>) {
                member = real;
            } else if constexpr (std::is_same_v<Member, HostDetail>) {
                member = static_cast<Member>(
                    std::clamp<std::int64_t>(integer, 0, hostDetailNames.size() - 1));
            } else if constexpr (std::is_integral_v<Member>) {
                member = static_cast<Member>(integer);
            } else {
                member = value;
            }
        });
        if (name.starts_with(digestPrefix)) {
            recording.digests[name.substr(digestPrefix.size())] = value;
        }
    }
    for (Rows rows(database, "SELECT pass, seconds, failure, log FROM passes ORDER BY pass");
         rows.next();) {
        auto& run =
            recording.measurements.emplace_back(MeasurementLog{rows.takeEnum(lastMeasurement)});
        rows.read(run.seconds, run.failure, run.log);
    }
    return recording;
}

void writeRecording(Database& database, const Recording& recording) {
    database.exec("DELETE FROM settings; DELETE FROM passes");
    Inserter setting(database, "settings");
    forEachSetting(recording, [&](std::string_view name, const auto& member) {
        if constexpr (isTexts<decltype(member)> || isTimes<decltype(member)>) {
            for (const auto& element : member) {
                setting(name, element);
            }
        } else {
            setting(name, member);
        }
    });

    for (const auto& [path, hash] : recording.digests) {
        setting(std::string(digestPrefix) + path, hash);
    }
    Inserter measurement(database, "passes");
    for (const auto& run : recording.measurements) {
        measurement(run.measurement, run.seconds, run.failure, run.log);
    }
}

std::vector<RunTimes> readRepeats(const Database& database) {
    std::vector<RunTimes> repeats;
    Rows rows(database, "SELECT run, kernel, launches, total_ns FROM run_times ORDER BY run");
    while (rows.next()) {
        const int run = rows.takeIndex(repeats.size() + 1);
        repeats.resize(run + 1);
        KernelTime& time = repeats.back()[rows.take<std::string>()];
        rows.read(time.launches, time.total);
        expect(time.total >= 0 && time.total < largestSum, "a run has an impossible time");
    }
    return repeats;
}

void writeRepeats(Database& database, const std::vector<RunTimes>& repeats) {
    Inserter insert(database, "run_times");
    for (std::size_t run = 0; run < repeats.size(); ++run) {
        for (const auto& [kernel, time] : repeats[run]) {
            insert(run, kernel, time.launches, time.total);
        }
    }
}

} // namespace wg::sql
