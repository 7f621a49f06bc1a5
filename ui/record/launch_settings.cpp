#include "ui/record/launch_settings.h"

#include "core/base/text.h"
#include "ui/common/widgets.h"

#include <QLocale>

namespace wg::ui {
namespace {

/// A value of 0 is the flag's default, and is left out.
void addNumber(QStringList& words, const char* flag, double value) {
    if (value > 0) {
        words << flag + QString::number(value, 'f', QLocale::FloatingPointShortest);
    }
}

QStringList selectionFlags(const Selection& selection) {
    QStringList words;
    addNumber(words, "--delay=", selection.delaySeconds);
    addNumber(words, "--duration=", selection.durationSeconds);
    addNumber(words, "--launch-skip=", static_cast<double>(selection.skippedLaunches));
    addNumber(words, "--launch-count=", static_cast<double>(selection.launches));
    if (selection.waitsForStart) {
        words << "--wait-for-start";
    }
    if (!selection.range.empty()) {
        words << "--range=" + qs(selection.range);
    }
    if (selection.withStacks) {
        words << "--stacks";
    }
    if (selection.hostDetail != defaultHostDetail) {
        words << "--host-detail=" +
                     QString(hostDetailNames.at(static_cast<std::size_t>(selection.hostDetail)));
    }
    if (selection.leavesOutHostSources) {
        words << "--no-host-sources";
    }
    if (selection.expectsHang) {
        words << "--expect-hang";
    }
    if (selection.timesGraphsWhole) {
        words << "--graphs=whole";
    }
    if (selection.withGpuMetrics) {
        words << "--gpu-metrics";
    }
    return words;
}

QStringList analysisFlags(const LaunchSettings& settings) {
    QStringList words{"--analyze"};
    if (settings.endsEarly) {
        words << "--end-early";
    }
    if (settings.reruns) {
        words << "--rerun";
    }
    if (!settings.kernel.isEmpty()) {
        words << "--kernel=" + settings.kernel;
    }
    return words;
}

/// Whether a backslash takes `next` as it is, within `quote`, which is null outside quotes.
bool escapes(QChar quote, QChar next) {
    return quote.isNull() || (quote == '"' && QString("\"\\$`").contains(next));
}

} // namespace

LaunchSettings LaunchSettings::of(const Session& session) {
    const Command& command = session.recording.command;
    LaunchSettings settings{.program = qs(command.program),
                            .directory = qs(command.directory),
                            .input = qs(command.input),
                            .timeoutSeconds = command.timeoutSeconds,
                            .runs = 1 + static_cast<int>(session.repeats.size()),
                            .analyze = !session.profiles.empty(),
                            .selection = command.selection,
                            .host = qs(command.host),
                            .launcher = qs(command.launcher)};
    for (std::size_t i = 1; i < command.arguments.size(); ++i) {
        settings.arguments << qs(command.arguments[i]);
    }
    for (const auto& variable : command.environment) {
        settings.environment << qs(variable);
    }
    return settings;
}

QStringList LaunchSettings::recorderArguments(const QString& output) const {
    QStringList words{"record", "--progress", "--output=" + QString(output).replace("%", "%%"),
                      "--repeat=" + QString::number(runs)};
    if (!host.isEmpty()) {
        words << "--host" << host << "--launcher" << launcher;
    }
    // On this machine, the recorder gets the file as its own standard input.
    if (!host.isEmpty() && !input.isEmpty()) {
        words << "--input" << input;
    }
    if (!directory.isEmpty()) {
        words << "--directory=" + directory;
    }
    for (const auto& variable : environment) {
        words << "--env=" + variable;
    }
    addNumber(words, "--timeout=", timeoutSeconds);
    words << selectionFlags(selection);
    if (analyze) {
        words << analysisFlags(*this);
    }
    words << "--" << program << arguments;
    return words;
}

// QProcess::splitCommand knows neither single quotes nor backslashes, and wordexp() expands.
std::optional<QStringList> splitWords(const QString& line) {
    QStringList words;
    bool inWord = false;
    QChar quote;
    for (qsizetype at = 0; at < line.size(); ++at) {
        const QChar character = line[at];
        if (quote.isNull() && character.isSpace()) {
            inWord = false;
            continue;
        }
        if (!inWord) {
            inWord = true;
            words << "";
        }
        if (character == '\\' && at + 1 < line.size() && escapes(quote, line[at + 1])) {
            ++at;
            words.back() += line[at];
        } else if (quote.isNull() && (character == '"' || character == '\'')) {
            quote = character;
        } else if (!quote.isNull() && character == quote) {
            quote = QChar();
        } else {
            words.back() += character;
        }
    }
    if (!quote.isNull()) {
        return std::nullopt;
    }
    return words;
}

QString joinWords(const QStringList& words) {
    std::vector<std::string> plain;
    for (const auto& word : words) {
        plain.push_back(word.toStdString());
    }
    return qs(shellJoin(plain));
}

} // namespace wg::ui
