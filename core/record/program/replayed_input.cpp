#include "core/record/program/replayed_input.h"

#include "core/base/error.h"
#include "core/record/program/command.h"
#include "core/record/program/pipe.h"

#include <cerrno>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <vector>

namespace wg {
namespace {

/// Linux's default capacity of a pipe.
constexpr std::size_t pieceBytes = 1 << 16;
/// The longest that the feeder takes to notice that it should stop.
constexpr int pollMilliseconds = 20;

/// Returns false if a stop is requested first.
bool awaitReady(int descriptor, short event, const std::stop_token& stop) {
    pollfd wanted{.fd = descriptor, .events = event};
    while (!stop.stop_requested()) {
        if (poll(&wanted, 1, pollMilliseconds) > 0) {
            return true;
        }
    }
    return false;
}

bool mayTryAgain(int error) {
    return error == EAGAIN || error == EINTR;
}

/// Empty at the end of our input, or on a stop.
std::string_view readPiece(std::vector<char>& buffer, const std::stop_token& stop) {
    while (awaitReady(STDIN_FILENO, POLLIN, stop)) {
        const auto size = read(STDIN_FILENO, buffer.data(), buffer.size());
        if (size >= 0) {
            return {buffer.data(), static_cast<std::size_t>(size)};
        }
        if (!mayTryAgain(errno)) {
            break;
        }
    }
    return {};
}

/// Returns an errno, or 0 when all is written or a stop is requested.
int writePiece(const FileDescriptor& to, std::string_view piece, const std::stop_token& stop) {
    while (!piece.empty() && awaitReady(to.get(), POLLOUT, stop)) {
        const auto size = write(to.get(), piece.data(), piece.size());
        if (size >= 0) {
            piece.remove_prefix(size);
        } else if (!mayTryAgain(errno)) {
            return errno;
        }
    }
    return 0;
}

/// A program that stops reading must not end us.
void blockSigpipeInThisThread() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

/// Passes our standard input to both, until it ends or the program stops reading. The program sees
/// the end when `program` is closed, so no other process may hold that. A copy that fails costs
/// only the later runs.
void feed(const std::stop_token& stop, FileDescriptor program, FileDescriptor copy,
          int& copyError) {
    blockSigpipeInThisThread();
    std::vector<char> buffer(pieceBytes);
    for (auto piece = readPiece(buffer, stop); !piece.empty(); piece = readPiece(buffer, stop)) {
        if (copyError == 0) {
            copyError = writePiece(copy, piece, stop);
        }
        const int error = writePiece(program, piece, stop);
        if (error != 0) {
            break;
        }
    }
}

} // namespace

ReplayedInput::ReplayedInput(const fs::path& copy) {
    struct stat status{};
    fstat(STDIN_FILENO, &status);
    if (S_ISREG(status.st_mode)) {
        file_ = ourInputPath;
        offset_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
    } else if (!copy.empty() && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))) {
        file_ = copy;
        needsFeeder_ = true;
    }
}

ReplayedInput::ReplayedInput(const Command& command) : file_(command.input), isFirstRun_(false) {}

FileDescriptor ReplayedInput::next() {
    if (!isFirstRun_) {
        return replay();
    }
    isFirstRun_ = false;
    if (needsFeeder_) {
        return startFeeding();
    }
    return FileDescriptor();
}

FileDescriptor ReplayedInput::startFeeding() {
    FileDescriptor copy(open(file_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
    if (!copy.isOpen()) {
        fail("Cannot keep standard input in {}: {}.", file_.string(), std::strerror(errno));
    }
    // Not a socket, which the program could not open as /dev/stdin.
    Pipe pipe = makePipe("pass standard input on");
    fcntl(pipe.writeEnd.get(), F_SETFL, O_NONBLOCK);
    feeder_ = std::jthread(feed, std::move(pipe.writeEnd), std::move(copy), std::ref(copyError_));
    return std::move(pipe.readEnd);
}

FileDescriptor ReplayedInput::replay() {
    if (feeder_.joinable()) {
        feeder_.request_stop();
        feeder_.join();
    }
    if (copyError_ != 0) {
        fail("Standard input could not be kept for another run: {}.", std::strerror(copyError_));
    }
    const fs::path path = file_.empty() ? "/dev/null" : file_;
    FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file.isOpen()) {
        fail("Cannot read the program's input, {}: {}.", path.string(), std::strerror(errno));
    }
    lseek(file.get(), offset_, SEEK_SET);
    return file;
}

} // namespace wg
