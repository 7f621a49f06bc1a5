#include "core/record/trial/trial.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/record/measure/measuring.h"
#include "core/record/measure/whole_graphs.h"
#include "core/record/output_name.h"
#include "core/record/plans.h"
#include "core/record/program/command.h"
#include "core/record/program/consent.h"
#include "core/record/trial/edit_session.h"
#include "core/record/trial/endings.h"
#include "core/record/trial/kernel_names.h"
#include "core/record/trial/parameter_types.h"
#include "core/record/trial/trial_folder.h"
#include "core/session/session_file.h"

#include <algorithm>
#include <iterator>
#include <memory>
#include <utility>

namespace wg {
namespace {

Event launchToTry(const Trace& trace, LaunchId launch) {
    if (!trace.hasLaunch(launch)) {
        fail("The session has no launch {}: it has {} of them, numbered from 1.", launch,
             trace.launchCount);
    }
    checkIsNoWholeGraph(trace, launch);
    return trace.launch(launch);
}

/// The program's variables say which GPU an ordinal means. But they can also load code, so those of
/// a command that the user has not agreed to give way to our own.
Command commandIfAgreed(Command command) {
    command.host.clear(); // as it was recorded here
    command.launcher.clear();
    if (hasConsent(command)) {
        return command;
    }
    Command ours{.directory = fs::current_path()};
    for (const auto& [name, value] : currentEnvironment()) {
        ours.environment.push_back(name + "=" + value);
    }
    return ours;
}

/// An edit may well be slower than the launch, and the GPU may have other users.
double usualTrialLimit(const Event& launch) {
    constexpr double leastSeconds = 10, slowdown = 20;
    return std::max(leastSeconds, slowdown * static_cast<double>(launch.duration()) * 1e-9);
}

class TrialSteps {
public:
    TrialSteps(const Session& session, const TrialOptions& options)
        : session_(session), options_(options), launch_(launchToTry(session.trace, options.launch)),
          device_(session.trace.trackOf(launch_).device),
          command_(commandIfAgreed(session.recording.command)),
          environment_(environmentOf(command_)), files_(session, launch_, environment_),
          saved_(files_.launch().kernel()) {}

    const saved::Trial& trial() const { return trial_; }

    void compare() {
        auto replayer = startReplayer(); // it gets ready while the edit is read or compiled
        describeLaunch();
        if (hasEdit()) {
            takeEdit();
        }
        trial_.result = ask(*replayer);
        // A fresh process has its own memory elsewhere.
        constexpr int mostReplayers = 4;
        while (trial_.result.needsFreshProcess && replayers_ < mostReplayers) {
            replayer = startReplayer();
            trial_.result = ask(*replayer);
        }
        checkTrialFinished(launch_.id, saved_, request_, trial_.result);
        checkReplayIsFaithful();
        warnOfEdit();
    }

    /// Writes the new file `path`.
    void analyse(const fs::path& path, const ProgressCallback& progress) {
        const fs::path here = fs::current_path();
        const AnalysisOptions analysis{
            .measurements = {launchMeasurements.begin(), launchMeasurements.end()},
            .sourceFolders = {(here / options_.source.file).parent_path(), here},
            .wishExperiments = options_.wishExperiments};
        const LaunchToReplay launch{
            .launch = 1, .file = request_.editedLaunchFile, .doubt = files_.doubt()};
        Session edited = startEditSession(path, session_, trial_, request_.edit.symbol);
        // The replayers get their variables from it.
        const Command withoutProgram = std::exchange(edited.recording.command, command_);
        RecordResult outcome;
        ReplayedInput noInput(withoutProgram);
        LaterRuns runs(command_, files_.folder().path(), noInput, {}, progress, outcome);
        try {
            measureSavedLaunch(edited, launch, files_.folder(), analysis, runs);
        } catch (const Error& error) {
            outcome.warnings.push_back(
                fmt::format("The edit's session has only its times. {}", error.what()));
            edited.recording.notes.push_back(outcome.warnings.back());
        }
        edited.recording.command = withoutProgram;
        writeAnalysis(path, edited);
        std::ranges::move(outcome.warnings, std::back_inserter(trial_.warnings));
    }

private:
    /// To be analysed, even the saved kernel is treated as one.
    bool hasEdit() const {
        const EditSource& source = options_.source;
        return !source.file.empty() || !source.kernel.empty() || hasShapeFlags() ||
               !options_.output.empty();
    }
    bool hasShapeFlags() const { return options_.grid || options_.block || options_.dynamicShared; }

    std::unique_ptr<ReplayerProcess> startReplayer() {
        const fs::path folder = files_.scratch(fmt::format("trial-{}", ++replayers_));
        return std::make_unique<ReplayerProcess>(saved::trialTask, planReplay({}), folder, device_,
                                                 environment_);
    }

    void describeLaunch() {
        trial_ = {.launch = launch_.id,
                  .timeInProgram = launch_.duration(),
                  .name = demangle(saved_.symbol),
                  .parameterTypes = parameterTypes(saved_.symbol),
                  .tolerance = options_.tolerance};
        if (!files_.doubt().empty()) {
            trial_.warnings.push_back("What was saved may be another launch. " + files_.doubt());
        }
        request_ = {.folder = files_.folder().path(),
                    .launchFile = files_.launchFile(),
                    .strictness = {.tolerance = options_.tolerance},
                    .limitSeconds = options_.limitSeconds};
        if (options_.limitSeconds == 0) {
            request_.limitSeconds = usualTrialLimit(launch_);
        }
        if (options_.tolerance) {
            request_.strictness.exactParameters =
                parametersOfOtherType(trial_.parameterTypes, options_.tolerance->type);
        }
    }

    void takeEdit() {
        Edit edit = readEdit(options_.source, saved_.symbol, files_.cubin(),
                             files_.launch().setting.capability);
        for (auto& warning :
             compareParameterTypes(trial_.parameterTypes, parameterTypes(edit.symbol))) {
            trial_.warnings.push_back(std::move(warning));
        }
        trial_.editedName = demangle(edit.symbol);
        request_.code = std::move(edit.code);
        saved::Kernel& kernel = request_.edit = saved_;
        kernel.symbol = edit.symbol;
        kernel.grid = options_.grid.value_or(saved_.grid);
        kernel.block = options_.block.value_or(saved_.block);
        kernel.dynamicShared = options_.dynamicShared.value_or(saved_.dynamicShared);
        if (!options_.source.file.empty()) {
            kernel.origin = fs::absolute(options_.source.file);
        }
        if (!options_.output.empty()) {
            request_.editedLaunchFile = files_.folder().nodeFile(1);
        }
    }

    saved::TrialResult ask(ReplayerProcess& replayer) const {
        const ReplayReport report = replayer.run(bytesOfJob(request_));
        const fs::path file = replayer.folder() / saved::trialResultFile;
        if (fs::exists(file)) {
            return saved::readArchive<saved::TrialResult>(file);
        }
        fail("Launch {} cannot be replayed. {}", launch_.id,
             report.failure.empty() ? report.ending : report.failure);
    }

    /// A speed-up means nothing if the saved kernel does other work than it did in the program.
    void checkReplayIsFaithful() {
        saved::TrialResult& result = trial_.result;
        if (result.before.times.empty() || (hasEdit() && result.after.times.empty())) {
            fail("Launch {} was replayed, but CUPTI gave no times for it. Another profiler may be "
                 "in the way; \"warpglass doctor\" checks this machine.",
                 launch_.id);
        }
        const LaunchProfile* profile = session_.profileOf(launch_.id);
        const Method method = profile ? profile->method : Method();
        // A few float atomics may fall in the same order in all of these runs.
        result.before.outputVaries = result.before.outputVaries || method.outputVaries;
        if (!result.matchesProgram && !result.before.outputVaries) {
            fail("Launch {} cannot be replayed: alone, it writes other bytes than it did in the "
                 "program. {}",
                 launch_.id, method.whyNotReplayed);
        }
        if (!method.whyNotReplayed.empty()) {
            trial_.warnings.push_back("The analysis did not replay this launch. " +
                                      method.whyNotReplayed);
        }
    }

    void warnOfEdit() {
        const saved::TrialResult& result = trial_.result;
        if (result.hasSameCode && !options_.source.file.empty() && !hasShapeFlags()) {
            trial_.warnings.push_back(fmt::format(
                "The kernel in {} has the same machine code as the saved one. Was it rebuilt?",
                options_.source.file.filename().string()));
        }
        std::vector<std::string> lost;
        std::ranges::transform(result.lostVariables, std::back_inserter(lost), demangle);
        if (!lost.empty()) {
            trial_.warnings.push_back(fmt::format(
                "The edited code lacks these variables, so it does not get their values: {}.",
                join(lost, ", ")));
        }
    }

    const Session& session_;
    const TrialOptions& options_;
    Event launch_;
    int device_;
    Command command_;
    Environment environment_;
    TrialFolder files_;
    const saved::Kernel& saved_;
    int replayers_ = 0; ///< That have been started.
    saved::TrialRequest request_;
    saved::Trial trial_;
};

} // namespace

saved::Trial runTrial(const Session& session, const TrialOptions& options,
                      const ProgressCallback& progress) {
    std::optional<TemporaryFolder> drafts;
    if (!options.output.empty()) {
        checkOutput(options.output, options.replace);
        drafts.emplace(options.output.string() + ".draft-");
    }
    TrialSteps steps(session, options);
    steps.compare();
    if (drafts) {
        const fs::path draft = drafts->path() / "session";
        steps.analyse(draft, progress);
        publishFile(draft, options.output, options.replace);
    }
    return steps.trial();
}

int capabilityOfLaunch(const Trace& trace, LaunchId launch) {
    const Device* device = trace.deviceOf(trace.trackOf(launchToTry(trace, launch)));
    if (!device) {
        fail("The session does not say which GPU launch {} ran on.", launch);
    }
    return static_cast<int>(device->properties.major * 10 + device->properties.minor);
}

} // namespace wg
