#include "ui/record/selection_form.h"

#include "ui/common/widgets.h"

#include <QCheckBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QSpinBox>

namespace wg::ui {
namespace {

QSpinBox* makeCountField(std::uint64_t count, const QString& zero) {
    auto* field = new QSpinBox;
    field->setRange(0, INT_MAX);
    field->setSpecialValueText(zero);
    field->setValue(static_cast<int>(std::min<std::uint64_t>(count, INT_MAX)));
    return field;
}

} // namespace

QDoubleSpinBox* makeSecondsField(double seconds, const QString& zero) {
    auto* field = new QDoubleSpinBox;
    field->setRange(0, 1e6);
    field->setSuffix(" s");
    field->setSpecialValueText(zero);
    field->setValue(seconds);
    return field;
}

SelectionForm::SelectionForm(const Selection& initial)
    : waits_(new QCheckBox("Only from cudaProfilerStart to cudaProfilerSto&p")),
      hostSources_(new QCheckBox("&Keep the host's source files in the session")),
      hang_(new QCheckBox("Expect a &hang (calls and short kernels take a few µs longer)")),
      wholeGraphs_(new QCheckBox("Time each graph launch as &one, without its kernels")),
      gpuMetrics_(new QCheckBox("Also the GPU's activity, clocks and power o&ver time")),
      range_(new QLineEdit(qs(initial.range))),
      delay_(makeSecondsField(initial.delaySeconds, "None")),
      duration_(makeSecondsField(initial.durationSeconds, "To the end")),
      skip_(makeCountField(initial.skippedLaunches, "None")),
      count_(makeCountField(initial.launches, "All")) {
    waits_->setChecked(initial.waitsForStart);
    hostDetail_->setObjectName("Host detail");
    hostDetail_->addItems({"Only its calls of CUDA", "Their stacks and operators too",
                           "Those, and samples of its threads"});
    const HostDetail least = initial.withStacks ? HostDetail::Stacks : HostDetail::None;
    hostDetail_->setCurrentIndex(static_cast<int>(std::max(initial.hostDetail, least)));
    hostSources_->setChecked(!initial.leavesOutHostSources);
    hang_->setChecked(initial.expectsHang);
    hang_->setObjectName("Expect a hang");
    hang_->setToolTip(
        "Keeps the times of all finished work, whatever hangs and however the program is ended.");
    wholeGraphs_->setChecked(initial.timesGraphsWhole);
    wholeGraphs_->setObjectName("Whole graphs");
    wholeGraphs_->setToolTip("Tracing each node slows a graph's launch. Without it, the kernels "
                             "inside graphs are neither shown nor analysed.");
    gpuMetrics_->setChecked(initial.withGpuMetrics);
    gpuMetrics_->setObjectName("GPU metrics");
    gpuMetrics_->setToolTip("Adds rows to the timeline. The activity needs permission to read the "
                            "GPU's counters; clocks, power and throttling do not.");
    range_->setObjectName("Range");
    range_->setPlaceholderText("Only while a range of this NAME or NAME@DOMAIN is open");
    auto* form = new QFormLayout(this);
    form->setFieldGrowthPolicy(QFormLayout::ExpandingFieldsGrow);
    form->addRow(makeMutedLabel("The whole run is recorded, unless you narrow it here. All that "
                                "you set must hold at once."));
    form->addRow("", waits_);
    form->addRow("&NVTX range", range_);
    form->addRow("&Delay", delay_);
    form->addRow("D&uration", duration_);
    form->addRow("&Launches to skip", skip_);
    form->addRow("Launches to &record", count_);
    form->addRow("O&f the host", hostDetail_);
    form->addRow("", hostSources_);
    form->addRow("", hang_);
    form->addRow("", wholeGraphs_);
    form->addRow("", gpuMetrics_);
    for (auto* field : findChildren<QAbstractSpinBox*>()) {
        field->setMinimumWidth(8 * fontMetrics().height());
    }
}

Selection SelectionForm::selection() const {
    return {.waitsForStart = waits_->isChecked(),
            .range = range_->text().toStdString(),
            .delaySeconds = delay_->value(),
            .durationSeconds = duration_->value(),
            .skippedLaunches = static_cast<std::uint64_t>(skip_->value()),
            .launches = static_cast<std::uint64_t>(count_->value()),
            .expectsHang = hang_->isChecked(),
            .hostDetail = static_cast<HostDetail>(hostDetail_->currentIndex()),
            .leavesOutHostSources = !hostSources_->isChecked(),
            .timesGraphsWhole = wholeGraphs_->isChecked(),
            .withGpuMetrics = gpuMetrics_->isChecked()};
}

} // namespace wg::ui
