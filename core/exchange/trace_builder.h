// Makes a session of another tool's events, which may come in any order and count time from
// anywhere.
#pragma once

#include "core/session/session_file.h"

#include <fstream>
#include <unordered_map>

namespace wg {

/// Its memory follows the number of series: events wait in a file until the earliest is known.
class TraceBuilder {
public:
    struct Place {
        std::int64_t process = 0; ///< Any number that tells the file's processes apart.
        std::int32_t device = -1;
        std::uint32_t lane = 0;
        auto operator<=>(const Place&) const = default;
    };
    struct Item {
        EventKind kind;
        Place place;
        std::string_view name; ///< A kernel's may be mangled.
        Nanoseconds start = 0, end = 0;
        std::int64_t value = 0; ///< Becomes the event's payload.
        std::uint32_t correlation = 0, flags = 0;
        std::string_view domain;
        LaunchShape shape;
    };

    explicit TraceBuilder(fs::path session);

    /// Counts, and leaves out, one whose times cannot be.
    void add(const Item& item);
    std::uint64_t count() const { return nearZero_.count + timesOfDay_.count; }
    Nanoseconds latest() const { return latest_; }

    // Only what has events is kept of these.
    std::map<std::int64_t, Process> processes;    ///< Without an entry, the number is the pid.
    std::map<std::int64_t, std::int64_t> aliases; ///< Numbers that stand for another process.
    std::map<Place, std::string> trackNames;
    std::map<int, Device> devices;
    /// Where a process's number for a GPU is not its key in `devices`.
    std::map<Place, int> deviceNumbers;

    Recording recording;
    /// The file's time 0 since 1970, if its times do not count from there themselves.
    Nanoseconds epoch = 0;
    bool keepsTimes = false; ///< Otherwise the earliest event is at 0.

    /// What has become of the file's processes and times.
    struct Layout {
        const Trace& trace;
        std::map<std::int64_t, std::uint32_t> processes; ///< Their indices, by the file's numbers.
        Nanoseconds zero = 0;                            ///< The file's time at the session's 0.
    };
    /// For stacks and operators. Calls and samples have to wait for `addHostEvents`.
    HostWriter& host() { return writer_.host(); }
    /// If it is set, finish() calls it.
    std::function<void(const Layout&)> addHostEvents;

    void finish();

private:
    struct Group {
        std::uint64_t count = 0;
        Nanoseconds earliest = INT64_MAX;
    };
    std::uint32_t seriesOf(const Item& item);
    [[noreturn]] void failToWait() const;
    /// Returns Layout::processes.
    std::map<std::int64_t, std::uint32_t> describeTracks();
    /// The file's time that becomes the session's 0.
    Nanoseconds timeZero() const;
    void writeEvents(Nanoseconds zero);

    fs::path path_;
    TraceWriter writer_;
    TemporaryFolder folder_;
    std::fstream waiting_;
    std::unordered_map<std::string, std::uint32_t> series_;
    std::string key_;
    std::size_t keyBytes_ = 0;
    std::map<Place, std::uint32_t> tracks_;
    Group nearZero_, timesOfDay_; ///< The events, by what their times count from.
    Nanoseconds latest_ = 0;
    std::uint64_t impossible_ = 0;
};

} // namespace wg
