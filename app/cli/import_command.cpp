// Makes one session of other files.
#include "app/cli/commands.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/exchange/import.h"
#include "core/remote/remote_job.h"

namespace wg::cli {
namespace {

fs::path defaultOutput(const std::vector<fs::path>& inputs) {
    fs::path input =
        (inputs.front() / "").parent_path(); // a shell completes a folder's name with a slash
    if (inputs.size() > 1) {
        fail("Name the session to write, with -o.");
    }
    if (input.extension() == partialExtension) {
        return input.replace_extension();
    }
    if (input.extension() == ".gz") {
        input.replace_extension();
    }
    return input.filename().replace_extension(sessionExtension);
}

void recoverAny(const fs::path& path, const fs::path& session, const Messages& messages) {
    const PartialFolder folder = PartialFolder::reopen(path);
    if (fs::exists(folder.remoteJobFile())) {
        fetchRemoteJob(folder, session, messages.progressPrinter());
    } else {
        recover(folder, session);
    }
}

} // namespace

int runImport(const ImportFlags& flags) {
    const Messages messages{flags.progress};
    return messages.reportingFailure([&] {
        if (flags.inputs.size() == 1 && fs::is_regular_file(flags.inputs.front()) &&
            isSession(flags.inputs.front())) {
            loadSession(flags.inputs.front(), Events::Skip);
            fail("{} is a session already. Open it as it is, or name more files to merge it with.",
                 flags.inputs.front().string());
        }
        const fs::path output = flags.output.empty() ? defaultOutput(flags.inputs) : flags.output;
        const Replace replace = flags.force ? Replace::Yes : Replace::No;
        checkOutput(output, replace);
        const TemporaryFolder work(fs::absolute(output).string() + "-");
        std::vector<NamedFile> files;
        std::vector<fs::path> recovered;
        for (const auto& input : flags.inputs) {
            files.push_back({input, input});
            if (std::error_code ignored; !fs::is_directory(input, ignored)) {
                continue;
            }
            recoverAny(input, files.back().path = work.path() / std::to_string(files.size()),
                       messages);
            recovered.push_back(input);
        }
        const bool isReady = files.size() == 1 && !recovered.empty();
        const fs::path result = isReady ? files.front().path : work.path() / "session";
        if (!isReady) {
            importFiles(files, flags.meetingPoint, result);
        }
        publishFile(result, output, replace);
        for (const auto& folder : recovered) {
            PartialFolder::reopen(folder).remove();
        }
        for (const auto& note : loadSession(output, Events::Skip).recording.notes) {
            messages.say(progress::Step, note);
        }
        messages.say(progress::Step, fmt::format("Saved {}.", shellJoin({output})));
        return 0;
    });
}

} // namespace wg::cli
