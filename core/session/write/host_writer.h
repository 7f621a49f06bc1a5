// Puts what the host did into a session (host_trace.h). TraceWriter::host() gives the one to use:
//
//     HostWriter& host = writer.host();
//     const HostStackId outer = host.stack(host.frame({.function = "main"}), 0);
//     host.addCall(process, correlation, {.stack = outer});
//
// Calls and samples may come in any order. They are sorted on disk, so memory follows the
// catalogue.
#pragma once

#include "core/session/host_trace.h"
#include "core/session/sqlite.h"
#include "core/session/write/sorter.h"

#include <unordered_map>

namespace wg {

class HostWriter {
public:
    /// For `beside`, see Spool.
    explicit HostWriter(const fs::path& beside)
        : calls_(beside), samples_(beside), settledSamples_(beside) {}

    // Equal things get the same id. All ids that are passed in must come from here.

    /// Works out the frame's owner itself.
    HostFrameId frame(HostFrame frame);
    /// Takes the owner as it is given.
    HostFrameId ownedFrame(const HostFrame& frame);
    HostStackId stack(HostFrameId frame, HostStackId caller);
    HostOperatorId hostOperator(const HostOperator& called);

    /// Of several for one call, any one is kept.
    void addCall(std::uint32_t process, std::uint32_t correlation, const HostOrigin& origin);
    void addGraphNode(std::uint32_t process, std::int64_t node, const HostOrigin& origin);

    HostThreadId addThread(HostThread thread);
    void nameThread(HostThreadId thread, std::string name);
    /// One with impossible times is left out. One that overlaps an earlier one is cut, and alike
    /// neighbours are joined.
    void addSample(HostThreadId thread, const HostSample& sample);
    void addCollection(const GarbageCollection& collection);
    void addTensorPeak(GpuPlace gpu, TensorPeak peak);
    void addSource(const std::string& path, std::string text);

    const HostCatalogue& catalogue() const { return catalogue_; }

    // For the TraceWriter, in this order.

    /// Cuts and joins the samples, and shows each to `visit`: by thread, and then in order.
    void settleSamples(const std::function<void(HostThreadId, const HostSample&)>& visit);
    void writeTables(sql::Database& database);
    /// The rows behind the public views, once the trace can be read.
    static void writeOriginsOfWork(sql::Database& database, const Trace& trace);

private:
    struct SpooledCall {
        std::int64_t key, stack, called, forward;
    };
    struct ByKey {
        static std::int64_t leadingKey(const SpooledCall& call) { return call.key; }
        bool operator()(const SpooledCall& a, const SpooledCall& b) const { return a.key < b.key; }
    };
    struct SpooledSample {
        std::int64_t thread, start, end, stack, isRunning;
    };
    struct ByThread {
        static std::int64_t leadingKey(const SpooledSample& sample) { return sample.thread; }
        bool operator()(const SpooledSample& a, const SpooledSample& b) const {
            return std::tie(a.thread, a.start, a.end) < std::tie(b.thread, b.start, b.end);
        }
    };

    void writeStacks(sql::Database& database) const;
    void writeThreads(sql::Database& database) const;
    void writeTensorPeaks(sql::Database& database) const;
    void writeCalls(sql::Database& database);
    void writeSamples(sql::Database& database);

    HostCatalogue catalogue_;
    std::map<HostFrame, HostFrameId> frameIds_;
    std::unordered_map<std::uint64_t, HostStackId> stackIds_; ///< By frame and caller.
    std::map<HostOperator, HostOperatorId> operatorIds_;
    Sorter<SpooledCall, ByKey> calls_;
    Sorter<SpooledSample, ByThread> samples_, settledSamples_;
};

} // namespace wg
