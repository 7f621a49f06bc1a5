#include "ui/source/highlighter.h"

#include "ui/common/theme.h"

#include <QRegularExpression>

#include <map>
#include <optional>

#ifdef WARPGLASS_HIGHLIGHTING
#include <KSyntaxHighlighting/AbstractHighlighter>
#include <KSyntaxHighlighting/Definition>
#include <KSyntaxHighlighting/Format>
#include <KSyntaxHighlighting/Repository>
#include <KSyntaxHighlighting/State>
#include <KSyntaxHighlighting/Theme>
#endif

namespace wg::ui {

#ifdef WARPGLASS_HIGHLIGHTING
class Highlighter::Engine : public KSyntaxHighlighting::AbstractHighlighter {
public:
    Engine(const QString& fileName, LineSource lines, bool independent)
        : lines_(std::move(lines)), independent_(independent) {
        static KSyntaxHighlighting::Repository repository;
        // GPU code that is not in a Python file is CUDA, whatever its header's name.
        const bool known = fileName.endsWith(".py") || fileName.endsWith(".nvsass");
        setDefinition(known ? repository.definitionForFileName(fileName)
                            : repository.definitionForName("CUDA"));
        setTheme(repository.defaultTheme(isDark() ? KSyntaxHighlighting::Repository::DarkTheme
                                                  : KSyntaxHighlighting::Repository::LightTheme));
    }

    Formats formatsOf(int line) {
        const auto state = independent_ ? KSyntaxHighlighting::State() : stateAt(line);
        formats_.emplace();
        highlightLine(lines_(line), state);
        return *std::exchange(formats_, std::nullopt);
    }

protected:
    void applyFormat(int offset, int length, const KSyntaxHighlighting::Format& format) override {
        if (!formats_ || (!format.hasTextColor(theme()) && !format.isBold(theme()))) {
            return;
        }
        QTextCharFormat style;
        style.setForeground(format.textColor(theme()));
        if (format.isBold(theme())) {
            style.setFontWeight(QFont::Bold);
        }
        formats_->push_back({offset, length, style});
    }

private:
    KSyntaxHighlighting::State stateAt(int line) {
        auto known = std::prev(states_.upper_bound(line));
        // Far from any known state, start afresh where a definition at the top level ends or
        // begins.
        constexpr int runUp = 2000;
        static const QRegularExpression topLevel(R"(^(\}|def |class |@))");
        if (int from = line - runUp / 2; line - known->first > runUp) {
            while (from > line - runUp && !topLevel.match(lines_(from)).hasMatch()) {
                --from;
            }
            known = states_.try_emplace(from).first;
        }
        while (known->first < line) {
            known = states_.emplace_hint(std::next(known), known->first + 1,
                                         highlightLine(lines_(known->first), known->second));
        }
        return known->second;
    }

    LineSource lines_;
    bool independent_;
    std::map<int, KSyntaxHighlighting::State> states_{{0, {}}}; ///< At the start of a line.
    std::optional<Formats> formats_; ///< While the line that was asked for is coloured.
};
#else
class Highlighter::Engine {
public:
    Engine(const QString& /*fileName*/, const LineSource& /*lines*/, bool /*independent*/) {}
    static Formats formatsOf(int /*line*/) { return {}; }
};
#endif

Highlighter::Highlighter(const QString& fileName, LineSource lines, bool linesAreIndependent)
    : engine_(std::make_unique<Engine>(fileName, std::move(lines), linesAreIndependent)) {}

Highlighter::~Highlighter() = default;

Highlighter::Formats Highlighter::formatsOf(int line) {
    return engine_->formatsOf(line);
}

} // namespace wg::ui
