"""Stacks and samples of a C++ program that is optimised and has no frame pointers."""

import os

from recording import ROOT, STAND_IN, RecordingTest, line_of

NVCC = os.environ.get("NVCC", "nvcc")
PROGRAM = STAND_IN.with_name("native-program")
SOURCE = ROOT / "tests/host/native_program.cpp"
# What nvcc's code calls of CUDA's runtime, in a file that is not the user's.
RUNTIME = """#line 1 "/usr/include/runtime.h"
extern "C" {
void standInLaunch(unsigned);
int __cudaLaunchKernel() { standInLaunch(1); return 0; }
int __cudaGetKernel() { return 0; }
int __cudaPushCallConfiguration() { return 0; }
int __cudaPopCallConfiguration() { return 0; }
void __cudaRegisterFatBinary() {}
void __cudaRegisterFatBinaryEnd() {}
void __cudaRegisterFunction() {}
void __cudaUnregisterFatBinary() {}
void __cudaInitModule() {}
}"""
KERNELS = """extern "C" void standInStart();
__global__ void plain(int*) {}
extern "C" __global__ void unmangled(int*) {}
namespace deep { template <class T> __global__ void generic(T*) {} }
int main() {
    standInStart();
    plain<<<1, 1>>>(nullptr);
    unmangled<<<1, 1>>>(nullptr);
    deep::generic<float><<<1, 1>>>(nullptr);
}"""


def lines(*comments: str) -> list[int]:
    return [line_of(SOURCE, f"// {comment}") for comment in comments]


class Native(RecordingTest):
    def lines_in(self, stack: int) -> list[int]:
        return [line for _, line in self.frames(stack, SOURCE)]

    def test_a_launch_has_every_call_above_it(self) -> None:
        self.record("none", "--stacks", "--", PROGRAM)
        ((stack,),) = self.origins("stack_id", 1)
        expected = lines("launches inlined", "calls inlined", "calls with alloca", "calls realigned")
        self.assertEqual(self.lines_in(stack), expected)
        functions = [function.split("::")[-1] for function, _ in self.frames(stack, SOURCE)]
        self.assertEqual(functions, ["inlined", "withAlloca", "realigned", "main"])
        for nanoseconds, comment in ((2, "launches on a fiber"), (3, "captures first"), (4, "captures second")):
            self.assertEqual(self.origins("file, line", nanoseconds), [(str(SOURCE), *lines(comment))])
        self.assertEqual(self.query("SELECT count(*) FROM host_samples"), [(0,)])

    def test_a_launch_of_nvccs_has_the_line_of_its_chevrons(self) -> None:
        (self.folder / "runtime.cpp").write_text(RUNTIME)
        (self.folder / "kernels.cu").write_text(KERNELS)
        nvcc = (NVCC, "-g", "-cudart=none", "-cudadevrt=none", "kernels.cu", "runtime.cpp")
        for level in ("-O0", "-O2"):
            self.run_alone(*nvcc, level, f"-Xlinker={STAND_IN},-rpath,{STAND_IN.parent}")
            self.record("stacks", "--", "./a.out")
            self.assertEqual(self.origins("line", 1), [(7,), (8,), (9,)])

    def test_nothing_is_recorded_unasked(self) -> None:
        self.record("none", "--", PROGRAM)
        self.assertEqual(self.origins("stack_id", 1), [(None,)])
        self.assertEqual(self.query("SELECT count(*) FROM host_sources"), [(0,)])

    def test_a_thread_is_found_computing_and_sleeping_and_is_never_interrupted(self) -> None:
        result = self.record("all", "--", PROGRAM)
        self.assertEqual(result.stdout, "0 interruptions\n")
        rows = self.query("SELECT DISTINCT running, stack_id FROM host_samples WHERE thread_name = 'assembler'")
        stacks = [(running, self.lines_in(stack)) for running, stack in rows]
        callers = {line for _, found in stacks if found[:1] == lines("sleeps") for line in found[1:2]}
        self.assertLessEqual(set(lines("dozes")), callers)
        self.assertLessEqual(callers, set(lines("dozes", "dozes through a pointer", "dozes briefly")))
        if "before Linux 5.11" in result.stderr:
            self.skipTest("this kernel cannot probe running threads")
        self.assertIn((1, lines("computes")), [(running, found[1:2]) for running, found in stacks])
        names = self.query("SELECT DISTINCT thread_name FROM host_samples ORDER BY 1")
        self.assertEqual(names, [("assembler",), ("native-program",)])

    def test_sources_go_into_the_session_unless_they_are_left_out(self) -> None:
        self.record("stacks", "--", PROGRAM)
        self.assertEqual(self.query("SELECT path, text FROM host_sources"), [(str(SOURCE), SOURCE.read_bytes())])
        self.record("stacks", "--no-host-sources", "--", PROGRAM)
        self.assertEqual(self.query("SELECT count(*) FROM host_sources"), [(0,)])
        self.assertEqual(self.origins("line", 1), [tuple(lines("launches inlined"))])
