// The Source view. It holds no selection of its own: choosing a line selects one of its
// instructions in the Document, and both panes then follow that.
#pragma once

#include "core/code/diagnosis.h"
#include "ui/document/launch_view.h"
#include "ui/source/code_pane.h"

class QComboBox;
class QLineEdit;

namespace wg::ui {

/// Source and SASS side by side, joined by file and line.
class SourceView : public LaunchView {
public:
    explicit SourceView(Document& document);

    /// Selects the hotspot that is `by` places on in the list, wrapping around.
    void stepHotspot(int by);
    void openInEditor();

private:
    void connectPanes();

    // Showing a launch.
    void load();
    void listFiles();
    void listHotspots();
    void showFile(const std::string& path);

    /// Says above the panes why lines or text are missing, if they are.
    void showNotice();

    // Following the selected instruction.
    void followRow();

    /// The entry of hotspots_ that is on a row's line, or -1.
    int hotspotOf(std::size_t row) const;
    void describeRow(const InstructionRow& row);

    // What the user does.
    void chooseFile(int index);
    void chooseSourceLine(int line);
    void find(bool forwards);
    void activate(const CodePane& pane);
    void locateFile();

    const LaunchProfile& profile() const { return document_.launch()->facts.profile; }

    QComboBox* files_;
    QComboBox* hotspots_;
    QLineEdit* search_;
    QWidget* editorButton_;
    QWidget* notice_ = new QWidget;
    CodePane* source_ = new CodePane("Source pane");
    CodePane* sass_ = new CodePane("SASS pane");
    CodePane* lastUsed_ = source_; ///< Where a search begins.
    QBoxLayout* footer_ = makeRow({}, 4);
    /// The entries of files_. A path that is not UTF-8 would not survive as a QString.
    std::vector<std::string> paths_;
    SourceFile file_; ///< The one that is shown.
    /// The user has chosen in this file, so it stays even if the instruction is inlined from
    /// another.
    bool keepsFile_ = false;
};

} // namespace wg::ui
