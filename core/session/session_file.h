// Sessions on disk. Every function here throws an Error that names the file.
#pragma once

#include "core/base/files.h"
#include "core/session/session.h"

namespace wg {

inline constexpr const char* sessionExtension = ".warpglass";
inline constexpr int sessionFormatVersion = 1;

/// Of all series together. A file names each once, so this is not bounded by its size.
inline constexpr std::size_t mostNameBytes = 512 << 20;

enum class Events : bool { Skip, Load };

/// Whether it is meant to be one, however damaged or new.
bool isSession(const fs::path& path);

/// Runs nothing and writes nothing. With Events::Skip the trace has its series' summaries but no
/// events, and there are no profiles.
Session loadSession(const fs::path& path, Events events = Events::Load);

/// Replaces everything but the trace, in a file that nobody else sees yet.
void writeAnalysis(const fs::path& path, const Session& session);

/// The same, for the recording alone.
void writeRecording(const fs::path& path, const Recording& recording);

/// Streams a trace into a new file, in memory that follows the number of series and not of events.
class TraceWriter {
public:
    explicit TraceWriter(const fs::path& path);
    ~TraceWriter();

    /// For the caller to fill, except for its events. Series' summaries are kept up by add().
    Trace& trace() { return trace_; }
    /// Returns false for one that is not possible, and leaves it out.
    bool add(const Event& event);
    void finish();

private:
    struct Tables;
    fs::path path_;
    Trace trace_;
    std::unique_ptr<Tables> tables_;
};

} // namespace wg
