// The form beside the bank map, in which the user tries another layout for a shared array.
#pragma once

#include "core/memory/layout.h"
#include "ui/common/widgets.h"
#include "ui/document/document.h"

class QComboBox;
class QFormLayout;
class QSpinBox;

namespace wg::ui {

/// The array behind a shared access, to correct, and a padding or swizzle to try on it.
class LayoutEditor : public QWidget {
public:
    /// `changed` is called whenever moved() may give another answer.
    explicit LayoutEditor(Action changed);

    /// Keeps the user's entries while the sites are of the same array.
    void setSite(const LaunchPointer& launch, const AccessSite& site);

    /// The pattern under the layout that is being tried, if one is.
    std::optional<LanePattern> moved(const LanePattern& pattern) const;

private:
    enum Mode : std::uint8_t { AsRecorded, Padding, Swizzle }; ///< The entries of mode_, in order.

    QSpinBox* addNumber(const QString& label, const QString& suffix, int least, int most,
                        void (LayoutEditor::*onChange)());

    /// Fills in the array as it was inferred, and the usual padding and swizzle for it.
    void fillDefaults();
    void fillLayout(const Layout& layout);

    /// Takes the array from the fields.
    void correctArray();
    void findBest();
    void showNoCure();

    /// Predicts what the layout in the fields would do, or says why it cannot be used.
    void tryLayout();
    std::optional<Layout> chosenLayout() const;

    /// The fields count bits of an element's index, and a Layout those of a byte's offset. This is
    /// the difference.
    int elementBits() const;

    Action changed_;
    LaunchPointer launch_; ///< Owns the sites.
    const AccessSite* site_ = nullptr;
    SharedArray array_;
    int unit_ = bankBytes; ///< The bytes of what the fields call an element.
    QFormLayout* form_;
    QLabel* inference_ = makeMutedLabel();
    QComboBox* mode_;
    QSpinBox *begin_, *length_, *row_; ///< The array.
    QSpinBox *every_, *pad_;           ///< A padding.
    QSpinBox *bits_, *from_, *into_;   ///< A swizzle.
    QBoxLayout* result_;
    Background working_;
    bool filling_ = false; ///< The program, and not the user, is changing the fields.
};

} // namespace wg::ui
