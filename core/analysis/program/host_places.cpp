#include "core/analysis/program/host_places.h"

#include "core/base/text.h"
#include "core/timeline/host_lines.h"

#include <fmt/format.h>

namespace wg {

std::optional<CodeLink> linkToHostLine(const HostCatalogue& host, HostFrameId line) {
    const HostFrame& frame = host.frames[line];
    if (frame.file.empty()) {
        return std::nullopt;
    }
    return CodeLink{.file = frame.file, .line = frame.line, .text = placeOf(frame)};
}

void HostPlaces::add(const Event& event, double weight) {
    if (host_->hasOrigins()) {
        addLine(host_->lineOf(host_->originOf(*trace_, event)), weight);
    }
}

void HostPlaces::include(const HostPlaces& other) {
    for (const auto [line, weight] : other.weights_) {
        addLine(line, weight);
    }
}

std::vector<std::pair<HostFrameId, double>> HostPlaces::ranked() const {
    std::vector<std::pair<HostFrameId, double>> lines;
    double total = 0;
    // A lambda or a comprehension has a frame of its own, on the same line as its caller's.
    std::map<std::pair<std::string_view, int>, std::pair<HostFrameId, double>> byPlace;
    for (const auto [line, weight] : weights_) {
        const HostFrame& frame = host_->frames[line];
        byPlace.try_emplace({frame.file, frame.line}, line, 0).first->second.second += weight;
    }
    for (const auto& [place, line] : byPlace) {
        if (line.second > 0) {
            lines.push_back(line);
            total += line.second;
        }
    }
    for (auto& [line, weight] : lines) {
        weight /= total;
    }
    std::ranges::stable_sort(lines, std::greater{}, [](const auto& each) { return each.second; });
    return lines;
}

HostFrameId HostPlaces::heaviest() const {
    const auto lines = ranked();
    return lines.empty() ? 0 : lines.front().first;
}

double HostPlaces::shareOfHeaviest() const {
    const auto lines = ranked();
    return lines.empty() ? 0 : lines.front().second;
}

void HostPlaces::attachTo(Finding& finding, std::string_view weight) const {
    constexpr std::size_t mostNamed = 4;
    constexpr double leastShareNamed = 0.05;
    finding.hostCode = linkToHostLine(*host_, heaviest());
    if (!finding.hostCode) {
        return;
    }
    std::vector<std::string> parts;
    for (const auto& [line, share] : ranked()) {
        const auto link = linkToHostLine(*host_, line);
        if (!link || share < leastShareNamed || parts.size() == mostNamed) {
            continue;
        }
        parts.push_back(fmt::format("{} has {}", link->text, formatPercent(share)));
        if (parts.size() == 2 && !finding.hostCause) {
            finding.hostCause = link;
        }
    }
    if (parts.size() > 1) {
        finding.arithmetic += fmt::format(" Of the {}, {}.", weight, join(parts, ", "));
    }
}

std::string lastingNameOf(const HostCatalogue& host, HostFrameId line) {
    const HostFrame& frame = host.frames[line];
    const std::string_view source = sourceOf(host, frame);
    if (source.empty()) {
        return placeOf(frame);
    }
    return fmt::format("{}: {}", frame.function, source);
}

} // namespace wg
