#include "collector/capture_writer.h"

#include <unistd.h>

namespace wg::collector {
namespace {

Failure caughtFailure() {
    try {
        throw;
    } catch (const Failure& failure) {
        return failure;
    } catch (const std::exception& error) {
        return Failure(error.what());
    }
}

} // namespace

CaptureWriter::CaptureWriter(Sink& sink) : sink_(sink), pid_(getpid()) {}

void CaptureWriter::report(const Failure& failure) {
    write([&](capture::FrameWriter& frames) {
        frames.add(capture::Problem{failure.cause()}, failure.what());
    });
}

bool CaptureWriter::inOwnProcess() const {
    return getpid() == pid_;
}

bool CaptureWriter::reportCaught() noexcept {
    try {
        report(caughtFailure());
        return false;
    } catch (...) {
        return false; // There is no memory left with which to tell anybody.
    }
}

} // namespace wg::collector
