#include "core/session/database.h"

#include "core/base/text.h"

namespace wg::sql {
namespace {

// Ids count from 0 and index the vectors of session.h, except those of launches and events.
constexpr const char* schema = R"(
CREATE TABLE settings(name TEXT NOT NULL, value TEXT NOT NULL);
CREATE TABLE passes(pass INTEGER, seconds REAL, failure TEXT, log TEXT);
CREATE TABLE processes(id INTEGER PRIMARY KEY, pid INTEGER, rank INTEGER, key TEXT, executable TEXT,
  host TEXT NOT NULL DEFAULT '');
CREATE TABLE devices(process INTEGER, ordinal INTEGER, name TEXT, major INTEGER, minor INTEGER,
  multiprocessors INTEGER, clock_khz INTEGER, memory_bytes INTEGER, memory_bytes_per_s INTEGER, l2_bytes INTEGER,
  copy_engines INTEGER, warps_per_sm INTEGER, registers_per_sm INTEGER, shared_per_sm INTEGER,
  threads_per_block INTEGER, registers_per_block INTEGER, shared_per_block INTEGER);
CREATE TABLE tracks(id INTEGER PRIMARY KEY, process INTEGER, device INTEGER, lane INTEGER, name TEXT);
CREATE TABLE names(id INTEGER PRIMARY KEY, name TEXT, symbol TEXT);
CREATE TABLE series(id INTEGER PRIMARY KEY, track INTEGER, kind INTEGER, flags INTEGER, name INTEGER,
  count INTEGER, total_ns INTEGER, shortest_ns INTEGER, longest_ns INTEGER, value_sum INTEGER,
  grid_x INTEGER, grid_y INTEGER, grid_z INTEGER, block_x INTEGER, block_y INTEGER, block_z INTEGER,
  registers INTEGER, static_shared INTEGER, dynamic_shared INTEGER, local_bytes INTEGER);
CREATE TABLE launches(id INTEGER PRIMARY KEY, series INTEGER, start_ns INTEGER, duration_ns INTEGER,
  correlation INTEGER, value INTEGER);
CREATE TABLE events(id INTEGER PRIMARY KEY, series INTEGER, start_ns INTEGER, duration_ns INTEGER,
  correlation INTEGER, value INTEGER);
CREATE TABLE run_times(run INTEGER, kernel TEXT, launches INTEGER, total_ns INTEGER);

CREATE TABLE sources(path TEXT, compiled_size INTEGER, compiled_time INTEGER, state INTEGER, found_at TEXT, text BLOB);
CREATE TABLE functions(id INTEGER PRIMARY KEY, symbol TEXT, fingerprint TEXT, mapping INTEGER, mapping_detail TEXT);
CREATE TABLE locations(function INTEGER, id INTEGER, file TEXT, line INTEGER, caller INTEGER,
  PRIMARY KEY(function, id)) WITHOUT ROWID;
CREATE TABLE instructions(function INTEGER, offset INTEGER, text TEXT, control INTEGER, location INTEGER,
  target INTEGER, PRIMARY KEY(function, offset)) WITHOUT ROWID;
CREATE TABLE profiles(launch INTEGER PRIMARY KEY, block_stride INTEGER, repeats INTEGER, wavefronts_source TEXT);
CREATE TABLE outcomes(launch INTEGER, pass INTEGER, state INTEGER, note TEXT);
CREATE TABLE counters(launch INTEGER, name TEXT, value REAL);
CREATE TABLE figures(launch INTEGER, position INTEGER, function INTEGER, offset INTEGER,
  executions INTEGER, threads INTEGER, threads_on INTEGER, divergent_branches INTEGER, uniform_branches INTEGER,
  cupti_wavefronts INTEGER,
  cupti_wavefronts_ideal INTEGER, cupti_sectors INTEGER, cupti_sectors_ideal INTEGER, local_sectors INTEGER,
  samples INTEGER, shared_accesses INTEGER, shared_wavefronts INTEGER, shared_wavefronts_ideal INTEGER,
  global_accesses INTEGER, global_sectors INTEGER, global_sectors_ideal INTEGER, wavefronts_source TEXT,
  PRIMARY KEY(launch, position)) WITHOUT ROWID;
CREATE TABLE stalls(launch INTEGER, position INTEGER, reason TEXT, samples INTEGER);
CREATE TABLE repeat_figures(launch INTEGER, position INTEGER, executions INTEGER, threads INTEGER, threads_on INTEGER);
CREATE TABLE sites(id INTEGER PRIMARY KEY, launch INTEGER, position INTEGER, space INTEGER, op INTEGER, bytes INTEGER,
  matrices INTEGER, modelled INTEGER, accesses INTEGER, lanes INTEGER, transactions INTEGER, ideal INTEGER,
  useful_bytes INTEGER, broadcast_bytes INTEGER, narrow_bytes INTEGER,
  lines_32 INTEGER, lines_64 INTEGER, lines_96 INTEGER, lines_128 INTEGER);
CREATE TABLE lane_shapes(id INTEGER PRIMARY KEY, offsets BLOB);
CREATE TABLE patterns(site INTEGER, shape INTEGER, base INTEGER, active INTEGER, count INTEGER);

CREATE VIEW kernels AS
  SELECT l.id AS id, n.name AS name, l.start_ns AS start_ns, l.start_ns + l.duration_ns AS end_ns,
         p.pid AS process_id, t.device AS device_id, t.lane AS stream_id, nullif(p.rank, -1) AS rank,
         nullif(p.host, '') AS host
  FROM launches l JOIN series s ON s.id = l.series JOIN names n ON n.id = s.name
       JOIN tracks t ON t.id = s.track JOIN processes p ON p.id = t.process;
CREATE VIEW memory_copies AS
  SELECT e.id AS id, n.name AS kind, e.value AS bytes, e.start_ns AS start_ns, e.start_ns + e.duration_ns AS end_ns,
         p.pid AS process_id, t.device AS device_id, t.lane AS stream_id, nullif(p.rank, -1) AS rank,
         nullif(p.host, '') AS host
  FROM events e JOIN series s ON s.id = e.series JOIN names n ON n.id = s.name
       JOIN tracks t ON t.id = s.track JOIN processes p ON p.id = t.process
  WHERE s.kind = 1;
CREATE VIEW source_lines AS
  SELECT f.launch AS kernel_id, l.file AS file, l.line AS line, sum(f.samples) AS samples,
         sum(f.executions) AS instructions, sum(f.shared_accesses) AS shared_accesses,
         sum(f.shared_wavefronts) AS shared_wavefronts, sum(f.shared_wavefronts_ideal) AS shared_wavefronts_ideal,
         sum(f.global_accesses) AS global_accesses, sum(f.global_sectors) AS global_sectors,
         sum(f.global_sectors_ideal) AS global_sectors_ideal,
         CASE WHEN min(f.wavefronts_source) < max(f.wavefronts_source)
              THEN min(f.wavefronts_source) || '+' || max(f.wavefronts_source)
              ELSE coalesce(min(f.wavefronts_source), p.wavefronts_source) END AS wavefronts_source
  FROM figures f JOIN profiles p ON p.launch = f.launch
       JOIN instructions i ON i.function = f.function AND i.offset = f.offset
       LEFT JOIN locations l ON l.function = i.function AND l.id = i.location
  GROUP BY f.launch, l.file, l.line;
)";
static_assert(static_cast<int>(EventKind::Copy) == 1, "memory_copies selects by this number");

} // namespace

void createSchema(Database& database) {
    database.exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {};",
                              applicationId, sessionFormatVersion));
    database.exec(schema);
}

Database openForReading(const fs::path& path) {
    if (!isDatabase(path)) {
        fail("{} is not a Warpglass session. Make one with: warpglass record -- PROGRAM",
             path.string());
    }
    Database database(path, Database::Read);
    if (database.number("PRAGMA application_id") != applicationId) {
        fail("{} is not a Warpglass session: it is another program's SQLite database.",
             path.string());
    }
    if (const auto format = database.number("PRAGMA user_version"); format > sessionFormatVersion) {
        fail("{} was saved by a newer Warpglass (format {}; this one reads up to {}). Update "
             "Warpglass to open it.",
             path.string(), format, sessionFormatVersion);
    }
    return database;
}

void checkTables(const Database& database) {
    // A view or an expression could run for ever, and a trigger would run when the session is
    // analysed.
    constexpr const char* replaced = "its tables have been replaced";
    Rows::expect(
        database.number("SELECT count(*) FROM sqlite_schema WHERE lower(type) = 'trigger'") == 0,
        replaced);
    for (const auto statement : split(schema, ';')) {
        if (constexpr std::string_view start = "CREATE TABLE ";
            trim(statement).starts_with(start)) {
            const auto table =
                trim(statement).substr(start.size(), trim(statement).find('(') - start.size());
            Rows::expect(database.hasPlainTable(table), replaced);
        }
    }
}

Database openForWriting(const fs::path& path) {
    Database database(path, Database::Write);
    database.exec(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; BEGIN");
    return database;
}

} // namespace wg::sql
