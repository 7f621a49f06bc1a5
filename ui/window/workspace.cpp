#include "ui/window/workspace.h"

#include "core/base/process.h"
#include "core/exchange/import.h"
#include "core/record/machine/driver.h"
#include "core/record/program/consent.h"
#include "core/record/recorder.h"
#include "ui/common/widgets.h"
#include "ui/record/launch_dialog.h"
#include "ui/window/questions.h"

#include <QDir>
#include <QSettings>

namespace wg::ui {

namespace {

fs::path cutOffFolder() {
    return stateFolder() / "cut-off";
}

/// What names a job on another host must outlast the scratch folder. Returns the failure with its
/// new place.
QString keepRemoteJob(const fs::path& output, QString failure) {
    const fs::path folder = output.string() + partialExtension;
    if (std::error_code ignored; !fs::exists(folder / "remote", ignored)) {
        return failure;
    }
    try {
        const Command command = loadSession(folder / "command", Events::Skip).recording.command;
        const fs::path kept =
            cutOffFolder() /
            fmt::format("{}-{}{}{}", fs::path(command.arguments.at(0)).filename().string(),
                        uniqueName().substr(0, 4), sessionExtension, partialExtension);
        fs::create_directories(kept);
        fs::copy(folder, kept);
        PartialFolder::reopen(kept);
        PartialFolder::reopen(folder).remove();
        return failure.section(" Fetch it with", 0, 0) +
               " Fetch it with File > Recover, now or after a restart.";
    } catch (const std::exception& error) {
        return failure + " Do that before you close this window. " + error.what();
    }
}

/// A file on a disk without permissions may be marked as executable too.
bool startsLikeProgram(const QString& path) {
    QFile file(path);
    const QByteArray start = file.open(QIODevice::ReadOnly) ? file.read(4) : "#!";
    return start.startsWith("#!") || start == "\177ELF";
}

} // namespace

Workspace::Workspace(Document& document, QWidget* window) : document_(document), window_(window) {
    connect(&document, &Document::programWanted, this, &Workspace::chooseProgram);
    connect(&document, &Document::analysisWanted, this, &Workspace::analyze);
}

QStringList Workspace::recentFiles() {
    return QSettings().value("recent").toStringList();
}

void Workspace::remember(const QString& path) {
    constexpr qsizetype longestList = 8;
    QStringList files = QStringList{path} + recentFiles();
    files.removeDuplicates();
    QSettings().setValue("recent", files.mid(0, longestList));
    Q_EMIT recentFilesChanged();
}

fs::path Workspace::newScratchFile() {
    try {
        if (!scratch_) {
            scratch_.emplace();
        }
        return scratch_->path() / (std::to_string(++scratchFiles_) + sessionExtension);
    } catch (const std::exception& error) {
        showError(window_, "There is nowhere to record",
                  error.what() + QString(" Set TMPDIR to a folder that can be written."));
        return {};
    }
}

void Workspace::openAny(const QString& path, const QStringList& arguments) {
    if (isBusy()) {
        return;
    }
    const QFileInfo file(path);
    if (file.isDir()) {
        return recover(file.canonicalFilePath().toStdString());
    }
    const bool isProgram = file.exists()
                               ? file.isFile() && file.isExecutable() && startsLikeProgram(path)
                               : !path.contains('/') && !path.contains('.');
    if (isProgram) {
        askToLaunch({file.exists() ? file.absoluteFilePath() : path, arguments,
                     path.startsWith('/') && arguments.isEmpty() ? "" : QDir::currentPath()});
    } else {
        openFiles(QStringList{path} + arguments);
    }
}

void Workspace::adoptUnnamed(const QString& name, bool unsaved) {
    name_ = name;
    savedPath_.clear();
    unsaved_ = unsaved;
    launched_ = {};
}

void Workspace::openFiles(const QStringList& paths) {
    if (paths.isEmpty() || isBusy() || !confirmDrop()) {
        return;
    }
    const QFileInfo first(paths.front());
    if (paths.size() == 1 &&
        (!first.isReadable() || !first.isFile() || isSession(first.filePath().toStdString()))) {
        return openSession(first.absoluteFilePath());
    }
    std::vector<NamedFile> files;
    for (const auto& path : paths) {
        files.push_back({path.toStdString(), path.toStdString()});
    }
    const fs::path session = newScratchFile();
    if (session.empty()) {
        return;
    }
    load(
        session, 0,
        [=, this] {
            adoptUnnamed(first.fileName() + (paths.size() > 1
                                                 ? QString(" and %1 more").arg(paths.size() - 1)
                                                 : ""),
                         false);
            if (paths.size() == 1) {
                remember(first.absoluteFilePath());
            }
        },
        [this] { Q_EMIT document_.openedFromFile(); }, [=] { importFiles(files, "", session); });
}

void Workspace::recover(const fs::path& folder) {
    if (isBusy() || !confirmDrop()) {
        return;
    }
    const bool hasPlace = folder.parent_path() != fs::weakly_canonical(cutOffFolder());
    const fs::path output = hasPlace ? fs::path(folder).replace_extension() : newScratchFile();
    if (output.empty()) {
        return;
    }
    runRecorder({"import", "--progress", qs(folder.string()), "-o", qs(output.string())}, {}, {},
                [=, this] {
                    if (fs::exists(folder)) {
                        return;
                    }
                    if (hasPlace) {
                        return openSession(qs(output.string()));
                    }
                    load(output, 0,
                         [=, this] { adoptUnnamed(qs(folder.stem().stem().string()), true); });
                });
    Q_EMIT working("Recovering the recording");
}

void Workspace::chooseSession() {
    openFiles(askFilesToOpen(window_, recentFiles().value(0)));
}

void Workspace::chooseProgram() {
    // A stranger's command is not put where one click would run it.
    const auto& open = document_.open();
    askToLaunch(open && hasConsent(open->session.recording.command) ? settingsOfSession()
                                                                    : LaunchDialog::remembered());
}

LaunchSettings Workspace::settingsOfSession() const {
    LaunchSettings settings = LaunchSettings::of(document_.open()->session);
    settings.kernel = launched_.kernel;
    settings.endsEarly = launched_.endsEarly;
    return settings;
}

void Workspace::askToLaunch(const LaunchSettings& initial) {
    auto* dialog = new LaunchDialog(initial, window_);
    connect(dialog, &QDialog::finished, this, [this, dialog](int result) {
        if (result == QDialog::Accepted && confirmDrop()) {
            record(dialog->settings(), false);
        }
        dialog->deleteLater();
    });
    dialog->open();
}

void Workspace::openTour() {
    if (isBusy() || !confirmDrop()) {
        return;
    }
    const auto findTour = []() -> fs::path {
        if (runForOutput(installationRoot() / "bin/warpglass", {"doctor"}).status != 0) {
            return {};
        }
        return examplesFolder() / (cudaInUse() == Cuda::V12 ? "tour-12" : "tour");
    };
    loading_.run(
        findTour,
        [this](const fs::path& program) {
            if (!program.empty()) {
                record({qs(program.string()), {}, qs(examplesFolder().string())}, false);
            } else {
                openSession(qs((examplesFolder() / "tour.warpglass").string()), true);
            }
        },
        [this](const QString& why) {
            Q_EMIT stateChanged();
            showError(window_, "The tour cannot start", why);
        });
    Q_EMIT working("Looking for a GPU");
}

void Workspace::openSession(const QString& path, bool isTour) {
    load(
        path.toStdString(), 0,
        [this, path, isTour] {
            adoptUnnamed(isTour ? "The tour (a recording: this machine cannot record)"
                                : QFileInfo(path).fileName(),
                         false);
            if (!isTour) {
                remember(savedPath_ = path);
            }
        },
        [this] { Q_EMIT document_.openedFromFile(); });
}

void Workspace::load(const fs::path& file, LaunchId launch, const std::function<void()>& adopt,
                     const std::function<void()>& then, const std::function<void()>& prepare) {
    loading_.run(
        [file, prepare] {
            if (prepare) {
                prepare();
            }
            return std::make_shared<const OpenSession>(loadSession(file));
        },
        [=, this](SessionPointer session) {
            adopt();
            file_ = file;
            document_.setSession(std::move(session), launch);
            Q_EMIT stateChanged();
            if (then) {
                then();
            }
        },
        [this](const QString& why) {
            Q_EMIT stateChanged();
            showError(window_, "The session cannot be opened", why);
        });
    Q_EMIT working("Opening the session");
}

void Workspace::runRecorder(const QStringList& arguments, const QString& input,
                            const fs::path& output, const std::function<void()>& worked) {
    connect(
        &recorder_, &RecorderProcess::finished, this,
        [=, this](const QString& failure) {
            if (!failure.isEmpty()) {
                showError(window_,
                          output.empty() ? "The recording cannot be recovered"
                                         : "The program could not be profiled",
                          keepRemoteJob(output, failure));
            }
            worked();
            Q_EMIT stateChanged();
        },
        Qt::SingleShotConnection);
    recorder_.start(arguments, input);
    Q_EMIT working("Starting the program");
}

void Workspace::record(const LaunchSettings& settings, bool keepsBaseline) {
    const fs::path output = newScratchFile();
    if (output.empty()) {
        return;
    }
    const auto adopt = [this, settings, keepsBaseline] {
        if (keepsBaseline) {
            addBaseline({name_, file_, unsaved_});
        }
        adoptUnnamed(QFileInfo(settings.program).fileName() + QString("-%1").arg(++recordings_),
                     true);
        launched_ = settings;
    };
    runRecorder(settings.recorderArguments(qs(output.string())),
                settings.host.isEmpty() ? settings.input : "", output, [=, this] {
                    // The timeline is saved before the other passes, so there may be a session even
                    // after a failure.
                    if (fs::exists(output)) {
                        load(output, 0, adopt, [this, keepsBaseline] {
                            Q_EMIT document_.viewWanted(keepsBaseline ? ViewId::Compare
                                                                      : ViewId::Source);
                        });
                    }
                });
    Q_EMIT document_.viewWanted(ViewId::Output);
}

bool Workspace::mayRunAgain() {
    const Command& command = document_.open()->session.recording.command;
    try {
        checkHasProgram(command);
    } catch (const std::exception& error) {
        showError(window_, "There is nothing to run", error.what());
        return false;
    }
    if (hasConsent(command)) {
        return true;
    }
    if (!askConsent(window_, qs(describeForConsent(command)))) {
        return false;
    }
    rememberConsent(command);
    return true;
}

void Workspace::runAgain() {
    if (isBusy() || !document_.open() || !mayRunAgain()) {
        return;
    }
    record(settingsOfSession(), true);
}

void Workspace::analyze(LaunchId launch, const std::set<Measurement>& measurements) {
    if (isBusy() || !mayRunAgain()) {
        return;
    }
    const fs::path copy = newScratchFile();
    if (copy.empty() || !write(file_, qs(copy.string()))) {
        return;
    }
    QStringList arguments{"analyze", "--progress", "--yes", qs(copy.string())};
    if (launch != 0) {
        arguments << "--launch" << QString::number(launch);
    }
    for (const Measurement measurement : measurements) {
        arguments << "--passes" << qs(nameOf(measurement));
    }
    runRecorder(arguments, {}, copy, [this, copy, launch, before = fs::last_write_time(copy)] {
        if (std::error_code ignored; fs::last_write_time(copy, ignored) <= before) {
            return static_cast<void>(fs::remove(copy, ignored));
        }
        load(copy, document_.launch() ? document_.launch()->facts.id : launch, [this] {
            if (std::error_code ignored; file_.parent_path() == scratch_->path()) {
                fs::remove(file_, ignored);
            }
            unsaved_ = true;
        });
    });
}

void Workspace::stop() {
    recorder_.stop();
    loading_.cancel();
    Q_EMIT stateChanged();
}

bool Workspace::write(const fs::path& from, const QString& to) {
    const QString failure = runBehindProgress(window_, "Writing the session…",
                                              [&] { copyAtomically(from, to.toStdString()); });
    if (!failure.isEmpty()) {
        showError(window_, "The session cannot be written", failure);
    }
    return failure.isEmpty();
}

bool Workspace::saveTo(const QString& path) {
    if (path.isEmpty() || !write(file_, path)) {
        return false;
    }
    savedPath_ = path;
    name_ = QFileInfo(path).fileName();
    unsaved_ = false;
    remember(path);
    Q_EMIT stateChanged();
    return true;
}

bool Workspace::save() {
    return savedPath_.isEmpty() ? saveAs() : !unsaved_ || saveTo(savedPath_);
}

bool Workspace::saveAs() {
    return saveTo(askWhereToSave(window_, !savedPath_.isEmpty() ? savedPath_
                                          : unsaved_            ? name_
                                          : name_.startsWith("The tour")
                                              ? "tour"
                                              : QFileInfo(name_).baseName()));
}

bool Workspace::confirmDrop() {
    if (!unsaved_) {
        return true;
    }
    const auto answer = askToSave(window_, name_);
    return answer == SaveAnswer::Discard || (answer == SaveAnswer::Save && save());
}

bool Workspace::confirmQuit() {
    if (recorder_.isRunning() && !askToStop(window_)) {
        return false;
    }
    if (!confirmDrop()) {
        return false;
    }
    const auto unsaved = std::ranges::count_if(baselines_, &Baseline::unsaved);
    return unsaved == 0 || askToDropBaselines(window_, unsaved);
}

void Workspace::chooseBaseline() {
    const QString path = askSessionToOpen(window_, "Open Baseline", recentFiles().value(0));
    if (path.isEmpty()) {
        return;
    }
    addBaseline({QFileInfo(path).fileName(), path.toStdString()});
    Q_EMIT document_.viewWanted(ViewId::Compare);
}

void Workspace::addBaseline(Baseline baseline) {
    baselines_.push_back(std::move(baseline));
    selectBaseline(baselines_.size() - 1);
}

void Workspace::selectBaseline(std::size_t index) {
    baseline_ = index;
    Q_EMIT baselineChanged();
}

void Workspace::saveBaseline() {
    const QString path = askWhereToSave(window_, baseline()->name);
    if (path.isEmpty() || !write(baseline()->file, path)) {
        return;
    }
    baselines_[baseline_] = {QFileInfo(path).fileName(), baseline()->file};
    remember(path);
    Q_EMIT baselineChanged();
}

} // namespace wg::ui
