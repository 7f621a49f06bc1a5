#include "core/exchange/import.h"

#include "core/base/text.h"
#include "core/exchange/importers.h"
#include "core/exchange/merge.h"

#include <utility>

namespace wg {
namespace {

void importDatabase(const fs::path& path, TraceBuilder& builder) try {
    ForeignTables tables(path);
    if (tables.has("StringTable")) {
        return importNvprof(tables, builder);
    }
    if (tables.has("StringIds") || tables.has("EXPORT_META_DATA") ||
        tables.has("META_DATA_EXPORT")) {
        return importNsight(tables, builder);
    }
    fail("It is not a Warpglass session but another program's SQLite database, and neither "
         "nvprof's nor Nsight "
         "Systems'.");
} catch (const sql::Failure& error) {
    fail("It is damaged or cut short ({}). Copy it again from where it was recorded.",
         error.what());
}

/// From a database's header: its pages times their size.
std::uint64_t declaredSize(std::string_view header) {
    constexpr std::uint64_t largest = std::uint64_t{32} << 30;
    const auto number = [&](std::size_t at, std::size_t bytes) {
        std::uint64_t value = 0;
        for (const unsigned char byte : header.substr(std::min(at, header.size()), bytes)) {
            value = value << 8 | byte;
        }
        return value;
    };
    const auto size = (number(16, 2) == 1 ? 1 << 16 : number(16, 2)) * number(28, 4);
    if (size > largest) {
        fail("It would unpack to {}, and the limit is {}. Unpack it with gunzip first.",
             formatBytes(size), formatBytes(largest));
    }
    return size;
}

void decompress(GzipFile& file, const fs::path& to) {
    GzipFile copy(to, GzipFile::writingPlain);
    std::vector<char> buffer(1 << 20);
    std::uint64_t room = 0;
    bool isFirst = true;
    for (std::string_view piece; !(piece = file.read(buffer)).empty(); room -= piece.size()) {
        if (std::exchange(isFirst, false)) {
            room = declaredSize(piece);
        }
        if (piece.size() > room) {
            fail("It holds more than its SQLite header says. Unpack it with gunzip first.");
        }
        copy.write(piece);
    }
    copy.close();
    if (file.isDamaged()) {
        fail("Its compression is damaged or cut short. Copy it again.");
    }
}

[[noreturn]] void explainUnreadable(const fs::path& path, std::string_view start) {
    const auto extension = path.extension();
    if (start.starts_with("NVIDIA Tegra Profiler Report") || extension == ".nsys-rep" ||
        extension == ".qdrep") {
        fail("Only Nsight Systems can read its own reports. Export it, and open the .sqlite file: "
             "nsys export "
             "--type sqlite {}",
             shellJoin({path}));
    }
    if (start.starts_with(std::string_view("NVR\0", 4)) || extension == ".ncu-rep") {
        fail("It is a report of Nsight Compute, which has no timeline. For the same figures, run: "
             "warpglass record "
             "--analyze -- PROGRAM");
    }
    if (start.starts_with('<') && (start.find("<session") != start.npos || extension == ".nvvp")) {
        fail("It is the Visual Profiler's XML, which holds only settings. Open the timeline file "
             "that it names (in "
             "the folder .NAME.nvvp beside it), or a file from nvprof -o.");
    }
    if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
        fail("It is in UTF-16. Save it as UTF-8.");
    }
    fail("It is not a Warpglass session, and no file of nvprof, Nsight Systems or PyTorch. Make a "
         "session with: "
         "warpglass record -- PROGRAM");
}

/// Returns the session: `input` itself if it is one, or else `output`.
fs::path convert(const NamedFile& input, const fs::path& output) {
    if (isSession(input.path)) {
        return input.path;
    }
    GzipFile file(input.path, GzipFile::reading);
    std::array<char, 4096> buffer{};
    const auto lines = splitLines(file.read(buffer));
    const auto firstLine =
        std::ranges::find_if(lines, [](std::string_view line) { return !trim(line).empty(); });
    const auto start =
        firstLine == lines.end() ? "" : trim({firstLine->begin(), lines.back().end()});
    file.rewind();
    try {
        const TemporaryFolder folder(output.string() + "-");
        fs::path database = start.starts_with("SQLite format 3") ? input.path : "";
        if (!database.empty() && file.isCompressed()) {
            decompress(file, database = folder.path() / "plain");
        }
        if (!database.empty() && isSession(database)) {
            return fs::rename(database, output), output;
        }
        if (database.empty() && !start.starts_with('{') && !start.starts_with('[')) {
            explainUnreadable(input.path, start);
        }
        TraceBuilder builder(output);
        builder.recording.command.arguments = {fs::path(input.name).filename()};
        database.empty() ? importChromeTrace(file, builder) : importDatabase(database, builder);
        builder.finish();
    } catch (const Error& error) {
        fail("Cannot import {}. {}", input.name, error.what());
    }
    return output;
}

} // namespace

void importFiles(const std::vector<NamedFile>& inputs, const std::string& meetingPoint,
                 const fs::path& session) {
    if (inputs.size() == 1) {
        if (convert(inputs.front(), session) != session) {
            fs::copy_file(inputs.front().path, session);
        }
    } else {
        const TemporaryFolder folder(session.string() + "-");
        std::vector<NamedSession> parts;
        for (const auto& input : inputs) {
            parts.push_back(
                {fs::path(input.name).filename(),
                 loadSession(convert(input, folder.path() / std::to_string(parts.size())))});
        }
        mergeSessions(std::move(parts), meetingPoint, session);
    }
}

Session loadAny(const fs::path& path) {
    if (isSession(path)) {
        return loadSession(path);
    }
    const TemporaryFolder folder;
    return loadSession(convert({path, path}, folder.path() / "session"));
}

} // namespace wg
