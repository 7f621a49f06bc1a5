"""Operators, shapes and forward lines under a real PyTorch, whose products of matrices "launch" here."""

import json
from collections.abc import Iterator

from recording import RecordingTest, all_pythons, has_known_torch, has_torch

PRODUCTS = """
        import json, torch, warnings
        warnings.simplefilter("ignore")
        def product(a, b):
            cuda.standInLaunch(a.shape[0] * 100 + b.shape[1])
            return (a.detach()[:, :, None] * b.detach()).sum(1)
        library = torch.library.Library("aten", "IMPL")
        library.impl("mm", product, "CPU")
"""


class Torch(RecordingTest):
    def each_torch(self) -> Iterator[str]:
        return self.each([python for python in all_pythons() if has_torch(python)], "Python with PyTorch")

    def test_launches_have_operators_shapes_and_forward_lines(self) -> None:
        self.write(f"""{PRODUCTS}
        cuda.standInStart()
        @torch.library.custom_op("test::odd", mutates_args=())
        def odd(a: torch.Tensor, n: int, b: torch.Tensor | None) -> torch.Tensor:
            cuda.standInLaunch(1)
            return a.clone()
        odd(torch.ones(1, 2, 3, 4, 5, 6), 7, None)
        first, second = torch.ones(3, 4, requires_grad=True), torch.ones(4, 5, requires_grad=True)
        for _ in range(2):
            hidden = torch.ones(2, 3) @ first  # first layer
            result = hidden @ second  # second layer
            result.sum().backward()
        cuda.standInLaunch(2)
        """)
        for python in self.each_torch():
            result = self.record("stacks", "--", python, self.script)
            if not has_known_torch(python):
                self.assertIn("The calls have no operators", result.stderr)
                self.assertEqual(self.origins("operator", 204), [(None,)] * 4)
                continue
            self.assertEqual(self.origins("operator, shapes", 1), [("test::odd", "[[1, 2, 3, 4, 5, 6], [], []]")])
            self.assertEqual(self.origins("operator, shapes", 205), [("aten::mm", "[[2, 4], [4, 5]]")] * 2)
            self.assertEqual(self.origins("operator, forward_stack_id", 2), [(None, None)])
            # The gradient of a layer's weights has their shape.
            self.assertEqual(
                self.origins("line, shapes", 304), [(self.line("first layer"), "[[3, 2], [2, 4]]")] * 2
            )
            self.assertEqual(self.origins("line", 405), [(self.line("second layer"),)] * 2)

    def test_the_programs_own_profiler_sees_the_same(self) -> None:
        self.write(f"""{PRODUCTS}
        cuda.standInStart()
        weights = torch.ones(3, 4, requires_grad=True)
        on_host = [torch.profiler.ProfilerActivity.CPU]
        with torch.profiler.profile(activities=on_host, record_shapes=True) as profile:
            (torch.ones(2, 3) @ weights).sum().backward()
        print(json.dumps([(event.name, event.input_shapes) for event in profile.events()]))
        torch.ones(5, 3) @ weights
        """)
        for python in self.each_torch():
            result = self.record("all", "--", python, self.script)
            self.assertEqual(result.stdout, self.run_alone(python, self.script).stdout)
            if has_known_torch(python):
                theirs = [str(shapes) for name, shapes in json.loads(result.stdout) if name == "aten::mm"]
                ours = [shapes for (shapes,) in self.query("SELECT shapes FROM kernel_origins ORDER BY kernel_id")]
                self.assertEqual(ours, [*theirs, "[[5, 3], [3, 4]]"])

    def test_a_data_loaders_workers_are_sampled(self) -> None:
        self.write("""
            import time, torch
            class Slow(torch.utils.data.Dataset):
                def __len__(self):
                    return 4
                def __getitem__(self, index):
                    time.sleep(0.1)  # decodes
                    return torch.ones(2) * index
            cuda.standInStart()
            for batch in torch.utils.data.DataLoader(Slow(), num_workers=2):
                cuda.standInLaunch(1)
        """)
        for python in self.each_torch():
            self.record("all", "--", python, self.script)
            sql = "SELECT count(DISTINCT process_id) FROM host_samples WHERE file = ? AND line = ?"
            self.assertEqual(self.query(sql, str(self.script), self.line("decodes")), [(2,)])
