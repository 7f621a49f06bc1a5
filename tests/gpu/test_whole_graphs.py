"""--graphs whole, and the estimate of what tracing nodes costs, against token_loop.cu's own clock."""

import functools
import statistics
import unittest

from harness import build, needs_gpu, query, report, run, warpglass, work_folder

NODES, ROUNDS, NODE_NS = 200, 60, 3000


def loop(kind):
    return build("token_loop"), kind, str(NODES), str(ROUNDS)


def results_of(output):
    """The nanoseconds of a round and of its launch call, and the kernels that ran."""
    return [int(word) for word in output.split()[1:4]]


@functools.cache
def alone(kind):
    return results_of(run(*loop(kind)).stdout)


class Traced:
    def __init__(self, kind, graphs, *flags):
        self.session = work_folder() / f"{kind}-{graphs}{len(flags)}.warpglass"
        result = warpglass("record", "--force", "-o", self.session, "--graphs", graphs, *flags, "--", *loop(kind))
        self.log = " ".join(result.stderr.split())
        self.round, self.call, self.kernels = results_of(result.stdout)
        self.report = report(self.session)
        self.launches = {kernel["name"]: kernel["launches"] for kernel in self.report["kernels"]}
        self.steady = sum(step["steady"] for step in self.report["steps"])
        print(f"\n{kind}, {graphs}: {self.round} ns a round and {self.call} a call; alone {alone(kind)[:2]}")
        print(" ", self.launches, self.steady, "steady steps;", self.report["session"]["notes"])
        for finding in self.report["findings"]:
            if finding["severity"] == "problem" or finding["rule"] in ("steps", "tracing-cost", "round-trips"):
                print(" ", finding["rule"], finding["title"], finding["saved_ns"], finding["values"])

    def finding(self, rule):
        (found,) = (finding for finding in self.report["findings"] if finding["rule"] == rule)
        return found


traced = functools.cache(Traced)


@needs_gpu
class WholeGraphs(unittest.TestCase):
    def test_each_launch_is_one_piece_of_work_as_long_as_its_nodes(self):
        whole = traced("chain", "whole")
        self.assertEqual(whole.kernels, NODES * ROUNDS)
        self.assertEqual(sorted(whole.launches.values()), [1, ROUNDS], whole.launches)
        self.assertEqual(whole.report["session"]["notes"], [])
        rows = query(whole.session, "SELECT start_ns, end_ns FROM kernels WHERE name LIKE 'Graph %' ORDER BY id")
        self.assertTrue(NODES * NODE_NS < statistics.median(end - start for start, end in rows) < whole.round)
        fetches = query(whole.session, "SELECT start_ns FROM memory_copies WHERE kind = 'DtoH' ORDER BY start_ns")
        waits = [fetch - end for (_, end), (fetch,) in zip(rows, fetches, strict=True)]
        self.assertTrue(min(waits) > -2000 and statistics.median(waits) < 30_000, waits)

    def test_the_rounds_are_the_steps(self):
        whole = traced("chain", "whole")
        self.assertEqual(len(whole.report["steps"]), ROUNDS)
        self.assertAlmostEqual(whole.finding("steps")["values"]["step_ns"], whole.round, delta=0.02 * whole.round)

    def test_a_graph_that_begins_on_the_host_lies_on_its_gpu(self):
        mixed = traced("mixed", "whole")
        self.assertEqual(sorted(mixed.launches.values()), [1, ROUNDS, ROUNDS], mixed.launches)
        self.assertEqual(query(mixed.session, "SELECT DISTINCT device_id FROM kernels"), [(0,)])

    def test_an_analysis_takes_the_kernel_outside_and_says_so(self):
        analysed = traced("chain", "whole", "--strict", "--passes", "instructions", "--no-experiments")
        self.assertIn("only kernels that were launched outside graphs are analysed", analysed.log)
        measured = query(analysed.session, "SELECT name FROM kernels WHERE id IN (SELECT launch FROM figures)")
        self.assertEqual(measured, [("prepare(unsigned int*)",)], analysed.log)


@needs_gpu
class CostOfTracingNodes(unittest.TestCase):
    def test_the_estimate_is_what_the_program_loses(self):
        for kind in ("chain", "branches"):
            with self.subTest(kind):
                nodes = traced(kind, "nodes")
                estimate = nodes.finding("tracing-cost")["values"]["tracing_ns"] / nodes.steady
                lost = nodes.round - alone(kind)[0]
                self.assertTrue(lost / 1.5 < estimate < 1.5 * lost, f"estimated {estimate:.0f} ns, lost {lost}")
                self.assertIn("--graphs whole", nodes.log)

    def test_the_wait_of_each_round_is_found_with_the_gain_that_it_has_alone(self):
        nodes = traced("chain", "nodes")
        self.assertEqual([problem["rule"] for problem in nodes.report["problems"] if "idle" in problem["rule"]], [])
        found = nodes.finding("round-trips")
        self.assertAlmostEqual(found["values"]["round_trips"], nodes.steady, delta=2)
        gain = alone("chain")[0] - alone("ahead")[0]
        print(
            f"Alone, going ahead gains {gain} ns a round. Estimated: {(found['saved_ns'] or 0) / nodes.steady:.0f}"
        )
        self.assertLess((found["saved_ns"] or 0) / nodes.steady, gain + 0.015 * alone("chain")[0])
