#include "collector/host/loaded_code.h"

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <elf.h>
#include <memory>

namespace wg::collector {
namespace {

/// One line of /proc/self/maps.
struct MappedRange {
    Address start = 0, end = 0, offset = 0;
    bool isCode = false;
    std::string_view file;
};

std::optional<MappedRange> parseMappedRange(const char* line) {
    MappedRange range;
    std::array<char, 5> rights{};
    int fileAt = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel wrote them
    const int fields = std::sscanf(line, "%" SCNxPTR "-%" SCNxPTR " %4s %" SCNxPTR " %*s %*s %n",
                                   &range.start, &range.end, rights.data(), &range.offset, &fileAt);
    if (fields != 4) {
        return std::nullopt;
    }
    range.isCode = rights[2] == 'x';
    range.file = line + fileAt;
    range.file = range.file.substr(0, range.file.find('\n'));
    return range;
}

/// Fills in the range's bias and index from the ELF header that is mapped at `header`.
void readProgramHeaders(CodeRange& range, Address header) {
    GuardedMemory memory;
    const auto elf = valueAt<Elf64_Ehdr>(memory, header);
    if (!elf || std::memcmp(elf->e_ident, ELFMAG, SELFMAG) != 0) {
        return;
    }
    Address index = 0;
    bool isFirstSegment = true;
    for (std::size_t n = 0; n < elf->e_phnum; ++n) {
        const auto segment =
            valueAt<Elf64_Phdr>(memory, header + elf->e_phoff + n * sizeof(Elf64_Phdr));
        if (!segment) {
            return;
        }
        if (segment->p_type == PT_LOAD && isFirstSegment) {
            range.bias = header - (segment->p_vaddr - segment->p_offset);
            isFirstSegment = false;
        } else if (segment->p_type == PT_GNU_EH_FRAME) {
            index = segment->p_vaddr;
        }
    }
    if (index != 0) {
        range.unwindIndex = range.bias + index;
    }
}

} // namespace

const CodeRange* LoadedCode::find(Address address) {
    if (const CodeRange* const known = findKnown(address)) {
        return known;
    }
    readMaps();
    return findKnown(address);
}

const CodeRange* LoadedCode::findKnown(Address address) const {
    const auto range = std::ranges::upper_bound(ranges_, address, {}, &CodeRange::end);
    return range != ranges_.end() && range->holds(address) ? &*range : nullptr;
}

void LoadedCode::readMaps() {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> maps(std::fopen("/proc/self/maps", "re"),
                                                               std::fclose);
    if (!maps) {
        return;
    }
    std::vector<CodeRange> found;
    std::size_t filesKept = 0;
    // A file's first page, with its header, is mapped before its code.
    std::string latestFile;
    Address latestHeader = 0;
    std::vector<char> line(8192);
    while (std::fgets(line.data(), static_cast<int>(line.size()), maps.get())) {
        const auto mapped = parseMappedRange(line.data());
        if (mapped && mapped->offset == 0 && !mapped->file.empty()) {
            latestFile = mapped->file;
            latestHeader = mapped->start;
        }
        if (!mapped || !mapped->isCode) {
            continue;
        }
        const CodeRange* const known = findKnown(mapped->start);
        if (known && known->start == mapped->start && known->end == mapped->end &&
            !known->file.empty() && mapped->file.starts_with(known->file)) {
            found.push_back(*known);
            ++filesKept;
            continue;
        }
        CodeRange& range = found.emplace_back(CodeRange{
            .start = mapped->start, .end = mapped->end, .file = std::string(mapped->file)});
        if (!range.file.empty() && range.file == latestFile) {
            readProgramHeaders(range, latestHeader);
        }
    }
    const std::size_t filesBefore =
        std::ranges::count_if(ranges_, [](const CodeRange& range) { return !range.file.empty(); });
    if (filesKept < filesBefore) {
        ++unloads_;
    }
    ranges_ = std::move(found);
}

} // namespace wg::collector
