#include "collector/host/sampler.h"

#include "collector/failure.h"
#include "collector/process/quiet_thread.h"
#include "core/base/file_descriptor.h"

#include <cerrno>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace wg::collector {
namespace {

/// The manual gives these times. A process that is killed, or ends by _exit(), loses what is
/// unwritten.
constexpr std::chrono::milliseconds samplingPeriod{2};
constexpr int roundsBetweenSearches = 5, roundsBetweenWrites = 25;
/// Of collections and of names, which nobody takes once the file is full.
constexpr std::size_t mostWaitingRecords = 1 << 16;

std::atomic<Sampler*> samplerOfProcess = nullptr;
std::atomic_flag isSamplerStarting;

std::string createHostFile(const std::string& folder) {
    // A process that replaces itself with another program keeps its number.
    for (int order = 0;; ++order) {
        std::string path = folder + "/" + std::to_string(getpid()) + "-" + std::to_string(order) +
                           capture::hostExtension;
        const FileDescriptor file(
            open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
        if (file.isOpen()) {
            return path;
        }
        if (errno != EEXIST) {
            throw Failure("cannot create a file for samples");
        }
    }
}

capture::FrameWriter startedHostFile() {
    capture::FrameWriter frames;
    frames.add(capture::SampledProcess{
        .start = systemClockNow(), .pid = getpid(), .parentPid = getppid()});
    return frames;
}

/// Gives the calling thread an empty table of descriptors, from Linux 5.9 on. The files that it
/// opens then take no number that the program expects to get, and the program cannot close them.
void leaveProgramsDescriptors() {
    constexpr long closeRange = 436, unshareFirst = 2;
    syscall(closeRange, 0, ~0U, unshareFirst);
}

void forgetParentsSampler() {
    samplerOfProcess = nullptr;
    isSamplerStarting.clear();
}

void pauseSamplerAtExit() {
    if (Sampler* const sampler = Sampler::ofProcess()) {
        sampler->pause();
    }
}

} // namespace

Sampler* Sampler::ofProcess() {
    return samplerOfProcess;
}

Sampler* Sampler::startInProcess(const std::string& folder) noexcept try {
    if (!isSamplerStarting.test_and_set()) {
        [[maybe_unused]] static const bool isRegistered =
            pthread_atfork(nullptr, nullptr, forgetParentsSampler) == 0 &&
            std::atexit(pauseSamplerAtExit) == 0;
        samplerOfProcess = new Sampler(folder);
    }
    return samplerOfProcess;
} catch (const std::exception&) {
    return nullptr;
}

Sampler::Sampler(const std::string& folder)
    : path_(createHostFile(folder)), frames_(startedHostFile()), watch_(frames_) {
    resume();
}

void Sampler::resume() {
    const std::scoped_lock control(controlMutex_);
    if (!thread_.joinable()) {
        thread_ = startQuietThread([this] { run(); });
    }
}

void Sampler::pause() {
    const std::scoped_lock control(controlMutex_);
    // The last thread to end runs the exit handlers, and that may be ours.
    if (!thread_.joinable() || thread_.get_id() == std::this_thread::get_id()) {
        return;
    }
    std::unique_lock lock(mutex_);
    wantsPause_ = true;
    lock.unlock();
    wake_.notify_one();
    thread_.join();
    wantsPause_ = false;
}

void Sampler::add(const capture::Collection& collection) {
    const std::scoped_lock lock(mutex_);
    if (collections_.size() < mostWaitingRecords) {
        collections_.push_back(collection);
    }
}

void Sampler::nameThread(std::uint32_t thread, std::string name) {
    const std::scoped_lock lock(mutex_);
    if (names_.size() < mostWaitingRecords) {
        names_.emplace_back(thread, std::move(name));
    }
}

bool Sampler::awaitRound() {
    std::unique_lock lock(mutex_);
    return !wake_.wait_for(lock, samplingPeriod, [this] { return wantsPause_; });
}

void Sampler::takeWhatWasAdded() {
    std::unique_lock lock(mutex_);
    const auto collections = std::exchange(collections_, {});
    const auto names = std::exchange(names_, {});
    lock.unlock();
    for (const auto& collection : collections) {
        frames_.add(collection);
    }
    for (const auto& [thread, name] : names) {
        watch_.name(thread, name);
    }
}

void Sampler::write() {
    frames_.add(capture::SampledUntil{systemClockNow()});
    const std::string_view bytes = frames_.bytes();
    const FileDescriptor file(open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    // The file is gone once the recorder has made its session.
    isTorn_ = ::write(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes);
    frames_.clear();
}

void Sampler::run() {
    leaveProgramsDescriptors();
    try {
        for (int round = 0; !isTorn_ && awaitRound(); ++round) {
            takeWhatWasAdded();
            const bool searches = round % roundsBetweenSearches == 0;
            if (searches) {
                watch_.findThreads();
            }
            watch_.lookAtAll();
            if (searches && watch_.isDeserted()) {
                break;
            }
            if (round % roundsBetweenWrites == 0) {
                write();
            }
        }
        if (!isTorn_) {
            takeWhatWasAdded();
            write();
        }
    } catch (const std::exception&) {
        isTorn_ = true; // out of memory
    }
    watch_.dropProbes();
}

} // namespace wg::collector
