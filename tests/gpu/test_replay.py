"""Saving and replaying launches, and the runs of the whole program that are the fallback.

Only the class Frameworks needs PyTorch, and it takes as long as all the others together.
"""

import copy
import functools
import re
import shutil
import stat
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from harness import CACHE, PASSES, WORK, build, needs, needs_gpu, nvcc, query, report, warpglass, work_folder

ONE_PASS = ("--passes", "instructions")
MIB = 1 << 20
# Of 264 blocks of 8 warps, each with 100.
LOADS = 211_200


@functools.cache
def build_programs():
    work_folder()
    with ThreadPoolExecutor() as pool:
        jobs = [
            pool.submit(build, "replays", "-lcuda"),
            pool.submit(build, "callees", "-rdc=true", "-c", output="callers.o"),
            pool.submit(build, "callees", "-rdc=true", "-c", "-DCALLEES", output="callees.o"),
        ]
        for job in jobs[1:]:
            job.result()
        nvcc("-rdc=true", "callers.o", "callees.o", "-o", "callees")
        jobs[0].result()


class Analysis:
    """One recording and its report. As a text, it is all that a failed test should show."""

    def __init__(self, name, *words):
        self.session = work_folder() / f"{name}.warpglass"
        self.result = warpglass("record", "--force", "-o", self.session, *words, check=False)
        if not self.session.exists():
            raise RuntimeError(self.result.stderr)
        self.read()

    def read(self):
        self.report = report(self.session)
        self.launches = [each for each in self.report["launches"] if any(each[f"{name}_pass"] for name in PASSES)]

    def named(self, kernel):
        return [each for each in self.launches if each["name"].removeprefix("void ").split("(")[0] == kernel]

    def rows(self, table, launch):
        return [row for row in self.report[table] if row["launch"] == launch["id"]]

    def total(self, figure, launch):
        return sum(row[figure] or 0 for row in self.rows("instructions", launch))

    def metric(self, name, launch):
        return next(row["value"] for row in self.rows("metrics", launch) if row["name"] == name)

    def shared_loads(self, launch):
        """Their number, and the wavefronts of each."""
        rows = [row for row in self.rows("instructions", launch) if row["shared_accesses"] and "LD" in row["sass"]]
        loads = sum(row["shared_accesses"] for row in rows)
        return loads, sum(row["shared_wavefronts"] for row in rows) / max(loads, 1)

    def strides(self, launches):
        return [self.shared_loads(launch)[1] for launch in launches]

    def __str__(self):
        lines = [f"\nstatus {self.result.returncode}", self.result.stderr[-2500:]]
        for each in self.launches:
            states = " ".join(str(each[f"{name}_pass"]) for name in PASSES)
            lines.append(
                f"{each['id']} {each['name'][:50]}: {each['duration_ns']} ns, {each['measured_by']} "
                f"{each['replay_ns']} ns, {states}, {self.total('samples', each)} samples, "
                f"loads {self.shared_loads(each)} {each['why_not_replayed'] or ''}"
            )
        notes = query(self.session, "SELECT note, group_concat(DISTINCT launch) FROM outcomes GROUP BY 1")
        return "\n".join(lines + [f"{launches}: {note}" for note, launches in notes if note])


class Mode(Analysis):
    """Of one mode of replays.cu."""

    def __init__(self, mode, *flags):
        build_programs()
        self.log = WORK / f"{mode}.log"
        self.log.unlink(missing_ok=True)
        super().__init__(mode, *flags, "--", "./replays", mode, self.log)

    def runs(self):
        """What each run of the program has logged."""
        return self.log.read_text().splitlines()


def cached_files():
    return [path for path in CACHE.rglob("*") if path.is_file() and path.stat().st_size > 0]


class Case(unittest.TestCase):
    def assert_measured(self, analysis, launches, by="replay", passes=PASSES):
        self.assertTrue(launches, analysis)
        found = {(each["measured_by"], *(each[f"{name}_pass"] for name in passes)) for each in launches}
        self.assertEqual(found, {(by, *["matched"] * len(passes))}, analysis)


@needs_gpu
class Memory(Case):
    """One recording of kernels that each reach their data in another way."""

    @classmethod
    def setUpClass(cls):
        cls.warm = Mode("memory", "--analyze")
        cls.first_runs = cls.warm.runs()
        cls.cold = copy.copy(cls.warm)
        cls.cold.result = warpglass(
            "analyze", cls.warm.session, "--passes", "counters", "--cold-caches", check=False
        )
        cls.cold.read()

    def test_each_kernel_is_replayed_on_its_own_data(self):
        expected = {
            "linkedList": [8],
            "fromConstant": [2],
            "fromVariable": [4],
            "throughVariable": [32],
            "fromPool": [16],
            "fromMapping": [8],
            "acrossMappings": [8],
            "inPlace": [2, 4],
            "cooperative": [16],
        }
        if float(self.warm.report["session"]["devices"][0]["compute_capability"]) >= 9:
            expected["clustered"] = [4]
        found = {kernel: self.warm.strides(self.warm.named(kernel)) for kernel in expected}
        self.assertEqual(found, expected, self.warm)
        self.assert_measured(self.warm, self.warm.launches)

    def test_a_quick_program_runs_twice_with_the_same_results(self):
        self.assertEqual(self.first_runs, [self.first_runs[0]] * 2)

    def test_a_later_analysis_does_not_run_it(self):
        self.assertEqual((self.cold.result.returncode, self.cold.runs()), (0, self.first_runs), self.cold)

    def test_short_kernels_have_enough_samples(self):
        self.assertGreaterEqual(
            min(self.warm.total("samples", each) for each in self.warm.launches), 2000, self.warm
        )

    def test_only_float_atomics_vary(self):
        varying = [each for each in self.warm.launches if each["output_varies"]]
        self.assertEqual(varying, self.warm.named("floatAtomics"), self.warm)

    def test_restoring_memory_does_not_show_as_writes(self):
        for caches, analysis in (("warm", self.warm), ("cold", self.cold)):
            for kernel in ("readOnly<8>", "readOnly<256>"):
                with self.subTest(caches=caches, kernel=kernel):
                    self.assertLess(analysis.metric("dram__bytes_write.sum", *analysis.named(kernel)), 4 * MIB)

    def test_caches_are_warm_or_cold_as_asked(self):
        warm, cold = (
            each.metric("dram__bytes_read.sum", *each.named("readOnly<8>")) for each in (self.warm, self.cold)
        )
        self.assertLess(warm, 2 * MIB)
        self.assertAlmostEqual(cold, 8 * MIB, delta=MIB)

    def test_the_replays_time_is_near_the_launchs_own(self):
        (launch,) = self.warm.named("readOnly<256>")
        self.assertAlmostEqual(launch["replay_ns"] / launch["duration_ns"], 1, delta=0.25, msg=self.warm)

    def test_saved_launches_are_private_and_not_in_the_session(self):
        self.assertTrue(cached_files())
        self.assertEqual(stat.S_IMODE(CACHE.stat().st_mode), 0o700)
        self.assertLess(self.warm.session.stat().st_size, 4 * MIB)


@needs_gpu
class Matching(Case):
    def racing_strides(self, analysis):
        """By launch. The threads' streams were made in their order."""
        streams = dict(query(analysis.session, "SELECT id, stream_id FROM kernels"))
        order = sorted(set(streams.values()))
        return {launch: 1 << order.index(stream) % 6 for launch, stream in streams.items()}

    def test_racing_threads_get_their_own_figures(self):
        racing = Mode("racing", *ONE_PASS)
        found = {each["id"]: racing.shared_loads(each)[1] for each in racing.launches}
        self.assertEqual(found, self.racing_strides(racing), racing)
        self.assert_measured(racing, racing.launches, passes=["instructions"])

    def test_racing_threads_are_in_doubt_in_a_rerun(self):
        racing = Mode("racing", "--rerun", *ONE_PASS)
        self.assertEqual({each["instructions_pass"] for each in racing.launches}, {"uncertain"}, racing)

    def test_the_kernels_of_a_graph_with_a_memset_and_a_copy_get_everything(self):
        graph = Mode("graph", "--analyze")
        self.assert_measured(graph, graph.launches)
        self.assertEqual(
            [graph.shared_loads(each) for each in graph.launches], [(LOADS, 2), (LOADS, 16)] * 2, graph
        )

    def test_forked_workers_both_get_figures(self):
        for way in (["--analyze"], ["--rerun", "--passes", "samples,instructions,counters"]):
            with self.subTest(way):
                forked = Mode("forked", *way)
                found = sorted(forked.shared_loads(each) for each in forked.launches)
                self.assertEqual(found, [(LOADS // 2, 8)] * 3 + [(LOADS, 2)] * 3, forked)
                states = {each[f"{name}_pass"] for each in forked.launches for name in ("samples", "counters")}
                self.assertEqual(states, {"matched"}, forked)
                self.assertNotIn("DCGM", forked.result.stderr)

    def test_functions_of_another_object_get_samples_and_counts(self):
        build_programs()
        callees = Analysis("callees", "--analyze", "--", "./callees")
        found = [callees.shared_loads(each) for each in callees.launches]
        self.assertEqual(found, [(LOADS, 4), (LOADS, 16), (LOADS, 4)], callees)
        plain, node = callees.named("callsDirectly")
        self.assert_measured(callees, callees.launches)
        self.assertEqual(callees.total("instructions", plain), callees.total("instructions", node))
        for launch in callees.launches:
            samples = Counter()
            for row in callees.rows("instructions", launch):
                samples[row["function"]] += row["samples"] or 0
            self.assertRegex(max(samples, key=samples.get), "^_Z(6direct|7pointed)", f"{samples}{callees}")

    def test_a_table_of_functions_is_replayed_unless_the_program_changed_it(self):
        build_programs()
        table = Analysis("table", "--passes", "instructions,samples", "--", "./callees", "table")
        found = [table.shared_loads(each) for each in table.launches]
        self.assertEqual(found, [(LOADS, 16), (LOADS, 2), (LOADS, 16)], table)
        self.assertEqual([each["measured_by"] for each in table.launches], ["replay", "replay", "rerun"], table)
        self.assertIn("may have changed", table.launches[2]["why_not_replayed"])

    def test_a_parents_figures_are_said_to_include_its_childrens(self):
        build_programs()
        children = Analysis("children", *ONE_PASS, "--", "./callees", "children")
        (parent,) = children.named("parent")
        self.assertIn("child-kernels", [row["rule"] for row in children.rows("findings", parent)], children)


@needs_gpu
class Runs(Case):
    def test_a_slow_program_runs_once_for_a_named_kernel(self):
        slow = Mode("slow-once", *ONE_PASS, "--kernel", "otherWalk")
        self.assertEqual((len(slow.runs()), slow.strides(slow.launches)), (1, [16]), slow)
        self.assert_measured(slow, slow.launches, passes=["instructions"])

    def test_a_slow_program_runs_once_if_its_kernels_repeat(self):
        slow = Mode("slow-repeating", *ONE_PASS)
        found = [set(slow.strides(slow.named(kernel))) for kernel in ("walk", "otherWalk")]
        self.assertEqual((len(slow.runs()), found), (1, [{4}, {16}]), slow)
        self.assert_measured(slow, slow.launches, passes=["instructions"])
        self.assertEqual(query(slow.session, "SELECT count(*) FROM kernels"), [(601,)], "none is ours")


@needs_gpu
class Limits(Case):
    def test_a_program_that_fills_the_gpu_is_analysed(self):
        full = Mode("full", "--analyze")
        self.assertEqual((full.result.returncode, full.strides(full.launches)), (0, [8]), full)
        self.assert_measured(full, full.launches)

    def test_a_budget_of_nothing_keeps_nothing(self):
        shutil.rmtree(CACHE, ignore_errors=True)
        graph = Mode("graph", *ONE_PASS, "--save-budget", "0")
        self.assert_measured(graph, graph.launches, passes=["instructions"])
        self.assertEqual(cached_files(), [])

    def test_a_long_kernel_is_sampled_and_its_counting_is_given_up(self):
        long = Mode("long", "--passes", "samples,instructions", "--instruction-budget", "1")
        self.assert_measured(long, long.launches, passes=["samples"])
        self.assertEqual(
            [each["instructions_pass"] for each in long.launches], ["matched", "missing", "matched"], long
        )
        self.assertIn("--instruction-budget", str(long))


@needs_gpu
class Fallbacks(Case):
    def test_a_green_context_and_a_texture_fall_back_and_say_why(self):
        mixed = Mode("fallbacks", *ONE_PASS)
        self.assertEqual(mixed.strides(mixed.launches), [2, 4, 8], mixed)
        self.assertEqual([each["measured_by"] for each in mixed.launches], ["replay", "rerun", "rerun"], mixed)
        self.assertIn("green context", mixed.launches[1]["why_not_replayed"])
        self.assertIn("texture", mixed.launches[2]["why_not_replayed"])
        for launch, multiprocessors in ((mixed.launches[1], "16"), (mixed.launches[2], "1[0-9][0-9]")):
            text = " ".join(warpglass("report", mixed.session, "--launch", str(launch["id"])).stdout.split())
            self.assertRegex(text, f"blocks? on {multiprocessors} multiprocessors")

    def test_a_launch_over_the_budget_falls_back_and_says_why(self):
        shutil.rmtree(CACHE, ignore_errors=True)
        large = Mode("hundred", *ONE_PASS, "--save-budget", "10M")
        self.assert_measured(large, large.launches, by="rerun", passes=["instructions"])
        self.assertIn("--save-budget", large.launches[0]["why_not_replayed"])
        self.assertLessEqual(sum(path.stat().st_size for path in cached_files()), 10 * MIB)

    def test_a_kernel_that_waits_for_the_host_has_no_figures_of_a_starved_run(self):
        for way in ([], ["--rerun"]):
            with self.subTest(way):
                handshake = Mode("handshake", *ONE_PASS, *way)
                (launch,) = handshake.launches
                if launch["instructions_pass"] == "matched":
                    self.assertEqual(handshake.shared_loads(launch), (20, 8), handshake)
                else:
                    self.assertIn("host", str(handshake.rows("findings", launch)), handshake)
                self.assertEqual(handshake.runs()[0], "served 20")

    def test_a_fault_in_a_rerun_is_called_one(self):
        faulty = Mode("fault", "--rerun", *ONE_PASS)
        self.assertRegex(faulty.result.stderr, "faulted.*CUDA_ERROR_ASSERT")


@needs_gpu
@needs("torch")
@needs("triton")
class Frameworks(Case):
    def assert_all_replayed(self, analysis):
        self.assertEqual({each["measured_by"] for each in analysis.launches}, {"replay"}, analysis)
        whole = [each for each in analysis.launches if {each[f"{name}_pass"] for name in PASSES} == {"matched"}]
        measured, chosen = (sum(each["duration_ns"] for each in some) for some in (whole, analysis.launches))
        self.assertGreaterEqual(measured / chosen, 0.9, analysis)

    def test_autotuned_configurations_get_their_own_figures_and_the_winner_is_analysed(self):
        tuned = Analysis("autotuned", "--analyze", "--", "python3", "autotuned.py")
        print(tuned)
        launches = tuned.named("matmul")
        self.assert_measured(tuned, launches)
        winner = re.search(r"winner (\d+) (\d+)", tuned.result.stdout).groups()
        self.assertIn(winner, [(str(each["registers"]), str(each["dynamic_shared_bytes"])) for each in launches])
        for launch in launches:
            counted = tuned.metric("gpu__time_duration.sum", launch)
            self.assertAlmostEqual(counted / launch["duration_ns"], 1, delta=0.35, msg=launch)
        (kernel,) = (each for each in tuned.report["kernels"] if each["name"] == "matmul")
        self.assertEqual(len(kernel["variants"]), 4)

    def test_the_triton_lines_of_a_graph_get_samples_and_counters(self):
        decode = Analysis("decode", "--analyze", "--", "python3", "gpt.py", "decode")
        print(decode, decode.report["coverage"])
        self.assertEqual(decode.result.returncode, 0)
        for kernel in ("norm_kernel", "argmax_kernel"):
            self.assert_measured(decode, decode.named(kernel))
            for launch in decode.named(kernel):
                lines = [row for row in decode.rows("source_lines", launch) if str(row["file"]).endswith("gpt.py")]
                self.assertGreater(sum(row["samples"] for row in lines), 1000, kernel)
                self.assertGreater(decode.metric("sm__inst_executed.sum", launch), 0, kernel)
        self.assert_all_replayed(decode)
        self.assertGreaterEqual(decode.report["coverage"]["covered_percent"], 90)
