// The life of sessions in the window: recording, opening, analysing, saving, and the baselines.
#pragma once

#include "core/session/session_file.h"
#include "ui/document/document.h"
#include "ui/record/launch_settings.h"
#include "ui/record/recorder_process.h"

namespace wg::ui {

/// A user's file changes only when it is saved: recording and analysis work in a scratch folder.
class Workspace : public QObject {
    Q_OBJECT

public:
    /// `window` is the parent of the dialogs.
    Workspace(Document& document, QWidget* window);

    RecorderProcess& recorder() { return recorder_; }
    const QString& name() const { return name_; }
    bool isUnsaved() const { return unsaved_; }
    bool isBusy() const { return recorder_.isRunning() || loading_.isBusy(); }
    static QStringList recentFiles();

    /// Sessions or other profilers' files, which are merged if there are several.
    void openFiles(const QStringList& paths);
    /// A file is opened; a program goes to the launch dialog.
    void openAny(const QString& path, const QStringList& arguments = {});
    /// Makes or fetches the session of a recording that was cut off, and opens it.
    void recover(const fs::path& folder);
    void chooseSession();
    void chooseProgram();
    /// Live on a machine that can record, else the recorded one.
    void openTour();

    void analyze(LaunchId launch, const std::set<Measurement>& measurements);
    void runAgain();
    void stop();

    bool save();
    bool saveAs();
    /// Whether all that is unsaved has been saved, or may be dropped.
    bool confirmQuit();

    struct Baseline {
        QString name;
        fs::path file;
        bool unsaved = false;
    };
    const std::vector<Baseline>& baselines() const { return baselines_; }
    const Baseline* baseline() const {
        return baselines_.empty() ? nullptr : &baselines_[baseline_];
    }
    void chooseBaseline();
    void addBaseline(Baseline baseline);
    void selectBaseline(std::size_t index);
    void saveBaseline();

Q_SIGNALS:
    /// The name, or whether it is saved or busy.
    void stateChanged();
    void working(const QString& text);
    void baselineChanged();
    void recentFilesChanged();

private:
    LaunchSettings settingsOfSession() const;
    void askToLaunch(const LaunchSettings& initial);
    void openSession(const QString& path, bool isTour = false);
    void record(const LaunchSettings& settings, bool keepsBaseline);
    void runRecorder(const QStringList& arguments, const QString& input, const fs::path& output,
                     const std::function<void()>& worked);
    void load(const fs::path& file, LaunchId launch, const std::function<void()>& adopt,
              const std::function<void()>& then = {}, const std::function<void()>& prepare = {});
    void adoptUnnamed(const QString& name, bool unsaved);
    bool confirmDrop();
    /// Whether the session has a program, and the user agrees to its command.
    bool mayRunAgain();
    bool write(const fs::path& from, const QString& to);
    bool saveTo(const QString& path);
    void remember(const QString& path);
    fs::path newScratchFile();

    Document& document_;
    QWidget* window_;
    std::optional<TemporaryFolder>
        scratch_; ///< Before the recorder, which must have ended when it goes.
    int scratchFiles_ = 0;
    RecorderProcess recorder_;
    Background loading_;

    fs::path file_; ///< What the window shows.
    QString savedPath_, name_;
    bool unsaved_ = false;
    LaunchSettings
        launched_; ///< For what the session does not hold: how the analysis was narrowed.
    int recordings_ = 0;
    std::vector<Baseline> baselines_;
    std::size_t baseline_ = 0;
};

} // namespace wg::ui
