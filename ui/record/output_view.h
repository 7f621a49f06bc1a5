// The Output view: what the program prints and how the recording goes; for an opened session, how
// it was made.
#pragma once

#include "ui/common/widgets.h"
#include "ui/document/document.h"
#include "ui/record/recorder_process.h"

class QPlainTextEdit;

namespace wg::ui {

class OutputView : public View {
public:
    OutputView(Document& document, RecorderProcess& recorder);

private:
    /// Who speaks. Our own words get a colour and a line of their own.
    enum Voice : std::uint8_t { Program, Remark, Warning };
    void append(const QString& text, Voice voice);
    void describe(const Recording& recording);

    QPlainTextEdit* text_;
};

} // namespace wg::ui
