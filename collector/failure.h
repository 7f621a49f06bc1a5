// What the collector throws. It never leaves the collector: CaptureWriter::guarded() turns it into
// a Problem record, which the recorder explains to the user.
#pragma once

#include "core/capture/records.h"

#include <stdexcept>
#include <string>

namespace wg::collector {

class Failure : public std::runtime_error {
public:
    explicit Failure(const std::string& message,
                     capture::Problem::Cause cause = capture::Problem::Other)
        : std::runtime_error(message), cause_(cause) {}

    capture::Problem::Cause cause() const { return cause_; }

private:
    capture::Problem::Cause cause_;
};

} // namespace wg::collector
