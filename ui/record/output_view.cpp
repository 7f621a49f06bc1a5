#include "ui/record/output_view.h"

#include "core/record/program/consent.h"
#include "ui/common/theme.h"

#include <QPlainTextEdit>
#include <QRegularExpression>
#include <QScrollBar>

namespace wg::ui {

OutputView::OutputView(Document& document, RecorderProcess& recorder) : text_(new QPlainTextEdit) {
    constexpr int keptLines = 20'000;
    text_->setObjectName("Program output");
    text_->setAccessibleName("Program output");
    text_->setReadOnly(true);
    text_->setFont(codeFont());
    text_->setFrameShape(QFrame::NoFrame);
    text_->setMaximumBlockCount(keptLines);
    makeColumn(content())->addWidget(text_);
    setFocusProxy(text_);
    showReason("No output yet", "What the program prints appears here while it is recorded.");

    connect(&recorder, &RecorderProcess::started, text_, &QPlainTextEdit::clear);
    connect(&recorder, &RecorderProcess::printed, this,
            [this](const QString& text) { append(text, Program); });
    connect(&recorder, &RecorderProcess::warned, this,
            [this](const QString& text) { append(text, Warning); });
    connect(&recorder, &RecorderProcess::stepped, this,
            [this](int step, int steps, const QString& text) {
                append((steps > 0 ? QString("[%1/%2] ").arg(step).arg(steps) : "") + text, Remark);
            });
    connect(&document, &Document::openedFromFile, this,
            [this, &document] { describe(document.open()->session.recording); });
}

void OutputView::append(const QString& text, Voice voice) {
    static const QRegularExpression terminalCodes("\x1b\\[[0-9;?]*[A-Za-z]|\r(?=\n)");
    constexpr qsizetype longestLine = 4000, largestPiece = 200'000;
    auto* bar = text_->verticalScrollBar();
    const bool follows = bar->value() == bar->maximum();
    QTextCursor cursor(text_->document());
    cursor.movePosition(QTextCursor::End);
    if (cursor.positionInBlock() > (voice == Program ? longestLine : 0)) {
        cursor.insertBlock();
    }
    QTextCharFormat format;
    // These two read well in both themes.
    if (voice != Program) {
        format.setForeground(voice == Warning ? QColor(0xD2691E) : QColor(0x7C8792));
    }
    cursor.insertText(
        text.right(largestPiece).remove(terminalCodes) + (voice == Program ? "" : "\n"), format);
    if (follows) {
        bar->setValue(bar->maximum());
    }
    showContent();
}

void OutputView::describe(const Recording& recording) {
    text_->clear();
    const Command& command = recording.command;
    const std::string when = recording.recordedAt.empty() ? "" : " at " + recording.recordedAt;
    append(qs(command.program.empty()
                  ? fmt::format(
                        "This session was made from other files, recorded{}. They hold no output.",
                        when.empty() ? " at an unknown time" : when)
                  : fmt::format("{}\nRecorded in {}{}{}, by Warpglass {}. Exit status {}.",
                                describeCommandLine(command), command.directory,
                                command.host.empty() ? "" : " on " + command.host, when,
                                recording.recordedBy, recording.exitStatus)),
           Remark);
    for (const auto& note : recording.notes) {
        append(qs(note), Warning);
    }
    for (const auto& run : recording.measurements) {
        append(qs(fmt::format("The {} pass took {}.", nameOf(run.measurement),
                              formatTime(run.seconds * 1e9))),
               Remark);
        if (!run.failure.empty()) {
            append(qs(run.failure), Warning);
        }
        append(qs(run.log), Program);
    }
    text_->moveCursor(QTextCursor::Start);
}

} // namespace wg::ui
