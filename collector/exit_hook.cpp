#include "collector/exit_hook.h"

#include "collector/collector.h"

#include <atomic>
#include <csignal>
#include <link.h>
#include <semaphore.h>
#include <span>
#include <sys/mman.h>
#include <unistd.h>

namespace wg::collector {
namespace {

// The replacement for _exit() and the signal handler force these to be global.
pid_t owner = 0;
sem_t wanted;
std::atomic<bool> saved = false, signalled = false;
void (*saveNow)(Ending) = nullptr;

void awaitSaving() {
    sem_post(&wanted);
    const timespec pause{0, 1'000'000};
    for (int waited = 0; waited < 2000 && !saved; ++waited) {
        nanosleep(&pause, nullptr);
    }
}

/// Other threads run on while a signal waits for us, and must not end the process in its place.
void yieldToSignal() {
    while (signalled && getpid() == owner) {
        pause();
    }
}

[[noreturn]] void saveAndExit(int status) {
    if (getpid() == owner) {
        awaitSaving();
    }
    yieldToSignal();
    _exit(status);
}

void saveAndDie(int number) {
    if (getpid() == owner) {
        signalled = true;
        awaitSaving();
    }
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    std::signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
    raise(number);
    signalled = false; // a container's first process outlives its own signals
}

template <class Type>
Type* at(Elf64_Addr address) {
    return reinterpret_cast<Type*>(
        address); // NOLINT(performance-no-int-to-ptr): ELF holds addresses as integers
}

/// Points an object's entry for _exit(), in its table of imported functions, at ours.
void redirectExit(const dl_phdr_info& object) {
    const auto page = ~static_cast<Elf64_Addr>(getpagesize() - 1);
    std::map<Elf64_Sxword, Elf64_Xword> dynamic;
    Elf64_Addr protectedFrom = 0, protectedTo = 0;
    for (const auto& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
        const auto start = object.dlpi_addr + segment.p_vaddr;
        if (segment.p_type == PT_GNU_RELRO) {
            std::tie(protectedFrom, protectedTo) =
                std::pair(start & page, (start + segment.p_memsz) & page);
        }
        if (segment.p_type == PT_DYNAMIC &&
            (segment.p_flags & PF_W) != 0) { // only then has glibc relocated it
            for (const auto* entry = at<Elf64_Dyn>(start); entry->d_tag != DT_NULL; ++entry) {
                dynamic[entry->d_tag] = entry->d_un.d_val;
            }
        }
    }
    for (const auto& [table, size] : {std::pair{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}}) {
        for (const auto& entry :
             std::span(at<Elf64_Rela>(dynamic[table]), dynamic[size] / sizeof(Elf64_Rela))) {
            const auto type = ELF64_R_TYPE(entry.r_info);
            if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) {
                continue;
            }
            const std::string_view name =
                at<char>(dynamic[DT_STRTAB] +
                         at<Elf64_Sym>(dynamic[DT_SYMTAB])[ELF64_R_SYM(entry.r_info)].st_name);
            if (name != "_exit" && name != "_Exit") {
                continue;
            }
            const auto slot = object.dlpi_addr + entry.r_offset;
            const bool isProtected = slot >= protectedFrom && slot < protectedTo;
            if (isProtected && mprotect(at<void>(slot & page), 1, PROT_READ | PROT_WRITE) != 0) {
                continue;
            }
            *at<void (*)(int)>(slot) = saveAndExit;
            if (isProtected) {
                mprotect(at<void>(slot & page), 1, PROT_READ);
            }
        }
    }
}

} // namespace

void saveAtFatalSignals() {
    for (const int number :
         {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
        struct sigaction action{};
        if (sigaction(number, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) {
            continue;
        }
        action.sa_handler = saveAndDie;
        action.sa_flags = SA_ONSTACK;
        sigfillset(&action.sa_mask);
        sigaction(number, &action, nullptr);
    }
}

void saveAtExit(void (*save)(Ending)) {
    saveNow = save;
    std::atexit([] {
        saveNow(Ending::Exit);
        yieldToSignal();
    });
    owner = getpid();
    sem_init(&wanted, 0, 0);
    startThread([save] {
        while (sem_wait(&wanted) != 0) {
        }
        save(signalled ? Ending::Signal : Ending::Exit);
        saved = true;
    });
    dl_iterate_phdr(
        [](dl_phdr_info* object, std::size_t /*size*/, void* /*data*/) {
            const std::string_view name = object->dlpi_name;
            if (name.empty() || name.find("/libpython") != std::string_view::npos) {
                redirectExit(*object);
            }
            return 0;
        },
        nullptr);
}

} // namespace wg::collector
