// The page of the host: where its threads were, above its source.
#pragma once

#include "ui/document/document.h"

#include <QSplitter>

namespace wg::ui {

class HostView : public QSplitter {
public:
    explicit HostView(Document& document);
};

/// Whether the session has anything for that page.
bool hasHostCode(const Trace& trace);

/// Goes to the line on that page.
std::function<void()> leadToHostLine(Document& document, const std::string& file, int line);

} // namespace wg::ui
