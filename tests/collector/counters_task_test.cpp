// The replayer's counters, on a GPU that the host plays.
#include "replayer/counters_task.h"

#include "tests/collector/stand_in_run.h"
#include "tests/collector/trial_stand_in.h"
#include "tests/support/support.h"

namespace wg::test {
namespace {

/// Its counters take three replays. The one metric of a kernel is what that kernel called `count`
/// with, added up over the replays.
class HostGpuWithCounters : public HostGpu {
public:
    static constexpr int replays = 3;
    int starts = 0;
    std::size_t freeBytes = 1 << 30;
    bool seesAStrayKernel = false;

    HostGpuWithCounters() {
        defineMetrics();
        defineProfiler();
        define<decltype(cuMemGetInfo_v2)>("cuMemGetInfo_v2",
                                          [this](auto* free, auto*) { *free = freeBytes; });
        define<decltype(cuCtxSynchronize)>("cuCtxSynchronize", [this] {
            return own<decltype(cuStreamSynchronize)>("cuStreamSynchronize")(nullptr);
        });
        define<decltype(cuLaunchKernel)>(
            "cuLaunchKernel", [this, run = own<decltype(cuLaunchKernel)>("cuLaunchKernel")](
                                  CUfunction function, unsigned blocks, auto... rest) {
                count(0);
                return run(function, blocks, rest...);
            });
    }

    void count(int value) {
        if (isCounting_) {
            sums_.resize(std::max(sums_.size(), next_ + 1));
            sums_[next_++] += value;
        }
    }

private:
    template <class Signature>
    Signature* own(const char* function) {
        return reinterpret_cast<Signature*>(find(function));
    }

    void defineMetrics() {
        static std::array<const char*, 1> bases{"cell"};
        static std::array<const char*, 1> suffixes{".sum"};
        const auto nothing = [](auto...) {};
        define<decltype(cuptiProfilerInitialize)>("cuptiProfilerInitialize", nothing);
        define<decltype(cuptiDeviceGetChipName)>("cuptiDeviceGetChipName", nothing);
        define<decltype(cuptiProfilerHostInitialize)>("cuptiProfilerHostInitialize", nothing);
        define<decltype(cuptiProfilerHostConfigAddMetrics)>("cuptiProfilerHostConfigAddMetrics",
                                                            nothing);
        define<decltype(cuptiProfilerHostGetConfigImageSize)>("cuptiProfilerHostGetConfigImageSize",
                                                              nothing);
        define<decltype(cuptiProfilerHostGetConfigImage)>("cuptiProfilerHostGetConfigImage",
                                                          nothing);
        define<decltype(cuptiProfilerHostGetBaseMetrics)>("cuptiProfilerHostGetBaseMetrics",
                                                          [](auto* list) {
                                                              list->ppMetricNames = bases.data();
                                                              list->numMetrics = bases.size();
                                                          });
        define<decltype(cuptiProfilerHostGetSubMetrics)>(
            "cuptiProfilerHostGetSubMetrics", [](auto* list) {
                list->ppSubMetrics = suffixes.data();
                list->numOfSubmetrics = suffixes.size();
            });
        define<decltype(cuptiProfilerHostEvaluateToGpuValues)>(
            "cuptiProfilerHostEvaluateToGpuValues", [this](auto* evaluation) {
                evaluation->pMetricValues[0] = sums_.at(evaluation->rangeIndex);
            });
    }

    void defineProfiler() {
        const auto nothing = [](auto...) {};
        define<decltype(cuptiRangeProfilerEnable)>("cuptiRangeProfilerEnable", nothing);
        define<decltype(cuptiRangeProfilerDisable)>("cuptiRangeProfilerDisable", nothing);
        define<decltype(cuptiRangeProfilerGetCounterDataSize)>(
            "cuptiRangeProfilerGetCounterDataSize", nothing);
        define<decltype(cuptiRangeProfilerCounterDataImageInitialize)>(
            "cuptiRangeProfilerCounterDataImageInitialize", nothing);
        define<decltype(cuptiRangeProfilerDecodeData)>("cuptiRangeProfilerDecodeData", nothing);
        define<decltype(cuptiRangeProfilerSetConfig)>("cuptiRangeProfilerSetConfig",
                                                      [this](auto* config) {
                                                          room_ = config->maxRangesPerPass;
                                                          sums_.clear();
                                                      });
        define<decltype(cuptiRangeProfilerStart)>("cuptiRangeProfilerStart", [this](auto...) {
            ++starts;
            next_ = 0;
            isCounting_ = true;
            if (seesAStrayKernel && room_ > 1) {
                count(0);
            }
        });
        define<decltype(cuptiRangeProfilerStop)>("cuptiRangeProfilerStop", [this](auto* stop) {
            isCounting_ = false;
            stop->isAllPassSubmitted = starts % replays == 0;
        });
        define<decltype(cuptiRangeProfilerGetCounterDataInfo)>(
            "cuptiRangeProfilerGetCounterDataInfo",
            [this](auto* info) { info->numTotalRanges = std::min(sums_.size(), room_); });
    }

    bool isCounting_ = false;
    std::size_t room_ = 0;
    std::size_t next_ = 0;
    std::vector<int> sums_;
};

/// Each launch adds its second argument to one cell that holds 0, and counts the result.
class CountersInReplayer : public InFolder {
protected:
    static constexpr saved::CodeId code = 90;
    static constexpr std::uint64_t faulting = 13;

    CountersInReplayer() {
        writeFile(saved::Folder(".").codeFile(code), "no variables");
        gpu.kernels["add"].body = [this](const HostGpu::Run& run) {
            int& cell = **static_cast<int**>(run.arguments[0]);
            const auto amount = *static_cast<std::uint64_t*>(run.arguments[1]);
            cell += static_cast<int>(amount);
            gpu.count(cell);
            return amount != faulting || gpu.starts == 0;
        };
    }

    void add(std::uint64_t amount) {
        const std::array words{gpu.freeAddress(), amount};
        const auto result = static_cast<int>(amount);
        saved::Page page;
        page.after = saved::hashOfBytes(reinterpret_cast<const char*>(&result), sizeof result);
        saved::Launch launch{
            .setting = {.gpuName = HostGpu::name, .capability = HostGpu::capability}};
        launch.steps = {saved::Kernel{
            .code = code,
            .symbol = "add",
            .parameters = {{0, 8}, {8, 8}},
            .arguments = {reinterpret_cast<const char*>(words.data()), sizeof words}}};
        launch.regions = {{.address = words[0], .bytes = sizeof(int), .pages = {page}}};
        const std::string file = std::to_string(amount);
        saved::writeArchive(file, launch);
        job.launches.push_back({.launch = static_cast<LaunchId>(amount),
                                .file = file,
                                .limitSeconds = 60,
                                .bytes = sizeof(int)});
    }

    Captured run() {
        saved::writeArchive(saved::jobFile, job);
        MemorySink sink;
        const collector::Plan plan{.measurement = Measurement::Counters,
                                   .metrics = {{.name = "cell.sum"}}};
        collector::Collector collector(plan, sink, {.driver = gpu, .cupti = gpu, .sanitizer = gpu});
        const auto task = replayer::makeTask(saved::tasks::measure, collector);
        replayer::Gpu device(collector.cuda().driver, 0);
        task->prepare(device);
        task->run(device, ".");
        return Captured(sink.bytes);
    }

    void expectOwnFigures() {
        for (const std::uint64_t amount : {2, 30, 500}) {
            add(amount);
        }
        const Captured captured = run();
        ASSERT_EQ(captured.all<capture::Counter>().size(), 3U);
        for (const auto& counter : captured.all<capture::Counter>()) {
            EXPECT_EQ(counter.record.value, HostGpuWithCounters::replays * counter.record.launch);
        }
        for (const auto& replayed : captured.all<capture::Replayed>()) {
            EXPECT_EQ(replayed.record.outputVaries, 0U);
        }
    }

    HostGpuWithCounters gpu;
    saved::ReplayJob job{.folder = "."};
};

TEST_F(CountersInReplayer, LaunchesShareEachSetUpAndKeepTheirOwnDataAndFigures) {
    expectOwnFigures();
    EXPECT_EQ(gpu.starts, HostGpuWithCounters::replays);
}

TEST_F(CountersInReplayer, WithoutRoomEachIsMeasuredAlone) {
    gpu.freeBytes = 0;
    expectOwnFigures();
    EXPECT_EQ(gpu.starts, 3 * HostGpuWithCounters::replays);
}

TEST_F(CountersInReplayer, AKernelThatWeDidNotLaunchShiftsNoFigure) {
    gpu.seesAStrayKernel = true;
    expectOwnFigures();
}

TEST_F(CountersInReplayer, AFaultIsBlamedOnItsOwnLaunch) {
    for (const std::uint64_t amount : {std::uint64_t{2}, faulting, std::uint64_t{30}}) {
        add(amount);
    }
    const Captured captured = run();
    ASSERT_EQ(captured.all<capture::Refused>().size(), 1U);
    EXPECT_EQ(captured.all<capture::Refused>()[0].record.launch, faulting);
    EXPECT_TRUE(captured.all<capture::Counter>().empty());
}

TEST(CounterBatches, AreBoundedByMemoryAndByNumber) {
    const auto sizesOf = [](const std::vector<saved::JobLaunch>& launches) {
        std::vector<std::size_t> sizes;
        for (const auto batch : replayer::batchesOf(launches, /*roomBytes=*/100)) {
            sizes.push_back(batch.size());
        }
        return sizes;
    };
    using Sizes = std::vector<std::size_t>;
    EXPECT_EQ(sizesOf({{.bytes = 40}, {.bytes = 60}, {.bytes = 1}, {.bytes = 500}, {.bytes = 1}}),
              (Sizes{2, 1, 1, 1}));
    EXPECT_EQ(sizesOf(std::vector<saved::JobLaunch>(20)), (Sizes{16, 4}));
}

} // namespace
} // namespace wg::test
