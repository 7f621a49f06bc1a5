#include "tests/support/modelled_program.h"

#include "tests/support/support.h"

#include <cmath>

namespace wg::test {

void ModelledProgram::add(Series series, Interval time, std::int64_t payload) {
    const auto isSame = [&](const Series& other) {
        return std::tie(other.track, other.kind, other.flags, other.name) ==
               std::tie(series.track, series.kind, series.flags, series.name);
    };
    const auto id = static_cast<SeriesId>(std::ranges::find_if(catalogue.series, isSame) -
                                          catalogue.series.begin());
    const bool isRange = series.kind == EventKind::Range;
    if (id == catalogue.series.size()) {
        catalogue.series.push_back(std::move(series));
    }
    events.push_back({.start = time.start,
                      .end = time.end,
                      .payload = payload,
                      .series = id,
                      .correlation = isRange ? 0 : correlation_});
}

std::uint32_t ModelledProgram::trackOfStream(std::uint32_t stream) {
    while (catalogue.tracks.size() <= stream) {
        catalogue.tracks.push_back({0, 0, static_cast<std::uint32_t>(catalogue.tracks.size())});
    }
    return stream;
}

Interval ModelledProgram::queue(const Series& work, Nanoseconds time, std::int64_t payload) {
    ++correlation_;
    Nanoseconds& free = freeFrom_[work.track];
    const Nanoseconds start = std::max(host_ + callTime + latency, free + handOver);
    free = start + time;
    add(work, {start, free}, payload);
    return {start, free};
}

void ModelledProgram::compute(Nanoseconds time, const std::string& range) {
    if (!range.empty()) {
        add({.kind = EventKind::Range, .name = range}, {host_, host_ + time});
    }
    host_ += time;
}

void ModelledProgram::launch(const std::string& kernel, Nanoseconds time, std::uint32_t stream) {
    queue({.track = trackOfStream(stream), .name = kernel}, time, 0);
    add({.kind = EventKind::RuntimeCall, .name = "cudaLaunchKernel"}, {host_, host_ + callTime});
    host_ += callTime;
}

void ModelledProgram::launchGraph(const Graph& graph) {
    const Nanoseconds called = host_;
    host_ += graph.nodes * graph.tracingOfANode;
    const std::uint32_t track = trackOfStream(1);
    if (graph.wholeName.empty()) {
        for (int node = 0; node < graph.nodes; ++node) {
            queue({.track = track, .name = fmt::format("layer{}", node % 5)}, graph.nodeTime,
                  1 + node);
            --correlation_; // all have that of the one call
        }
        ++correlation_;
    } else {
        queue({.track = track, .flags = event_flags::wholeGraph, .name = graph.wholeName},
              graph.nodes * (graph.nodeTime + handOver) - handOver, 0);
    }
    host_ += callTime;
    add({.kind = EventKind::RuntimeCall, .name = "cudaGraphLaunch"}, {called, host_});
}

void ModelledProgram::copy(const std::string& direction, std::int64_t bytes, double bytesPerSecond,
                           bool isPageable) {
    const Series series{.track = trackOfStream(1),
                        .kind = EventKind::Copy,
                        .flags =
                            event_flags::asynchronous | (isPageable ? event_flags::pageable : 0U),
                        .name = direction};
    const Nanoseconds time = microsecond + std::llround(1e9 * bytes / bytesPerSecond);
    const Interval copying = queue(series, time, bytes);
    const Nanoseconds end = isPageable ? copying.end + microsecond : host_ + callTime;
    add({.kind = EventKind::RuntimeCall, .name = "cudaMemcpyAsync"}, {host_, end});
    host_ = end;
}

void ModelledProgram::synchronize() {
    Nanoseconds end = host_;
    for (const auto& [track, free] : freeFrom_) {
        end = std::max(end, free);
    }
    end += 2 * microsecond;
    ++correlation_;
    add({.kind = EventKind::RuntimeCall, .name = "cudaStreamSynchronize"}, {host_, end});
    host_ = end;
}

void ModelledProgram::fetchOneValue() {
    copy("DtoH", 4, 1e9, true);
    synchronize();
}

void ModelledProgram::inRange(const std::string& name, const std::function<void()>& body) {
    const Nanoseconds start = host_;
    body();
    add({.kind = EventKind::Range, .name = name}, {start, host_});
}

Session ModelledProgram::session() const {
    return {.trace = constructTrace(catalogue, events)};
}

} // namespace wg::test
