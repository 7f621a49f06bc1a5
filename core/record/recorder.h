// Runs a program's passes and makes a session of them.
#pragma once

#include "core/record/partial_folder.h"
#include "core/session/session.h"

#include <functional>
#include <set>

namespace wg {

struct AnalysisOptions {
    std::set<Measurement> measurements; ///< Empty for a timeline alone.
    std::string kernel;                 ///< A regular expression; empty for every kernel.
    std::vector<LaunchId> launches;     ///< Empty to let the planner choose.
    std::function<std::set<LaunchId>(const Trace&)>
        candidates;                   ///< If set, the planner chooses among these.
    std::vector<std::string> metrics; ///< Hardware metrics besides the standard ones.
    std::vector<fs::path> sourceFolders;
    double addressBudgetSeconds =
        10;                  ///< For each launch; past it the addresses pass samples blocks.
    bool coldCaches = false; ///< The counters pass empties L2 before each launch.
    bool endsEarly = false;  ///< Each pass ends the program after its last wanted launch.
};

struct RecordOptions {
    Command command; ///< The recorder fills in `program`, `inherited` and `input`.
    fs::path output; ///< Empty for the next free PROGRAM-N.warpglass. See expandOutputName().
    Replace replace = Replace::No;
    int runs = 1;
    AnalysisOptions analysis;
};

struct Progress {
    int step = 0,
        steps = 0; ///< The run of the program that is starting, from 1, out of how many; or 0 of 0.
    std::string text;

    /// From the text of a message of the kind progress::Step.
    static Progress parse(const std::string& message);
};
using ProgressCallback = std::function<void(const Progress&)>;

struct RecordResult {
    fs::path session;
    int exitStatus = 0;
    std::vector<std::string> warnings;
    bool lacksData = false; ///< No CUDA work, or a lost pass: what --strict makes a failure.
};

/// The session's name, as it was asked for or the next that is free.
fs::path chooseOutput(const RecordOptions& options);

/// Changes the working directory to the command's. Throws only before the program has run, or when
/// the session cannot be written; the captures then stay on disk.
RecordResult record(RecordOptions options, const ProgressCallback& progress);

/// Adds analysis passes to a session, replacing its file in one step. The caller has the user's
/// consent.
RecordResult analyze(const fs::path& path, Session session, AnalysisOptions options,
                     const ProgressCallback& progress);

/// Makes the new file `session` of the captures that a recorder left behind.
Recording recover(const PartialFolder& folder, const fs::path& session);

/// Throws if the session does not know how its program is run.
void checkHasProgram(const Command& command);

/// How many times the analysis runs the program, besides the `runs` that time it.
int countAnalysisRuns(const AnalysisOptions& options, int runs);

} // namespace wg
