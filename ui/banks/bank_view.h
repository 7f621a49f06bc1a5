// The bank map: choose one of a launch's memory instructions and one of its lane patterns, and see
// where the lanes land.
#pragma once

#include "core/base/files.h"
#include "ui/banks/lane_picture.h"
#include "ui/banks/layout_editor.h"
#include "ui/document/launch_view.h"

namespace wg::ui {

/// The selected access, lane by lane.
class BankView : public LaunchView {
public:
    explicit BankView(Document& document);

    bool hasPicture() const { return !patterns_.empty(); }
    /// `format` is "png" or "svg".
    void savePicture(const fs::path& path, std::string_view format) const;

private:
    struct Access {
        std::size_t row; ///< In the launch's profile.
        const AccessSite* site;
    };

    void load();
    void followRow();

    /// The index of the access to show for a selected row: its own, else one on its line, else the
    /// one that is shown.
    int accessFor(std::size_t row) const;
    const AccessSite& shownSite() const;
    void showAccess();
    void listPatterns(const AccessSite& site);
    void showPattern();

    std::vector<Access> accesses_; ///< The entries of accessList_, the most wasteful first.
    std::vector<const LanePattern*> patterns_; ///< The entries of patternList_, the worst first.
    bool showsPrediction_ = false; ///< The picture is of the layout that the editor tries.
    QComboBox* accessList_;
    QComboBox* patternList_;
    QLabel* sentence_ = makeHeading({});
    QLabel* totals_ = makeMutedLabel();
    LanePicture* picture_ = new LanePicture;
    LayoutEditor* editor_;
    QWidget* editorArea_;
};

} // namespace wg::ui
