#include "ui/analysis/finding_page.h"

#include "ui/charts/charts.h"
#include "ui/common/theme.h"

namespace wg::ui {
namespace {

void addLinks(QBoxLayout& page, const Finding& finding, Document& document) {
    Links links;
    const auto toCode = [&](const CodeLink& link, ViewId view) {
        return [&document, launch = finding.launch, row = link.row, view] {
            document.showLaunch(launch, row);
            Q_EMIT document.viewWanted(view);
        };
    };
    if (finding.code) {
        links.emplace_back(qs(finding.code->text), toCode(*finding.code, ViewId::Source));
        if (!document.open()
                 ->session.profileOf(finding.launch)
                 ->rows[finding.code->row]
                 .sites.empty()) {
            links.emplace_back("Show the lanes", toCode(*finding.code, ViewId::BankMap));
        }
    }
    if (finding.cause) {
        links.emplace_back("Waits for " + qs(finding.cause->text),
                           toCode(*finding.cause, ViewId::Source));
    }
    if (finding.interval) {
        links.emplace_back("Show on the timeline", [&document, interval = *finding.interval] {
            Q_EMIT document.intervalWanted(interval);
            Q_EMIT document.viewWanted(ViewId::Timeline);
        });
    }
    if (!links.empty()) {
        page.addWidget(makeLinks(std::move(links)));
    }
}

} // namespace

void describeFinding(QBoxLayout& page, const Finding& finding, Document& document) {
    const auto add = [&](const std::string& text, QLabel* (*make)(const QString&)) {
        if (!text.empty()) {
            page.addWidget(make(qs(text)));
        }
    };
    page.addWidget(makeHeading(qs(finding.title), 1.1));
    if (!finding.kernel.empty()) {
        add(fmt::format("In {}, launch {}", shortName(finding.kernel), finding.launch),
            makeMutedLabel);
    }
    addLinks(page, finding, document);
    add(finding.explanation, makeLabel);
    if (!finding.advice.empty()) {
        page.addWidget(
            makeHeading(finding.severity == Severity::Problem ? "What to change" : "What to do"));
    }
    add(finding.advice, makeLabel);
    if (!finding.snippet.empty()) {
        page.addWidget(makeCopyField(qs(finding.snippet)));
    }
    for (const auto& chart : finding.charts) {
        page.addWidget(makeChart(chart));
    }
    if (!finding.arithmetic.empty()) {
        page.addWidget(makeHeading("The arithmetic"));
    }
    add(finding.arithmetic, makeLabel);
    if (finding.savedTime > 0) {
        add(fmt::format("Saves about {}{}. {}", formatTime(finding.savedTime),
                        finding.launches > 1
                            ? " over " + counted(finding.launches, "launch", "launches")
                            : "",
                        finding.estimate),
            makeMutedLabel);
    }
}

void followFinding(const Finding& finding, Document& document) {
    if (finding.launch != 0) {
        document.showLaunch(finding.launch,
                            finding.code ? std::optional(finding.code->row) : std::nullopt);
    } else if (finding.interval) {
        Q_EMIT document.intervalWanted(*finding.interval);
    }
}

} // namespace wg::ui
