#include "collector/process/exit_imports.h"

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

    void redirectExit(ExitFunction replacement) {
        for (const auto table :
             {relocations(DT_JMPREL, DT_PLTRELSZ), relocations(DT_RELA, DT_RELASZ)}) {
            for (const Elf64_Rela& relocation : table) {
                if (importsExit(relocation)) {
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

    bool importsExit(const Elf64_Rela& relocation) {
        const auto type = ELF64_R_TYPE(relocation.r_info);
        if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) {
            return false;
        }
        const Elf64_Sym& symbol =
            at<Elf64_Sym>(dynamic_[DT_SYMTAB])[ELF64_R_SYM(relocation.r_info)];
        const std::string_view name = at<char>(dynamic_[DT_STRTAB] + symbol.st_name);
        return name == "_exit" || name == "_Exit";
    }

    void overwrite(Elf64_Addr slot, ExitFunction replacement) const {
        const bool isReadOnly = slot >= readOnlyFrom_ && slot < readOnlyTo_;
        if (!isReadOnly) {
            *at<ExitFunction>(slot) = replacement;
            return;
        }
        void* const page = at<void>(pageOf(slot));
        const bool isOpened = mprotect(page, 1, PROT_READ | PROT_WRITE) == 0;
        if (isOpened) {
            *at<ExitFunction>(slot) = replacement;
            mprotect(page, 1, PROT_READ);
        }
    }

    Elf64_Addr base_;
    /// The pages that the loader protected once it had filled them in.
    Elf64_Addr readOnlyFrom_ = 0;
    Elf64_Addr readOnlyTo_ = 0;
    std::map<Elf64_Sxword, Elf64_Xword> dynamic_; ///< By tag. A missing tag reads as 0.
};

int visitObject(dl_phdr_info* object, std::size_t /*size*/, void* replacement) {
    const std::string_view name = object->dlpi_name;
    const bool isProgram = name.empty();
    if (isProgram || name.find("/libpython") != std::string_view::npos) {
        Imports(*object).redirectExit(*static_cast<ExitFunction*>(replacement));
    }
    return 0;
}

} // namespace

void redirectExitImports(ExitFunction replacement) {
    dl_iterate_phdr(visitObject, static_cast<void*>(&replacement));
}

} // namespace wg::collector
