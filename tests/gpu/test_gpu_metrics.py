"""--gpu-metrics, against the arithmetic of known_loads.cu and against nvidia-smi."""

import functools
import json
import os
import subprocess
import time
import unittest

from harness import BIN, OWN_FOLDERS, build, needs_gpu, query, report, run, warpglass, work_folder

COUNTERS = {"sm_active", "tensor_active", "dram_read", "dram_write", "pcie_to_gpu", "pcie_from_gpu"}
SENSORS = {"sm_clock", "memory_clock", "power", "temperature", "throttled_power", "throttled_heat"}
WRITTEN_BYTES = 16 << 30
BUS_BYTES = 256 << 20
INTERVAL = 200_000


class Sampled:
    """A recording, with its counters as the exported trace has them."""

    def __init__(self, name, *flags):
        self.session = work_folder() / f"{name}.warpglass"
        start = time.perf_counter()
        words = "record", "--force", "--gpu-metrics", "-o", self.session, *flags, "--", build("known_loads")
        self.result = warpglass(*words)
        self.seconds = time.perf_counter() - start
        self.report = report(self.session)
        trace = work_folder() / f"{name}.json"
        warpglass("export", self.session, "--force", "-o", trace)
        self.tracks = {}
        for event in json.loads(trace.read_text())["traceEvents"]:
            if event["ph"] == "C":
                (value,) = event["args"].values()
                start = 1000 * event["ts"]
                self.tracks.setdefault(event["metric"], []).append((start, start + 1000 * event["dur"], value))
        kernels = query(self.session, "SELECT name, start_ns, end_ns FROM kernels")
        copies = query(self.session, f"SELECT kind, start_ns, end_ns FROM memory_copies WHERE bytes = {BUS_BYTES}")
        self.loads = {name.split("(")[0]: (start, end) for name, start, end in kernels + copies}

    def pieces(self, metric, start, end):
        """The nanoseconds that each value has within that time, and the value."""
        overlaps = ((min(end, to) - max(start, at), value) for at, to, value in self.tracks.get(metric, []))
        return [(length, value) for length, value in overlaps if length > 0]

    def mean(self, metric, load):
        """Without the samples that the load begins and ends in."""
        start, end = self.loads[load]
        pieces = self.pieces(metric, start + 2 * INTERVAL, end - 2 * INTERVAL)
        return sum(length * value for length, value in pieces) / max(1, sum(length for length, _ in pieces))

    def rate(self, load, size):
        """In GB/s."""
        start, end = self.loads[load]
        return size / (end - start)

    def covered(self, metric):
        start, end = min(self.loads.values())[0], max(self.loads.values())[1]
        return sum(length for length, _ in self.pieces(metric, start, end)) / (end - start)

    def __str__(self):
        lines = ["", f"{self.seconds:.1f} s; notes: {self.report['session']['notes']}"]
        lines.append(f"{'':16}{'records':>8}{'covered':>8}" + "".join(f"{load:>13}" for load in self.loads))
        lines.append(f"{'ms':32}" + "".join(f"{(end - start) / 1e6:13.2f}" for start, end in self.loads.values()))
        for metric, track in self.tracks.items():
            means = "".join(f"{self.mean(metric, load):13.1f}" for load in self.loads)
            lines.append(f"{metric:16}{len(track):8}{self.covered(metric):8.3f}{means}")
        return "\n".join(lines)


@functools.cache
def sampled():
    recording = Sampled("sampled")
    print(recording)
    return recording


@needs_gpu
class GpuMetrics(unittest.TestCase):
    def assert_near(self, value, expected, share):
        self.assertAlmostEqual(value, expected, delta=share * expected)

    def test_every_track_covers_the_run(self):
        self.assertEqual(sampled().report["session"]["notes"], [])
        self.assertEqual({row["name"] for row in sampled().report["gpu_metrics"]}, COUNTERS | SENSORS)
        for metric in COUNTERS | SENSORS:
            self.assertGreater(sampled().covered(metric), 0.97, metric)

    def test_multiprocessors_are_active_where_they_have_a_block(self):
        count = int(sampled().result.stdout.split()[1])
        self.assert_near(sampled().mean("sm_active", "onAll"), 100, 0.02)
        self.assert_near(sampled().mean("sm_active", "onOneInFour"), 100 * (count // 4) / count, 0.1)
        self.assertLess(sampled().mean("sm_active", "HtoD"), 1)

    def test_samples_lie_where_their_kernels_do(self):
        start, end = sampled().loads["onAll"]
        near = [piece for piece in sampled().tracks["sm_active"] if start - 2e7 < piece[0] < end + 2e7]
        busy = [piece for piece in near if piece[2] > 50]
        self.assertTrue(busy, near)
        print(f"The samples start {busy[0][0] - start:.0f} ns and end {busy[-1][1] - end:.0f} ns after the kernel")
        self.assertAlmostEqual(busy[0][0], start, delta=INTERVAL)
        self.assertAlmostEqual(busy[-1][1], end, delta=INTERVAL)

    def test_tensor_cores_are_active_only_in_the_product(self):
        self.assertGreater(sampled().mean("tensor_active", "multiply"), 25)
        self.assertLess(sampled().mean("tensor_active", "add"), 1)

    def test_dram_moves_the_bytes_of_the_arrays(self):
        self.assert_near(sampled().mean("dram_read", "add"), sampled().rate("add", 2 * WRITTEN_BYTES), 0.05)
        self.assert_near(sampled().mean("dram_write", "add"), sampled().rate("add", WRITTEN_BYTES), 0.05)

    def test_the_bus_moves_the_bytes_of_the_copies(self):
        """It also carries their requests and headers."""
        for load, metric, other in (
            ("HtoD", "pcie_to_gpu", "pcie_from_gpu"),
            ("DtoH", "pcie_from_gpu", "pcie_to_gpu"),
        ):
            with self.subTest(load):
                rate = sampled().rate(load, BUS_BYTES)
                self.assert_near(sampled().mean(metric, load), 1.1 * rate, 0.15)
                self.assertLess(sampled().mean(other, load), 0.3 * rate)

    def test_sensors_agree_with_nvidia_smi(self):
        fields = "--query-gpu=clocks.max.sm,clocks.mem,power.limit,temperature.gpu"
        row = run("nvidia-smi", fields, "--format=csv,noheader,nounits").stdout.splitlines()[0]
        print(fields, row)
        top_clock, memory_clock, power_limit, temperature = (float(word) for word in row.split(","))
        self.assertTrue(0.5 * top_clock < sampled().mean("sm_clock", "add") <= top_clock)
        self.assert_near(sampled().mean("memory_clock", "add"), memory_clock, 0.01)
        self.assertTrue(20 < sampled().mean("power", "add") < 1.2 * power_limit)
        self.assertAlmostEqual(sampled().mean("temperature", "add"), temperature, delta=20)

    def test_the_analysis_gets_the_counters_afterwards(self):
        analysed = Sampled(
            "analysed", "--strict", "--passes", "counters", "--kernel", "multiply", "--no-experiments"
        )
        self.assertEqual(set(analysed.tracks), COUNTERS | SENSORS, analysed)
        failures = [run["failure"] for run in analysed.report["session"]["passes"]]
        self.assertEqual(set(failures), {None}, analysed.result.stderr)
        self.assertGreater(query(analysed.session, "SELECT count(*) FROM counters")[0][0], 10)

    def test_sensors_remain_while_another_process_has_the_counters(self):
        waiting = "sh", "-c", "echo ready; cat"
        first = BIN / "warpglass", "record", "--force", "--gpu-metrics", "-o", "first.warpglass", "--", *waiting
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(first, cwd=work_folder(), env={**os.environ, **OWN_FOLDERS}, **pipes) as holder:
            self.assertEqual(holder.stdout.readline(), b"ready\n")
            second = Sampled("second")
            holder.communicate()
        print(second.report["session"]["notes"])
        self.assertEqual(set(second.tracks), SENSORS, second)
        self.assertRegex(second.result.stderr, r"lack the\s+activity")
