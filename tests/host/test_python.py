"""Stacks and samples of real interpreters. Python's own `traceback` says what a stack should be."""

import json

from recording import RecordingTest, all_pythons, is_known

# More lines than one byte of a line table can skip.
LONG_GAP = "\n" * 300
SPIN = """
        import time
        def spin(seconds):
            end = time.thread_time() + seconds
            while time.thread_time() < end: sum(range(1000))  # spins
"""


class Stacks(RecordingTest):
    def test_stacks_are_those_of_traceback(self) -> None:
        self.write(f"""
            import asyncio, json, threading, traceback
            cuda.standInStart()
            expected = []
            def launch():
                stack = traceback.extract_stack(); cuda.standInLaunch(1)
                expected.append([(each.name, each.lineno) for each in stack if each.filename == __file__])
            class Módel:
                def __init__(self):
                    launch()
                def forward(self, depth):
                    {LONG_GAP}
                    return self.forward(depth - 1) if depth else max(
                        [1],
                        key=lambda _: launch(),
                    )
            def batches():
                try:
                    yield launch()
                    raise ValueError
                except ValueError:
                    yield launch()
            async def serve():
                await asyncio.sleep(0)
                launch()
            for _ in range(100):  # until the interpreter has specialised them
                Módel().forward(3)
            list(batches())
            asyncio.run(serve())
            thread = threading.Thread(target=launch)
            thread.start()
            thread.join()
            for n in range(20):  # code objects that take each other's addresses
                text = "\\n" * n + f"def f{{n}}(): launch()\\nf{{n}}()"
                exec(compile(text, __file__, "exec"), dict(launch=launch))
            print(json.dumps(expected))
        """)
        for python in self.each_python():
            expected = json.loads(self.record("stacks", "--", python, self.script).stdout)
            stacks = [stack for (stack,) in self.origins("stack_id", 1)]
            frames = {stack: self.frames(stack, self.script)[::-1] for stack in set(stacks)}
            found = [[[name.split(".")[-1], line] for name, line in frames[stack]] for stack in stacks]
            self.assertEqual(found, expected)
            self.assertEqual(len(set(stacks[:200])), 2, "a stack is stored once")

    def test_a_graphs_node_leads_to_its_capture(self) -> None:
        self.write("""
            cuda.standInStart()
            cuda.standInCapture(1)  # captures
            cuda.standInInstantiateAndLaunch()
        """)
        for python in self.each_python():
            self.record("stacks", "--", python, self.script)
            self.assertEqual(self.origins("file, line", 1), [(str(self.script), self.line("captures"))])

    def test_daemon_threads_may_launch_while_the_interpreter_ends(self) -> None:
        self.write("""
            import threading
            cuda.standInStart()
            has_launched = threading.Event()
            def serve():
                while True:
                    cuda.standInLaunch(1)  # launches
                    has_launched.set()
            for _ in range(3):
                threading.Thread(target=serve, daemon=True).start()
            has_launched.wait()
        """)
        for python in self.each_python():
            for isolation in ("-s", "-I"):  # with our hook, and without
                self.record("stacks", "--", python, isolation, self.script)
                self.assertEqual(self.origins("line", 1)[0], (self.line("launches"),))

    def test_an_unknown_python_runs_on_with_a_note(self) -> None:
        self.write("""
            cuda.standInStart()
            cuda.standInLaunch(1)
            print("done")
        """)
        for python in self.each([python for python in all_pythons() if not is_known(python)], "unknown Python"):
            result = self.record("all", "--", python, self.script)
            self.assertEqual(result.stdout, "done\n")
            self.assertIn("The stacks have no Python frames", result.stderr)
            self.assertEqual(self.query("SELECT DISTINCT language FROM host_stacks"), [("native",)])

    def test_a_source_that_changes_is_left_out(self) -> None:
        self.write("""
            cuda.standInStart()
            cuda.standInLaunch(1)
            import time; time.sleep(0.05); open(__file__, "a").write("# edited")
        """)
        self.assertIn(
            "changed while the program ran", self.record("stacks", "--", all_pythons()[0], self.script).stderr
        )
        self.assertEqual(self.query("SELECT count(*) FROM host_sources"), [(0,)])


class Samples(RecordingTest):
    def threads_at(self, comment: str, running: bool) -> list[tuple[int, str]]:
        return self.query(
            "SELECT DISTINCT process_id, thread_name FROM host_samples WHERE file = ? AND line = ? AND running = ?",
            *(str(self.script), self.line(comment), running),
        )

    def test_threads_children_and_collections(self) -> None:
        self.write(f"""{SPIN}
        import gc, json, multiprocessing, os, threading
        def doze():
            time.sleep(0.2)  # sleeps
        if __name__ == "__main__":
            ways = map(multiprocessing.get_context, ("fork", "spawn"))
            workers = [way.Process(target=spin, args=(0.2,)) for way in ways]
            for worker in [*workers, threading.Thread(target=doze, name="a prefetcher with a long name")]:
                worker.start()
                worker.join()
            cuda.standInStart()
            cuda.standInLaunch(1)
            gc.collect()
            gc.disable()
            for _ in range(777):
                cycle = []
                cycle.append(cycle)
            del cycle
            print(json.dumps([os.getpid(), [worker.pid for worker in workers], gc.collect()]))
        """)
        for python in self.each_python():
            pid, workers, collected = json.loads(self.record("all", "--", python, self.script).stdout)
            self.assertEqual(sorted(each for each, _ in self.threads_at("spins", running=True)), sorted(workers))
            self.assertEqual(self.threads_at("sleeps", running=False), [(pid, "a prefetcher with a long name")])
            collections = self.query("SELECT process_id, thread_id, generation, collected FROM garbage_collections")
            self.assertEqual(collected, 777)
            self.assertIn((pid, pid, 2, 777), collections)

    def test_a_python_that_ignores_its_environment_is_sampled_from_the_start_of_cuda(self) -> None:
        self.write(f"""{SPIN}
        cuda.standInStart()
        cuda.standInLaunch(1)
        spin(0.2)
        """)
        self.record("all", "--", all_pythons()[0], "-I", self.script)
        self.assertEqual(len(self.threads_at("spins", running=True)), 1)

    def test_a_child_ends_with_its_last_thread(self) -> None:
        self.write("""
            import os, threading
            children = []
            thread = threading.Thread(target=lambda: children.append(os.fork()))
            thread.start()
            thread.join()
            print(os.waitpid(children[0], 0)[1])
        """)
        self.assertEqual(self.record("all", "--", all_pythons()[0], self.script).stdout, "0\n")

    def test_only_the_chosen_part_is_kept(self) -> None:
        self.write("""
            import time
            time.sleep(0.1)  # before CUDA
            cuda.standInStart()
            time.sleep(0.1)  # before the start
            cuda.standInProfile(1)
            cuda.standInLaunch(1)
            time.sleep(0.2)  # within
            cuda.standInProfile(0)
            time.sleep(0.2)
            time.sleep(0.1)  # after
        """)
        self.record("all", "--wait-for-start", "--", all_pythons()[0], self.script)
        found = [len(self.threads_at(comment, running=False)) for comment in ("before CUDA", "within", "after")]
        self.assertEqual(found, [0, 1, 0])

    def test_the_program_sees_what_it_would_alone(self) -> None:
        self.write(f"""{SPIN}
        import os, signal, sys, warnings
        print(sys.path, getattr(sys.modules.get("sitecustomize"), "__file__", None), "warpglass" in sys.modules)
        print(signal.getsignal(signal.SIGURG), sorted(os.listdir("/proc/self/fd")))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            if os.fork() == 0:
                os._exit(0)
        print([str(each.message) for each in caught], os.wait()[1])
        urgent = []
        signal.signal(signal.SIGURG, lambda *_: urgent.append(1))
        time.sleep(0.2)
        urgent.clear()
        spin(0.1)
        print(urgent)
        """)
        (self.folder / "own").mkdir()
        (self.folder / "own/sitecustomize.py").write_text("print('the program has its own')")
        for python in self.each_python():
            for path in ("", str(self.folder / "own")):
                self.environment["PYTHONPATH"] = path
                result = self.record("all", "--", python, self.script)
                self.assertEqual(result.stdout, self.run_alone(python, self.script).stdout)
                self.assertNotIn("sitecustomize", result.stderr)
                self.assertEqual(len(self.threads_at("spins", running=True)), 1)
