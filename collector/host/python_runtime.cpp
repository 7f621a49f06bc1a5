#include "collector/host/python_runtime.h"

#include <algorithm>
#include <cstdio>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <thread>
#include <unistd.h>

namespace wg::collector {
namespace {

template <class Pointer>
bool findInPython(Pointer& pointer, const char* name) {
    pointer = reinterpret_cast<Pointer>(dlsym(RTLD_DEFAULT, name));
    return pointer != Pointer{};
}

/// `version` is like "3.12.3 (main, ...) [GCC 13.2.0]". Previews, builds without the GIL and PyPy
/// have other structs, and say something else before or after that parenthesis.
const PythonLayout* layoutOfPython(const char* version) {
    int minor = 0, end = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): these numbers are small
    if (std::sscanf(version, "3.%d.%*d%n", &minor, &end) != 1 || end == 0) {
        return nullptr;
    }
    const std::string_view rest(version + end);
    const bool isRelease = rest.starts_with(' ') || rest.starts_with('+');
    const bool isOtherKind =
        rest.find("free-threading") != rest.npos || rest.find("PyPy") != rest.npos;
    const bool tracesReferences = dlsym(RTLD_DEFAULT, "PyModule_Create2TraceRefs") != nullptr;
    const auto* const layout = std::ranges::find(pythonLayouts, minor, &PythonLayout::minor);
    if (!isRelease || isOtherKind || tracesReferences || layout == pythonLayouts.end()) {
        return nullptr;
    }
    return layout;
}

bool isFirstThreadOfProcess() {
    // A forked child's only thread keeps its parent's answer. If that is no, it is merely slower.
    thread_local const bool isFirst = syscall(SYS_gettid) == getpid();
    return isFirst;
}

} // namespace

PythonRuntime& PythonRuntime::ofProcess() {
    static PythonRuntime& runtime = *new PythonRuntime; // calls can come while the process exits
    return runtime;
}

PythonRuntime::PythonRuntime() {
    const char* (*getVersion)() = nullptr;
    if (!findInPython(getVersion, "Py_GetVersion")) {
        dlerror(); // so that the program does not find our failure
        return;
    }
    const std::string version = getVersion();
    const bool hasAll = findInPython(isInitialized_, "Py_IsInitialized") &&
                        findInPython(thisThreadState_, "PyGILState_GetThisThreadState") &&
                        findInPython(mainInterpreter_, "PyInterpreterState_Main") &&
                        findInPython(firstThreadOf_, "PyInterpreterState_ThreadHead") &&
                        findInPython(codeType_, "PyCode_Type") &&
                        findInPython(textType_, "PyUnicode_Type") &&
                        findInPython(bytesType_, "PyBytes_Type");
    if (hasAll) {
        layout_ = layoutOfPython(version.c_str());
    }
    dlerror();
    if (!layout_) {
        whyUnreadable_ = "The stacks have no Python frames: Warpglass reads the ordinary builds of "
                         "CPython 3." +
                         std::to_string(pythonLayouts.front().minor) + " to 3." +
                         std::to_string(pythonLayouts.back().minor) + ", and this is " +
                         version.substr(0, std::min(version.find(" ("), version.find(" |"))) + ".";
    }
}

Address PythonRuntime::ownThread() const {
    // It stops being initialised before it frees any thread.
    if (isEnding_ || isInitialized_() == 0) {
        return 0;
    }
    return reinterpret_cast<Address>(thisThreadState_());
}

std::uint32_t PythonRuntime::numberOf(Address state, GuardedMemory& memory) const {
    const Address number = valueAt<Address>(memory, state + layout_->threadNumber).value_or(0);
    if (layout_->minor > 10) {
        return number;
    }
    // Where glibc keeps a thread's number. If it ever moves that, no thread is recognised.
    constexpr Address numberInPthread = 0x2D0;
    return valueAt<std::uint32_t>(memory, number + numberInPthread).value_or(0);
}

bool PythonRuntime::isStateOf(std::uint32_t thread, Address state, GuardedMemory& memory) const {
    return state != 0 && numberOf(state, memory) == thread;
}

std::map<std::uint32_t, Address> PythonRuntime::threads() const {
    constexpr int mostThreads = 10'000;
    std::map<std::uint32_t, Address> found;
    void* const interpreter = isEnding_ || isInitialized_() == 0 ? nullptr : mainInterpreter_();
    if (!interpreter) {
        return found;
    }
    GuardedMemory memory;
    auto state = reinterpret_cast<Address>(firstThreadOf_(interpreter));
    for (int count = 0; state != 0 && count < mostThreads; ++count) {
        // The state of a thread that is about to start has its parent's number. It comes first.
        found[numberOf(state, memory)] = state;
        state = valueAt<Address>(memory, state + python_offsets::nextThread).value_or(0);
    }
    return found;
}

template <class Memory>
void PythonRuntime::readStack(Address thread, Memory& memory, PythonStack& stack) const {
    const PythonLayout& at = *layout_;
    bool isWhole = true;
    const auto read = [&]<class Value>(Address address, Value otherwise) {
        const auto value = valueAt<Value>(memory, address);
        isWhole = isWhole && value.has_value();
        return value.value_or(otherwise);
    };
    const auto pointerAt = [&](Address address) { return read(address, Address{0}); };

    Address frame = pointerAt(thread + at.topFrame);
    if (at.inCFrame >= 0 && frame != 0) {
        frame = pointerAt(frame + at.inCFrame);
    }
    stack.depth = 0;
    for (std::size_t steps = 0; frame != 0 && steps < PythonStack::deepest; ++steps) {
        if (at.owner < 0 || read(frame + at.owner, firstHiddenOwner) < firstHiddenOwner) {
            // From 3.14 on, the low bits say whether the reference is counted.
            const Address code = pointerAt(frame + at.code) & ~Address{3};
            std::int64_t offset = 0;
            if (at.bytecode < 0) {
                offset = 2 * std::int64_t{read(frame + at.instruction, 0)};
            } else {
                offset = static_cast<std::int64_t>(pointerAt(frame + at.instruction) - code -
                                                   at.bytecode);
            }
            stack.all[stack.depth++] = {.code = code, .offset = offset};
        }
        frame = pointerAt(frame + at.previous);
    }
    if (!isWhole) {
        stack.depth = 0;
    }
}

template void PythonRuntime::readStack(Address, GuardedMemory&, PythonStack&) const;
template void PythonRuntime::readStack(Address, DirectMemory&, PythonStack&) const;

PythonRuntime::DirectAccess::DirectAccess(PythonRuntime& runtime) : runtime_(runtime) {
    ++runtime.directReaders_;
    // The first thread is the one that ends the interpreter.
    isGranted_ = !runtime.isEnding_ && (runtime.isEndAnnounced_ || isFirstThreadOfProcess());
}

void PythonRuntime::expectAnnouncement() {
    // A forked child has lost the threads that were reading.
    pthread_atfork(nullptr, nullptr, [] { ofProcess().directReaders_ = 0; });
    isEndAnnounced_ = true;
}

void PythonRuntime::announceEnd() {
    isEnding_ = true;
    while (directReaders_ > 0) {
        std::this_thread::yield();
    }
}

} // namespace wg::collector
