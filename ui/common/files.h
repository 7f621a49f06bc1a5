// Asking where to write a file, and telling the user when writing it fails.
#pragma once

#include <QString>

#include <functional>

class QWidget;

namespace wg::ui {

/// `filters` are like "Text (*.txt);;Tables (*.csv)". A name without an ending gets the chosen
/// filter's. Empty if the user cancels.
QString askWhereToWrite(QWidget* parent, const QString& title, const QString& suggestion,
                        const QString& filters);

/// Runs `work`, and shows what it throws under the title `failure`.
void attempt(QWidget* parent, const QString& failure, const std::function<void()>& work);

} // namespace wg::ui
