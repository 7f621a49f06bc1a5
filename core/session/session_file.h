// Sessions on disk. Every function here throws an Error that names the file.
#pragma once

#include "core/base/files.h"
#include "core/session/session.h"
#include "core/session/trace_writer.h"

namespace wg {

inline constexpr const char* sessionExtension = ".warpglass";
/// The format that is written. All earlier ones are read.
inline constexpr int sessionFormatVersion = 2;

/// The limit for the names of all series together. A file names each once, so this is not bounded
/// by its size.
inline constexpr std::size_t mostNameBytes = 512 << 20;

enum class Events : bool { Skip, Load };

/// Whether it is meant to be one, however damaged or new.
bool isSession(const fs::path& path);
/// Whether it is one that upgradeSession() would change.
bool hasOldFormat(const fs::path& session);

/// Runs nothing and writes nothing. The events stay in the file, which is held open, so it may be
/// renamed or removed meanwhile. Those of an old format are converted, in memory.
///
/// With Events::Skip the trace has its series' totals but no events, and there are no profiles.
Session loadSession(const fs::path& path, Events events = Events::Load);

/// Writes the new file `to`: the same session in today's format, with the same ids.
void upgradeSession(const fs::path& from, const fs::path& to);

/// Replaces everything but the trace, in a file of any format that nobody else sees yet.
void writeAnalysis(const fs::path& path, const Session& session);

/// The same, for the recording alone.
void writeRecording(const fs::path& path, const Recording& recording);

} // namespace wg
