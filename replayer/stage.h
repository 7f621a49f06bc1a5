// The memory of one saved launch, put back on the GPU, and put back again after each replay:
//
//     stage.load(launch);
//     Runnable kernel = modules.prepare(launch.kernel());
//     kernel.launch(gpu.stream());
//     const bool isSame = stage.hash() == stage.originalOutput();
//     stage.startReset();
#pragma once

#include "replayer/address_map.h"
#include "replayer/modules.h"

namespace wg::replayer {

/// Its functions throw a Refusal, or a Failure once a kernel has faulted.
class Stage {
public:
    Stage(Gpu& gpu, Modules& modules, saved::Folder folder)
        : gpu_(gpu), modules_(modules), folder_(std::move(folder)), addresses_(gpu) {}

    /// Replaces the launch before it, and reads only the pages that are not there already.
    ///
    /// A module's variables lie elsewhere now, so it changes `launch`: their regions get the new
    /// addresses, and so do the kernels' arguments that point to them. A variable that its module
    /// lacks, or has in another size, is dropped.
    void load(saved::Launch& launch);

    /// Whether the program's function pointers lie otherwise to one another than ours. With the
    /// code as it was saved, the program has then changed one. Instrumented code moves by itself.
    bool hasMovedFunctions() const { return hasMovedFunctions_; }

    /// The launch's, by address.
    const std::vector<saved::Region>& regions() const { return regions_; }

    /// All their pages, in order.
    const std::vector<collector::Span>& places() const { return places_; }
    bool isKnownToChange(std::size_t page) const { return isKnownToChange_[page]; }

    /// Maps those of an earlier launch again, which a later one may have displaced. Their bytes are
    /// then anything, and the stage is good for nothing but the next load().
    void provide(std::span<const saved::Region> regions) { addresses_.provide(regions); }

    /// One for each page of the regions, in order.
    using Hashes = std::vector<saved::PageHash>;
    /// Of the memory as it is, once the stream's work is done.
    Hashes hash();
    Hashes originalOutput() const;

    /// Has the stream undo a replay, from a copy on the GPU of the pages that are known to change.
    /// It writes only the words that differ, so the caches stay much as the replay left them.
    void startReset();
    /// Undoes any change at all. Pages that it finds changed are known to change from then on.
    void restore();

private:
    void relocateVariables(saved::Launch& launch);
    /// The pages whose bytes are not those from before the launch, as indices into `pages_`.
    std::vector<std::size_t> findChanged();
    void fill(const std::vector<std::size_t>& pages);
    /// While the memory still has the program's function pointers.
    void relocateFunctions(saved::Kernel& kernel);
    /// Addresses that the loader has put into variables replace the program's.
    void putLoadedWords();
    void adoptLoadedWords();
    void backUp();

    Gpu& gpu_;
    Modules& modules_;
    saved::Folder folder_;
    AddressMap addresses_;

    bool hasMovedFunctions_ = false;
    std::vector<saved::Region> regions_;
    // For each of their pages.
    std::vector<collector::Span> places_;
    std::vector<saved::Page> pages_;
    std::vector<bool> isKnownToChange_;

    std::map<saved::Address, std::uint64_t> loadedWords_;
    collector::PinnedBuffer wordsBuffer_;

    CUdeviceptr backup_ = 0;
    std::uint64_t backupBytes_ = 0;
    collector::PinnedBuffer resetBuffer_;
    /// In that buffer. Nothing if the GPU had no room for the backup.
    std::optional<std::span<const collector::Move>> reset_;
};

} // namespace wg::replayer
