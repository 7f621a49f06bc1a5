// The records about the host: stacks, operators and samples. They go to two kinds of file.
//
//     FOLDER/KEY.capture              the origins of a process's calls of CUDA
//     FOLDER/PID-N.host               the samples of one process, whether or not it uses CUDA
//     FOLDER/python/sitecustomize.py  recorder -> Python, which finds it through PYTHONPATH
//
// A .host file is framed like a capture. It is not locked, because the recorder must not wait for a
// process only because it is sampled, and it may end anywhere.
//
// Places, stacks and operators are each numbered from 1 within their file, by their order in it,
// and come before all that refers to them. 0 is "unknown".
#pragma once

#include "core/capture/records.h"

namespace wg::capture {

inline constexpr const char* hostExtension = ".host";
inline constexpr const char* pythonFolder = "python";

using PlaceId = std::uint32_t;
using StackId = std::uint32_t;
using OperatorId = std::uint32_t;

/// In a plan: the threads of each process are sampled.
struct SampleHost {
    static constexpr Type type = Type::SampleHost;
    std::uint32_t unused;
};

// Stacks, in both kinds of file.

/// The next place. Its name is the function, a zero byte, and the file.
struct PythonPlace {
    static constexpr Type type = Type::PythonPlace;
    std::int32_t line = 0;
    TextId name = 0;
};

/// The next place. Its name is the path of a program or a library.
struct NativePlace {
    static constexpr Type type = Type::NativePlace;
    std::uint64_t address = 0; ///< As that file's symbols count, and within a call, not after it.
    TextId name = 0;
    std::uint32_t unused = 0;
};

/// The next stack.
struct StackNode {
    static constexpr Type type = Type::StackNode;
    PlaceId place;
    StackId caller;
};

/// What the user should know about missing detail. Its name is whole sentences.
struct HostNote {
    static constexpr Type type = Type::HostNote;
    TextId name = 0;
};

// Origins, in a capture.

/// The next operator. Its name goes on with a zero byte and the shapes of its inputs.
struct OperatorNode {
    static constexpr Type type = Type::OperatorNode;
    OperatorId caller = 0;
    TextId name = 0;
};

struct Origin {
    StackId stack = 0;
    OperatorId called = 0;
    StackId forward = 0; ///< In a backward pass, the stack of the forward operator.
};

struct CallOrigin {
    static constexpr Type type = Type::CallOrigin;
    std::uint32_t correlation;
    Origin origin;
};

/// A node was added to a graph, as by a launch while its stream is captured.
struct NodeOrigin {
    static constexpr Type type = Type::NodeOrigin;
    std::uint64_t node;
    Origin origin;
    std::uint32_t unused = 0;
};

/// A node is a copy of another, as all of an instantiated graph are. It may have a NodeOrigin too,
/// which then only says where it was copied.
struct NodeClone {
    static constexpr Type type = Type::NodeClone;
    std::uint64_t node, original;
};

/// PyTorch's caching allocator handed out a block, or took one back.
struct TensorMemory {
    static constexpr Type type = Type::TensorMemory;
    Nanoseconds time = 0;
    std::uint64_t address = 0;
    std::int64_t bytes = 0;              ///< Negative for one that it took back.
    std::int64_t live = 0, reserved = 0; ///< Its totals on this GPU afterwards.
    std::int32_t device = 0;
    Origin origin; ///< Of one that it handed out. Under Python it has no native frames.
};

// Samples, in a .host file. Times are by the system's clock, which is CUPTI's too.

/// The first record.
struct SampledProcess {
    static constexpr Type type = Type::SampledProcess;
    Nanoseconds start;
    std::int32_t pid, parentPid;
};

/// A thread's name. The last one counts.
struct SampledThread {
    static constexpr Type type = Type::SampledThread;
    std::uint32_t thread = 0;
    TextId name = 0;
};

/// One look at a thread, or the first of several that find it asleep in one place. It stands for
/// the time until the thread's next, or else until the last SampledUntil.
struct ThreadState {
    static constexpr Type type = Type::ThreadState;
    enum Activity : std::uint32_t { Ended, Running, Sleeping };
    Nanoseconds since = 0;
    std::uint32_t thread = 0;
    Activity activity = Ended;
    StackId stack = 0;
    std::uint32_t unused = 0;
};

struct SampledUntil {
    static constexpr Type type = Type::SampledUntil;
    Nanoseconds time;
};

/// One run of Python's garbage collector.
struct Collection {
    static constexpr Type type = Type::Collection;
    Nanoseconds start = 0, end = 0;
    std::int64_t collected = 0;
    std::uint32_t thread = 0;
    std::int32_t generation = 0;
};

} // namespace wg::capture
