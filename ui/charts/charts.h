// Turns a finding's Chart, which is only data, into a widget.
#pragma once

#include "core/analysis/finding.h"

class QWidget;

namespace wg::ui {

/// In the colours of the current theme, and as tall as it needs to be.
QWidget* makeChart(const Chart& chart);

/// For a Chart::Hierarchy.
QWidget* makeHierarchyDiagram(const Chart& chart);

} // namespace wg::ui
