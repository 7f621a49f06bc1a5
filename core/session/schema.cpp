// The tables of a session in each format version, and the public views. Ids count from 0 and index
// the vectors of session.h, except those of launches, copies and chunks, which count from 1.
//
// To change the format: raise sessionFormatVersion, list the new version's tables in tablesOf(),
// and give session_file.cpp a way to read the old one, as format_1.h does. Keep a fixture of each.
#include "core/session/database.h"

#include "core/base/text.h"
#include "core/session/code_details.h"
#include "core/session/host_schema.h"

namespace wg::sql {
namespace {

/// How the program was run, and where its events happened. The same in all versions.
constexpr std::string_view recordingTables = R"(
CREATE TABLE settings(name TEXT NOT NULL, value TEXT NOT NULL);
CREATE TABLE passes(pass INTEGER, seconds REAL, failure TEXT, log TEXT);
CREATE TABLE processes(id INTEGER PRIMARY KEY, pid INTEGER, rank INTEGER, key TEXT, executable TEXT,
  host TEXT NOT NULL DEFAULT '');
CREATE TABLE devices(process INTEGER, ordinal INTEGER, name TEXT, major INTEGER, minor INTEGER,
  multiprocessors INTEGER, clock_khz INTEGER, memory_bytes INTEGER, memory_bytes_per_s INTEGER,
  l2_bytes INTEGER, copy_engines INTEGER, warps_per_sm INTEGER, registers_per_sm INTEGER,
  shared_per_sm INTEGER, threads_per_block INTEGER, registers_per_block INTEGER, shared_per_block
  INTEGER);
CREATE TABLE tracks(id INTEGER PRIMARY KEY, process INTEGER, device INTEGER, lane INTEGER, name
  TEXT);
CREATE TABLE names(id INTEGER PRIMARY KEY, name TEXT, symbol TEXT);
)";

/// Repeated runs, and the code and figures of analysed launches. The same in all versions, so that
/// an old session takes further analysis as it is.
constexpr std::string_view analysisTables = R"(
CREATE TABLE run_times(run INTEGER, kernel TEXT, launches INTEGER, total_ns INTEGER);
CREATE TABLE sources(path TEXT, compiled_size INTEGER, compiled_time INTEGER, state INTEGER,
  found_at TEXT, text BLOB);
CREATE TABLE functions(id INTEGER PRIMARY KEY, symbol TEXT, fingerprint TEXT, mapping INTEGER,
  mapping_detail TEXT);
CREATE TABLE locations(function INTEGER, id INTEGER, file TEXT, line INTEGER, caller INTEGER,
  PRIMARY KEY(function, id)) WITHOUT ROWID;
CREATE TABLE instructions(function INTEGER, offset INTEGER, text TEXT, control INTEGER, location
  INTEGER, target INTEGER, PRIMARY KEY(function, offset)) WITHOUT ROWID;
CREATE TABLE profiles(launch INTEGER PRIMARY KEY, block_stride INTEGER, repeats INTEGER,
  wavefronts_source TEXT);
CREATE TABLE outcomes(launch INTEGER, pass INTEGER, state INTEGER, note TEXT);
CREATE TABLE counters(launch INTEGER, name TEXT, value REAL);
CREATE TABLE figures(launch INTEGER, position INTEGER, function INTEGER, offset INTEGER, executions
  INTEGER, threads INTEGER, threads_on INTEGER, divergent_branches INTEGER, uniform_branches
  INTEGER, cupti_wavefronts INTEGER, cupti_wavefronts_ideal INTEGER, cupti_sectors INTEGER,
  cupti_sectors_ideal INTEGER, local_sectors INTEGER, samples INTEGER, shared_accesses INTEGER,
  shared_wavefronts INTEGER, shared_wavefronts_ideal INTEGER, global_accesses INTEGER,
  global_sectors INTEGER, global_sectors_ideal INTEGER, wavefronts_source TEXT, PRIMARY KEY(launch,
  position)) WITHOUT ROWID;
CREATE TABLE stalls(launch INTEGER, position INTEGER, reason TEXT, samples INTEGER);
CREATE TABLE repeat_figures(launch INTEGER, position INTEGER, executions INTEGER, threads INTEGER,
  threads_on INTEGER);
CREATE TABLE sites(id INTEGER PRIMARY KEY, launch INTEGER, position INTEGER, space INTEGER, op
  INTEGER, bytes INTEGER, matrices INTEGER, modelled INTEGER, accesses INTEGER, lanes INTEGER,
  transactions INTEGER, ideal INTEGER, useful_bytes INTEGER, broadcast_bytes INTEGER, narrow_bytes
  INTEGER, lines_32 INTEGER, lines_64 INTEGER, lines_96 INTEGER, lines_128 INTEGER);
CREATE TABLE lane_shapes(id INTEGER PRIMARY KEY, offsets BLOB);
CREATE TABLE patterns(site INTEGER, shape INTEGER, base INTEGER, active INTEGER, count INTEGER);
)";

/// How each analysed launch was measured. A file of any version may lack it, and gains it when it
/// is analysed. A launch with no row here was measured in reruns.
constexpr std::string_view methodsTable = R"(
CREATE TABLE methods(launch INTEGER PRIMARY KEY, measured_by INTEGER, why_not_replayed TEXT,
  replay_ns INTEGER, output_varies INTEGER, sampled_launches INTEGER);
)";

/// Experiments and block times, which a file may lack in the same way. An experiment's id counts
/// within its launch.
constexpr std::string_view experimentTables = R"(
CREATE TABLE experiment_runs(launch INTEGER, id INTEGER, rule TEXT, outcome INTEGER, reason TEXT,
  before_ns INTEGER, before_spread_ns INTEGER, after_ns INTEGER, after_spread_ns INTEGER, runs
  INTEGER);
CREATE TABLE experiment_edits(launch INTEGER, experiment INTEGER, position INTEGER, disarming
  INTEGER, is_disarmed INTEGER);
CREATE TABLE block_times(launch INTEGER PRIMARY KEY, blocks INTEGER, mean_ns INTEGER, median_ns
  INTEGER, percentile_99_ns INTEGER, longest_ns INTEGER, kernel_ns INTEGER);
CREATE TABLE longest_blocks(launch INTEGER, x INTEGER, y INTEGER, z INTEGER, start_ns INTEGER,
  duration_ns INTEGER);
)";

constexpr std::array optionalAnalysisTables{methodsTable, experimentTables};

/// The events of format 1, a plain row for each.
constexpr std::string_view eventTables1 = R"(
CREATE TABLE series(id INTEGER PRIMARY KEY, track INTEGER, kind INTEGER, flags INTEGER, name
  INTEGER, count INTEGER, total_ns INTEGER, shortest_ns INTEGER, longest_ns INTEGER, value_sum
  INTEGER, grid_x INTEGER, grid_y INTEGER, grid_z INTEGER, block_x INTEGER, block_y INTEGER, block_z
  INTEGER, registers INTEGER, static_shared INTEGER, dynamic_shared INTEGER, local_bytes INTEGER);
CREATE TABLE launches(id INTEGER PRIMARY KEY, series INTEGER, start_ns INTEGER, duration_ns INTEGER,
  correlation INTEGER, value INTEGER);
CREATE TABLE events(id INTEGER PRIMARY KEY, series INTEGER, start_ns INTEGER, duration_ns INTEGER,
  correlation INTEGER, value INTEGER);
)";

/// The events of format 2. All are in `chunk_events`, which `chunks` indexes. `launches` and
/// `copies` repeat what the public views need, as stock SQLite cannot unpack a chunk.
constexpr std::string_view eventTables2 = R"(
CREATE TABLE series(id INTEGER PRIMARY KEY, track INTEGER, kind INTEGER, flags INTEGER, name
  INTEGER, count INTEGER, total_ns INTEGER, shortest_ns INTEGER, longest_ns INTEGER, amount INTEGER,
  grid_x INTEGER, grid_y INTEGER, grid_z INTEGER, block_x INTEGER, block_y INTEGER, block_z INTEGER,
  registers INTEGER, static_shared INTEGER, dynamic_shared INTEGER, local_bytes INTEGER,
  first_start_ns INTEGER, last_end_ns INTEGER, slowest INTEGER, own_row INTEGER, named_row INTEGER);
CREATE TABLE timeline_rows(id INTEGER PRIMARY KEY, kind INTEGER, band INTEGER, lanes INTEGER, lowest
  INTEGER, highest INTEGER);
CREATE TABLE gpu_uses(id INTEGER PRIMARY KEY, process INTEGER, device INTEGER, start_ns INTEGER,
  end_ns INTEGER, busy_ns INTEGER, computing_ns INTEGER, copying_ns INTEGER);
CREATE TABLE unrecorded(gpu_use INTEGER, start_ns INTEGER, end_ns INTEGER);
CREATE TABLE chunks(id INTEGER PRIMARY KEY, track INTEGER, kind INTEGER, count INTEGER,
  first_start_ns INTEGER, last_end_ns INTEGER, last_start_ns INTEGER, lowest_id INTEGER, highest_id
  INTEGER, lowest_correlation INTEGER, highest_correlation INTEGER, lanes INTEGER, named_lanes
  INTEGER, weight INTEGER);
CREATE TABLE chunk_events(id INTEGER PRIMARY KEY, data BLOB);
CREATE TABLE chunk_totals(id INTEGER PRIMARY KEY, data BLOB);
CREATE TABLE tiles(band INTEGER, level INTEGER, place INTEGER, data BLOB, PRIMARY KEY(band, level,
  place));
CREATE TABLE launches(id INTEGER PRIMARY KEY, series INTEGER, start_ns INTEGER, duration_ns
  INTEGER);
CREATE TABLE copies(id INTEGER PRIMARY KEY, series INTEGER, start_ns INTEGER, duration_ns INTEGER,
  bytes INTEGER);
)";

/// Series::withoutSaving, for the series that have it. A file may lack this table.
constexpr std::string_view ownTotalsTable = R"(
CREATE TABLE own_totals(series INTEGER PRIMARY KEY, total_ns INTEGER, shortest_ns INTEGER,
  longest_ns INTEGER);
)";

/// Released, as docs/sessions.md describes them. Warpglass itself never runs them.
constexpr std::string_view publicViews = R"(
CREATE VIEW kernels AS
  SELECT l.id AS id, n.name AS name, l.start_ns AS start_ns, l.start_ns + l.duration_ns AS end_ns,
         p.pid AS process_id, t.device AS device_id, t.lane AS stream_id,
         nullif(p.rank, -1) AS rank, nullif(p.host, '') AS host
  FROM launches l JOIN series s ON s.id = l.series JOIN names n ON n.id = s.name
       JOIN tracks t ON t.id = s.track JOIN processes p ON p.id = t.process;
CREATE VIEW memory_copies AS
  SELECT c.id AS id, n.name AS kind, c.bytes AS bytes, c.start_ns AS start_ns,
         c.start_ns + c.duration_ns AS end_ns, p.pid AS process_id, t.device AS device_id,
         t.lane AS stream_id, nullif(p.rank, -1) AS rank, nullif(p.host, '') AS host
  FROM copies c JOIN series s ON s.id = c.series JOIN names n ON n.id = s.name
       JOIN tracks t ON t.id = s.track JOIN processes p ON p.id = t.process;
CREATE VIEW source_lines AS
  SELECT f.launch AS kernel_id, l.file AS file, l.line AS line, sum(f.samples) AS samples,
         sum(f.executions) AS instructions, sum(f.shared_accesses) AS shared_accesses,
         sum(f.shared_wavefronts) AS shared_wavefronts,
         sum(f.shared_wavefronts_ideal) AS shared_wavefronts_ideal,
         sum(f.global_accesses) AS global_accesses, sum(f.global_sectors) AS global_sectors,
         sum(f.global_sectors_ideal) AS global_sectors_ideal,
         CASE WHEN min(f.wavefronts_source) < max(f.wavefronts_source)
              THEN min(f.wavefronts_source) || '+' || max(f.wavefronts_source)
              ELSE coalesce(min(f.wavefronts_source), p.wavefronts_source) END AS wavefronts_source
  FROM figures f JOIN profiles p ON p.launch = f.launch
       JOIN instructions i ON i.function = f.function AND i.offset = f.offset
       LEFT JOIN locations l ON l.function = i.function AND l.id = i.location
  GROUP BY f.launch, l.file, l.line;
CREATE VIEW experiments AS
  SELECT r.launch AS kernel_id, r.rule AS rule,
         CASE r.outcome WHEN 0 THEN 'timed' WHEN 1 THEN 'unsafe' WHEN 2 THEN 'void'
                        WHEN 3 THEN 'skipped' ELSE 'failed' END AS outcome,
         nullif(r.reason, '') AS reason, count(e.position) AS instructions_wanted,
         coalesce(sum(e.is_disarmed), 0) AS instructions_disarmed,
         CASE r.outcome WHEN 0 THEN r.before_ns END AS before_ns,
         CASE r.outcome WHEN 0 THEN r.before_spread_ns END AS before_spread_ns,
         CASE r.outcome WHEN 0 THEN r.after_ns END AS after_ns,
         CASE r.outcome WHEN 0 THEN r.after_spread_ns END AS after_spread_ns
  FROM experiment_runs r LEFT JOIN experiment_edits e ON e.launch = r.launch AND e.experiment = r.id
  GROUP BY r.launch, r.id;
)";

std::vector<std::string_view> tablesOf(int version) {
    if (version == 1) {
        return {recordingTables, analysisTables, eventTables1};
    }
    return {recordingTables, analysisTables, eventTables2};
}

std::vector<std::string_view> tableNamesIn(std::string_view statements) {
    constexpr std::string_view start = "CREATE TABLE ";
    std::vector<std::string_view> names;
    for (const auto part : split(statements, ';')) {
        if (const auto statement = trim(part); statement.starts_with(start)) {
            names.push_back(statement.substr(start.size(), statement.find('(') - start.size()));
        }
    }
    return names;
}

} // namespace

void createSchema(Database& database) {
    database.exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {};",
                              applicationId, sessionFormatVersion));
    for (const auto statements : tablesOf(sessionFormatVersion)) {
        database.exec(std::string(statements));
    }
    for (const auto statements : optionalAnalysisTables) {
        database.exec(std::string(statements));
    }
    database.exec(std::string(ownTotalsTable));
    resetCodeDetails(database);
    database.exec(std::string(publicViews));
    createHostSchema(database);
}

void checkTables(const Database& database) {
    // A view or an expression could run for ever, and a trigger would run when the session is
    // analysed.
    constexpr const char* replaced = "its tables have been replaced";
    const auto triggers =
        database.number("SELECT count(*) FROM sqlite_schema WHERE lower(type) = 'trigger'");
    expect(triggers == 0, replaced);
    for (const auto statements : tablesOf(formatOf(database))) {
        for (const auto table : tableNamesIn(statements)) {
            expect(database.hasPlainTable(table), replaced);
        }
    }
    for (const auto statements : optionalAnalysisTables) {
        for (const auto table : tableNamesIn(statements)) {
            const auto namesakes = database.number(
                fmt::format("SELECT count(*) FROM sqlite_schema WHERE lower(name) = '{}'", table));
            expect(namesakes == 0 || database.hasPlainTable(table), replaced);
        }
    }
}

void clearAnalysis(Database& database) {
    resetCodeDetails(database);
    for (const auto table : tableNamesIn(analysisTables)) {
        database.exec(fmt::format("DELETE FROM {}", table));
    }
    for (const auto statements : optionalAnalysisTables) {
        for (const auto table : tableNamesIn(statements)) {
            database.exec(fmt::format("DROP TABLE IF EXISTS {}", table));
        }
        database.exec(std::string(statements));
    }
}

} // namespace wg::sql
