#include "collector/host/torch_observer.h"

#include "collector/host/own_memory.h"
#include "collector/host/torch_layout.h"

#include <algorithm>
#include <atomic>
#include <dlfcn.h>
#include <memory>
#include <pthread.h>

namespace wg::collector {
namespace {

/// The callbacks take no pointer of ours, which forces this to be global.
struct ObservedTorch {
    const char* (*nameOf)(const void* record) = nullptr;
    Address undefinedTensor = 0;
    int tensorSizes = 0;
    std::atomic<AutogradListener*> listener = nullptr;
} observedTorch;

/// One variable, because a library that is loaded late pays for each that it reaches.
thread_local struct OperatorsOfThread {
    std::size_t depth;
    std::array<OpenOperator, 24> all; ///< Operators that lie deeper are left out.
} operatorsOfThread;

template <class Value>
Value torchField(Address object, int offset) {
    const DirectMemory memory;
    return *valueAt<Value>(memory, object + offset);
}

/// Empty for an input that is no tensor.
std::span<const std::int64_t> sizesOfInput(Address input) {
    using namespace torch_layout;
    const auto tensor = torchField<Address>(input, 0);
    if (torchField<std::uint32_t>(input, valueTag) != tensorTag ||
        tensor == observedTorch.undefinedTensor) {
        return {};
    }
    const auto rank = torchField<std::size_t>(tensor, observedTorch.tensorSizes);
    Address sizes = tensor + observedTorch.tensorSizes + sizeof rank;
    if (rank > mostInlineSizes) {
        sizes = torchField<Address>(sizes, 0);
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr): found by its offset
    return {reinterpret_cast<const std::int64_t*>(sizes), rank};
}

/// The inputs are gone once the start callbacks have returned.
void copyInputShapes(Address record, OpenOperator& open) {
    const auto inputs = torchField<Address>(record, torch_layout::inputs);
    const auto count = torchField<std::size_t>(record, torch_layout::inputs + sizeof inputs);
    open.shapeWords = 0;
    open.hasMoreInputs = false;
    for (std::size_t n = 0; n < count; ++n) {
        const auto sizes = sizesOfInput(inputs + n * torch_layout::valueSize);
        if (open.shapeWords + 1 + sizes.size() > open.shapes.size()) {
            open.hasMoreInputs = true;
            return;
        }
        open.shapes[open.shapeWords++] = std::ssize(sizes);
        for (const std::int64_t size : sizes) {
            open.shapes[open.shapeWords++] = size;
        }
    }
}

/// Links the innermost operator to its forward pass, or notes it as one.
void followAutograd(Address record, AutogradListener& listener) {
    const auto sequence = torchField<std::int64_t>(record, torch_layout::sequence);
    if (sequence < 0) {
        return;
    }
    const auto forwardThread = torchField<std::uint64_t>(record, torch_layout::forwardThread);
    if (forwardThread == 0) {
        return listener.onForward(
            {torchField<std::uint64_t>(record, torch_layout::thread), sequence});
    }
    const std::span<OpenOperator> open = openOperators();
    open.back().forward = listener.stackOfForward({forwardThread, sequence});
    // The engine sums and reduces the gradients after that operator, within one of its own.
    if (open.size() > 1) {
        OpenOperator& outer = open[open.size() - 2];
        if (std::string_view(outer.name.data()).starts_with("autograd::engine::evaluate")) {
            outer.forward = open.back().forward;
        }
    }
}

std::unique_ptr<char> onOperatorStart(const void* record) {
    AutogradListener* const listener = observedTorch.listener.load(std::memory_order_acquire);
    auto& [depth, all] = operatorsOfThread;
    if (!listener || depth == all.size()) {
        return nullptr;
    }
    OpenOperator& open = all[depth];
    open.record = record;
    open.id = 0;
    open.forward = depth == 0 ? 0 : all[depth - 1].forward;
    const char* const name = observedTorch.nameOf(record);
    const std::size_t length = strnlen(name, open.name.size() - 1);
    std::memcpy(open.name.data(), name, length);
    open.name[length] = '\0';
    copyInputShapes(reinterpret_cast<Address>(record), open);
    ++depth;
    followAutograd(reinterpret_cast<Address>(record), *listener);
    return nullptr;
}

void onOperatorEnd(const void* record, void* /*context*/) {
    auto& [depth, all] = operatorsOfThread;
    for (std::size_t at = depth; at-- > 0;) {
        if (all[at].record == record) {
            depth = at;
            return;
        }
    }
}

/// at::RecordFunctionCallback, which is passed by value.
struct TorchCallback {
    std::unique_ptr<char> (*start)(const void*) = onOperatorStart;
    void (*end)(const void*, void*) = onOperatorEnd;
    double share = 1;
    /// Operators and backward functions. The user's own ranges may end on another thread.
    std::array<bool, torch_layout::scopes> scopes{true, true};
    bool needsInputs = true;
    bool needsOutputs = false;
    bool needsIds = false;
};
static_assert(sizeof(TorchCallback) == torch_layout::callbackSize);

std::string explainUnknownTorch(int major, int minor) {
    const std::string version =
        major == 0 ? "an older one" : std::to_string(major) + "." + std::to_string(minor);
    return "The calls have no operators: Warpglass knows the usual builds of PyTorch 2." +
           std::to_string(torch_layout::oldestMinor) + " to 2." +
           std::to_string(torch_layout::newestMinor) + ", and this is " + version + ".";
}

} // namespace

std::string OpenOperator::describeShapes() const {
    std::string text = "[";
    for (std::size_t at = 0; at < shapeWords;) {
        text += at == 0 ? "[" : ", [";
        const std::int64_t rank = shapes[at++];
        for (std::int64_t n = 0; n < rank; ++n) {
            text += (n == 0 ? "" : ", ") + std::to_string(shapes[at++]);
        }
        text += ']';
    }
    return text + (hasMoreInputs ? ", ...]" : "]");
}

TorchStatus observeTorch(AutogradListener& listener) {
    void* const library = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
    if (!library) {
        dlerror(); // so that the program does not find our failure
        return {};
    }
    const auto find = [&]<class Pointer>(Pointer& pointer, const char* symbol) {
        pointer = reinterpret_cast<Pointer>(dlsym(library, symbol));
        return pointer != Pointer{};
    };
    std::uint64_t (*abiVersion)() = nullptr;
    const std::uint64_t version = find(abiVersion, "aoti_torch_abi_version") ? abiVersion() : 0;
    const auto major = static_cast<int>(version >> 56);
    const auto minor = static_cast<int>(version >> 48 & 0xFF);

    std::uint64_t (*addGlobalCallback)(TorchCallback) = nullptr;
    Address withTodaysStrings = 0; // the older std::string would move every field
    const bool isKnown =
        major == 2 && minor >= torch_layout::oldestMinor && minor <= torch_layout::newestMinor &&
        find(withTodaysStrings, "_ZN2at19kParamCommsCallNameB5cxx11E") &&
        find(addGlobalCallback, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE") &&
        find(observedTorch.nameOf, "_ZNK2at14RecordFunction4nameEv") &&
        find(observedTorch.undefinedTensor, "_ZN3c1019UndefinedTensorImpl10_singletonE");
    dlerror();
    if (!isKnown) {
        return {.isLoaded = true, .whyUnobserved = explainUnknownTorch(major, minor)};
    }
    observedTorch.tensorSizes = torch_layout::tensorSizes(minor);
    observedTorch.listener = &listener;
    // A forked child inherits the listener with its lock in any state.
    pthread_atfork(nullptr, nullptr, [] { observedTorch.listener = nullptr; });
    addGlobalCallback({});
    return {.isLoaded = true};
}

std::span<OpenOperator> openOperators() {
    return {operatorsOfThread.all.data(), operatorsOfThread.depth};
}

} // namespace wg::collector
