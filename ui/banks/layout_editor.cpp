#include "ui/banks/layout_editor.h"

#include "core/analysis/layout_advice.h"

#include <QComboBox>
#include <QFormLayout>
#include <QScopedValueRollback>
#include <QSpinBox>

#include <bit>

namespace wg::ui {

LayoutEditor::LayoutEditor(Action changed)
    : changed_(std::move(changed)), form_(new QFormLayout), mode_(makeComboBox("Layout", 10)) {
    // No GPU has a mebibyte of shared memory, so these bound every field.
    constexpr int highestBit = 20;
    constexpr int largest = 1 << highestBit;
    mode_->addItems({"As recorded", "Padding", "XOR swizzle"});
    form_->setVerticalSpacing(4);
    form_->addRow(makeHeading("Try a layout"));
    form_->addRow(makeRow({mode_, makeButton("Find the Best", [this] { findBest(); })}));
    pad_ = addNumber("Add", " elements", 1, 1024, &LayoutEditor::tryLayout);
    every_ = addNumber("After every", " elements", 1, largest, &LayoutEditor::tryLayout);
    bits_ = addNumber("XOR", " bits", 1, 7, &LayoutEditor::tryLayout);
    from_ = addNumber("From index bit", {}, 0, highestBit, &LayoutEditor::tryLayout);
    into_ = addNumber("Into index bit", {}, 0, highestBit, &LayoutEditor::tryLayout);
    auto* result = new QWidget;
    result->setObjectName("Prediction");
    result_ = makeColumn(result);
    form_->addRow(result);
    form_->addRow(makeHeading("The array"));
    form_->addRow(inference_);
    row_ = addNumber("Row length", " elements", 1, largest, &LayoutEditor::correctArray);
    length_ = addNumber("Length", " elements", 1, largest, &LayoutEditor::correctArray);
    begin_ = addNumber("Starts at byte", {}, 0, largest, &LayoutEditor::correctArray);
    auto* column = makeColumn(this, 8);
    column->addLayout(form_);
    column->addStretch();
    connect(mode_, &QComboBox::currentIndexChanged, this, &LayoutEditor::tryLayout);
}

QSpinBox* LayoutEditor::addNumber(const QString& label, const QString& suffix, int least, int most,
                                  void (LayoutEditor::*onChange)()) {
    auto* box = new QSpinBox;
    box->setObjectName(label);
    box->setRange(least, most);
    box->setSuffix(suffix);
    form_->addRow(label, box);
    connect(box, &QSpinBox::valueChanged, this, onChange);
    return box;
}

void LayoutEditor::setSite(const LaunchPointer& launch, const AccessSite& site) {
    site_ = &site;
    if (launch == launch_ && array_.isTouchedBy(&site)) {
        return;
    }
    launch_ = launch;
    array_ = {};
    for (auto& array : sharedArraysOf(launch->facts.profile)) {
        if (array.isTouchedBy(&site)) {
            array_ = std::move(array);
        }
    }
    unit_ = array_.elementBytes;
    inference_->setText(qs(describeInference(array_)) +
                        " Correct it here if it is declared otherwise.");
    fillDefaults();
    tryLayout();
}

void LayoutEditor::fillDefaults() {
    const QScopedValueRollback filling(filling_, true);
    const auto rowElements = static_cast<int>(array_.rowBytes / unit_);
    const int piece = std::max(array_.widestAccess, bankBytes); // the bytes that must stay together
    begin_->setValue(static_cast<int>(array_.begin));
    begin_->setSingleStep(piece);
    length_->setValue(static_cast<int>(array_.bytes() / unit_));
    row_->setValue(rowElements);
    every_->setValue(rowElements);
    pad_->setValue(piece / unit_);
    pad_->setSingleStep(piece / unit_);
    into_->setValue(std::countr_zero(static_cast<unsigned>(piece / unit_)));
    bits_->setValue(std::countr_zero(static_cast<unsigned>(wavefrontBytes / piece)));
    from_->setValue(into_->value() + bits_->value());
    mode_->setCurrentIndex(AsRecorded);
}

void LayoutEditor::fillLayout(const Layout& layout) {
    const QScopedValueRollback filling(filling_, true);
    if (layout.swizzles()) {
        mode_->setCurrentIndex(Swizzle);
        bits_->setValue(layout.bits);
        from_->setValue(layout.from - elementBits());
        into_->setValue(layout.into - elementBits());
    } else {
        mode_->setCurrentIndex(Padding);
        every_->setValue(static_cast<int>(layout.rowBytes / unit_));
        pad_->setValue(static_cast<int>(layout.padBytes / unit_));
    }
}

int LayoutEditor::elementBits() const {
    return std::countr_zero(static_cast<unsigned>(unit_));
}

void LayoutEditor::correctArray() {
    if (filling_) {
        return;
    }
    array_ =
        declareArray(sharedSitesOf(launch_->facts.profile), begin_->value(),
                     std::int64_t{length_->value()} * unit_, std::int64_t{row_->value()} * unit_);
    if (sender() == row_) {
        every_->setValue(row_->value());
    }
    tryLayout();
}

std::optional<Layout> LayoutEditor::chosenLayout() const {
    if (mode_->currentIndex() == Padding) {
        return Layout{.rowBytes = std::int64_t{every_->value()} * unit_,
                      .padBytes = std::int64_t{pad_->value()} * unit_};
    }
    if (mode_->currentIndex() == Swizzle) {
        return Layout{.rowBytes = array_.rowBytes,
                      .bits = bits_->value(),
                      .from = from_->value() + elementBits(),
                      .into = into_->value() + elementBits()};
    }
    return std::nullopt;
}

std::optional<LanePattern> LayoutEditor::moved(const LanePattern& pattern) const {
    const auto layout = chosenLayout();
    if (!layout || layout->whyInvalid(array_) || !array_.isTouchedBy(site_)) {
        return std::nullopt;
    }
    return applyLayout(pattern, array_, *layout);
}

void LayoutEditor::tryLayout() {
    if (filling_) {
        return;
    }
    for (auto* box : {pad_, every_}) {
        form_->setRowVisible(box, mode_->currentIndex() == Padding);
    }
    for (auto* box : {bits_, from_, into_}) {
        form_->setRowVisible(box, mode_->currentIndex() == Swizzle);
    }
    changed_();
    working_.cancel();
    const auto object = [this](const std::string& objection) {
        clearLayout(result_);
        result_->addWidget(makeLabel(qs(objection)));
    };
    if (array_.sites.empty()) {
        return object("No recorded access touches these bytes.");
    }
    const auto layout = chosenLayout();
    if (!layout) {
        return clearLayout(result_);
    }
    if (const auto objection = layout->whyInvalid(array_)) {
        return object(*objection);
    }
    working_.run(
        [launch = launch_, array = array_, layout = *layout] {
            return describePrediction(launch->facts, array, predict(array, layout));
        },
        [this, layout = *layout](const std::string& prediction) {
            clearLayout(result_);
            result_->addWidget(makeCopyField(qs(layout.indexExpression(array_))));
            result_->addWidget(makeLabel(qs(prediction + " " + describeChange(array_, layout))));
        });
}

void LayoutEditor::findBest() {
    if (array_.sites.empty()) {
        return;
    }
    working_.run([launch = launch_, array = array_] { return chooseLayout(launch->facts, array); },
                 [this](const std::optional<Prediction>& best) {
                     if (!best) {
                         return showNoCure();
                     }
                     fillLayout(best->layout);
                     tryLayout();
                 });
}

void LayoutEditor::showNoCure() {
    mode_->setCurrentIndex(AsRecorded);
    clearLayout(result_);
    if (array_.totals().extra() == 0) {
        result_->addWidget(makeLabel("This array has no conflicts."));
    } else {
        result_->addWidget(makeLabel("No padding or swizzle helps much: the indices depend on the "
                                     "data, or lanes update the same word."));
    }
}

} // namespace wg::ui
