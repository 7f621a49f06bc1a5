// We link no Python, so this declares the little that it needs of the stable ABI.
#include "collector/host/python_module.h"

#include "collector/host/sampler.h"
#include "collector/plan.h"

#include <cstdlib>
#include <dlfcn.h>
#include <fstream>
#include <sys/syscall.h>
#include <unistd.h>

namespace wg::collector {
namespace {

using PythonObject = void;

/// PyMethodDef
struct PythonMethod {
    static constexpr int withArguments = 1;

    const char* name = nullptr;
    PythonObject* (*function)(PythonObject* module, PythonObject* arguments) = nullptr;
    int flags = withArguments;
    const char* help = nullptr;
};

/// PyModuleDef
struct PythonModule {
    std::int64_t references = 1;
    std::array<void*, 4> forPython{};
    const char* name = "warpglass";
    const char* help = nullptr;
    std::int64_t stateSize = 0;
    const PythonMethod* methods = nullptr;
    std::array<void*, 4> hooks{};
};

template <class Signature>
Signature* pythonFunction(const char* name) {
    return reinterpret_cast<Signature*>(dlsym(RTLD_DEFAULT, name));
}

struct PythonApi {
    PythonObject* (*defineModule)(PythonModule*) =
        pythonFunction<PythonObject*(PythonModule*)>("PyModuleDef_Init");
    int (*parseArguments)(PythonObject*, const char*, ...) =
        pythonFunction<int(PythonObject*, const char*, ...)>("PyArg_ParseTuple");
    PythonObject* (*makeBool)(long) = pythonFunction<PythonObject*(long)>("PyBool_FromLong");
    PythonObject* (*itemOf)(PythonObject*, const char*) =
        pythonFunction<PythonObject*(PythonObject*, const char*)>("PyDict_GetItemString");
    long (*asLong)(PythonObject*) = pythonFunction<long(PythonObject*)>("PyLong_AsLong");
};

const PythonApi& pythonApi() {
    static const PythonApi api;
    return api;
}

/// Makes a function of Python's that returns whether `work` did. Nothing of ours is thrown into it.
template <bool (*work)(PythonObject* arguments)>
PythonObject* calledByPython(PythonObject* /*module*/, PythonObject* arguments) noexcept {
    bool hasWorked = false;
    try {
        hasWorked = work(arguments);
    } catch (const std::exception&) {
        hasWorked = false;
    }
    return pythonApi().makeBool(hasWorked ? 1 : 0);
}

/// The run's folder if its plan asks for samples, or else nothing. It is kept, because the program
/// may change its environment before it forks.
const std::string& folderForSamples() {
    const auto ask = [] {
        const char* const folder = std::getenv(capture::folderVariable);
        if (!folder) {
            return std::string();
        }
        std::ifstream plan(std::string(folder) + "/" + capture::planFile, std::ios::binary);
        return std::string(readPlan(plan).samplesHost ? folder : "");
    };
    static const std::string& kept = *new std::string(ask());
    return kept;
}

/// False for all but the process's first interpreter.
bool attachToPython(PythonObject* /*arguments*/) {
    static std::atomic_flag isAttached;
    if (isAttached.test_and_set()) {
        return false;
    }
    PythonRuntime::ofProcess().expectAnnouncement();
    return true;
}

bool startSampling(PythonObject* /*arguments*/) {
    return !folderForSamples().empty() && Sampler::startInProcess(folderForSamples());
}

bool endWithPython(PythonObject* /*arguments*/) {
    if (Sampler* const sampler = Sampler::ofProcess()) {
        sampler->pause();
    }
    PythonRuntime::ofProcess().announceEnd();
    return true;
}

/// Python warns of a fork in a process with several threads, and ours must not be the cause.
bool pauseForFork(PythonObject* /*arguments*/) {
    Sampler* const sampler = Sampler::ofProcess();
    if (sampler) {
        sampler->pause();
    }
    return sampler != nullptr;
}

bool resumeInParent(PythonObject* /*arguments*/) {
    Sampler* const sampler = Sampler::ofProcess();
    if (sampler) {
        sampler->resume();
    }
    return sampler != nullptr;
}

/// Takes the calling thread's name, in UTF-8.
bool nameCallingThread(PythonObject* arguments) {
    const char* name = nullptr;
    Sampler* const sampler = Sampler::ofProcess();
    if (!sampler || pythonApi().parseArguments(arguments, "y", &name) == 0) {
        return false;
    }
    sampler->nameThread(syscall(SYS_gettid), name);
    return true;
}

/// For gc.callbacks, which gives it "start" or "stop", and a dict.
bool noteCollection(PythonObject* arguments) {
    static Nanoseconds start = 0; // the GIL guards it, and collections do not nest
    const PythonApi& api = pythonApi();
    const char* phase = nullptr;
    PythonObject* details = nullptr;
    Sampler* const sampler = Sampler::ofProcess();
    if (!sampler || api.parseArguments(arguments, "sO", &phase, &details) == 0) {
        return false;
    }
    const Nanoseconds now = systemClockNow();
    if (std::string_view(phase) == "start") {
        start = now;
        return true;
    }
    const auto number = [&](const char* key) {
        PythonObject* const item = api.itemOf(details, key);
        return item ? api.asLong(item) : 0;
    };
    sampler->add({.start = start,
                  .end = now,
                  .collected = number("collected"),
                  .thread = static_cast<std::uint32_t>(syscall(SYS_gettid)),
                  .generation = static_cast<std::int32_t>(number("generation"))});
    return true;
}

constexpr std::array pythonMethods{
    PythonMethod{"attach", calledByPython<attachToPython>},
    PythonMethod{"start_sampling", calledByPython<startSampling>},
    PythonMethod{"end", calledByPython<endWithPython>},
    PythonMethod{"pause_sampling", calledByPython<pauseForFork>},
    PythonMethod{"resume_sampling", calledByPython<resumeInParent>},
    PythonMethod{"name_thread", calledByPython<nameCallingThread>},
    PythonMethod{"note_collection", calledByPython<noteCollection>},
    PythonMethod{},
};

} // namespace

void* definePythonModule() {
    static PythonModule module{.methods = pythonMethods.data()};
    // Python turns a null into an exception, which sitecustomize.py ignores.
    if (!PythonRuntime::ofProcess().isReadable()) {
        return nullptr;
    }
    return pythonApi().defineModule(&module);
}

} // namespace wg::collector
