#include "collector/addresses/table_pool.h"

#include <cstddef>

namespace wg::collector {
namespace {

constexpr std::size_t bytesBeforePatterns = offsetof(AddressTable, patterns);

} // namespace

void TablePool::reserve(CUcontext context) {
    Context& held = contexts_[context];
    if (!held.pinnedCopy) {
        sanitizer_.allocHost(context, &held.pinnedCopy, sizeof(AddressTable));
    }
    if (held.spareTables.empty()) {
        void* table = nullptr;
        sanitizer_.alloc(context, &table, sizeof(AddressTable));
        held.spareTables.push_back(table);
    }
}

void* TablePool::take(CUcontext context, Sanitizer_StreamHandle stream,
                      AddressTable::Header header) {
    reserve(context);
    auto& spares = contexts_[context].spareTables;
    void* const table = spares.back();
    spares.pop_back();
    sanitizer_.memset(table, 0, bytesBeforePatterns, stream);
    sanitizer_.memcpyHostToDeviceAsync(table, &header, sizeof header, stream);
    sanitizer_.streamSynchronize(stream);
    return table;
}

const AddressTable& TablePool::read(CUcontext context, Sanitizer_StreamHandle stream, void* table) {
    auto& copy = *static_cast<AddressTable*>(contexts_.at(context).pinnedCopy);
    sanitizer_.memcpyDeviceToHost(&copy, table, bytesBeforePatterns, stream);
    const std::size_t patternBytes = storedPatternsIn(copy) * sizeof(StoredPattern);
    if (patternBytes > 0) {
        sanitizer_.memcpyDeviceToHost(&copy, table, bytesBeforePatterns + patternBytes, stream);
    }
    return copy;
}

} // namespace wg::collector
