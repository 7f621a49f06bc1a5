"""Times a training step under each --host-detail, beside torch.profiler and Nsight Systems. Needs a GPU.

python3 host_cost.py [ROUNDS]        NSYS names an nsys that is not on the PATH
"""

import os
import shutil
import statistics
import sys
import time
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "gpu"))
from harness import BIN, ROOT, WORK, query, run  # noqa: E402

NSYS = os.environ.get("NSYS", "nsys")
SESSION = WORK / "bench.warpglass"
PROGRAM = ("python3", str(ROOT / "tests/gpu/host_programs.py"), "timed")
# The shell says when the program has ended.
SAYING_ITS_END = ("sh", "-c", '"$@" && date +"ended %s.%N"', "sh")


class Times(NamedTuple):
    full_step_ms: float
    small_step_ms: float
    after_exit_s: float


def measure(tool: tuple[str, ...], *arguments: str) -> Times:
    output = run(*tool, *SAYING_ITS_END, *PROGRAM, *arguments, check=tool[:1] != (NSYS,)).stdout
    finished = time.time()
    printed = {words[0]: words[1:] for words in map(str.split, output.splitlines()) if words}
    full, small = map(float, printed["result"])
    return Times(full, small, finished - float(printed["ended"][0]))


def recorder(detail: str) -> tuple[str, ...]:
    return (str(BIN / "warpglass"), "record", "--force", "-o", str(SESSION), "--host-detail", detail, "--")


def measure_each() -> dict[str, Times]:
    times = {"alone": measure(()), "torch.profiler": measure((), "profiled")}
    if shutil.which(NSYS):
        flags = ("-t", "cuda,nvtx", "-s", "none", "--cpuctxsw=none", "-f", "true", "-o", "bench")
        times["nsys"] = measure((NSYS, "profile", *flags))
    for detail in ("none", "stacks", "all"):
        times[detail] = measure(recorder(detail))
    return times


def show(name: str, value: float, target: float) -> None:
    print(f"{name}: {value:.2f} ({'meets' if value <= target else 'MISSES'} {target})")


def main(rounds: int) -> None:
    print(run("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader").stdout, end="", flush=True)
    measured = [measure_each() for _ in range(rounds)]
    times = {
        name: Times(*map(statistics.median, zip(*(each[name] for each in measured), strict=True)))
        for name in measured[0]
    }
    for name, (full, small, after) in times.items():
        print(f"{name}: {full:.2f} ms a full step, {small:.2f} ms a small one, {after:.2f} s after the exit")
    for peer, target in (("torch.profiler", 0.65), ("nsys", 1.1)):
        if peer in times:
            show(f"a full step with all / {peer}", times["all"].full_step_ms / times[peer].full_step_ms, target)
            show(f"a small step with all / {peer}", times["all"].small_step_ms / times[peer].small_step_ms, target)
    show("seconds from the exit to a finished session, with stacks", times["stacks"].after_exit_s, 2)
    show("the same with all", times["all"].after_exit_s, 2)
    # Launches without a line would flatter the times.
    sql = "SELECT count(*), count(line), count(operator) FROM kernels LEFT JOIN kernel_origins ON id = kernel_id"
    ((launches, lines, operators),) = query(SESSION, sql)
    size = SESSION.stat().st_size / (1 << 20)
    print(f"{launches} launches, {lines} with a line, {operators} with an operator; {size:.1f} MiB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
