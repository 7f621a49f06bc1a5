#include "core/code/diagnosis.h"

#include "core/base/files.h"

#include <fmt/format.h>

namespace wg {

std::optional<Diagnosis> explain(const Function& function) {
    const std::string flag = "-lineinfo";
    const std::string& detail = function.mappingDetail;
    switch (function.mapping) {
    case Mapping::Mapped: break;
    case Mapping::DebugBuild:
        return Diagnosis{.title = "This is a debug build",
                         .cause = "The kernel was compiled with -G, which turns optimisation off. "
                                  "The lines are right, but the figures describe code that can be "
                                  "many times slower than your real build.",
                         .cure = "Replace -G with -lineinfo, rebuild and record again.",
                         .flag = flag};
    case Mapping::NoLineInfo:
        return Diagnosis{
            .title = "Compiled without line information",
            .cause = "The kernel was compiled without -lineinfo, so its code has no line table.",
            .cure = "Add -lineinfo to the nvcc command that compiles the .cu file, rebuild and "
                    "record again. It does not change the generated code.",
            .flag = flag};
    case Mapping::LinkTimeOnly:
        return Diagnosis{.title = "-lineinfo was given only when linking",
                         .cause = "The link step had -lineinfo, but the step that compiled this "
                                  "kernel did not, and only the compiler can record lines.",
                         .cure = "Move -lineinfo to the nvcc -c or nvcc -dc commands, rebuild the "
                                 "objects and record again.",
                         .flag = flag};
    case Mapping::HostDebugOnly:
        return Diagnosis{.title = "Only the host code has line information",
                         .cause = "The host compiler recorded lines (through -g or -Xcompiler), "
                                  "but such flags do not reach the GPU code.",
                         .cure = "Give -lineinfo to nvcc itself, not after -Xcompiler (in CMake: "
                                 "CMAKE_CUDA_FLAGS), rebuild and record again.",
                         .flag = flag};
    case Mapping::PtxasOnly:
        return Diagnosis{
            .title = "Only ptxas was given -lineinfo",
            .cause = "The code has a line table, but it is empty: the PTX that ptxas was given "
                     "names no source lines. That is what -Xptxas -lineinfo alone does.",
            .cure = "Give -lineinfo to nvcc itself, without -Xptxas, rebuild and record again.",
            .flag = flag};
    case Mapping::ObjectWithout:
        return Diagnosis{
            .title = "This kernel's file was compiled without -lineinfo",
            .cause = "Other GPU code in the same program has line information, but the object that "
                     "holds this kernel has none.",
            .cure = "Add -lineinfo for this kernel's file too, and make sure that it is rebuilt: a "
                    "changed flag alone does not make every build system do so.",
            .flag = flag};
    case Mapping::VendorLibrary:
        return Diagnosis{
            .title = "This kernel is a library's",
            .cause = fmt::format(
                "The kernel comes from {}, which is shipped without line information.", detail),
            .cure = "No flag of yours changes that. Change how you call it (sizes, layouts, data "
                    "types, batching), or build the library from source with -lineinfo."};
    case Mapping::JitWithout:
        return Diagnosis{
            .title = "Compiled at run time without line information",
            .cause = "The kernel was compiled or loaded while the program ran, and its compiler "
                     "had line information switched off.",
            .cure = "NVRTC and CuPy: add -lineinfo to the options. Numba: "
                    "@cuda.jit(lineinfo=True). Triton: TRITON_DISABLE_LINE_INFO=0. A PTX or cubin "
                    "file: build it with -lineinfo. Then clear that tool's kernel cache.",
            .flag = flag};
    case Mapping::NoDisassembler:
        return Diagnosis{.title = "nvdisasm was not found",
                         .cause =
                             "Instructions and lines are read with nvdisasm, which the recording "
                             "machine did not have. The figures are listed by offset.",
                         .cure = "Install it (the CUDA Toolkit, or its cuda-nvdisasm package) or "
                                 "set WARPGLASS_NVDISASM to it, then analyze the kernel again."};
    case Mapping::OldDisassembler:
        return Diagnosis{.title = "nvdisasm is older than this code",
                         .cause = fmt::format("nvdisasm does not know this code's architecture or "
                                              "format ({}). The figures are listed by offset.",
                                              detail),
                         .cure = "Set WARPGLASS_NVDISASM to the nvdisasm of the toolkit that built "
                                 "the program, or a newer one, then analyze the kernel again."};
    case Mapping::DisassemblyFailed:
        return Diagnosis{
            .title = "nvdisasm failed",
            .cause = fmt::format(
                "nvdisasm could not read this kernel ({}). The figures are listed by offset.",
                detail),
            .cure = "Run warpglass doctor, or set WARPGLASS_NVDISASM to another copy, then analyze "
                    "the kernel again."};
    }
    return std::nullopt;
}

std::optional<Diagnosis> explain(const SourceFile& file) {
    const std::string name = fs::path(file.path).filename();
    switch (file.state) {
    case SourceState::Found:
    case SourceState::Moved: break;
    case SourceState::Changed:
        return Diagnosis{.title = name + " has changed since the build",
                         .cause = fmt::format("{} has another size or time than the compiler saw, "
                                              "so the figures may stand beside the wrong lines.",
                                              file.foundAt),
                         .cure = "Rebuild the program and record again."};
    case SourceState::Missing:
        if (name.ends_with(".cubin.cu")) {
            return Diagnosis{
                .title = "CuPy did not keep the source",
                .cause = "CuPy compiles a kernel from a temporary file, and then removes it.",
                .cure = "Record again with these variables, so that CuPy compiles it anew and "
                        "keeps the text.",
                .flag = "--env CUPY_CACHE_SAVE_CUDA_SOURCE=1 --env CUPY_CACHE_DIR=cupy-sources"};
        }
        return Diagnosis{
            .title = name + " was not found",
            .cause = fmt::format("The kernel was compiled from {}, which is no longer there.",
                                 file.path),
            .cure = "Say where it is now, with Locate File in the window or with --source-dir."};
    case SourceState::NotAFile:
        return Diagnosis{.title = "The source was a string, not a file",
                         .cause = fmt::format("The kernel was compiled at run time from a string "
                                              "named {}, so there are line numbers but no text.",
                                              name),
                         .cure = "Save the source to a file, and give its path as the program's "
                                 "name in nvrtcCreateProgram."};
    case SourceState::Toolkit:
        return Diagnosis{.title = name + " is a header of the CUDA Toolkit",
                         .cause = "Sessions leave out the text of NVIDIA's headers.",
                         .cure = "The same figures stand on your own line that calls it."};
    }
    return std::nullopt;
}

} // namespace wg
