// How the collector calls NVIDIA's libraries without linking them. They are found at run time,
// because the program may bring its own CUPTI, of another minor version than our headers.
#pragma once

#include "collector/failure.h"

#include <atomic>

namespace wg::collector {

/// A source of functions: a SharedLibrary in a program, or a stand-in in the tests.
class Library {
public:
    virtual ~Library() = default;

    /// Throws a Failure when the library or the function is missing. Safe to call from any thread.
    virtual void* find(const char* function) = 0;
};

struct Libraries {
    Library& driver;
    Library& cupti;
    Library& sanitizer;
};

/// The base of a table of one library's functions, all of which return a `Result` that is 0 for
/// success.
template <class Result>
class Api {
public:
    explicit Api(Library& library) : library_(library) {}
    virtual ~Api() = default;

    /// Names the call and the library's words for its result.
    virtual Failure failureOf(Result result, const char* call) const = 0;

    template <class Signature>
    class Function;

    /// One function. It is looked up at its first call, so that an older library only has to have
    /// those that a run uses; later calls cost one load more than a direct call.
    template <class... Parameters>
    class Function<Result(Parameters...)> {
    public:
        Function(const Api* api, const char* name) : api_(api), name_(name) {}

        /// Throws a Failure unless the call succeeds.
        void operator()(Parameters... arguments) const {
            const Result result = unchecked(arguments...);
            if (result != Result{}) {
                throw api_->failureOf(result, name_);
            }
        }

        bool succeeds(Parameters... arguments) const { return unchecked(arguments...) == Result{}; }

        /// Throws only if the function is missing.
        Result unchecked(Parameters... arguments) const {
            Pointer function = found_.load(std::memory_order_acquire);
            if (!function) {
                function = reinterpret_cast<Pointer>(api_->library_.find(name_));
                found_.store(function, std::memory_order_release);
            }
            return function(arguments...);
        }

    private:
        using Pointer = Result (*)(Parameters...);

        const Api* api_;
        const char* name_;
        mutable std::atomic<Pointer> found_ = nullptr;
    };

private:
    Library& library_;
};

} // namespace wg::collector
