#include "collector/collector.h"

#include "collector/call_stack.h"

#include <chrono>
#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace wg::collector {
namespace {

std::string commandLine() {
    std::ifstream file("/proc/self/cmdline", std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

/// Creates FOLDER/FAMILY-N.capture for the first free N. Returns its descriptor and its key.
std::pair<int, std::string> createCapture(const std::string& folder, const std::string& family) {
    for (int order = 0;; ++order) {
        const std::string key = family + "-" + std::to_string(order);
        const int file = open((folder + "/" + key + capture::captureExtension).c_str(),
                              O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
        if (file >= 0) {
            return {file, key};
        }
        if (errno != EEXIST) {
            throw Failure("cannot create a capture file");
        }
    }
}

// C callbacks force these to be global.
std::atomic<Collector*> current = nullptr;
std::atomic_flag creating;

} // namespace

Collector::Collector(const std::string& folder) : folder_(folder), pid_(getpid()) {
    std::ifstream plan(folder + "/" + capture::planFile, std::ios::binary);
    std::string range;
    capture::readFrames(plan, [&](const capture::Frame& frame) {
        if (const auto record = frame.as<capture::Plan>()) {
            pass_ = record->measurement;
            library_ = frame.tail<capture::Plan>();
        } else if (const auto metric = frame.as<capture::Metric>()) {
            metrics_.push_back(
                {std::string(frame.tail<capture::Metric>()), metric->askedByUser != 0});
        } else if (const auto choice = frame.as<capture::Choice>()) {
            choice_ = *choice;
            range = frame.tail<capture::Choice>();
        } else if (frame.type == capture::Type::ColdCaches) {
            wantsColdCaches_ = true;
        } else if (frame.type == capture::Type::ExpectHang) {
            expectsHang_ = true;
        }
    });
    const Nanoseconds start = now();
    gate_.emplace(choice_, range, start);
    std::tie(file_, key_) =
        createCapture(folder, std::string(capture::hostOnlyFamily) + std::to_string(pid_));
    flock(file_, LOCK_EX | LOCK_NB); // the recorder waits for as long as this is held
    std::error_code ignored;
    frames_.add(capture::Process{start, pid_, capture::rankInEnvironment()},
                std::filesystem::read_symlink("/proc/self/exe", ignored).string() + '\0' +
                    commandLine());
    flush();
}

Collector& Collector::instance() {
    if (auto* collector = current.load()) {
        return *collector;
    }
    const char* folder = std::getenv(capture::folderVariable);
    if (!folder) {
        throw Failure("not started by warpglass");
    }
    while (creating.test_and_set()) {
        std::this_thread::yield();
    }
    const std::shared_ptr<void> unlock(nullptr, [](void*) { creating.clear(); });
    // A forked child inherits our buffers, which it must not write a second time, and starts its
    // own capture.
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] {
        if (auto* parents = current.exchange(nullptr)) {
            close(std::exchange(parents->file_, -1));
        }
        creating.clear();
    });
    if (!current) {
        current = new Collector(folder);
    }
    return *current;
}

void Collector::claimKey() {
    // Processes with the same rank or command line are told apart by the order in which they start
    // CUDA.
    const int rank = capture::rankInEnvironment();
    const auto [claim, key] = createCapture(
        folder_, rank >= 0 ? "rank" + std::to_string(rank)
                           : "command" + std::to_string(std::hash<std::string>{}(commandLine())));
    close(claim);
    std::filesystem::rename(folder_ + "/" + std::exchange(key_, key) + capture::captureExtension,
                            folder_ + "/" + key + capture::captureExtension);
    std::ifstream plan(folder_ + "/" + capture::planFile, std::ios::binary);
    capture::readFrames(plan, [&](const capture::Frame& frame) {
        if (const auto wanted = frame.as<capture::Wanted>()) {
            const auto tail = frame.tail<capture::Wanted>();
            if (tail.starts_with(key_ + '\0')) {
                tracker_.want({*wanted, std::string(tail.substr(key_.size() + 1))});
            }
        } else if (const auto skip = frame.as<capture::Skip>();
                   skip && frame.tail<capture::Skip>() == key_) {
            tracker_.skip(*skip);
        }
    });
}

bool Collector::inOwnProcess() const {
    return getpid() == pid_;
}

bool Collector::hasLastCall() const {
    return access((folder_ + "/" + capture::lastCallFile).c_str(), F_OK) == 0;
}

Nanoseconds Collector::now() const {
    const Clock clock = clock_;
    return clock ? clock()
                 : std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch())
                       .count();
}

std::uint32_t Collector::thread() const {
    thread_local std::pair<const Collector*, std::uint32_t> known;
    if (known.first != this) {
        known = {this, syscall(SYS_gettid)};
    }
    return known.second;
}

const std::string* Collector::keepText(std::string text) {
    const std::scoped_lock lock(queueMutex_);
    return &*keptTexts_.insert(std::move(text)).first;
}

void Collector::queue(const HostRecord& record, std::string name) {
    constexpr std::size_t longestQueue = 1 << 14;
    std::unique_lock lock(queueMutex_);
    queued_.emplace_back(record, std::move(name));
    if (usesCuda() && queued_.size() < longestQueue) {
        return;
    }
    lock.unlock();
    writeQueued();
}

void Collector::writeQueued(bool atExit) {
    write([&](capture::FrameWriter& frames) {
        std::unique_lock lock(queueMutex_);
        auto records = std::exchange(queued_, {});
        lock.unlock();
        for (auto& [record, name] : records) {
            std::visit(
                [&](auto& each) {
                    each.name = frames.text(name);
                    frames.add(each);
                },
                record);
        }
        for (const auto& pause : gate_->takePauses(atExit)) {
            const bool lasts = pause.end == INT64_MAX;
            frames.add(capture::Event{pause.start, lasts ? now() : pause.end, pause.launches,
                                      EventKind::Pause, lasts ? event_flags::unfinished : 0, -1, 0,
                                      pause.firstCall, frames.text("Not recorded")});
        }
    });
}

void Collector::flush() {
    const int targetErrno = errno;
    for (std::string_view left = frames_.bytes(); !left.empty() && file_ >= 0;) {
        if (const auto written = ::write(file_, left.data(), left.size()); written >= 0) {
            left.remove_prefix(written);
        } else if (errno != EINTR) {
            fchmod(file_, S_IRUSR); // a mark that needs no room on the disk
            file_ = -1;             // nothing may follow a torn frame
        }
    }
    frames_.clear();
    errno = targetErrno;
}

void Collector::report(const Failure& failure) {
    write([&](capture::FrameWriter& frames) {
        frames.add(capture::Problem{failure.cause}, failure.what());
    });
}

void Collector::reportOutcome(const WantedLaunch& wanted, std::string_view whyNoFigures) {
    write([&](capture::FrameWriter& frames) {
        frames.add(capture::Outcome{wanted.launch}, whyNoFigures);
    });
    if (++outcomes_ == tracker_.wanted().size()) {
        std::ofstream(folder_ + "/" + key_ + capture::doneExtension);
    }
}

void Collector::offerCubin(std::string_view cubin, const std::function<std::uint32_t()>& identify) {
    if (!tracker_.wantsKernelIn(cubin)) {
        return;
    }
    const auto id = identify();
    const auto origin = callingModule();
    write([&](capture::FrameWriter& frames) {
        frames.add(capture::Cubin{id, frames.text(origin)}, cubin);
    });
}

void Collector::finish() {
    writeQueued(true);
    const auto counts = tracker_.counts();
    write([&](capture::FrameWriter& frames) {
        for (const auto& count : counts) {
            frames.add(count);
        }
        frames.add(capture::End{});
    });
}

bool guarded(const std::function<void()>& work) noexcept {
    try {
        try {
            work();
            return true;
        } catch (const Failure& failure) {
            Collector::instance().report(failure);
        } catch (const std::exception& error) {
            Collector::instance().report(Failure(error.what()));
        }
    } catch (...) {
        return false; // Without a capture file there is nobody to tell.
    }
    return false;
}

void startThread(std::function<void()> work) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    std::thread(std::move(work)).detach();
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

} // namespace wg::collector
