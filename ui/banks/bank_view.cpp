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
               "is CUPTI's. The picture shows only where its lanes land.";
    } else if (site.kind.space == Space::Shared) {
        text += describe(splitEfficiency(totals)) + ".";
    } else {
        text +=
            fmt::format("{} B asked for; moved {}.", formatCount(totals.lanes * site.kind.bytes),
                        describeTransactions(totals));
    }
    if (profile.blockStride > 1) {
        text += fmt::format(" Scaled up from one block in {}.", profile.blockStride);
    }
    return text;
}

/// "tour.cu:17  0120  shared 4-byte load: 32 wavefronts"
std::string describeAccess(const InstructionRow& row, const AccessSite& site) {
    std::string text;
    if (const Location* location = row.location()) {
        text = describe(*location) + "  ";
    }
    const char* space = site.kind.space == Space::Shared ? "shared" : "global";
    const auto perAccess = formatNumber(ratio(site.totals.transactions, site.totals.accesses));
    text += fmt::format("{:04x}  {} {}: {} {}", row.instruction->offset, space, describe(site.kind),
                        perAccess, unitOf(site));
    if (perAccess != "1") { // the plural follows the number as it is rounded
        text += "s";
    }
    return text;
}

std::string nameOfPattern(int index) {
    if (index == 0) {
        return "Worst";
    }
    return fmt::format("Pattern {}", index + 1);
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
    QString title = accessList_->currentText();
    if (showsPrediction_) {
        title.prepend("Predicted for another layout. Recorded: ");
    }
    saveBankMap(picture_->pattern(), picture_->kind(), title, path, format);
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
                accesses_.push_back({.row = row, .site = &site});
            }
        }
    }
    if (accesses_.empty()) {
        return showReason(
            "No memory access",
            "This launch made no access to shared or global memory by an ordinary load or store.");
    }
    std::ranges::stable_sort(accesses_, std::greater{}, [](const Access& access) {
        return std::pair(access.site->totals.extra(), access.site->totals.transactions);
    });
    for (const auto& [row, site] : accesses_) {
        accessList_->addItem(qs(describeAccess(profile.rows[row], *site)));
    }
    showContent();
}

void BankView::followRow() {
    if (accesses_.empty() || !document_.row()) {
        return;
    }
    accessList_->setCurrentIndex(accessFor(*document_.row()));
    showAccess();
}

int BankView::accessFor(std::size_t row) const {
    const int shown = accessList_->currentIndex();
    if (shown >= 0 && accesses_[shown].row == row) {
        return shown; // an asynchronous copy has two accesses, and the user may have chosen either
    }
    const auto& rows = document_.launch()->facts.profile.rows;
    auto found = std::ranges::find(accesses_, row, &Access::row);
    if (found == accesses_.end()) {
        found = std::ranges::find_if(accesses_, [&](const Access& access) {
            return rows[access.row].location() == rows[row].location();
        });
    }
    if (found == accesses_.end()) {
        return std::max(0, shown);
    }
    return static_cast<int>(found - accesses_.begin());
}

const AccessSite& BankView::shownSite() const {
    return *accesses_[accessList_->currentIndex()].site;
}

void BankView::listPatterns(const AccessSite& site) {
    constexpr std::size_t longestList = 40;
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
    // Accesses whose patterns were not kept may have the same cost.
    const char* atLeast = site.covered() < site.totals.accesses ? "≥ " : "";
    patternList_->clear();
    for (const auto* pattern : patterns_) {
        const auto cost = costOf(*pattern, site.kind).transactions;
        const double share = ratio(accessesByCost[cost], site.totals.accesses);
        patternList_->addItem(
            qs(fmt::format("{}: {}, like {}{} of accesses", nameOfPattern(patternList_->count()),
                           counted(cost, unitOf(site)), atLeast, formatPercent(share))));
    }
    patternList_->setCurrentIndex(0);
}

void BankView::showAccess() {
    const AccessSite& site = shownSite();
    listPatterns(site);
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
    const LanePattern& recorded = *patterns_[patternList_->currentIndex()];
    std::optional<LanePattern> moved;
    if (!editorArea_->isHidden()) {
        moved = editor_->moved(recorded);
    }
    showsPrediction_ = moved.has_value();
    picture_->setMap(moved.value_or(recorded), shownSite().kind);
    QString sentence = qs(picture_->map().sentence);
    if (showsPrediction_) {
        sentence.prepend("Predicted. ");
    }
    sentence_->setText(sentence);
    totals_->setVisible(!showsPrediction_);
}

} // namespace wg::ui
