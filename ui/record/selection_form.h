#pragma once

#include "core/session/session.h"

#include <QWidget>

class QCheckBox;
class QDoubleSpinBox;
class QLineEdit;
class QSpinBox;

namespace wg::ui {

/// Which part of the run is recorded.
class SelectionForm : public QWidget {
public:
    explicit SelectionForm(const Selection& initial);
    Selection selection() const;

private:
    QCheckBox *waits_, *stacks_, *hang_;
    QLineEdit* range_;
    QDoubleSpinBox *delay_, *duration_;
    QSpinBox *skip_, *count_;
};

/// A time for which 0 means `zero`.
QDoubleSpinBox* makeSecondsField(double seconds, const QString& zero);

} // namespace wg::ui
