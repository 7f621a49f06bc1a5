#include "core/analysis/layout_advice.h"

#include "core/analysis/occupancy.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace wg {
namespace {

/// The launch's occupancy if each block had this much more shared memory.
std::optional<Occupancy> occupancyWith(const LaunchFacts& launch, std::int64_t extraBytes) {
    if (!launch.device) {
        return std::nullopt;
    }
    LaunchShape shape = launch.series.shape;
    shape.dynamicShared += static_cast<std::uint32_t>(extraBytes);
    return theoreticalOccupancy(launch.device->properties, shape);
}

bool lowersOccupancy(const LaunchFacts& launch, std::int64_t extraBytes) {
    const auto now = occupancyWith(launch, 0);
    const auto then = occupancyWith(launch, extraBytes);
    return now && then && then->blocks < now->blocks;
}

std::string describeCost(const LaunchFacts& launch, std::int64_t extraBytes) {
    if (extraBytes == 0) {
        return "It takes no more shared memory.";
    }
    const std::string memory =
        fmt::format("It takes {} more shared memory for each block", formatBytes(extraBytes));
    const auto now = occupancyWith(launch, 0);
    const auto then = occupancyWith(launch, extraBytes);
    if (!now || !then) {
        return memory + ".";
    }
    if (now->blocks == then->blocks) {
        return fmt::format("{}, and occupancy stays at {}.", memory, formatPercent(now->fraction));
    }
    return fmt::format("{}, which lowers occupancy from {} to {}.", memory,
                       formatPercent(now->fraction), formatPercent(then->fraction));
}

std::string describeCoverage(double coverage) {
    if (coverage >= 1) {
        return "all";
    }
    constexpr double largestShownBelowAll = 0.999; // more would be rounded to 100%
    return formatPercent(std::min(coverage, largestShownBelowAll));
}

/// How far a prediction can be trusted, as a sentence.
std::string describeCertainty(const LaunchProfile& profile, const SharedArray& array) {
    const char* accesses = profile.blockStride > 1 ? "sampled blocks' accesses" : "accesses";
    const char* verdict = "an estimate";
    if (array.coverage() >= 1 && profile.blockStride == 1) {
        verdict = "exact if the compiler keeps their widths";
    }
    return fmt::format("The kept patterns cover {} of the {}, so the prediction is {}.",
                       describeCoverage(array.coverage()), accesses, verdict);
}

} // namespace

std::vector<const AccessSite*> sharedSitesOf(const LaunchProfile& profile) {
    std::vector<const AccessSite*> sites;
    for (const auto& row : profile.rows) {
        if (const auto* site = row.site(Space::Shared)) {
            sites.push_back(site);
        }
    }
    return sites;
}

std::vector<SharedArray> sharedArraysOf(const LaunchProfile& profile) {
    return inferArrays(sharedSitesOf(profile));
}

std::optional<Prediction> chooseLayout(const LaunchFacts& launch, const SharedArray& array) {
    const auto [padding, swizzle] = searchLayouts(array);
    if (!swizzle) {
        return padding;
    }
    if (!padding || swizzle->after < padding->after) {
        return swizzle;
    }
    const bool isTie = swizzle->after == padding->after;
    if (isTie && lowersOccupancy(launch, padding->layout.extraBytes(array))) {
        return swizzle;
    }
    return padding;
}

std::string describeInference(const SharedArray& array) {
    return fmt::format("From its addresses, the array seems to be {} elements of {}, in rows of "
                       "{}, starting at byte {} of shared memory. {} it.",
                       formatCount(array.bytes() / array.elementBytes),
                       counted(array.elementBytes, "byte"), array.rowBytes / array.elementBytes,
                       formatCount(array.begin),
                       counted(array.sites.size(), "instruction touches", "instructions touch"));
}

std::string describePrediction(const LaunchFacts& launch, const SharedArray& array,
                               const Prediction& prediction) {
    return fmt::format("Wavefronts: {} now, {} predicted, {} ideal. {} {}",
                       formatCount(prediction.before), formatCount(prediction.after),
                       formatCount(prediction.ideal), describeCertainty(launch.profile, array),
                       describeCost(launch, prediction.layout.extraBytes(array)));
}

std::string describeChange(const SharedArray& array, const Layout& layout) {
    const auto flat = fmt::format("element i moves to {}", layout.indexExpression(array));
    const auto twoDimensional = layout.rowsAndColumns(array);
    const char* change = "Pad the array";
    const char* verb = "declare";
    if (layout.swizzles()) {
        change = "Swizzle the array in every access";
        verb = "index";
    }
    if (twoDimensional.empty()) {
        return fmt::format("{}: {}.", change, flat);
    }
    return fmt::format("{}: {} it as {}. In one dimension, {}.", change, verb, twoDimensional,
                       flat);
}

} // namespace wg
