// A process that ends the program's family if the recorder is killed, so that nothing goes on
// holding the GPU or writing captures.
#pragma once

#include "core/base/file_descriptor.h"
#include "core/record/program/process_family.h"

namespace wg {

/// A fork of the recorder that waits on a pipe, which the kernel closes however the recorder ends.
/// Where the system has no process or descriptor to spare, the run goes on without one.
class Guardian {
public:
    explicit Guardian(const ProcessFamily& family);
    Guardian(const Guardian&) = delete;
    Guardian& operator=(const Guardian&) = delete;
    /// Dismisses it, and leaves the family alone.
    ~Guardian();

private:
    pid_t process_ = -1;
    FileDescriptor lifeline_;
};

} // namespace wg
