// Makes the timeline that a program would leave, from a model of one host thread and its streams.
// A test writes the program with a fault and without, and the model tells what the cure gains.
#pragma once

#include "core/session/session.h"

#include <functional>

namespace wg::test {

inline constexpr Nanoseconds microsecond = 1000, millisecond = 1000 * microsecond;

class ModelledProgram {
public:
    static constexpr Nanoseconds callTime = 4 * microsecond, latency = 3 * microsecond,
                                 handOver = microsecond;

    /// The host's own work, in a range if that has a name.
    void compute(Nanoseconds time, const std::string& range = "");
    void launch(const std::string& kernel, Nanoseconds time, std::uint32_t stream = 1);
    /// A chain of kernels, which starts once its launch call has returned.
    struct Graph {
        int nodes = 0;
        Nanoseconds nodeTime = 0;
        Nanoseconds tracingOfANode = 0; ///< What that adds to the call.
        std::string wholeName;          ///< If it has one, it is recorded as one launch.
    };
    void launchGraph(const Graph& graph);
    /// `direction` is "HtoD" or "DtoH". A pageable copy holds the host until it has ended.
    void copy(const std::string& direction, std::int64_t bytes, double bytesPerSecond,
              bool isPageable);
    void synchronize();
    /// As PyTorch's .item() does.
    void fetchOneValue();
    void inRange(const std::string& name, const std::function<void()>& body);

    Session session() const;
    /// Its events and series, for a test that puts several programs into one session.
    Trace catalogue{.processes = {{}}, .tracks = {{0, -1, 1}}};
    std::vector<Event> events;

private:
    void add(Series series, Interval time, std::int64_t payload = 0);
    Interval queue(const Series& work, Nanoseconds time, std::int64_t payload);
    std::uint32_t trackOfStream(std::uint32_t stream);

    Nanoseconds host_ = 0;
    std::map<std::uint32_t, Nanoseconds> freeFrom_; ///< By track.
    std::uint32_t correlation_ = 0;
};

} // namespace wg::test
