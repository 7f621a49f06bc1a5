#include "ui/findings/finding_page.h"

#include "core/report/report.h"
#include "ui/charts/charts.h"
#include "ui/common/prose.h"
#include "ui/common/table_view.h"
#include "ui/host/host_view.h"

namespace wg::ui {

Action leadToCode(const Finding& finding, const CodeLink& code, ViewId view, Document& document) {
    return [&document, launch = finding.launch, row = code.row, view] {
        document.showLaunch(launch, row);
        Q_EMIT document.viewWanted(view);
    };
}

Links linksToEvidence(const Finding& finding, Document& document) {
    Links links;
    if (finding.code) {
        const LaunchProfile& profile = *document.open()->session.profileOf(finding.launch);
        if (!profile.rows[finding.code->row].sites.empty()) {
            links.emplace_back("Show the lanes",
                               leadToCode(finding, *finding.code, ViewId::BankMap, document));
        }
    }
    if (finding.cause && (!finding.code || finding.cause->text != finding.code->text)) {
        links.emplace_back("Waits for " + qs(finding.cause->text),
                           leadToCode(finding, *finding.cause, ViewId::Source, document));
    }
    if (const auto& other = finding.hostCause) {
        links.emplace_back("See " + qs(other->text),
                           leadToHostLine(document, other->file, other->line));
    }
    if (finding.interval) {
        links.emplace_back("Show on the timeline", [&document, interval = *finding.interval] {
            Q_EMIT document.intervalWanted(interval);
            Q_EMIT document.viewWanted(ViewId::Timeline);
        });
    }
    return links;
}

QString adviceOf(const Finding& finding) {
    return qs(finding.adviceInWindow.value_or(finding.advice));
}

void describeChange(QBoxLayout& page, const Finding& finding) {
    if (const QString advice = adviceOf(finding); !advice.isEmpty()) {
        page.addWidget(makeProse(advice));
    }
    if (!finding.snippet.empty()) {
        page.addWidget(makeCopyField(qs(finding.snippet)));
    }
}

void describeEvidence(QBoxLayout& page, const Finding& finding) {
    if (!finding.explanation.empty()) {
        page.addWidget(makeProse(qs(finding.explanation)));
    }
    for (const auto& chart : finding.charts) {
        page.addWidget(makeChart(chart));
    }
    for (const auto& figures : finding.tables) {
        page.addWidget(makeMutedLabel(qs(figures.title)));
        auto* table = new TableView(qs(figures.title));
        table->setTable(figureTable(figures));
        table->fitHeightToRows();
        page.addWidget(table);
    }
    if (!finding.arithmetic.empty()) {
        page.addWidget(makeHeading("The arithmetic"));
        page.addWidget(makeProse(qs(finding.arithmetic)));
    }
    if (finding.savedTime > 0 || finding.programCure) {
        page.addWidget(makeHeading("The gain"));
        page.addWidget(makeProse(qs(describeGain(finding) + " " + finding.estimate).trimmed()));
    }
}

void describeFinding(QBoxLayout& page, const Finding& finding, Document& document) {
    page.addWidget(makeHeading(qs(finding.title), 1.05));
    Links links = linksToEvidence(finding, document);
    if (finding.code) {
        links.emplace(links.begin(), qs(finding.code->text),
                      leadToCode(finding, *finding.code, ViewId::Source, document));
    } else if (const auto& line = finding.hostCode) {
        links.emplace(links.begin(), qs(line->text),
                      leadToHostLine(document, line->file, line->line));
    }
    if (!links.empty()) {
        page.addWidget(makeLinks(std::move(links)));
    }
    describeEvidence(page, finding);
    if (!adviceOf(finding).isEmpty()) {
        const bool isProblem = finding.severity == Severity::Problem;
        page.addWidget(makeHeading(isProblem ? "What to change" : "What to do"));
    }
    describeChange(page, finding);
}

} // namespace wg::ui
