#pragma once

#include <QKeyEvent>
#include <QLineEdit>
#include <QShortcut>

namespace wg::ui {

/// Ctrl+F within `view` goes to it. Enter finds the next match, and Shift+Enter the one before.
class SearchField : public QLineEdit {
public:
    SearchField(const QString& hint, QWidget* view, std::function<void(bool forwards)> find = {})
        : find_(std::move(find)) {
        setPlaceholderText(hint);
        setAccessibleName(hint);
        setClearButtonEnabled(true);
        setMaximumWidth(fontMetrics().horizontalAdvance(hint) +
                        14 * fontMetrics().averageCharWidth());
        if (hint.size() > 10) {
            setMinimumWidth(fontMetrics().horizontalAdvance(hint + "MMMM"));
        }
        new QShortcut(
            QKeySequence::Find, view, this,
            [this] {
                setFocus();
                selectAll();
            },
            Qt::WidgetWithChildrenShortcut);
    }

protected:
    void keyPressEvent(QKeyEvent* event) override {
        if (find_ && (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)) {
            find_(!event->modifiers().testFlag(Qt::ShiftModifier));
        } else {
            QLineEdit::keyPressEvent(event);
        }
    }

private:
    std::function<void(bool)> find_;
};

} // namespace wg::ui
