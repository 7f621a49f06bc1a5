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

    void stepHotspot(int by);
    void openInEditor();

private:
    void connectPanes();
    void load();
    void listHotspots();
    void showFile(const std::string& path);
    void showNotice();
    void followRow();
    void chooseSourceLine(int line);
    void describeRow(const InstructionRow& row);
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
    CodePane* lastUsed_ = source_;
    QBoxLayout* footer_ = makeRow({}, 4);
    SourceFile file_;
    bool keepsFile_ = false;
};

} // namespace wg::ui
