// The address tables in the GPUs' memory, and the copies to and from them.
#pragma once

#include "collector/addresses/address_table.h"
#include "collector/cuda/cuda_api.h"

#include <map>
#include <vector>

namespace wg::collector {

/// A table takes over 20 MiB, so each context keeps those that it has for its later launches. A
/// `void* table` is a device address. Not safe to call from two threads at once.
class TablePool {
public:
    explicit TablePool(const Sanitizer& sanitizer) : sanitizer_(sanitizer) {}

    /// Sees to it that the next take() allocates nothing.
    void reserve(CUcontext context);

    /// An empty table with this header. It is ready when the call returns.
    void* take(CUcontext context, Sanitizer_StreamHandle stream, AddressTable::Header header);

    /// A copy on the host, valid until the context's next read().
    const AddressTable& read(CUcontext context, Sanitizer_StreamHandle stream, void* table);

    void giveBack(CUcontext context, void* table) {
        contexts_[context].spareTables.push_back(table);
    }

    /// The context is about to go, and takes its memory with it.
    void forget(CUcontext context) { contexts_.erase(context); }

private:
    struct Context {
        std::vector<void*> spareTables;
        void* pinnedCopy = nullptr; ///< The Sanitizer API copies into pinned memory only.
    };

    const Sanitizer& sanitizer_;
    std::map<CUcontext, Context> contexts_;
};

} // namespace wg::collector
