// The records of a capture file. A capture lives only until the Warpglass that wrote it has made a
// session of it, so records are plain structs in the machine's byte order.
#pragma once

#include "core/base/vocabulary.h"
#include "core/memory/access.h"

#include <cstdlib>

namespace wg::capture {

/// The variable that tells the collector its folder. It finds its plan there, and writes its
/// capture there.
inline constexpr const char* folderVariable = "WARPGLASS_CAPTURE";
inline constexpr const char* planFile = "plan";
inline constexpr const char* captureExtension = ".capture";
/// An empty file beside a capture: the process has met all its wanted launches.
inline constexpr const char* doneExtension = ".done";
/// An empty file beside the plan: the processes are about to be killed, and save what they can.
inline constexpr const char* lastCallFile = "last-call";
/// How a capture's name starts until its process starts CUDA. Such a process holds no record back.
inline constexpr std::string_view hostOnlyFamily = "host";

/// As torchrun, MPI or Slurm give it; -1 without one.
inline int rankInEnvironment() {
    for (const char* name :
         {"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
        if (const char* value = std::getenv(name); value && *value >= '0' && *value <= '9') {
            return static_cast<int>(std::strtol(value, nullptr, 10));
        }
    }
    return -1;
}

enum class Type : std::uint32_t {
    Plan = 1,
    Metric,
    Wanted,
    Process,
    Text,
    Device,
    Event,
    Kernel,
    Marker,
    Naming,
    Problem,
    Loss,
    Cubin,
    Figure,
    Counter,
    Access,
    Outcome,
    Count,
    End,
    Choice,
    Skip,
    ColdCaches,
    Backlog,
    ExpectHang,
    Stall,
};

/// The number of an earlier Text record in the same file; 0 is the empty text.
using TextId = std::uint32_t;

// A plan: what the recorder asks of one pass.

/// Tail: the path of the library that the pass needs.
struct Plan {
    static constexpr Type type = Type::Plan;
    Measurement measurement;
};

/// Tail: the name of a hardware metric.
struct Metric {
    static constexpr Type type = Type::Metric;
    std::uint32_t askedByUser;
};

/// The counters pass empties the L2 cache before each launch.
struct ColdCaches {
    static constexpr Type type = Type::ColdCaches;
    std::uint32_t unused;
};

/// The timeline is recorded so that nothing holds back the times of finished work, at a cost in
/// speed and exactness.
struct ExpectHang {
    static constexpr Type type = Type::ExpectHang;
    std::uint32_t unused;
};

/// Which part of the run the timeline keeps. Tail: the name of an NVTX range, or nothing.
struct Choice {
    static constexpr Type type = Type::Choice;
    Nanoseconds from = 0, until = INT64_MAX;
    std::uint64_t skip = 0,
                  count = UINT64_MAX; ///< Of the launch calls that the rest of the choice keeps.
    std::uint32_t waitsForStart = 0, withStacks = 0;
};

/// Launch calls that the timeline left out, counted from the process's first. Tail: the process's
/// key.
struct Skip {
    static constexpr Type type = Type::Skip;
    std::uint64_t first, end;
};

/// With the kernel's symbol, what makes launches alike from one pass to the next.
struct LaunchKey {
    std::uint32_t device;
    std::uint32_t thread; ///< Host threads count from 0, in the order of their first launch.
    std::uint32_t
        graphLaunch; ///< Which of that thread's graph launches, from 1; 0 for a plain launch.
    Dim3 grid, block;
    auto operator<=>(const LaunchKey&) const = default;
};

/// Tail: the process's key, a zero byte, the kernel's symbol.
struct Wanted {
    static constexpr Type type = Type::Wanted;
    LaunchId launch;
    LaunchKey key;
    std::uint32_t ordinal;        ///< Among the launches with this key, from 0.
    std::uint32_t samplingPeriod; ///< A sample every 2^this cycles at the most.
    std::uint32_t blockStride;    ///< The addresses pass counts one block in this many.
};

// A capture: what one process did in one pass. Its file is named after the process's key.

/// Tail: the executable's path and the command line, each word ended by a zero byte.
struct Process {
    static constexpr Type type = Type::Process;
    Nanoseconds start;
    std::int32_t pid;
    std::int32_t rank; ///< -1 without one.
};

/// Tail: the text.
struct Text {
    static constexpr Type type = Type::Text;
    TextId id;
};

/// Tail: the name.
struct Device {
    static constexpr Type type = Type::Device;
    std::int64_t ordinal;
    DeviceProperties properties;
};

struct Event {
    static constexpr Type type = Type::Event;
    Nanoseconds start, end;
    std::int64_t value; ///< Bytes, a count of page faults, or a kernel's graph node.
    EventKind kind;
    std::uint32_t flags;
    std::int32_t device; ///< -1 for what happens on the host.
    std::uint32_t lane;  ///< A stream, or on the host a thread; 0 for neither.
    std::uint32_t correlation;
    TextId name;
};

struct Kernel {
    static constexpr Type type = Type::Kernel;
    Event event;
    LaunchShape shape;
};

/// The kernels that have been launched and still lack their times. A later Backlog replaces it.
struct Backlog {
    static constexpr Type type = Type::Backlog;
    std::uint32_t kernels = 0;
    std::uint32_t stream = 0, correlation = UINT32_MAX; ///< Of the first.
    TextId name = 0;
    bool operator==(const Backlog&) const = default;
};

/// Why the Backlog may hold finished kernels too, from now on.
struct Stall {
    static constexpr Type type = Type::Stall;
    enum Cause : std::uint32_t { None, WaitingCall, OtherStream };
    Cause cause;
};

/// One end of an NVTX range, or a mark. Its name may go on with a zero byte and its domain.
struct Marker {
    static constexpr Type type = Type::Marker;
    enum Edge : std::uint32_t { Begin, Finish, Instant };
    Nanoseconds time;
    Edge edge;
    std::uint32_t id, thread;
    TextId name;
};

/// A name that the program gave to a thread (device -1) or to a stream, on whichever device that
/// is.
struct Naming {
    static constexpr Type type = Type::Naming;
    std::int32_t device;
    std::uint32_t lane;
    TextId name;
};

/// Tail: the failed call and its error.
struct Problem {
    static constexpr Type type = Type::Problem;
    enum Cause : std::uint32_t { Other, Permission, Clash, Unsupported, UnknownMetric };
    Cause cause;
};

struct Loss {
    static constexpr Type type = Type::Loss;
    std::uint32_t count;
    TextId what;
};

/// Tail: the cubin.
struct Cubin {
    static constexpr Type type = Type::Cubin;
    std::uint32_t id;
    TextId origin; ///< The program or library whose call loaded it.
};

struct CodePlace {
    std::uint32_t cubin;
    TextId function;
    std::uint32_t offset;
    auto operator<=>(const CodePlace&) const = default;
};

/// Adds to one instruction's samples of a stall reason, or to one of its SASS metrics.
struct Figure {
    static constexpr Type type = Type::Figure;
    LaunchId launch;
    CodePlace place;
    std::uint64_t value;
    TextId name;
};

struct Counter {
    static constexpr Type type = Type::Counter;
    LaunchId launch;
    TextId name;
    double value;
};

/// Tail: the kept LanePatterns. Only the opcode tells the kinds of atomics apart, and the collector
/// does not see it, so an atomic comes with the totals of both rules.
struct Access {
    static constexpr Type type = Type::Access;
    LaunchId launch;
    CodePlace place;
    AccessKind kind;
    std::uint32_t blockStride;
    AccessTotals totals, totalsIfCounting;
};

/// The pass met the wanted launch. Tail: why it has no figures, or nothing when it has.
struct Outcome {
    static constexpr Type type = Type::Outcome;
    LaunchId launch;
};

/// How many launches had the wanted launch's key, by the end of the process.
struct Count {
    static constexpr Type type = Type::Count;
    LaunchId launch;
    std::uint32_t count;
};

/// The process ended in order, and all its records were written.
struct End {
    static constexpr Type type = Type::End;
    std::uint32_t unused;
};

} // namespace wg::capture
