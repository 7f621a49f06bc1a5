// Works out stacks, operators and samples (session/host_trace.h) from a trace of torch.profiler.
//
// A call of CUDA belongs to the Python functions and the operators that are open on its thread.
// Older traces have no events for functions, but a "Call stack" with each operator. A backward
// operator is joined to its forward one by an "fwdbwd" flow, or else by its sequence number.
#pragma once

#include "core/exchange/json_records.h"
#include "core/exchange/trace_builder.h"
#include "core/session/write/host_writer.h"

namespace wg::chrome {

/// The events come in any order, so it holds 48 bytes for each function, operator and call.
class TorchOrigins {
public:
    explicit TorchOrigins(HostWriter& writer) : writer_(writer) {}

    /// Ignores all but functions, operators and calls.
    void add(const TraceBuilder::Item& item, const JsonRecord& args);
    /// Ignores all but the ends of "fwdbwd" flows.
    void addFlow(const JsonRecord& event);
    /// Whether it has had to leave events out.
    bool isFull() const;

    void finish(const TraceBuilder::Layout& layout);

private:
    using Place = TraceBuilder::Place;

    struct Span {
        /// Of those with the same times, an earlier kind lies around a later one.
        enum Kind : std::uint8_t { Function, Operator, Call };

        Interval time;
        Kind kind = Function;
        bool isBackward = false;
        /// A function's frame, an index into `operators_`, or a call's correlation.
        std::uint32_t what = 0;
        std::int64_t sequence = -1;

        // What is known within it. The sweeps fill in what the file does not say.
        HostOrigin origin;
    };
    struct Flow {
        std::optional<std::pair<Place, Nanoseconds>> forward, backward;
    };

    HostFrameId frameOf(std::string_view name);
    HostStackId stackOfOperator(std::string_view callStack);
    void describeOperator(std::string_view name, const JsonRecord& args, Span& span);

    void findStacksAndOperators(std::vector<Span>& spans);
    void joinBySequence();
    void joinByFlows();
    Span* operatorAt(const std::pair<Place, Nanoseconds>& start);
    void addCalls(std::vector<Span>& spans, std::uint32_t process);
    void addSamples(const std::vector<Span>& spans, HostThread thread, Nanoseconds zero);

    HostWriter& writer_;
    std::map<Place, std::vector<Span>> threads_;
    std::map<std::int64_t, Flow> flows_;
    std::size_t count_ = 0, textBytes_ = 0;
    std::vector<HostOperator> operators_; ///< Without their callers.
    std::map<HostOperator, std::uint32_t> operatorIndices_;
};

} // namespace wg::chrome
