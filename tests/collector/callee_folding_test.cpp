// Copying a kernel's callees into it. nvdisasm says where the calls of the result go.
#include "core/saved/callee_folding.h"

#include "core/code/disassembly.h"
#include "core/record/machine/driver.h"
#include "core/saved/cubin_contents.h"
#include "tests/support/support.h"

namespace wg::test {
namespace {

class CalleeFolding : public InFolder {
protected:
    CalleeFolding() {
        writeFile("calls.cu", R"(__device__ int shift;
extern "C" __device__ __noinline__ float inner(const float* in) { return in[shift] * 3; }
extern "C" __device__ __noinline__ float outer(const float* in) { return inner(in) + inner(in + 9); }
extern "C" __global__ void calling(float* out) { *out = outer(out); }
extern "C" __global__ void plain(float* out) { *out = 1; }
)");
        nvcc({"-arch=sm_90", "-rdc=true", "-c", "calls.cu"});
        nvcc({"-arch=sm_90", "-dlink", "-cubin", "calls.o", "-o", "calls.cubin"});
        original = readFile("calls.cubin").value();
    }

    static std::vector<std::string> callsIn(const std::string& bytes, const std::string& symbol) {
        const Cubin cubin(bytes, "");
        const auto functions =
            disassemble(cubin, {cubin.codeOf(symbol).value()}, findTool(Tool::Nvdisasm, Cuda::V13));
        std::vector<std::string> calls;
        for (const Instruction& instruction : functions.at(0).instructions) {
            if (instruction.opcode() == "CALL") {
                calls.push_back(instruction.text);
            }
        }
        return calls;
    }

    std::string original;
};

TEST_F(CalleeFolding, TheKernelHoldsEachCalleeWhereItsLayoutSays) {
    const saved::FoldedCubin folded = saved::foldCallees(original, {"calling", "plain"}).value();
    ASSERT_EQ(folded.layouts.size(), 1U);
    const saved::CubinContents before(original);
    const std::string_view code = saved::CubinContents(folded.bytes).code.at("calling");
    ASSERT_EQ(folded.layouts.at("calling").size(), 3U);
    for (const auto& [start, symbol] : folded.layouts.at("calling")) {
        EXPECT_TRUE(code.substr(start).starts_with(before.code.at(symbol))) << symbol;
    }
    EXPECT_EQ(saved::CubinContents(folded.bytes).code.at("plain"), before.code.at("plain"));
}

TEST_F(CalleeFolding, AllCallsStayWithinTheKernel) {
    EXPECT_TRUE(contains(callsIn(original, "calling").at(0), "outer"));
    const auto calls = callsIn(saved::foldCallees(original, {"calling"}).value().bytes, "calling");
    EXPECT_EQ(calls.size(), 3U);
    for (const std::string& call : calls) {
        EXPECT_FALSE(contains(call, "outer") || contains(call, "inner")) << call;
    }
}

TEST_F(CalleeFolding, ACubinWithNothingToCopyIsLeftAlone) {
    EXPECT_FALSE(saved::foldCallees(original, {"plain", "absent"}));
    EXPECT_FALSE(saved::foldCallees("no cubin", {"calling"}));
    EXPECT_FALSE(saved::foldCallees(original.substr(0, original.size() / 2), {"calling"}));
}

} // namespace
} // namespace wg::test
