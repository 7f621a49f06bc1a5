#include "ui/banks/bank_view.h"

#include "core/memory/access_text.h"
#include "core/memory/host_warp.h"
#include "core/report/tables.h"
#include "ui/export/pictures.h"

#include <QComboBox>
#include <QSplitter>

namespace wg::ui {
namespace {

const char* unitOf(const AccessSite& site) {
    return site.kind.space == Space::Shared ? "wavefront" : "sector";
}

std::string describeTotals(const LaunchProfile& profile, const AccessSite& site) {
    const AccessTotals& totals = site.totals;
    std::string text =
        fmt::format("All {} of this instruction: ", counted(totals.accesses, "access", "accesses"));
    if (!site.modelled) {
        text = "The bank model does not know what this instruction costs, so its figure elsewhere "
               "is CUPTI's. The "
               "picture shows only where its lanes land.";
    } else if (site.kind.space == Space::Shared) {
        text += describe(splitEfficiency(totals)) + ".";
    } else {
        text +=
            fmt::format("{} B asked for; moved {}.", formatCount(totals.lanes * site.kind.bytes),
                        describeTransactions(totals));
    }
    return profile.blockStride > 1
               ? text + fmt::format(" Scaled up from one block in {}.", profile.blockStride)
               : text;
}

} // namespace

BankView::BankView(Document& document)
    : LaunchView(document), accessList_(makeComboBox("Access", 56)),
      patternList_(makeComboBox("Pattern", 52)),
      editor_(new LayoutEditor([this] { showPattern(); })), editorArea_(makeScrolling(editor_)) {
    sentence_->setObjectName("Lane sentence");
    auto* page = new QWidget;
    auto* left = makeColumn(page, 8, 2);
    left->addWidget(sentence_);
    left->addWidget(totals_);
    left->addWidget(picture_, 1);
    auto* splitter = new QSplitter;
    splitter->addWidget(makeScrolling(page));
    splitter->addWidget(editorArea_);
    splitter->setSizes({2300, 1000});
    auto* column = makeColumn(content(), 0, 0);
    column->addLayout(makeRow({accessList_, patternList_, nullptr}, 3));
    column->addWidget(splitter, 1);
    setFocusProxy(accessList_);

    connect(accessList_, &QComboBox::activated, this,
            [this](int index) { document_.selectRow(accesses_[index].row); });
    connect(patternList_, &QComboBox::activated, this, &BankView::showPattern);
    connect(&document, &Document::launchChanged, this, &BankView::load);
    connect(&document, &Document::rowChanged, this, &BankView::followRow);
    load();
}

void BankView::savePicture(const fs::path& path, std::string_view format) const {
    saveBankMap(picture_->pattern(), picture_->kind(),
                (totals_->isHidden() ? "Predicted for another layout. Recorded: " : "") +
                    accessList_->currentText(),
                path, format);
}

void BankView::load() {
    accesses_.clear();
    patterns_.clear();
    accessList_->clear();
    if (explainNoLaunch()) {
        return;
    }
    const LaunchProfile& profile = document_.launch()->facts.profile;
    if (!profile.has(Measurement::Addresses)) {
        return offerAnalysis("No lane addresses for this launch",
                             "The bank map shows which lanes collide, from the addresses pass.",
                             std::array{Measurement::Addresses});
    }
    for (std::size_t row = 0; row < profile.rows.size(); ++row) {
        for (const auto& site : profile.rows[row].sites) {
            if (!site.patterns.empty()) {
                accesses_.push_back({row, &site});
            }
        }
    }
    if (accesses_.empty()) {
        return showReason(
            "No memory access",
            "This launch made no access to shared or global memory by an ordinary load or store.");
    }
    std::ranges::stable_sort(accesses_, std::greater{}, [](const Access& access) {
        return std::pair(access.site->totals.transactions - access.site->totals.ideal,
                         access.site->totals.transactions);
    });
    for (const auto& [row, site] : accesses_) {
        const InstructionRow& found = profile.rows[row];
        const auto each = formatNumber(ratio(site->totals.transactions, site->totals.accesses));
        accessList_->addItem(qs(fmt::format(
            "{}{:04x}  {} {}: {} {}{}", found.location() ? describe(*found.location()) + "  " : "",
            found.instruction->offset, site->kind.space == Space::Shared ? "shared" : "global",
            describe(site->kind), each, unitOf(*site), each == "1" ? "" : "s")));
    }
    showContent();
}

/// The selected instruction, else an access on its line, else the one that is shown.
void BankView::followRow() {
    if (accesses_.empty() || !document_.row()) {
        return;
    }
    const auto& rows = document_.launch()->facts.profile.rows;
    const std::size_t selected = *document_.row();
    if (accessList_->currentIndex() < 0 || accesses_[accessList_->currentIndex()].row != selected) {
        auto found = std::ranges::find(accesses_, selected, &Access::row);
        if (found == accesses_.end()) {
            found = std::ranges::find_if(accesses_, [&](const Access& access) {
                return rows[access.row].location() == rows[selected].location();
            });
        }
        accessList_->setCurrentIndex(found != accesses_.end()
                                         ? static_cast<int>(found - accesses_.begin())
                                         : std::max(0, accessList_->currentIndex()));
    }
    showAccess();
}

void BankView::showAccess() {
    constexpr std::size_t longestList = 40;
    const AccessSite& site = *accesses_[accessList_->currentIndex()].site;
    patterns_ = {worstPattern(site)};
    for (const auto& pattern : site.patterns) {
        if (&pattern != patterns_.front() && patterns_.size() < longestList) {
            patterns_.push_back(&pattern);
        }
    }
    // One pattern's own share would make a cost look rare that all of them have.
    std::map<std::uint64_t, std::uint64_t> accessesByCost;
    for (const auto& pattern : site.patterns) {
        accessesByCost[costOf(pattern, site.kind).transactions] += pattern.count;
    }
    patternList_->clear();
    for (const auto* pattern : patterns_) {
        const auto cost = costOf(*pattern, site.kind).transactions;
        patternList_->addItem(qs(fmt::format(
            "{}: {}, like {}{} of accesses",
            patternList_->count() == 0 ? "Worst"
                                       : "Pattern " + std::to_string(patternList_->count() + 1),
            counted(cost, unitOf(site)), site.covered() < site.totals.accesses ? "≥ " : "",
            formatPercent(ratio(accessesByCost[cost], site.totals.accesses)))));
    }
    patternList_->setCurrentIndex(0);
    totals_->setText(qs(describeTotals(document_.launch()->facts.profile, site)));
    const bool editable = site.kind.space == Space::Shared && site.modelled;
    editorArea_->setVisible(editable);
    if (editable) {
        editor_->setSite(document_.launch(), site);
    }
    showPattern();
}

void BankView::showPattern() {
    if (patterns_.empty()) {
        return;
    }
    const AccessSite& site = *accesses_[accessList_->currentIndex()].site;
    const LanePattern& recorded = *patterns_[patternList_->currentIndex()];
    const auto moved = editorArea_->isHidden() ? std::nullopt : editor_->moved(recorded);
    picture_->setMap(moved.value_or(recorded), site.kind);
    sentence_->setText((moved ? "Predicted. " : "") + qs(picture_->map().sentence));
    totals_->setVisible(!moved);
}

} // namespace wg::ui
