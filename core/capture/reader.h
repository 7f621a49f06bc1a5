// Finds and reads the captures of a run. One that was cut short gives all its whole records.
#pragma once

#include "core/base/files.h"
#include "core/capture/frames.h"

#include <map>
#include <string>
#include <vector>

namespace wg::capture {

/// Reads one process's capture, and keeps what every run has in common: texts, problems and
/// losses.
class Reader {
public:
    explicit Reader(fs::path file) : file_(std::move(file)) {}

    /// Calls `visit` for each frame of another kind.
    void read(const std::function<void(const Frame&)>& visit);

    /// What identifies the process from one run to the next.
    std::string processKey() const { return file_.stem(); }
    /// Empty for a number that no Text record has had so far.
    const std::string& text(TextId id) const;

    /// Whether the process ended in order. Otherwise its last records may be missing.
    bool complete() const { return complete_; }
    /// Whether writing it failed, as on a full disk.
    bool ranOutOfRoom() const;
    bool startedCuda() const { return !processKey().starts_with(hostOnlyFamily); }
    const std::vector<std::pair<Problem::Cause, std::string>>& problems() const {
        return problems_;
    }
    /// How many of each thing could not be recorded.
    const std::map<std::string, std::uint64_t>& losses() const { return losses_; }

private:
    fs::path file_;
    std::vector<std::string> texts_{""};
    std::vector<std::pair<Problem::Cause, std::string>> problems_;
    std::map<std::string, std::uint64_t> losses_;
    bool complete_ = false;
};

/// The capture files of one run, in the order of their names.
std::vector<fs::path> capturesIn(const fs::path& folder);

/// The record that a capture starts with.
std::optional<Process> processOf(const fs::path& file);

} // namespace wg::capture
