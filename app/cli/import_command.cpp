// Makes one session of other files.
#include "app/cli/commands.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/exchange/gzip_file.h"
#include "core/exchange/import.h"
#include "core/remote/remote_job.h"

#include <algorithm>

namespace wg::cli {
namespace {

fs::path defaultOutput(const std::vector<fs::path>& inputs) {
    if (inputs.size() > 1) {
        fail("Name the session to write, with -o.");
    }
    // A shell completes a folder's name with a slash.
    fs::path input = (inputs.front() / "").parent_path();
    if (input.extension() == partialExtension) {
        return input.replace_extension();
    }
    if (hasGzipEnding(input)) {
        input.replace_extension();
    }
    return input.filename().replace_extension(sessionExtension);
}

bool isWithin(const fs::path& path, const fs::path& folder) {
    const fs::path inner = fs::weakly_canonical(fs::absolute(path));
    const fs::path outer = fs::canonical(folder);
    return std::ranges::mismatch(outer, inner).in1 == outer.end();
}

/// Not even --force lets an import destroy what it reads, or what it writes.
void checkIsNoInput(const fs::path& output, const std::vector<fs::path>& inputs) {
    for (const auto& input : inputs) {
        std::error_code ignored;
        if (fs::equivalent(input, output, ignored)) {
            fail("{} is the file to import itself. Give -o another name.", output.string());
        }
        if (fs::is_directory(input, ignored) && isWithin(output, input)) {
            fail("{} is inside {}, which is removed once it is recovered. Give -o another name.",
                 output.string(), input.string());
        }
    }
}

/// Makes a session of the folder that a recording left when it was cut off.
void recoverAny(const fs::path& path, const fs::path& session, const Messages& messages) {
    const PartialFolder folder = PartialFolder::reopen(path);
    if (fs::exists(folder.remoteJobFile())) {
        fetchRemoteJob(folder, session, messages.progressPrinter());
    } else {
        recover(folder, session);
    }
}

/// Makes one session of the inputs in the folder `work`, and returns it.
fs::path buildSession(const ImportFlags& flags, const fs::path& work, const Messages& messages) {
    std::vector<NamedFile> files;
    for (const auto& input : flags.inputs) {
        NamedFile file{.name = input, .path = input};
        if (std::error_code ignored; fs::is_directory(input, ignored)) {
            file.path = work / std::to_string(files.size());
            recoverAny(input, file.path, messages);
            if (flags.inputs.size() == 1) {
                return file.path;
            }
        }
        files.push_back(std::move(file));
    }
    fs::path session = work / "session";
    importFiles(files, flags.meetingPoint, session);
    return session;
}

void importAll(const ImportFlags& flags, const Messages& messages) {
    if (flags.inputs.size() == 1 && fs::is_regular_file(flags.inputs.front()) &&
        isSession(flags.inputs.front()) && !hasOldFormat(flags.inputs.front())) {
        loadSession(flags.inputs.front(), Events::Skip);
        fail("{} is a session already. Open it as it is, or name more files to merge it with.",
             flags.inputs.front().string());
    }
    const fs::path output = flags.output.empty() ? defaultOutput(flags.inputs) : flags.output;
    const Replace replace = flags.force ? Replace::Yes : Replace::No;
    checkIsNoInput(output, flags.inputs);
    checkOutput(output, replace);

    const TemporaryFolder work(fs::absolute(output).string() + "-");
    publishFile(buildSession(flags, work.path(), messages), output, replace);
    for (const auto& input : flags.inputs) {
        if (std::error_code ignored; fs::is_directory(input, ignored)) {
            PartialFolder::reopen(input).remove();
        }
    }
    for (const auto& note : loadSession(output, Events::Skip).recording.notes) {
        messages.say(progress::Step, note);
    }
    messages.say(progress::Step, fmt::format("Saved {}.", shellJoin({output})));
}

} // namespace

int runImport(const ImportFlags& flags) {
    const Messages messages{flags.progress};
    return messages.reportingFailure([&] {
        importAll(flags, messages);
        return 0;
    });
}

} // namespace wg::cli
