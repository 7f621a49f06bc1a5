// Writing what the host did into a session, and reading it back.
#include "core/base/error.h"
#include "core/session/write/host_writer.h"
#include "core/timeline/questions.h"
#include "tests/support/support.h"

namespace wg::test {
namespace {

class HostTables : public InFolder {
protected:
    using Rows = std::vector<std::string>;
    enum Of : SeriesId { Gemm, Upload };

    HostTables() {
        writer.trace() = {.processes = {{.pid = 77}},
                          .tracks = {{0, 0, 7}},
                          .series = {{.name = "gemm"}, {.kind = EventKind::Copy, .name = "HtoD"}}};
    }

    HostStackId python(const std::string& file, int line, HostStackId caller = 0) {
        const HostFrame frame{
            .language = HostFrame::Python, .function = "f", .file = file, .line = line};
        return writer.host().stack(writer.host().frame(frame), caller);
    }

    const HostTrace& finish() {
        writer.finish();
        session = loadSession(path);
        return hostTraceOf(session.trace);
    }

    std::vector<HostSample> samplesOf(HostThreadId thread, Interval within) const {
        std::vector<HostSample> samples;
        hostTraceOf(session.trace).forEachSample(thread, within, [&](const HostSample& sample) {
            samples.push_back(sample);
        });
        return samples;
    }

    const fs::path path = "host.warpglass";
    TraceWriter writer{path};
    Session session;
};

TEST_F(HostTables, WorkLeadsToTheUsersLineItsForwardLineOrItsCapture) {
    HostWriter& host = writer.host();
    const HostStackId step = python("/work/train.py", 10);
    const HostStackId inTorch = python("/env/site-packages/torch/nn/linear.py", 99, step);
    const HostStackId native =
        host.stack(host.frame({.function = "gemm", .module = "/env/libblas.so"}), inTorch);
    const HostOperatorId linear = host.hostOperator({.name = "aten::linear"});
    const HostOperatorId product = host.hostOperator({"aten::mm", "[[2, 3], [3, 4]]", linear});
    host.addCall(0, 3, {.stack = python("/work/train.py", 30)});
    host.addCall(0, 1, {.stack = native, .called = product});
    host.addCall(0, 2, {.stack = python("/work/train.py", 20), .forward = native});
    host.addGraphNode(0, 555, {.stack = python("/work/train.py", 40)});
    writer.add({.start = 1, .end = 2, .series = Gemm, .correlation = 1});
    writer.add({.start = 2, .end = 3, .series = Gemm, .correlation = 2});
    writer.add({.start = 3, .end = 4, .payload = 555, .series = Gemm, .correlation = 3});
    writer.add({.start = 4, .end = 5, .payload = 556, .series = Gemm, .correlation = 3});
    writer.add({.start = 5, .end = 6, .series = Gemm, .correlation = 4});
    writer.add({.start = 6, .end = 7, .series = Upload, .correlation = 3});

    const HostTrace& read = finish();
    std::vector<int> lines;
    for (LaunchId id = 1; id <= 5; ++id) {
        const HostOrigin origin = read.originOf(session.trace, session.trace.launch(id));
        lines.push_back(read.frames[read.lineOf(origin)].line);
    }
    EXPECT_EQ(lines, (std::vector{10, 10, 40, 30, 0}));
    EXPECT_EQ(read.outermost(product), linear);
    EXPECT_EQ(callStackOf(session.trace, session.trace.launch(1)),
              "gemm in libblas.so\nf at /env/site-packages/torch/nn/linear.py:99\n"
              "f at /work/train.py:10");
    EXPECT_EQ(query(path, "SELECT kernel_id, line, operator, shapes FROM kernel_origins"),
              (Rows{"1|10|aten::mm|[[2, 3], [3, 4]]", "2|10||", "3|40||", "4|30||"}));
    EXPECT_EQ(query(path, "SELECT kind, line FROM copy_origins JOIN memory_copies ON id = copy_id"),
              Rows{"HtoD|30"});
}

TEST_F(HostTables, ManyCallsAndSamplesAreReadByThePage) {
    constexpr std::uint32_t count = 10'000;
    const std::array stacks{python("/work/a.py", 1), python("/work/a.py", 2)};
    const HostThreadId thread = writer.host().addThread({.pid = 78, .number = 79});
    for (std::uint32_t n = count; n > 0; --n) {
        writer.host().addCall(0, 3 * n, {.stack = stacks[n % 2]});
        writer.host().addSample(thread, {.time = {10 * n, 10 * n + 10}, .stack = stacks[n % 2]});
    }
    const HostTrace& read = finish();

    std::uint32_t calls = 0;
    read.forEachCall([&](std::uint32_t process, std::uint32_t correlation, HostOrigin origin) {
        ++calls;
        EXPECT_EQ(correlation, 3 * calls);
        EXPECT_EQ(origin.stack, stacks[calls % 2]);
        EXPECT_EQ(read.originOfCall(process, correlation), origin);
        EXPECT_FALSE(read.originOfCall(process, correlation + 1).isKnown());
    });
    EXPECT_EQ(calls, count);
    EXPECT_EQ(samplesOf(thread, allTime).size(), count);
    EXPECT_EQ(samplesOf(thread, {105, 130}).size(), 3);
}

TEST_F(HostTables, AlikeSamplesAreJoinedAndOverlapsCut) {
    const HostStackId load = python("/work/a.py", 1);
    const HostThreadId thread = writer.host().addThread({.pid = 78, .number = 79, .name = "w"});
    writer.host().addSample(thread, {{0, 10}, load, true});
    writer.host().addSample(thread, {{10, 20}, load, true});
    writer.host().addSample(thread, {{15, 30}, load, false});
    writer.host().addCollection({.time = {2, 4}, .thread = thread, .generation = 2});

    EXPECT_EQ(finish().threads.at(0).process, HostThread::noProcess);
    EXPECT_EQ(samplesOf(thread, allTime),
              (std::vector<HostSample>{{{0, 20}, load, true}, {{20, 30}, load, false}}));
    EXPECT_EQ(query(path, "SELECT thread_name, end_ns - start_ns, running, line FROM host_samples"),
              (Rows{"w|20|1|1", "w|10|0|1"}));
    EXPECT_EQ(query(path, "SELECT * FROM garbage_collections"), Rows{"78|79|2|4|2|0"});
}

TEST_F(HostTables, AStackThatCallsItselfIsRefused) {
    python("/work/a.py", 1);
    writer.finish();
    execute(path, "UPDATE host_tree SET caller = id");
    EXPECT_THROW(loadSession(path), Error);
}

TEST(HostFiles, AreToldApartByTheirPaths) {
    EXPECT_EQ(ownerOfHostFile("/home/ada/train.py"), HostFrame::User);
    EXPECT_EQ(ownerOfHostFile("/v/lib/python3.12/site-packages/timm/vit.py"), HostFrame::Package);
    for (const char* path : {"/v/lib/python3.12/site-packages/torch/optim/adam.py", "<string>",
                             "/usr/lib/python3.12/queue.py", "/usr/include/c++/14/vector",
                             "/usr/local/cuda/include/cuda_runtime.h", ""}) {
        EXPECT_EQ(ownerOfHostFile(path), HostFrame::System) << path;
    }
}

} // namespace
} // namespace wg::test
