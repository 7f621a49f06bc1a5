// What a command says on standard error while it works: to a person, or with --progress to the
// window.
#pragma once

#include "core/base/text.h"
#include "core/record/progress_protocol.h"
#include "core/record/recorder.h"

#include <fmt/format.h>

namespace wg::cli {

inline std::string describeRepeats(int runs) {
    return fmt::format("The program will run {} times, and whatever it does to files and the world "
                       "will happen each time.",
                       runs);
}

struct Messages {
    bool forWindow = false;

    void say(progress::Kind kind, const std::string& text) const {
        if (forWindow) {
            fmt::print(
                stderr, "{}",
                progress::message(kind, (kind == progress::Step ? "0 0 " : "") + printable(text)));
        } else {
            fmt::print(stderr, "warpglass: {}{}\n", kind == progress::Warning ? "warning: " : "",
                       printable(text));
        }
    }

    ProgressCallback progressPrinter() const {
        return [*this](const Progress& now) {
            if (forWindow) {
                return fmt::print(
                    stderr, "{}",
                    progress::message(progress::Step, fmt::format("{} {} {}", now.step, now.steps,
                                                                  printable(now.text))));
            }
            if (now.step == 0) {
                say(progress::Step, now.text);
            }
            if (now.step == 1 && now.steps > 1) {
                say(progress::Step, describeRepeats(now.steps));
            }
            if (now.steps > 1) {
                say(progress::Step, fmt::format("[{}/{}] {}", now.step, now.steps, now.text));
            }
        };
    }

    /// The window reads a failure from a message of its own, because the program may have printed
    /// anything.
    int reportingFailure(const std::function<int()>& work) const {
        try {
            return work();
        } catch (const std::exception& error) {
            if (forWindow) {
                say(progress::Failure, error.what());
            }
            throw;
        }
    }
};

} // namespace wg::cli
