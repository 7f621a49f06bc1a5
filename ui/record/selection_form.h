// The launch dialog's page that says which part of the run is recorded.
#pragma once

#include "core/session/session.h"

#include <QComboBox>
#include <QWidget>

class QCheckBox;
class QDoubleSpinBox;
class QLineEdit;
class QSpinBox;

namespace wg::ui {

class SelectionForm : public QWidget {
public:
    explicit SelectionForm(const Selection& initial);
    Selection selection() const;

private:
    QCheckBox *waits_, *hostSources_, *hang_, *wholeGraphs_, *gpuMetrics_;
    QComboBox* hostDetail_ = new QComboBox;
    QLineEdit* range_;
    QDoubleSpinBox *delay_, *duration_;
    QSpinBox *skip_, *count_;
};

/// A field for a time, which shows the text `zero` in place of 0.
QDoubleSpinBox* makeSecondsField(double seconds, const QString& zero);

} // namespace wg::ui
