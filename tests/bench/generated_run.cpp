#include "tests/bench/generated_run.h"

#include "core/capture/frames.h"

#include <fmt/format.h>

#include <fstream>
#include <random>

namespace wg::bench {
namespace {

constexpr Nanoseconds firstTime = 1'700'000'000'000'000'000;
constexpr std::uint32_t kernelCount = 200, launchesInALayer = 10, stepsBetweenCheckpoints = 100'000;

class TrainingLoop {
public:
    TrainingLoop() {
        frames.add(capture::Process{firstTime, 1000, -1}, std::string_view("generated\0", 10));
        frames.add(capture::Device{0,
                                   {9, 0, 132, 1'980'000, 80LL << 30, 3'000'000'000'000, 50 << 20,
                                    3, 64, 65536, 233'472, 1024, 65536, 49152}},
                   "Generated GPU");
    }

    void launchGraph() {
        constexpr std::int64_t graph = std::int64_t{2} << 32; // as CUPTI numbers its nodes
        call("cudaGraphLaunch", 1, about(20'000));
        for (std::uint32_t kernel = 0; kernel < kernelCount; ++kernel) {
            launch(kernel, graph + kernel);
        }
        synchronize();
    }

    void step() {
        if (++steps_ % stepsBetweenCheckpoints == 0) {
            inRange("checkpoint", 1, [&] { now_ += 50'000'000; });
        }
        inRange("step", 1, [&] {
            copy();
            for (std::uint32_t first = 0; first < kernelCount; first += launchesInALayer) {
                layer(first);
            }
            synchronize();
        });
    }

    capture::FrameWriter frames;
    std::size_t events = 0;

private:
    Nanoseconds about(Nanoseconds time) {
        return time + static_cast<Nanoseconds>(random_() % (time / 4));
    }

    template <class Record>
    void add(const Record& record) {
        frames.add(record);
        ++events;
    }

    template <class Work>
    void inRange(const std::string& name, std::uint32_t thread, const Work& work) {
        const auto id = ++ranges_;
        add(capture::Marker{now_ += 100, capture::Marker::Begin, id, thread, frames.text(name)});
        work();
        frames.add(capture::Marker{now_ += 100, capture::Marker::Finish, id, thread});
    }

    void call(std::string_view name, std::uint32_t thread, Nanoseconds duration) {
        const Nanoseconds start = now_ + about(400);
        now_ = start + duration;
        add(capture::Event{start, now_, 0, EventKind::RuntimeCall, 0, -1, thread, ++calls_,
                           frames.text(name)});
    }

    capture::Event work(EventKind kind, const std::string& name, std::uint32_t stream,
                        Nanoseconds duration) {
        const Nanoseconds start = std::max(now_, freeAt_.at(stream)) + 1000;
        freeAt_.at(stream) = start + duration;
        return {
            start,  start + duration, kind == EventKind::Copy ? 1 << 20 : 0, kind, 0, 0, 7 + stream,
            calls_, frames.text(name)};
    }

    void copy() {
        for (const auto kind : {EventKind::Allocation, EventKind::Release}) {
            const bool allocates = kind == EventKind::Allocation;
            call(allocates ? "cudaMallocAsync" : "cudaFreeAsync", 1, about(2000));
            add(capture::Event{now_, now_, 1 << 20, kind, 0, 0, 0, calls_,
                               frames.text(allocates ? "Allocation" : "Release")});
            call("cudaMemcpyAsync", 1, about(3000));
            add(work(EventKind::Copy, allocates ? "HtoD" : "DtoH", 0, about(20'000)));
        }
    }

    void launch(std::uint32_t kernel, std::int64_t graphNode) {
        const auto name = fmt::format("_Z9operationILi{}EEvPf", kernel);
        const std::uint32_t stream = kernel / launchesInALayer % freeAt_.size();
        auto event = work(EventKind::Kernel, name, stream, about(2000 + 1500 * (kernel % 13)));
        event.value = graphNode;
        add(capture::Kernel{event, {.grid = {1056, 1, 1}, .block = {256, 1, 1}, .registers = 32}});
    }

    void synchronize() {
        const Nanoseconds untilIdle = std::ranges::max(freeAt_) - now_;
        call("cudaDeviceSynchronize", 1, std::max<Nanoseconds>(1000, untilIdle));
    }

    void layer(std::uint32_t first) {
        const std::uint32_t number = first / launchesInALayer;
        const std::uint32_t thread = first < kernelCount / 2 ? 1 : 2;
        inRange(fmt::format("layer {}", number), thread, [&] {
            for (std::uint32_t kernel = first; kernel < first + launchesInALayer; ++kernel) {
                call("cudaLaunchKernel", thread, about(2500));
                launch(kernel, 0);
            }
        });
    }

    std::mt19937 random_{1};
    Nanoseconds now_ = firstTime;
    std::array<Nanoseconds, 4> freeAt_{}; ///< Of each stream.
    std::uint32_t calls_ = 0, ranges_ = 0, steps_ = 0;
};

} // namespace

std::size_t generateCapture(const fs::path& folder, Workload workload, std::size_t events) {
    fs::create_directories(folder);
    std::ofstream file(folder / "generated-0.capture", std::ios::binary);
    TrainingLoop loop;
    while (loop.events < events) {
        if (workload == Workload::GraphLoop) {
            loop.launchGraph();
        } else {
            loop.step();
        }
        if (loop.events >= events) {
            loop.frames.add(capture::End{});
        }
        file << loop.frames.bytes();
        loop.frames.clear();
    }
    return loop.events;
}

void generateProfile(Session& session, std::size_t instructions) {
    constexpr std::array texts{"IMAD.WIDE R2, R0, 0x4, R2", "LDG.E R4, desc[UR4][R2.64]",
                               "FFMA R5, R4, R6, R5", "STS [R7+0x100], R5",
                               "@P0 IADD3 R0, R0, 0x1, RZ"};
    const std::string path = "/generated/long.cu";
    Function function{session.trace.seriesOf(session.trace.launch(1)).symbol, "generated"};
    std::string source;
    for (std::uint32_t index = 0; index < instructions; ++index) {
        const int line = static_cast<int>(index / texts.size()) + 1;
        if (index % texts.size() == 0) {
            function.locations.push_back({path, line});
            source += fmt::format(
                "    tile[threadIdx.x + {0}] = sum += in[i++] * 0.5f; // term {0}\n", line);
        }
        function.instructions.push_back(
            {index * instructionBytes, texts.at(index % texts.size()), 0, line - 1});
    }
    session.sources[path] = {path, source.size(), 0, SourceState::Found, path, source};

    LaunchProfile& profile = session.profiles[1] = {1};
    profile.outcomes = {{Measurement::Samples, {Match::Certain}},
                        {Measurement::Instructions, {Match::Certain}}};
    profile.addFunction(std::make_shared<const Function>(std::move(function)));
    std::mt19937 random(2);
    for (auto& row : profile.rows) {
        row.counts = {8448, 8448 * 32, 8448 * 32};
        if (row.instruction->opcode() == "STS") {
            row.counts.sharedWavefronts = row.counts.sharedIdeal = 8448;
        }
        if (row.instruction->opcode() == "LDG") {
            row.counts.globalSectors = row.counts.globalIdeal = 8448 * 4;
        }
        row.stalls = {{"selected", 1 + random() % 5}, {"long_scoreboard", 1 + random() % 40}};
    }
    // The window then opens near the end of the file, which is the most work for the highlighter.
    profile.rows.back().stalls["wait"] = 100'000;
}

} // namespace wg::bench
