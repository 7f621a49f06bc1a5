"""Times tracing beside Nsight Systems and torch.profiler, and measures its memory. Needs a GPU.

python3 tracing_cost.py [ROUNDS]        NSYS names an nsys that is not on the PATH
"""

import os
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "gpu"))
from harness import BIN, WORK, build, query, run  # noqa: E402

RECORD = (str(BIN / "warpglass"), "record", "--force", "-o", "bench.warpglass", "--")
NSYS = (
    os.environ.get("NSYS", "nsys"),
    "profile",
    "-t",
    "cuda,nvtx",
    "-s",
    "none",
    "--cpuctxsw=none",
    "-f",
    "true",
    "-o",
    "bench",
)
# The shell waits until the session is written, and then prints the most that the recorder had, in KiB.
WATCH_RECORDER = """"$@" & most=0
while now=$(cut -d' ' -f2 /proc/$!/statm 2>/dev/null) && [ $now -gt 0 ]; do
  [ $now -le $most ] || most=$now; sleep 0.05
done
echo recorder $((most * 4))"""


def measure(*words: str) -> list[float]:
    """The command's seconds, then the numbers that it printed as its result."""
    start = time.perf_counter()
    lines = run(*words, check=False).stdout.splitlines()
    results = [line.split()[1:] for line in lines if line.startswith(("result", "recorder"))]
    return [time.perf_counter() - start, *(float(word) for result in results for word in result)]


def show(name: str, rounds: list[tuple[list[float], list[float]]], column: int) -> None:
    ours, theirs = ([each[column] for each in side] for side in zip(*rounds, strict=True))
    sides = (f"{statistics.median(side):.2f} ({min(side):.2f} to {max(side):.2f})" for side in (ours, theirs))
    print(f"{name}: {' / '.join(sides)} = {statistics.median(ours) / statistics.median(theirs):.2f}", flush=True)


def median_kernel(program: tuple[str, ...], *flags: str) -> list[float]:
    run(*RECORD[:-1], *flags, "--", *program)
    times = query(WORK / "bench.warpglass", "SELECT end_ns - start_ns FROM kernels")
    return [statistics.median(each for (each,) in times)]


def main(rounds: int) -> None:
    program = (build("workloads", "-lcuda", "-g"), "timed")
    print(run("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader").stdout, end="")
    print(f"ns a launch, alone: {measure(*program, '200000')[1]:.0f}")
    empty = [(measure(*RECORD, *program, "200000"), measure(*NSYS, *program, "200000")) for _ in range(rounds)]
    show("ns a launch / nsys", empty, 1)
    show("seconds for the command / nsys", empty, 0)
    downloads = (program[0], "timed-downloads", "20000")
    show(
        "ns a launch and a download / nsys",
        [(measure(*RECORD, *downloads), measure(*NSYS, *downloads)) for _ in range(rounds)],
        1,
    )
    expecting = (*RECORD[:-1], "--expect-hang", "--")
    pairs = [(measure(*expecting, *program, "200000"), measure(*RECORD, *program, "200000")) for _ in range(rounds)]
    show("ns a launch, --expect-hang / without", pairs, 1)
    show("KiB in the target, --expect-hang / without", pairs, 2)
    for mode in ("plain", "during-copies"):
        words = (program[0], mode, "1000")
        pairs = [(median_kernel(words, "--expect-hang"), median_kernel(words)) for _ in range(rounds)]
        show(f"ns an empty kernel, {mode}, --expect-hang / without", pairs, 0)
    loop = ("python3", "frameworks.py", "tiny_operations")
    show(
        "ns an operation / torch.profiler",
        [(measure(*RECORD, *loop), measure(*loop, "profiled")) for _ in range(rounds)],
        1,
    )
    alone = measure(*program, "1000")[2]
    for launches in (500_000, 5_000_000):
        seconds, _, target, recorder = measure("sh", "-c", WATCH_RECORDER, "sh", *RECORD, *program, str(launches))
        session = WORK / "bench.warpglass"
        lost = launches + 100 - query(session, "SELECT count(*) FROM kernels")[0][0]
        print(
            f"{2 * launches:,} events in {seconds:.1f} s, {lost} lost: "
            f"{(target - alone) / 1024:.0f} MiB added to the target, {recorder / 1024:.0f} MiB in the recorder, "
            f"{session.stat().st_size / (2 * launches):.1f} bytes an event",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5)
