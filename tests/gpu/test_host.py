"""Stacks, operators and samples of the host, under the real driver and CUPTI."""

import json
import unittest
from pathlib import Path
from typing import Any

from harness import ROOT, build, line_of, needs, needs_gpu, query, report, warpglass, work_folder

PROGRAMS = ROOT / "tests/gpu/host_programs.py"
HELD_BY_LINE = (
    "SELECT p.line, sum(bytes) FROM host_tensor_holders h"
    " JOIN host_tree s ON s.id = h.stack JOIN host_places p ON p.id = s.line GROUP BY 1"
)
# What a failure needs to be understood without the machine.
DIAGNOSTICS = (
    "SELECT substr(name, 1, 40), substr(file, -24), line, operator, shapes, forward_stack_id, count(*)"
    " FROM kernels LEFT JOIN kernel_origins ON id = kernel_id GROUP BY 1, 2, 3, 4, 5 ORDER BY min(id) LIMIT 30",
    "SELECT kind, substr(file, -24), line, operator, count(*)"
    " FROM memory_copies LEFT JOIN copy_origins ON id = copy_id GROUP BY 1, 2, 3, 4",
    "SELECT process_id, thread_name, running, substr(file, -24), line, sum(end_ns - start_ns) / 1000000"
    " FROM host_samples GROUP BY 1, 2, 3, 4, 5 ORDER BY line IS NULL, 6 DESC LIMIT 15",
    "SELECT printf('%x', node), stack, operator FROM host_graph_nodes LIMIT 6",
    "WITH RECURSIVE up(id) AS (SELECT stack_id FROM kernel_origins WHERE kernel_id = 3"
    " UNION ALL SELECT caller_id FROM host_stacks JOIN up USING (id))"
    " SELECT substr(function, 1, 50), substr(coalesce(file, module), -30), line"
    " FROM up JOIN host_stacks USING (id)",
)


class HostTest(unittest.TestCase):
    session: Path
    output: str

    @classmethod
    def record(cls, name: str, *program: str | Path) -> None:
        cls.session = work_folder() / f"{name}.warpglass"
        result = warpglass(
            "record", "--force", "--strict", "--host-detail", "all", "-o", cls.session, "--", *program
        )
        cls.output = result.stdout
        print(f"\n{result.stderr[-1200:]}")
        for sql in DIAGNOSTICS:
            print(*query(cls.session, sql), "", sep="\n", flush=True)

    def rows(self, sql: str) -> list[Any]:
        return query(self.session, sql)

    def kernels(self, columns: str, condition: str) -> list[Any]:
        tables = "kernels LEFT JOIN kernel_origins ON id = kernel_id"
        return self.rows(f"SELECT {columns} FROM {tables} WHERE {condition} ORDER BY id")

    def copies(self, kind: str) -> list[int]:
        sql = f"SELECT line FROM memory_copies LEFT JOIN copy_origins ON id = copy_id WHERE kind = '{kind}'"
        return [line for (line,) in self.rows(sql)]

    def sampled(self, file: str, line: int, running: int) -> set[int]:
        """The processes that were found there."""
        place = f"file LIKE '%{file}' AND line = {line} AND running = {running}"
        return {pid for (pid,) in self.rows(f"SELECT process_id FROM host_samples WHERE {place}")}


@needs_gpu
class Solver(HostTest):
    @classmethod
    def setUpClass(cls) -> None:
        cls.record("solver", build("host_solver", "-g", "-O2"))

    @staticmethod
    def line(comment: str) -> int:
        return line_of("host_solver.cu", f"// {comment}")

    def test_launches_and_copies_have_their_lines(self) -> None:
        self.assertEqual(self.output, f"{3 * 1 + 2 * (2 + 3)}\n")
        self.assertEqual(self.kernels("line", "name LIKE 'relax%'"), [(self.line("launches"),)] * 3)
        self.assertEqual(self.copies("DtoH"), [self.line("downloads")])

    def test_waits_and_allocations_have_their_lines(self) -> None:
        sql = (
            "SELECT p.line FROM host_calls c JOIN host_tree s ON s.id = c.stack JOIN host_places p ON p.id = s.line"
        )
        found = {line for (line,) in self.rows(sql)}
        for comment in ("allocates", "waits for the device", "waits for the stream", "frees"):
            with self.subTest(comment):
                self.assertIn(self.line(comment), found)

    def test_nodes_lead_to_their_capture(self) -> None:
        expected = [(self.line("captures first"),), (self.line("captures second"),)] * 2
        self.assertEqual(self.kernels("line", "name LIKE '%Node%'"), expected)

    def test_it_is_found_computing_and_sleeping(self) -> None:
        self.assertTrue(self.sampled("host_solver.cu", self.line("computes"), running=1))
        self.assertTrue(self.sampled("host_solver.cu", self.line("sleeps"), running=0))


@needs_gpu
@needs("torch")
class Torch(HostTest):
    @classmethod
    def setUpClass(cls) -> None:
        cls.record("torch-host", "python3", PROGRAMS, "checked")

    @staticmethod
    def line(comment: str) -> int:
        return line_of(str(PROGRAMS), f"# {comment}")

    def products(self, comment: str, backward: bool) -> set[str]:
        condition = f"line = {self.line(comment)} AND (forward_stack_id IS NOT NULL) = {backward}"
        return {shapes for (shapes,) in self.kernels("shapes", f"operator = 'aten::mm' AND {condition}")}

    def test_kernels_have_lines_operators_and_shapes(self) -> None:
        self.assertEqual(self.products("first layer", backward=False), {"[[96, 128], [128, 256]]"})
        self.assertEqual(self.products("second layer", backward=False), {"[[96, 256], [256, 64]]"})
        self.assertEqual(self.kernels("name", "stack_id IS NULL"), [])

    def test_backward_kernels_lead_to_their_forward_lines(self) -> None:
        self.assertEqual(self.products("first layer", backward=True), {"[[128, 96], [96, 256]]"})
        expected = {"[[256, 96], [96, 64]]", "[[96, 64], [64, 256]]"}
        self.assertEqual(self.products("second layer", backward=True), expected)

    def test_copies_have_their_lines(self) -> None:
        self.assertEqual(self.copies("HtoD").count(self.line("uploads")), 4)
        self.assertEqual(self.copies("DtoH").count(self.line("reads the loss")), 4)

    def test_nodes_lead_to_their_capture(self) -> None:
        for comment, operator in (("captures the sine", "aten::sin_"), ("captures the cosine", "aten::cos_")):
            self.assertEqual(self.kernels("operator", f"line = {self.line(comment)}"), [(operator,)] * 3)

    def test_the_programs_own_profiler_works_beside_us(self) -> None:
        self.assertEqual(json.loads(self.output)["shapes"], [[[7, 9]]])
        self.assertEqual(self.kernels("shapes", "operator = 'aten::exp'"), [("[[7, 9]]",)])

    def test_its_memory_is_what_pytorch_counts(self) -> None:
        (finding,) = (each for each in report(self.session)["findings"] if each["rule"] == "torch-memory")
        self.assertEqual(finding["values"], json.loads(self.output)["memory"])
        held = dict(self.rows(HELD_BY_LINE))
        self.assertEqual(held[self.line("keeps 256 MiB")], 256 << 20)
        self.assertEqual(held[self.line("makes the peak")], 512 << 20)
        self.assertNotIn(self.line("is gone before the peak"), held)

    def test_the_program_and_its_workers_are_sampled(self) -> None:
        pid = json.loads(self.output)["pid"]
        self.assertEqual(self.sampled(PROGRAMS.name, self.line("idles the GPU"), running=1), {pid})
        self.assertEqual(len(self.sampled(PROGRAMS.name, self.line("decodes"), running=0) - {pid}), 2)
        self.assertIn((pid,), self.rows("SELECT process_id FROM garbage_collections WHERE generation = 2"))
