// Times the import of generated PyTorch traces of two sizes, each in a process of its own, for its
// memory.
//     import-cost [MEGABYTES]
#include "core/base/installation.h"
#include "core/base/process.h"
#include "core/exchange/gzip_file.h"

#include <chrono>
#include <sys/resource.h>
#include <sys/wait.h>

namespace wg::bench {
namespace {

/// An operator, its launch call, the kernel and their flow, as torch.profiler lays them out.
constexpr auto step = R"json(
  {{
    "ph": "X", "cat": "cpu_op", "name": "aten::op{2}", "pid": 900, "tid": 900,
    "ts": {1}.125, "dur": 12.5,
    "args": {{
      "External id": {0},"Record function id": 0, "Ev Idx": {0}
    }}
  }},
  {{
    "ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 900, "tid": 900,
    "ts": {1}.750, "dur": 4.25,
    "args": {{
      "External id": {0}, "cbid": 211, "correlation": {0}
    }}
  }},
  {{
    "ph": "s", "id": {0}, "pid": 900, "tid": 900, "ts": {1}.750, "cat": "ac2g", "name": "ac2g"
  }},
  {{
    "ph": "X", "cat": "kernel", "pid": 0, "tid": 7,
    "name": "void generated::elementwise<4, Functor{2}<float>, std::array<char*, 3ul> >(int, Functor{2}<float>)",
    "ts": {1}.990, "dur": 2.016,
    "args": {{
      "External id": {0}, "queued": 0, "device": 0, "context": 1, "stream": 7, "correlation": {0},
      "registers per thread": 32, "shared memory": 0, "blocks per SM": 0.757576, "warps per SM": 3.030303,
      "grid": [100, 1, 1], "block": [128, 1, 1], "est. achieved occupancy %": 5
    }}
  }},
  {{
    "ph": "f", "id": {0}, "pid": 0, "tid": 7, "ts": {1}.990, "cat": "ac2g", "name": "ac2g", "bp": "e"
  }},)json";

void measure(const fs::path& folder, double megabytes, bool compressed) {
    GzipFile file(folder / "trace",
                  compressed ? GzipFile::writingCompressed : GzipFile::writingPlain);
    file.write(R"({"traceEvents": [)");
    for (std::int64_t number = 1, bytes = 0; static_cast<double>(bytes) < megabytes * 1e6;
         ++number) {
        const std::string text =
            fmt::format(step, number, 4'000'000'000'000 + 20 * number, number % 200);
        file.write(text);
        bytes += std::ssize(text);
    }
    file.write("{}]}");
    file.close();

    const auto start = std::chrono::steady_clock::now();
    const pid_t child = startProcess({.program = installationRoot() / "bin/warpglass",
                                      .arguments = {"warpglass", "import", "--force",
                                                    folder / "trace", "-o", folder / "session"},
                                      .output = folder / "log"});
    rusage usage{};
    int status = 0;
    wait4(child, &status, 0, &usage);
    const double rate =
        megabytes / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    fmt::print("{:>5.0f} MB of JSON, {:<8}{:>5.0f} MB/s, {} 100; {} MiB of memory\n", megabytes,
               compressed ? "gzipped:" : "plain:", rate,
               status != 0   ? "FAILED, so not"
               : rate >= 100 ? "meets"
                             : "MISSES",
               usage.ru_maxrss / 1024);
}

} // namespace
} // namespace wg::bench

int main(int argc, char** argv) {
    const wg::TemporaryFolder folder;
    const double megabytes = argc > 1 ? std::stod(argv[1]) : 2000;
    wg::bench::measure(folder.path(), megabytes / 10, false);
    wg::bench::measure(folder.path(), megabytes, false);
    wg::bench::measure(folder.path(), megabytes, true);
}
