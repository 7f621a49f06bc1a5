// Which program or library an address of code belongs to. It asks /proc and not the dynamic loader,
// whose locks a thread of the program may hold while it waits for us.
#pragma once

#include "collector/host/own_memory.h"

#include <string>
#include <vector>

namespace wg::collector {

struct CodeRange {
    Address start = 0, end = 0;
    std::string file; ///< Empty for code that was made at run time.
    /// What the loader added to the addresses that the file's symbols have.
    Address bias = 0;
    Address unwindIndex = 0; ///< Its .eh_frame_hdr, or 0.

    bool holds(Address address) const { return address >= start && address < end; }
};

/// For one thread at a time.
class LoadedCode {
public:
    /// Null for an address that is no code. The result lasts until the next call, because an
    /// unknown address makes it look at the process again.
    const CodeRange* find(Address address);

    /// Counts the times that code was found to be gone. Its addresses may mean other code now.
    std::uint32_t unloads() const { return unloads_; }

private:
    const CodeRange* findKnown(Address address) const;
    void readMaps();

    std::vector<CodeRange> ranges_; ///< By start.
    std::uint32_t unloads_ = 0;
};

} // namespace wg::collector
