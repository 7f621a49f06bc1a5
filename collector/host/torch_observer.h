// Keeps track of the PyTorch operators that each thread is inside. It registers a global callback
// for at::RecordFunction, as PyTorch offers to observers. torch.profiler has callbacks of its own,
// and is not affected.
//
// We link nothing of PyTorch's, so the few fields that only inline functions reach are read at
// their offsets. That is done only in the versions whose headers were checked.
#pragma once

#include "core/capture/host_records.h"

#include <array>
#include <span>
#include <string>

namespace wg::collector {

/// One call of an operator. Most never call CUDA, so this is only a copy, which allocates nothing.
struct OpenOperator {
    const void* record; ///< Its at::RecordFunction.
    std::array<char, 120> name;
    /// For each input its rank, and then its sizes. What is no tensor has rank 0.
    std::array<std::int64_t, 48> shapes;
    std::uint32_t shapeWords;
    bool hasMoreInputs;       ///< Than fit.
    capture::OperatorId id;   ///< 0 until it is needed.
    capture::StackId forward; ///< For one within a backward pass.

    /// "[[8, 512], [512], []]"
    std::string describeShapes() const;
};

/// Autograd numbers each thread's forward operators. A backward operator has its forward one's.
struct AutogradStep {
    std::uint64_t thread = 0;
    std::int64_t sequence = -1;
    bool operator==(const AutogradStep&) const = default;
};

/// It is called on the program's threads, and must not throw.
class AutogradListener {
public:
    virtual ~AutogradListener() = default;

    /// Of several with one step, the last is the one that gets a gradient.
    virtual void onForward(AutogradStep step) noexcept = 0;
    /// The stack at that step, or 0.
    virtual capture::StackId stackOfForward(AutogradStep step) noexcept = 0;
};

struct TorchStatus {
    bool isLoaded = false;
    std::string whyUnobserved; ///< For the user, if it is loaded in a version that we do not know.
};

/// Starts observing, if the process has loaded PyTorch. There is no way back, so the listener must
/// live for good. It takes the dynamic loader's lock.
TorchStatus observeTorch(AutogradListener& listener);

/// The calling thread's, outermost first.
std::span<OpenOperator> openOperators();

} // namespace wg::collector
