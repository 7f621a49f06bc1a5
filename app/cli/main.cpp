#include "app/cli/flags.h"
#include "app/cli/program_words.h"
#include "core/base/error.h"
#include "core/base/process.h"
#include "core/base/text.h"

#include <set>

namespace wg::cli {
namespace {

/// The flags that were given, but for those that concern this machine alone.
std::vector<std::string> flagsForHost(const CLI::App& command) {
    const std::set<std::string> ours{"host", "launcher", "output", "force", "progress", "yes"};
    std::vector<std::string> words;
    for (const auto* option : command.get_options()) {
        for (const auto& value : option->results()) {
            if (option->get_lnames().empty() || ours.contains(option->get_lnames().front())) {
                continue;
            }
            words.push_back("--" + option->get_lnames().front());
            if (option->get_items_expected_min() > 0) {
                words.push_back(value);
            }
        }
    }
    return words;
}

/// A first word that is no command and no file is more likely a slip than a program.
void checkForMistypedCommand(const CLI::App& app, const std::string& word) {
    std::vector<std::string> names;
    for (const auto* command : app.get_subcommands([](const CLI::App*) { return true; })) {
        names.push_back(command->get_name());
    }
    if (word.find_first_of("/.") != std::string::npos || fs::exists(word) ||
        findOnPath(word, currentEnvironment()["PATH"])) {
        return;
    }
    const auto similar = similarNames(word, names, 1);
    fail("{} is not a command, a session or a program. {}", word,
         similar.empty() ? "See warpglass --help." : "Did you mean " + similar.front() + "?");
}

int run(std::vector<std::string> words) {
    CLI::App app;
    AllFlags flags;
    const auto commands = addCommands(app, flags);

    if (words.empty() || words.front() == "--tour") {
        return runWindow(words);
    }
    if (words.front() == "nvprof") {
        return runNvprof({words.begin() + 1, words.end()});
    }
    if (words.front() == "open" &&
        !(words.size() == 2 && (words[1] == "--help" || words[1] == "-h"))) {
        return runWindow({words.begin() + 1, words.end()});
    }
    if (!words.front().starts_with('-') && !app.get_subcommand_no_throw(words.front())) {
        checkForMistypedCommand(app, words.front());
        return runWindow(words);
    }
    if (words.front() == "record") {
        flags.record.options.command.arguments =
            takeProgram(*app.get_subcommand("record"), words, 1);
    }
    try {
        app.parse(std::vector(words.rbegin(), words.rend()));
    } catch (const CLI::Success& success) {
        return app.exit(success);
    } catch (const CLI::ParseError& error) {
        fail("{}. See warpglass {}--help.", error.what(),
             app.get_subcommands().empty() ? "" : words.front() + " ");
    }
    flags.record.collection.forwarded = flags.analyze.collection.forwarded =
        flagsForHost(*app.get_subcommands().front());
    return commands.at(app.get_subcommands().front())();
}

} // namespace
} // namespace wg::cli

int main(int argc, char** argv) {
    try {
        std::vector<std::string> words(argv + 1, argv + argc);
        if (wg::fs::path(argv[0]).filename() == "nvprof") {
            words.insert(words.begin(), "nvprof");
        }
        const int status = wg::cli::run(std::move(words));
        if (std::fflush(stdout) != 0) {
            wg::fail("Cannot write the output: {}.", std::strerror(errno));
        }
        return status;
    } catch (const std::exception& error) {
        fmt::print(stderr, "warpglass: {}\n", wg::printable(error.what()));
        const auto* ours = dynamic_cast<const wg::Error*>(&error);
        return ours ? ours->exitStatus() : wg::Error::ownFailure;
    }
}
