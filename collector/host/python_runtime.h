// The CPython in this process, if there is one, and the stacks of its threads. Nothing here takes
// the GIL, runs Python code or changes an object.
#pragma once

#include "collector/host/own_memory.h"
#include "collector/host/python_layout.h"

#include <atomic>
#include <map>
#include <span>
#include <string>

namespace wg::collector {

struct PythonFrame {
    Address code = 0;
    std::int64_t offset = 0; ///< In bytes, within its bytecode.
};

/// It allocates nothing, so a signal handler can fill it.
struct PythonStack {
    /// Outer frames beyond this many are dropped.
    static constexpr std::size_t deepest = 256;

    std::size_t depth = 0;
    std::array<PythonFrame, deepest> all;

    /// Innermost first.
    std::span<const PythonFrame> frames() const { return {all.data(), depth}; }
};

class PythonRuntime {
public:
    /// It is looked for at the first call, which takes the dynamic loader's lock.
    static PythonRuntime& ofProcess();

    /// Whether its stacks can be read. Nothing below but whyUnreadable() may be used otherwise.
    bool isReadable() const { return layout_ != nullptr; }
    /// For the user. Empty if they can, or if the process has no Python.
    const std::string& whyUnreadable() const { return whyUnreadable_; }

    const PythonLayout& layout() const { return *layout_; }
    /// An address within the interpreter's machine code.
    Address machineCode() const { return reinterpret_cast<Address>(isInitialized_); }
    Address codeType() const { return codeType_; }
    Address textType() const { return textType_; }
    Address bytesType() const { return bytesType_; }

    /// The calling thread's PyThreadState, or 0 if it has none or the interpreter is ending.
    Address ownThread() const;
    /// Those of the main interpreter, by the system's numbers for their threads.
    std::map<std::uint32_t, Address> threads() const;
    /// Whether that is still the state of the thread with this number.
    bool isStateOf(std::uint32_t thread, Address state, GuardedMemory& memory) const;

    /// Leaves the stack empty unless it could follow all of it. For another thread, which changes
    /// its frames meanwhile, that may fail, and the code objects are still to be checked.
    template <class Memory>
    void readStack(Address thread, Memory& memory, PythonStack& stack) const;

    /// While it lives, the calling thread may read its own frames directly, if isGranted(). They
    /// stay as they are while it is in native code, unless it is a daemon thread and the
    /// interpreter ends.
    class DirectAccess {
    public:
        explicit DirectAccess(PythonRuntime& runtime);
        ~DirectAccess() { --runtime_.directReaders_; }
        DirectAccess(const DirectAccess&) = delete;
        DirectAccess& operator=(const DirectAccess&) = delete;

        bool isGranted() const { return isGranted_; }

    private:
        PythonRuntime& runtime_;
        bool isGranted_;
    };

    /// A promise that announceEnd() will be called, so that all threads can have direct access.
    void expectAnnouncement();
    /// Before the interpreter frees its threads. Returns when nobody reads them directly.
    void announceEnd();

private:
    PythonRuntime();
    std::uint32_t numberOf(Address state, GuardedMemory& memory) const;

    const PythonLayout* layout_ = nullptr;
    std::string whyUnreadable_;
    int (*isInitialized_)() = nullptr;
    void* (*thisThreadState_)() = nullptr;
    void* (*mainInterpreter_)() = nullptr;
    void* (*firstThreadOf_)(void*) = nullptr;
    Address codeType_ = 0, textType_ = 0, bytesType_ = 0;

    std::atomic<bool> isEndAnnounced_ = false, isEnding_ = false;
    std::atomic<int> directReaders_ = 0;
};

} // namespace wg::collector
