// Stacks, operators and samples from traces of torch.profiler.
#include "tests/support/support.h"

#include <fmt/ranges.h>

namespace wg::test {
namespace {

class TorchTraceOrigins : public InFolder {
protected:
    using Rows = std::vector<std::string>;
    static constexpr int forwardThread = 1, backwardThread = 2;

    void add(const char* category, const std::string& name, int thread, Interval microseconds,
             const std::string& args = "") {
        events.push_back(fmt::format(
            R"({{"ph":"X","cat":"{}","name":"{}","pid":9,"tid":{},"ts":{},"dur":{},"args":{{{}}}}})",
            category, name, thread, microseconds.start, microseconds.duration(), args));
    }

    /// The kernels get their ids in the order of these times.
    void launch(int thread, int at) {
        const auto args = fmt::format(R"("correlation":{},"device":0,"stream":7)", at);
        add("cuda_runtime", "cudaLaunchKernel", thread, {at, at + 1}, args);
        add("kernel", "gemm", 7, {at + 1, at + 2}, args);
    }

    void addFlowEnd(char phase, int thread, int at) {
        events.push_back(fmt::format(
            R"({{"ph":"{}","cat":"fwdbwd","name":"fwdbwd","id":1,"pid":9,"tid":{},"ts":{}}})",
            phase, thread, at));
    }

    void import(const std::vector<std::string>& files = {"trace.json"}) const {
        writeFile("trace.json", fmt::format(R"({{"traceEvents":[{}]}})", fmt::join(events, ",")));
        std::vector<std::string> words{"import", "-o", "session"};
        words.insert(words.end(), files.begin(), files.end());
        const auto result = warpglass(words);
        ASSERT_EQ(result.status, 0) << result.text;
    }

    /// A layer and its backward pass, with the events inside out, as PyTorch may write them.
    void addTrainingStep() {
        launch(forwardThread, 30);
        add("cpu_op", "aten::cat", forwardThread, {25, 35}, R"("Input Dims":[[[2,4],[2,3]],[]])");
        add("python_function", "torch/nn/modules/linear.py(130): forward", forwardThread, {20, 40});
        add("python_function", "model.py(5): forward", forwardThread, {10, 50});
        add("python_function", "train.py(1): <module>", forwardThread, {0, 100});
        add("cpu_op", "CatBackward0", backwardThread, {60, 80});
        add("cpu_op", "aten::mm", backwardThread, {62, 70}, R"("Input Dims":[[3,2],[2,4]])");
        launch(backwardThread, 65);
        launch(backwardThread, 85);
        addFlowEnd('s', forwardThread, 25);
        addFlowEnd('f', backwardThread, 60);
    }

    static Rows origins() {
        return query("session",
                     "SELECT kernel_id, file, line, operator, shapes FROM kernel_origins");
    }

    std::vector<std::string> events;
};

TEST_F(TorchTraceOrigins, ComeFromFunctionsOperatorsAndFlows) {
    addTrainingStep();
    import();
    EXPECT_EQ(origins(), (Rows{"1|model.py|5|aten::cat|[[[2, 4], [2, 3]], []]",
                               "2|model.py|5|aten::mm|[[3, 2], [2, 4]]"}));
    EXPECT_EQ(query("session",
                    "SELECT s.file, sum(end_ns - start_ns) / 1000 FROM host_samples JOIN "
                    "host_stacks s ON s.id = stack_id GROUP BY 1"),
              (Rows{"model.py|20", "torch/nn/modules/linear.py|20", "train.py|60"}));
}

TEST_F(TorchTraceOrigins, ComeFromCallStacksAndSequenceNumbersInOldTraces) {
    add("Operator", "aten::relu", forwardThread, {0, 10},
        R"json("Sequence number":4,"Fwd thread id":0,"Call stack":)json"
        R"json("/v/site-packages/torch/nn/functional.py(9): relu;net.py(3): forward;net.py(8): <module>")json");
    launch(forwardThread, 5);
    add("Operator", "ReluBackward", backwardThread, {20, 30},
        R"("Sequence number":4,"Fwd thread id":1)");
    launch(backwardThread, 25);
    import();
    EXPECT_EQ(origins(), (Rows{"1|net.py|3|aten::relu|", "2|net.py|3|ReluBackward|"}));
}

TEST_F(TorchTraceOrigins, SurviveAMerge) {
    addTrainingStep();
    import({"trace.json", "trace.json"});
    EXPECT_EQ(query("session", "SELECT operator, line, count(*) FROM kernel_origins GROUP BY 1, 2"),
              (Rows{"aten::cat|5|2", "aten::mm|5|2"}));
    EXPECT_EQ(query("session", "SELECT sum(end_ns - start_ns) / 1000 FROM host_samples"),
              Rows{"200"});
}

} // namespace
} // namespace wg::test
