// A library of NVIDIA's, played by lambdas. A test can make any function fail or go missing, and
// count its calls.
#pragma once

#include "collector/cuda/library.h"

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <type_traits>

namespace wg::test {

/// Only one of each derived class may be in use at a time: C functions have no `this`.
class StandInLibrary : public collector::Library {
public:
    void* find(const char* function) override {
        const auto found = functions_.find(function);
        if (found == functions_.end()) {
            throw collector::Failure(std::string("undefined symbol: ") + function,
                                     capture::Problem::Unsupported);
        }
        return found->second;
    }

    /// From now on the function does nothing but return `result`.
    void refuse(const std::string& function, int result) {
        const std::scoped_lock lock(mutex_);
        refusals_[function] = result;
    }

    void remove(const std::string& function) { functions_.erase(function); }

    int callsOf(const std::string& function) {
        const std::scoped_lock lock(mutex_);
        return calls_[function];
    }

protected:
    /// `body` has the function's parameters. It returns its result, or nothing for success.
    template <class Signature, class Body>
    void define(const std::string& name, Body body) {
        using Defined = Definition<Signature, Body>;
        Defined::library = this;
        Defined::name = name;
        Defined::body.emplace(body);
        functions_[name] = reinterpret_cast<void*>(&Defined::call);
    }

private:
    template <class Signature, class Body>
    struct Definition;

    /// Each lambda has a type of its own, and so gets statics and a C function of its own.
    template <class Result, class... Parameters, class Body>
    struct Definition<Result(Parameters...), Body> {
        static inline StandInLibrary* library = nullptr;
        static inline std::string name;
        static inline std::optional<Body> body;

        static Result call(Parameters... arguments) {
            const int refusal = library->countCall(name);
            if (refusal != 0) {
                return static_cast<Result>(refusal);
            }
            if constexpr (std::is_void_v<std::invoke_result_t<Body, Parameters...>>) {
                (*body)(arguments...);
                return Result{};
            } else {
                return (*body)(arguments...);
            }
        }
    };

    /// Returns the function's refusal, or 0.
    int countCall(const std::string& function) {
        const std::scoped_lock lock(mutex_);
        ++calls_[function];
        return refusals_[function];
    }

    std::map<std::string, void*> functions_;
    std::mutex mutex_;
    std::map<std::string, int> refusals_;
    std::map<std::string, int> calls_;
};

} // namespace wg::test
