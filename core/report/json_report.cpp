#include "core/report/report.h"

#include <nlohmann/json.hpp>

namespace wg {
namespace {

using Json = nlohmann::ordered_json;

Json document() {
    return {{"schema_version", jsonSchemaVersion}};
}

/// Bytes that are not UTF-8, as in a source file of another encoding, become U+FFFD.
std::string print(const Json& json) {
    return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

Json toJson(const Table& table) {
    Json rows = Json::array();
    for (const auto& row : table.rows) {
        Json& object = rows.emplace_back();
        for (std::size_t i = 0; i < row.size(); ++i) {
            std::visit(
                [&]<class Value>(const Value& value) {
                    if constexpr (std::is_same_v<Value, std::monostate>) {
                        object[table.columns[i].key] = nullptr;
                    } else {
                        object[table.columns[i].key] = value;
                    }
                },
                row[i].value);
        }
    }
    return rows;
}

Json toJson(const Findings& findings) {
    Json rows = toJson(findingTable("", findings));
    for (std::size_t i = 0; i < findings.size(); ++i) {
        Json& values = rows[i]["values"] = Json::object();
        for (const auto& [name, value] : findings[i].values) {
            values[name] = value;
        }
    }
    return rows;
}

Json describeSession(const Session& session) {
    const Recording& recording = session.recording;
    Json json{{"command", recording.command.arguments},
              {"directory", recording.command.directory},
              {"recorded_at", recording.recordedAt},
              {"exit_status", recording.exitStatus},
              {"complete", recording.complete},
              {"runs", session.repeats.size() + 1},
              {"notes", recording.notes},
              {"passes", Json::array()},
              {"devices", Json::array()}};
    for (const auto& run : recording.measurements) {
        json["passes"].push_back({{"name", nameOf(run.measurement)},
                                  {"seconds", run.seconds},
                                  {"failure", run.failure.empty() ? Json() : Json(run.failure)},
                                  {"output", run.log}});
    }
    for (const auto& [process, ordinal, name, p] : session.trace.devices) {
        json["devices"].push_back(
            {{"process_id", session.trace.processes[process].pid},
             {"device_id", ordinal},
             {"name", name},
             {"compute_capability", std::to_string(p.major) + "." + std::to_string(p.minor)},
             {"multiprocessors", p.multiprocessors},
             {"clock_khz", p.clockKilohertz},
             {"memory_bytes", p.memoryBytes},
             {"l2_bytes", p.l2Bytes}});
    }
    return json;
}

} // namespace

std::string reportJson(const Report& report) {
    Json json = document();
    json["session"] = describeSession(report.session);
    json["verdict"] = report.analysis.verdict;
    for (const auto& table : report.tables()) {
        json[table.key] = table.key == "problems"   ? toJson(report.analysis.ranked)
                          : table.key == "findings" ? toJson(report.allFindings())
                                                    : toJson(table);
    }
    return print(json);
}

std::string comparisonJson(const Comparison& comparison) {
    Json json = document();
    json["summary"] = comparison.summary;
    json["cured"] = toJson(comparison.cured);
    json["introduced"] = toJson(comparison.introduced);
    json["kernels"] = toJson(changeTable(comparison));
    for (std::size_t i = 0; const auto& kernel : comparison.kernels) {
        json["kernels"][i++].update({{"metrics", toJson(metricChangeTable(kernel))},
                                     {"cured", toJson(kernel.cured)},
                                     {"introduced", toJson(kernel.introduced)},
                                     {"lines", toJson(lineChangeTable(kernel))}});
    }
    return print(json);
}

std::string laneMapJson(const LaneMap& map) {
    const auto split = splitEfficiency(map.cost);
    Json json = document();
    json.update({{"wavefronts", map.cost.transactions},
                 {"ideal", map.cost.ideal},
                 {"active_lanes", map.cost.lanes},
                 {"explanation", map.sentence},
                 {"efficiency_percent",
                  {{"useful", 100 * split.useful},
                   {"conflicts", 100 * split.conflicts},
                   {"broadcast", 100 * split.broadcast},
                   {"narrow", 100 * split.narrow},
                   {"idle", 100 * split.idle}}}});
    return print(json);
}

} // namespace wg
