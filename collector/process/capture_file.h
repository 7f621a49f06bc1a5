// The real sink: this process's capture file in the run's folder, and the marks beside it.
#pragma once

#include "collector/sink.h"
#include "core/base/file_descriptor.h"

#include <map>
#include <string>

namespace wg::collector {

class CaptureFile : public Sink {
public:
    /// Creates the file under a name of the host-only family, and locks it. Throws if it cannot.
    explicit CaptureFile(std::string folder);
    ~CaptureFile() override { abandon(); }
    CaptureFile(const CaptureFile&) = delete;
    CaptureFile& operator=(const CaptureFile&) = delete;

    /// Leaves errno as it was. After a failed write, it drops all that follows.
    void append(std::string_view bytes) override;
    /// Renames the file after the key.
    std::string claimKey() override;
    void markDone() override;
    bool askAboutKernel(std::string_view symbol) override;
    bool takeTurn(const std::string& gpu) override;
    void endTurn(const std::string& gpu) override;
    bool hasLastCall() const override;

    const std::string& folder() const { return folder_; }

    /// Closes the files. A forked child must, or it would hold its parent's locks.
    void abandon();

private:
    struct Created {
        int descriptor;
        std::string key;
    };

    /// Creates FAMILY-N.capture for the first free N.
    Created createNext(const std::string& family) const;
    /// So that workers which start CUDA at once get the same keys in every run.
    void awaitOlderTwins(const std::string& family) const;
    std::string pathOf(const std::string& name) const { return folder_ + "/" + name; }

    std::string folder_;
    std::string key_;
    int descriptor_ = -1;
    std::map<std::string, FileDescriptor> turns_; ///< By GPU.
    bool isIgnored_ = false; ///< A question went unanswered, so the recorder is gone.
    bool isTorn_ = false;    ///< A write failed, and nothing may follow a part of a frame.
};

} // namespace wg::collector
