#include "ui/record/launch_settings.h"

#include "core/base/text.h"
#include "ui/common/widgets.h"

#include <QLocale>

namespace wg::ui {

LaunchSettings LaunchSettings::of(const Session& session) {
    const Command& command = session.recording.command;
    LaunchSettings settings{qs(command.program),
                            {},
                            qs(command.directory),
                            {},
                            qs(command.input),
                            command.timeoutSeconds,
                            1 + static_cast<int>(session.repeats.size()),
                            !session.profiles.empty()};
    for (std::size_t i = 1; i < command.arguments.size(); ++i) {
        settings.arguments << qs(command.arguments[i]);
    }
    for (const auto& variable : command.environment) {
        settings.environment << qs(variable);
    }
    settings.selection = command.selection;
    settings.host = qs(command.host);
    settings.launcher = qs(command.launcher);
    return settings;
}

QStringList LaunchSettings::recorderArguments(const QString& output) const {
    QStringList words{"record", "--progress", "--output=" + QString(output).replace("%", "%%"),
                      "--repeat=" + QString::number(runs)};
    if (!host.isEmpty()) {
        words << "--host" << host << "--launcher" << launcher;
    }
    if (!host.isEmpty() && !input.isEmpty()) {
        words << "--input" << input;
    }
    if (!directory.isEmpty()) {
        words << "--directory=" + directory;
    }
    for (const auto& variable : environment) {
        words << "--env=" + variable;
    }
    for (const auto& [flag, value] : {std::pair{"--timeout=", timeoutSeconds},
                                      {"--delay=", selection.delaySeconds},
                                      {"--duration=", selection.durationSeconds},
                                      {"--launch-skip=", selection.skippedLaunches},
                                      {"--launch-count=", selection.launches}}) {
        if (value > 0) {
            words << flag + QString::number(value, 'f', QLocale::FloatingPointShortest);
        }
    }
    if (selection.waitsForStart) {
        words << "--wait-for-start";
    }
    if (!selection.range.empty()) {
        words << "--range=" + qs(selection.range);
    }
    if (selection.withStacks) {
        words << "--stacks";
    }
    if (selection.expectsHang) {
        words << "--expect-hang";
    }
    if (analyze && endsEarly) {
        words << "--end-early";
    }
    if (analyze) {
        words << "--analyze";
    }
    if (analyze && !kernel.isEmpty()) {
        words << "--kernel=" + kernel;
    }
    return words << "--" << program << arguments;
}

// QProcess::splitCommand knows neither single quotes nor backslashes, and wordexp() expands.
std::optional<QStringList> splitWords(const QString& line) {
    QStringList words;
    bool inWord = false;
    QChar quote;
    for (qsizetype at = 0; at < line.size(); ++at) {
        const QChar c = line[at];
        if (quote.isNull() && c.isSpace()) {
            inWord = false;
            continue;
        }
        if (!std::exchange(inWord, true)) {
            words << "";
        }
        if (c == '\\' && at + 1 < line.size() &&
            (quote.isNull() || (quote == '"' && QString("\"\\$`").contains(line[at + 1])))) {
            words.back() += line[++at];
        } else if (quote.isNull() ? c == '"' || c == '\'' : c == quote) {
            quote = quote.isNull() ? c : QChar();
        } else {
            words.back() += c;
        }
    }
    return quote.isNull() ? std::optional(words) : std::nullopt;
}

QString joinWords(const QStringList& words) {
    std::vector<std::string> plain;
    for (const auto& word : words) {
        plain.push_back(word.toStdString());
    }
    return qs(shellJoin(plain));
}

} // namespace wg::ui
