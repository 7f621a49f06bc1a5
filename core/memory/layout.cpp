#include "core/memory/layout.h"

#include "core/base/text.h"
#include "core/memory/host_warp.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>

namespace wg {
namespace {

int log2Of(std::int64_t powerOfTwo) {
    return std::countr_zero(static_cast<std::uint64_t>(powerOfTwo));
}

SharedArray rangeOf(const AccessSite& site) {
    SharedArray array{INT64_MAX, 0, site.kind.bytes, site.kind.bytes, wavefrontBytes, {&site}};
    for (const auto& pattern : site.patterns) {
        for (int lane = 0; lane < warpLanes; ++lane) {
            if (pattern.isActive(lane)) {
                array.begin = std::min(array.begin, pattern.address[lane]);
                array.end =
                    std::max(array.end, std::min<std::int64_t>(pattern.address[lane], INT32_MAX) +
                                            site.kind.bytes);
            }
        }
    }
    return array;
}

std::int64_t inferRowBytes(const SharedArray& array) {
    std::map<std::int64_t, double> votes;
    double allVotes = 0;
    for (const auto* site : array.sites) {
        for (const auto& pattern : site->patterns) {
            const auto cost = costOf(pattern, site->kind);
            const double weight = static_cast<double>(cost.transactions - cost.ideal) *
                                  static_cast<double>(pattern.count);
            for (int lane = 1; lane < warpLanes && weight > 0; ++lane) {
                if (!pattern.isActive(lane) || !pattern.isActive(lane - 1)) {
                    continue;
                }
                const auto distance = std::abs(pattern.address[lane] - pattern.address[lane - 1]);
                if (distance <= array.widestAccess || distance % array.widestAccess != 0) {
                    continue;
                }
                votes[distance] += weight;
                allVotes += weight;
            }
        }
    }
    const auto winner =
        std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; });
    return winner != votes.end() && winner->second >= allVotes / 2 ? winner->first : wavefrontBytes;
}

/// The array's wavefronts under a layout, judged by at most `limit` patterns of each instruction.
double wavefrontsUnder(const SharedArray& array, const Layout& layout, std::size_t limit) {
    double total = 0;
    for (const auto* site : array.sites) {
        double wavefronts = 0, accesses = 0;
        const std::size_t step =
            site->patterns.size() <= limit ? 1 : (site->patterns.size() / limit + 1) | 1U;
        for (std::size_t i = 0; i < site->patterns.size() && site->modelled; i += step) {
            const auto& pattern = site->patterns[i];
            wavefronts += static_cast<double>(
                costOf(applyLayout(pattern, array, layout), site->kind).transactions *
                pattern.count);
            accesses += static_cast<double>(pattern.count);
        }
        total +=
            accesses > 0 ? wavefronts * (static_cast<double>(site->totals.accesses) / accesses) : 0;
    }
    return total;
}

std::vector<Layout> paddingsFor(const SharedArray& array) {
    std::vector<Layout> layouts;
    const int unit = std::max(array.widestAccess, bankBytes);
    for (const std::int64_t row : {array.rowBytes, std::int64_t{wavefrontBytes}}) {
        for (int pad = unit; pad < wavefrontBytes && pad <= row; pad += unit) {
            layouts.push_back({row, pad});
        }
        if (row == wavefrontBytes) {
            break;
        }
    }
    return layouts;
}

std::vector<Layout> swizzlesFor(const SharedArray& array) {
    std::vector<Layout> layouts;
    const int lowest = log2Of(std::max(array.widestAccess, bankBytes)),
              bankBits = log2Of(wavefrontBytes);
    for (int bits = 1; lowest + bits <= bankBits; ++bits) {
        for (int into = lowest; into + bits <= bankBits; ++into) {
            for (int from = into + bits; (std::int64_t{1} << from) < array.bytes(); ++from) {
                layouts.push_back({array.rowBytes, 0, bits, from, into});
            }
        }
    }
    return layouts;
}

/// Among equals the earliest wins, which is the simplest.
std::optional<Prediction> bestOf(const SharedArray& array, std::vector<Layout> layouts) {
    std::erase_if(layouts, [&](const Layout& layout) { return !layout.whyInvalid(array).empty(); });
    const std::size_t sample = std::max<std::size_t>(4, 500 / array.sites.size());
    std::multimap<double, Layout> ranked;
    for (const auto& layout : layouts) {
        ranked.emplace(std::round(wavefrontsUnder(array, layout, sample)), layout);
    }
    std::optional<Prediction> best;
    for (int finalists = 6; const auto& [estimate, layout] : ranked) {
        const auto prediction = predict(array, layout);
        if (!best || prediction.after < best->after) {
            best = prediction;
        }
        if (--finalists == 0 || best->after == best->ideal) {
            break;
        }
    }
    // Few kept patterns are the earliest ones, and a layout can suit those by chance.
    const double needed = array.coverage() >= 0.5 ? 0.25 : 0.9;
    const bool helps = best && best->after < best->before &&
                       ratio(best->before - best->after, best->before - best->ideal) >= needed;
    return helps ? best : std::nullopt;
}

} // namespace

AccessTotals SharedArray::totals() const {
    AccessTotals sum;
    for (const auto* site : sites) {
        if (site->modelled) {
            sum.add(site->totals);
        }
    }
    return sum;
}

double SharedArray::coverage() const {
    double covered = 0, all = 0;
    for (const auto* site : sites) {
        covered += site->modelled ? static_cast<double>(std::min<std::uint64_t>(
                                        site->covered(), site->totals.accesses))
                                  : 0;
        all += static_cast<double>(site->totals.accesses);
    }
    return ratio(covered, all);
}

std::vector<SharedArray> inferArrays(const std::vector<const AccessSite*>& sharedSites) {
    std::vector<SharedArray> ranges, arrays;
    for (const auto* site : sharedSites) {
        if (auto range = rangeOf(*site); range.begin >= 0 && range.begin < range.end) {
            ranges.push_back(std::move(range));
        }
    }
    std::ranges::stable_sort(ranges, {}, &SharedArray::begin);
    for (const auto& range : ranges) {
        if (arrays.empty() || range.begin >= arrays.back().end) {
            arrays.push_back(range);
            continue;
        }
        SharedArray& array = arrays.back();
        array.end = std::max(array.end, range.end);
        array.elementBytes = std::min(array.elementBytes, range.elementBytes);
        array.widestAccess = std::max(array.widestAccess, range.widestAccess);
        array.sites.push_back(range.sites.front());
    }
    for (auto& array : arrays) {
        array.begin &= -std::int64_t{array.widestAccess};
        array.rowBytes = inferRowBytes(array);
    }
    return arrays;
}

SharedArray declareArray(const std::vector<const AccessSite*>& sharedSites, std::int64_t begin,
                         std::int64_t bytes, std::int64_t rowBytes) {
    SharedArray array{begin, begin + bytes, 16, 1, rowBytes};
    for (const auto* site : sharedSites) {
        if (const auto range = rangeOf(*site); range.begin < array.end && array.begin < range.end) {
            array.elementBytes = std::min(array.elementBytes, range.elementBytes);
            array.widestAccess = std::max(array.widestAccess, range.widestAccess);
            array.sites.push_back(site);
        }
    }
    return array;
}

std::int64_t Layout::apply(std::int64_t offset) const {
    offset ^= (offset >> from & ((1 << bits) - 1)) << into;
    return offset + offset / rowBytes * padBytes;
}

std::int64_t Layout::extraBytes(const SharedArray& array) const {
    const std::int64_t block = bits > 0 ? std::int64_t{1} << (into + bits) : 1;
    const std::int64_t swizzled = (array.bytes() + block - 1) / block * block;
    return swizzled + (swizzled + rowBytes - 1) / rowBytes * padBytes - array.bytes();
}

std::string Layout::whyInvalid(const SharedArray& array) const {
    const int width = array.widestAccess;
    if ((padBytes > 0 || bits > 0) && array.begin % width != 0) {
        return fmt::format(
            "The array must start at a multiple of {} bytes, the size of its widest access.",
            width);
    }
    if (padBytes > 0 && (padBytes % width != 0 || rowBytes % width != 0)) {
        return fmt::format("The row and its padding must be multiples of {} bytes, or the array's "
                           "{}-byte accesses "
                           "would be misaligned.",
                           width, width);
    }
    if (bits > 0 && (1 << into) < width) {
        return fmt::format("The swizzle must move whole pieces of {} bytes, or it would split the "
                           "array's widest access.",
                           width);
    }
    if (bits > 0 && from <= into) {
        return "The swizzle must take its bits from above those that it changes, or two elements "
               "would share a "
               "place.";
    }
    return "";
}

std::string Layout::indexExpression(const SharedArray& array) const {
    const int element = log2Of(array.elementBytes);
    std::string index = "i";
    if (bits > 0) {
        const auto key = fmt::format("((i >> {}) & {})", from - element, (1 << bits) - 1);
        index = into > element ? fmt::format("i ^ ({} << {})", key, into - element) : "i ^ " + key;
    }
    if (padBytes == 0) {
        return index;
    }
    if (bits > 0) {
        index = "(" + index + ")";
    }
    const auto pad = padBytes / array.elementBytes;
    return fmt::format("{0} + {0} / {1}{2}", index, rowBytes / array.elementBytes,
                       pad == 1 ? "" : fmt::format(" * {}", pad));
}

std::string Layout::rowsAndColumns(const SharedArray& array) const {
    if (rowBytes != array.rowBytes || (bits > 0) == (padBytes > 0)) {
        return "";
    }
    if (padBytes > 0) {
        return fmt::format("[{}][{} + {}]", (array.bytes() + rowBytes - 1) / rowBytes,
                           rowBytes / array.elementBytes, padBytes / array.elementBytes);
    }
    const int rowBits = log2Of(rowBytes), shift = into - log2Of(array.elementBytes);
    if (rowBytes != std::int64_t{1} << rowBits || from < rowBits || into + bits > rowBits) {
        return "";
    }
    const auto key = fmt::format(
        "({} % {})", from == rowBits ? "row" : fmt::format("row / {}", 1 << (from - rowBits)),
        1 << bits);
    return fmt::format("[row][col ^ {}]",
                       shift > 0 ? fmt::format("({} * {})", key, 1 << shift) : key);
}

LanePattern applyLayout(const LanePattern& pattern, const SharedArray& array,
                        const Layout& layout) {
    LanePattern moved = pattern;
    for (int lane = 0; lane < warpLanes; ++lane) {
        if (const auto offset = pattern.address[lane] - array.begin;
            pattern.isActive(lane) && offset >= 0) {
            moved.address[lane] = array.begin + layout.apply(offset);
        }
    }
    return moved;
}

Prediction predict(const SharedArray& array, const Layout& layout) {
    const auto totals = array.totals();
    const double now = wavefrontsUnder(array, {}, SIZE_MAX),
                 then = wavefrontsUnder(array, layout, SIZE_MAX);
    const double after = now == static_cast<double>(totals.transactions)
                             ? then
                             : static_cast<double>(totals.transactions) * ratio(then, now);
    return {layout, totals.transactions, std::max<std::uint64_t>(totals.ideal, std::llround(after)),
            totals.ideal};
}

LayoutChoices searchLayouts(const SharedArray& array) {
    if (const auto totals = array.totals(); totals.transactions == totals.ideal) {
        return {};
    }
    return {bestOf(array, paddingsFor(array)), bestOf(array, swizzlesFor(array))};
}

} // namespace wg
