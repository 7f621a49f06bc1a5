// The field in which a view is searched or filtered.
#pragma once

#include <QKeyEvent>
#include <QLineEdit>
#include <QShortcut>

#include <functional>

namespace wg::ui {

/// Ctrl+F within `view` goes to it. Enter finds the next match, and Shift+Enter the one before.
class SearchField : public QLineEdit {
public:
    SearchField(const QString& hint, QWidget* view, std::function<void(bool forwards)> find = {})
        : find_(std::move(find)) {
        setPlaceholderText(hint);
        setAccessibleName(hint);
        setClearButtonEnabled(true);
        constexpr int spareCharacters = 14;
        constexpr int longestOneWordHint = 10; // a longer one explains, and must not be cut off
        setMaximumWidth(fontMetrics().horizontalAdvance(hint) +
                        spareCharacters * fontMetrics().averageCharWidth());
        if (hint.size() > longestOneWordHint) {
            setMinimumWidth(fontMetrics().horizontalAdvance(hint + "MMMM"));
        }
        const auto takeFocus = [this] {
            setFocus();
            selectAll();
        };
        new QShortcut(QKeySequence::Find, view, this, takeFocus, Qt::WidgetWithChildrenShortcut);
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
