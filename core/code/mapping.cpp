#include "core/code/mapping.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"

#include <algorithm>
#include <array>

namespace wg {
namespace {

bool startsWithAny(std::string_view text, std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes,
                               [&](std::string_view prefix) { return text.starts_with(prefix); });
}

/// nvcc names the inputs of a fat binary's entry only when that step had -lineinfo or -G: the
/// source file for a compile step, the object files for a link step.
std::vector<std::string_view> stepsWithLineInfo(std::string_view fatBinaries) {
    constexpr std::uint32_t magic = 0xBA55ED50;
    constexpr std::size_t smallestEntry = 40;
    std::vector<std::string_view> names;
    while (fatBinaries.size() >= 16) {
        if (numberAt<std::uint32_t>(fatBinaries, 0) != magic) { // alignment between two of them
            fatBinaries.remove_prefix(4);
            continue;
        }
        auto entries = fatBinaries.substr(16, numberAt<std::uint64_t>(fatBinaries, 8));
        fatBinaries.remove_prefix(16 + entries.size());
        while (entries.size() >= smallestEntry) {
            const auto header = entries.substr(
                0, std::max<std::size_t>(smallestEntry, numberAt<std::uint32_t>(entries, 4)));
            const auto nameAt = numberAt<std::uint32_t>(header, 32),
                       nameSize = numberAt<std::uint32_t>(header, 36);
            if (nameSize > 0 && nameAt < header.size()) {
                names.push_back(trim(header.substr(nameAt, nameSize)));
            }
            entries.remove_prefix(header.size() +
                                  std::min<std::uint64_t>(entries.size() - header.size(),
                                                          numberAt<std::uint64_t>(header, 8)));
        }
    }
    return names;
}

Mapping causeInHostFile(const std::string& path, const std::string& symbol) {
    const MappedFile file(path);
    const ElfFile host(file.bytes());
    const auto fatBinaries = host.section(".nv_fatbin");
    // A kernel that nvcc built into a file is registered under its name from that file's constants.
    if (!fatBinaries ||
        host.section(".rodata").value_or("").find(symbol + '\0') == std::string_view::npos) {
        return Mapping::JitWithout;
    }
    const auto steps = stepsWithLineInfo(*fatBinaries);
    const auto isLinkStep = [](std::string_view inputs) {
        return std::ranges::any_of(split(inputs, ' '), [](auto input) {
            return input.ends_with(".o") || input.ends_with(".a");
        });
    };
    if (!std::ranges::all_of(steps, isLinkStep)) {
        return Mapping::ObjectWithout;
    }
    if (!steps.empty()) {
        return Mapping::LinkTimeOnly;
    }
    // Start-up files can bring debug information of their own; only nvcc's refers to cudafe's
    // output.
    for (const char* strings : {".debug_str", ".debug_line_str", ".debug_line"}) {
        if (host.section(strings).value_or("").find(".cudafe1.") != std::string_view::npos) {
            return Mapping::HostDebugOnly;
        }
    }
    return Mapping::NoLineInfo;
}

} // namespace

void diagnoseMapping(Function& function, const Cubin& cubin) {
    const std::string origin = fs::path(cubin.origin()).filename();
    if (!function.locations.empty()) {
        function.mapping =
            cubin.hasSection(".nv_debug_info_reg_sass") ? Mapping::DebugBuild : Mapping::Mapped;
    } else if (startsWithAny(origin,
                             {"libcublas", "libcudnn", "libcufft", "libcusparse", "libcusolver",
                              "libcurand", "libcutensor", "libnccl", "libnpp", "libnvinfer",
                              "libnvjpeg", "libnvshmem", "libtorch_cuda"})) {
        function.mapping = Mapping::VendorLibrary;
        function.mappingDetail = origin;
    } else if (startsWithAny(function.symbol, {"nvjet_", "volta_", "turing_", "ampere_",
                                               "sm80_xmma", "sm90_xmma", "_ZN5cudnn"})) {
        function.mapping = Mapping::VendorLibrary;
        function.mappingDetail = "an NVIDIA library";
    } else if (!cubin.sourceFiles().empty()) {
        function.mapping = Mapping::ObjectWithout;
    } else if (cubin.hasSection(".debug_line")) {
        function.mapping = Mapping::PtxasOnly;
    } else {
        std::error_code ignored;
        function.mapping = fs::is_regular_file(cubin.origin(), ignored)
                               ? causeInHostFile(cubin.origin(), function.symbol)
                               : Mapping::NoLineInfo;
    }
}

std::optional<Diagnosis> explain(const Function& function) {
    const std::string flag = "-lineinfo", detail = function.mappingDetail;
    const std::string harmless = " It does not change the generated code.";
    switch (function.mapping) {
    case Mapping::Mapped: break;
    case Mapping::DebugBuild:
        return Diagnosis{
            "This is a debug build",
            "The kernel was compiled with -G, which turns optimisation off. The lines are right, "
            "but "
            "the figures describe code that can be many times slower than your real build.",
            "Replace -G with -lineinfo, rebuild and record again.", flag};
    case Mapping::NoLineInfo:
        return Diagnosis{
            "Compiled without line information",
            "The kernel was compiled without -lineinfo, so its code has no line table.",
            "Add -lineinfo to the nvcc command that compiles the .cu file, rebuild and record "
            "again." +
                harmless,
            flag};
    case Mapping::LinkTimeOnly:
        return Diagnosis{"-lineinfo was given only when linking",
                         "The link step had -lineinfo, but the step that compiled this kernel did "
                         "not, and only the compiler "
                         "can record lines.",
                         "Move -lineinfo to the nvcc -c or nvcc -dc commands, rebuild the objects "
                         "and record again.",
                         flag};
    case Mapping::HostDebugOnly:
        return Diagnosis{
            "Only the host code has line information",
            "The host compiler recorded lines (through -g or -Xcompiler), but such flags do not "
            "reach "
            "the GPU code.",
            "Give -lineinfo to nvcc itself, not after -Xcompiler (in CMake: CMAKE_CUDA_FLAGS), "
            "rebuild and record again.",
            flag};
    case Mapping::PtxasOnly:
        return Diagnosis{
            "Only ptxas was given -lineinfo",
            "The code has a line table, but it is empty: the PTX that ptxas was given names no "
            "source "
            "lines. That is what -Xptxas -lineinfo alone does.",
            "Give -lineinfo to nvcc itself, without -Xptxas, rebuild and record again.", flag};
    case Mapping::ObjectWithout:
        return Diagnosis{
            "This kernel's file was compiled without -lineinfo",
            "Other GPU code in the same program has line information, but the object that holds "
            "this "
            "kernel has none.",
            "Add -lineinfo for this kernel's file too, and make sure that it is rebuilt: a changed "
            "flag alone does not make every build system do so.",
            flag};
    case Mapping::VendorLibrary:
        return Diagnosis{
            "This kernel is a library's",
            fmt::format("The kernel comes from {}, which is shipped without line information.",
                        detail),
            "No flag of yours changes that. Change how you call it (sizes, layouts, data types, "
            "batching), or "
            "build the library from source with -lineinfo."};
    case Mapping::JitWithout:
        return Diagnosis{
            "Compiled at run time without line information",
            "The kernel was compiled or loaded while the program ran, and its compiler had line "
            "information switched off.",
            "NVRTC and CuPy: add -lineinfo to the options. Numba: @cuda.jit(lineinfo=True). "
            "Triton: "
            "TRITON_DISABLE_LINE_INFO=0. A PTX or cubin file: build it with -lineinfo. Then clear "
            "that tool's kernel cache.",
            flag};
    case Mapping::NoDisassembler:
        return Diagnosis{"nvdisasm was not found",
                         "Instructions and lines are read with nvdisasm, which the recording "
                         "machine did not have. "
                         "The figures are listed by offset.",
                         "Install it (the CUDA Toolkit, or its cuda-nvdisasm package) or set "
                         "WARPGLASS_NVDISASM to "
                         "it, then analyze the kernel again."};
    case Mapping::OldDisassembler:
        return Diagnosis{"nvdisasm is older than this code",
                         fmt::format("nvdisasm does not know this code's architecture or format "
                                     "({}). The figures are listed by offset.",
                                     detail),
                         "Set WARPGLASS_NVDISASM to the nvdisasm of the toolkit that built the "
                         "program, or a newer one, then "
                         "analyze the kernel again."};
    case Mapping::DisassemblyFailed:
        return Diagnosis{
            "nvdisasm failed",
            fmt::format(
                "nvdisasm could not read this kernel ({}). The figures are listed by offset.",
                detail),
            "Run warpglass doctor, or set WARPGLASS_NVDISASM to another copy, then analyze the "
            "kernel again."};
    }
    return std::nullopt;
}

std::optional<Diagnosis> explain(const SourceFile& file) {
    const std::string name = fs::path(file.path).filename();
    switch (file.state) {
    case SourceState::Found:
    case SourceState::Moved: break;
    case SourceState::Changed:
        return Diagnosis{
            name + " has changed since the build",
            fmt::format(
                "{} has another size or time than the compiler saw, so the figures may stand "
                "beside the wrong lines.",
                file.foundAt),
            "Rebuild the program and record again."};
    case SourceState::Missing:
        if (name.ends_with(".cubin.cu")) {
            return Diagnosis{
                "CuPy did not keep the source",
                "CuPy compiles a kernel from a temporary file, and then removes it.",
                "Record again with these variables, so that CuPy compiles it anew and keeps the "
                "text.",
                "--env CUPY_CACHE_SAVE_CUDA_SOURCE=1 --env CUPY_CACHE_DIR=cupy-sources"};
        }
        return Diagnosis{
            name + " was not found",
            fmt::format("The kernel was compiled from {}, which is no longer there.", file.path),
            "Say where it is now, with Locate File in the window or with --source-dir."};
    case SourceState::NotAFile:
        return Diagnosis{"The source was a string, not a file",
                         fmt::format("The kernel was compiled at run time from a string named {}, "
                                     "so there are line numbers but "
                                     "no text.",
                                     name),
                         "Save the source to a file, and give its path as the program's name in "
                         "nvrtcCreateProgram."};
    case SourceState::Toolkit:
        return Diagnosis{name + " is a header of the CUDA Toolkit",
                         "Sessions leave out the text of NVIDIA's headers.",
                         "The same figures stand on your own line that calls it."};
    }
    return std::nullopt;
}

} // namespace wg
