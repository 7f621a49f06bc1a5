#include "collector/process/imports.h"

#include <link.h>
#include <map>
#include <span>
#include <string_view>
#include <sys/mman.h>
#include <unistd.h>

namespace wg::collector {
namespace {

template <class Type>
Type* at(Elf64_Addr address) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ELF holds addresses as integers
    return reinterpret_cast<Type*>(address);
}

Elf64_Addr pageOf(Elf64_Addr address) {
    return address & ~static_cast<Elf64_Addr>(getpagesize() - 1);
}

/// The functions that one loaded file imports.
class Imports {
public:
    explicit Imports(const dl_phdr_info& object) : base_(object.dlpi_addr) {
        for (const auto& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
            const Elf64_Addr start = base_ + segment.p_vaddr;
            if (segment.p_type == PT_GNU_RELRO) {
                readOnlyFrom_ = pageOf(start);
                readOnlyTo_ = pageOf(start + segment.p_memsz);
            }
            // Only in a writable dynamic section has glibc turned offsets into addresses.
            if (segment.p_type == PT_DYNAMIC && (segment.p_flags & PF_W) != 0) {
                readDynamicSection(start);
            }
        }
    }

    void redirect(std::string_view symbol, void* replacement) {
        for (const auto table :
             {relocations(DT_JMPREL, DT_PLTRELSZ), relocations(DT_RELA, DT_RELASZ)}) {
            for (const Elf64_Rela& relocation : table) {
                if (importedBy(relocation) == symbol) {
                    overwrite(base_ + relocation.r_offset, replacement);
                }
            }
        }
    }

private:
    void readDynamicSection(Elf64_Addr start) {
        for (const auto* entry = at<Elf64_Dyn>(start); entry->d_tag != DT_NULL; ++entry) {
            dynamic_[entry->d_tag] = entry->d_un.d_val;
        }
    }

    std::span<const Elf64_Rela> relocations(Elf64_Sxword addressTag, Elf64_Sxword sizeTag) {
        return {at<Elf64_Rela>(dynamic_[addressTag]), dynamic_[sizeTag] / sizeof(Elf64_Rela)};
    }

    std::string_view importedBy(const Elf64_Rela& relocation) {
        const auto type = ELF64_R_TYPE(relocation.r_info);
        if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) {
            return {};
        }
        const Elf64_Sym& symbol =
            at<Elf64_Sym>(dynamic_[DT_SYMTAB])[ELF64_R_SYM(relocation.r_info)];
        return at<char>(dynamic_[DT_STRTAB] + symbol.st_name);
    }

    void overwrite(Elf64_Addr slot, void* replacement) const {
        const bool isReadOnly = slot >= readOnlyFrom_ && slot < readOnlyTo_;
        if (!isReadOnly) {
            *at<void*>(slot) = replacement;
            return;
        }
        void* const page = at<void>(pageOf(slot));
        const bool isOpened = mprotect(page, 1, PROT_READ | PROT_WRITE) == 0;
        if (isOpened) {
            *at<void*>(slot) = replacement;
            mprotect(page, 1, PROT_READ);
        }
    }

    Elf64_Addr base_;
    /// The pages that the loader protected once it had filled them in.
    Elf64_Addr readOnlyFrom_ = 0;
    Elf64_Addr readOnlyTo_ = 0;
    std::map<Elf64_Sxword, Elf64_Xword> dynamic_; ///< By tag. A missing tag reads as 0.
};

struct Redirection {
    std::string_view file, symbol;
    void* replacement;
};

int visitObject(dl_phdr_info* object, std::size_t /*size*/, void* data) {
    const auto& [file, symbol, replacement] = *static_cast<const Redirection*>(data);
    const std::string_view name = object->dlpi_name;
    if (file.empty() ? name.empty() : name.find(file) != std::string_view::npos) {
        Imports(*object).redirect(symbol, replacement);
    }
    return 0;
}

} // namespace

void redirectImport(std::string_view file, std::string_view symbol, void* replacement) {
    Redirection redirection{file, symbol, replacement};
    dl_iterate_phdr(visitObject, &redirection);
}

} // namespace wg::collector
