// One warp's access as a picture in characters: a row for each wavefront of shared memory, or for
// each cache line of global memory, and a character for each four bytes.
#include "core/report/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace wg {
namespace {

void drawBanks(std::string& picture, const LaneCell& cell) {
    char mark = 'o';
    if (cell.collides) {
        mark = 'X';
    } else if (cell.isBroadcast()) {
        mark = 'B';
    }
    picture.replace(cell.column, cell.width, cell.width, mark);
}

void drawSector(std::string& picture, const LaneCell& cell) {
    constexpr int wordsInSector = sectorBytes / bankBytes;
    const int used = std::min(wordsInSector, (cell.usedBytes + bankBytes - 1) / bankBytes);
    picture.replace(cell.column * wordsInSector, wordsInSector,
                    std::string(used, 'o') + std::string(wordsInSector - used, '-'));
}

struct Legend {
    const char* ruler;
    const char* rowName;
    void (*draw)(std::string& picture, const LaneCell& cell);
};

constexpr Legend sharedLegend{
    .ruler = "bank         0       8       16      24        (o one lane, B broadcast, X conflict)",
    .rowName = "wavefront",
    .draw = drawBanks};
constexpr Legend globalLegend{
    .ruler = "byte         0       32      64      96        (o used, - moved unused)",
    .rowName = "line",
    .draw = drawSector};

std::string rowText(const LaneMap& map, int row, const Legend& legend) {
    std::string picture(bankCount, '.');
    std::uint32_t lanes = 0;
    for (const auto& cell : map.cells) {
        if (cell.row == row) {
            lanes |= cell.lanes;
            legend.draw(picture, cell);
        }
    }
    return fmt::format("{:<9} {:>2} {}  {} {}", legend.rowName, row + 1, picture,
                       std::popcount(lanes) > 1 ? "lanes" : "lane", describeLanes(lanes));
}

} // namespace

std::string laneMapText(const LaneMap& map, Space space, std::string_view indent, int rows) {
    std::string text = wrapText(map.sentence, indent);
    if (map.rows == 0) {
        return text;
    }
    const Legend& legend = space == Space::Shared ? sharedLegend : globalLegend;
    text += fmt::format("{}{}\n", indent, legend.ruler);
    for (int row = 0; row < std::min(rows, map.rows); ++row) {
        text += fmt::format("{}{}\n", indent, rowText(map, row, legend));
    }
    if (map.rows > rows) {
        text += fmt::format("{}and {} more\n", indent, map.rows - rows);
    }
    return text;
}

} // namespace wg
