#include "core/analysis/layout_advice.h"

#include "core/analysis/occupancy.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace wg {
namespace {

std::optional<Occupancy> occupancyWith(const LaunchFacts& launch, std::int64_t extraBytes) {
    LaunchShape shape = launch.series.shape;
    shape.dynamicShared += static_cast<std::uint32_t>(extraBytes);
    return launch.device ? theoreticalOccupancy(launch.device->properties, shape) : std::nullopt;
}

std::string describeCost(const LaunchFacts& launch, std::int64_t extraBytes) {
    if (extraBytes == 0) {
        return "It takes no more shared memory.";
    }
    std::string text =
        fmt::format("It takes {} more shared memory for each block", formatBytes(extraBytes));
    if (const auto now = occupancyWith(launch, 0), then = occupancyWith(launch, extraBytes);
        now && then) {
        text += now->blocks == then->blocks
                    ? fmt::format(", and occupancy stays at {}", formatPercent(now->fraction))
                    : fmt::format(", which lowers occupancy from {} to {}",
                                  formatPercent(now->fraction), formatPercent(then->fraction));
    }
    return text + ".";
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
    if (!padding || !swizzle) {
        return padding ? padding : swizzle;
    }
    if (padding->after != swizzle->after) {
        return padding->after < swizzle->after ? padding : swizzle;
    }
    const auto now = occupancyWith(launch, 0),
               padded = occupancyWith(launch, padding->layout.extraBytes(array));
    return now && padded && padded->blocks < now->blocks ? swizzle : padding;
}

std::string describeInference(const SharedArray& array) {
    return fmt::format(
        "From its addresses, the array seems to be {} elements of {}, in rows of {}, starting at "
        "byte {} of shared memory. {} it.",
        formatCount(array.bytes() / array.elementBytes), counted(array.elementBytes, "byte"),
        array.rowBytes / array.elementBytes, formatCount(array.begin),
        counted(array.sites.size(), "instruction touches", "instructions touch"));
}

std::string describePrediction(const LaunchFacts& launch, const SharedArray& array,
                               const Prediction& prediction) {
    const bool exact = array.coverage() >= 1 && launch.profile.blockStride == 1;
    return fmt::format(
        "Wavefronts: {} now, {} predicted, {} ideal. The kept patterns cover {} of the {}accesses, "
        "so the prediction is {}. {}",
        formatCount(prediction.before), formatCount(prediction.after),
        formatCount(prediction.ideal),
        array.coverage() >= 1 ? "all" : formatPercent(std::min(array.coverage(), 0.999)),
        launch.profile.blockStride > 1 ? "sampled blocks' " : "",
        exact ? "exact if the compiler keeps their widths" : "an estimate",
        describeCost(launch, prediction.layout.extraBytes(array)));
}

std::string describeChange(const SharedArray& array, const Layout& layout) {
    const auto flat = fmt::format("element i moves to {}", layout.indexExpression(array));
    const auto twoDimensional = layout.rowsAndColumns(array);
    const char* verb = layout.bits > 0 ? "Swizzle the array in every access" : "Pad the array";
    if (twoDimensional.empty()) {
        return fmt::format("{}: {}.", verb, flat);
    }
    return fmt::format("{}: {} it as {}. In one dimension, {}.", verb,
                       layout.bits > 0 ? "index" : "declare", twoDimensional, flat);
}

} // namespace wg
