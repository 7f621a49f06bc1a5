// Gives every run of the program the same standard input.
//
//   Ours is           The first run reads               Later runs read
//   a file            ours                              that file, from the same place
//   a pipe, a socket  a pipe that a thread feeds        the thread's copy of what it fed
//   anything else     ours                              nothing
#pragma once

#include "core/base/file_descriptor.h"
#include "core/base/files.h"
#include "core/session/session.h"

#include <thread>

namespace wg {

class ReplayedInput {
public:
    /// Ours. What a pipe brings is kept in the file `copy`. Where there is only one run, `copy` is
    /// empty and the program reads the pipe itself.
    explicit ReplayedInput(const fs::path& copy);
    /// That of a stored command, whose first run is over.
    explicit ReplayedInput(const Command& command);

    /// What the next run reads; not open if that is our own standard input. Throws if the run
    /// cannot have what the first had.
    FileDescriptor next();

private:
    FileDescriptor startFeeding();
    FileDescriptor replay();

    fs::path file_; ///< What later runs read, or empty for nothing.
    off_t offset_ = 0;
    bool isFirstRun_ = true;
    bool needsFeeder_ = false;
    int copyError_ = 0; ///< An errno. It is the feeder's until that has been joined.
    std::jthread feeder_;
};

} // namespace wg
