// Light and dark, with colours that colour-blind users can tell apart (after Okabe and Ito).
#pragma once

#include <QColor>
#include <QFont>

namespace wg::ui {

enum class Theme : std::uint8_t { Desktop, Light, Dark };

/// Sets the whole application's style and palette. Desktop follows the desktop's own choice.
void applyTheme(Theme theme);
bool isDark();

namespace colour {

// For fills, the same in both themes.
inline constexpr QColor blue{0x56, 0xB4, 0xE9};
inline constexpr QColor orange{0xE6, 0x9F, 0x00};
inline constexpr QColor green{0x3C, 0xB8, 0x94};
inline constexpr QColor yellow{0xE3, 0xD5, 0x5A};
inline constexpr QColor red{0xE5, 0x7A, 0x3C};
inline constexpr QColor purple{0xCC, 0x8F, 0xBE};
inline constexpr QColor grey{0xA4, 0xAC, 0xB6};
inline constexpr QColor deepBlue{0x6C, 0x8E, 0xD9};

/// For text on any of those.
inline constexpr QColor ink{0x12, 0x16, 0x1B};

/// Text colours, for the current theme.
QColor muted();
QColor warning();

QColor faded(QColor colour, double opacity);
} // namespace colour

/// The desktop's fixed-width font, at the size of other text.
QFont codeFont();

/// The application's font, `factor` times as large.
QFont scaledFont(double factor, bool bold = false);

} // namespace wg::ui
