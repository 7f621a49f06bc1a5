#pragma once

#include <QString>

#include <functional>

class QWidget;

namespace wg::ui {

/// `filters` are like "Text (*.txt);;Tables (*.csv)". A name without an ending gets the chosen
/// filter's. Empty if the user cancels.
QString askWhereToWrite(QWidget* parent, const QString& title, const QString& suggestion,
                        const QString& filters);

/// Shows what `work` throws.
void attempt(QWidget* parent, const QString& failure, const std::function<void()>& work);

} // namespace wg::ui
