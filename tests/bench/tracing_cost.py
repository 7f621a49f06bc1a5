"""Times tracing beside Nsight Systems and torch.profiler, and measures its memory. Needs a GPU.

python3 tracing_cost.py [ROUNDS [PART...]]        NSYS names an nsys that is not on the PATH

Without a PART, all are run:
  launches    plain launches, and the memory that tracing takes
  token       a token of a decoder in a graph, with --graphs whole, against nsys
  nodes       that token alone and with its nodes traced, against the estimate of the cost
  graphs      graphs of several sizes and shapes, from which that estimate's constants come
"""

import os
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "gpu"))
from harness import BIN, WORK, build, query, report, run  # noqa: E402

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
DECODE = ("python3", "gpt.py", "decode", "timed")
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


def recording(*flags: str, session: str = "bench") -> tuple[str, ...]:
    return (*RECORD[:-2], f"{session}.warpglass", *flags, "--")


def estimated_cost(session: str) -> float:
    """Of tracing, in nanoseconds a steady step."""
    found = report(WORK / f"{session}.warpglass")
    cost = sum(each["values"]["tracing_ns"] for each in found["findings"] if each["rule"] == "tracing-cost")
    return float(cost / max(1, sum(step["steady"] for step in found["steps"])))


def time_token(rounds: int) -> None:
    whole = recording("--graphs", "whole", session="token-whole")
    pairs = [(measure(*whole, *DECODE), measure(*NSYS, *DECODE)) for _ in range(rounds)]
    show("ns a token, --graphs whole / nsys (target 1.05)", pairs, 1)
    show("ns its launch, --graphs whole / nsys", pairs, 2)


def time_token_with_nodes(rounds: int) -> None:
    pairs = [(measure(*recording(session="token-nodes"), *DECODE), measure(*DECODE)) for _ in range(rounds)]
    show("ns a token, --graphs nodes / alone", pairs, 1)
    show("ns its launch, --graphs nodes / alone", pairs, 2)
    print(f"ns a token that tracing is estimated to cost: {estimated_cost('token-nodes'):.0f}", flush=True)


def time_graphs(_rounds: int) -> None:
    """Each run takes the median of its own 100 launches."""
    for kind, nodes in (("chain", 20), ("chain", 200), ("chain", 1000), ("branches", 200)):
        program = (build("token_loop"), kind, str(nodes), "100")
        ways = {"alone": (), "whole": recording("--graphs", "whole"), "nodes": recording()}
        if (kind, nodes) == ("chain", 200):
            ways = {"whole with metrics": recording("--graphs", "whole", "--gpu-metrics"), **ways}
        times = ("{} {:.0f} ({:.0f})".format(way, *measure(*words, *program)[1:3]) for way, words in ways.items())
        print(f"ns a round (its launch), {kind} of {nodes}: {', '.join(times)}", end="")
        print(f"; estimated cost of nodes {estimated_cost('bench'):.0f}", flush=True)


def time_launches(rounds: int) -> None:
    program = (build("workloads", "-lcuda", "-g"), "timed")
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


PARTS = {"launches": time_launches, "token": time_token, "nodes": time_token_with_nodes, "graphs": time_graphs}


def main(rounds: int, parts: list[str]) -> None:
    if unknown := set(parts) - set(PARTS):
        sys.exit(f"There is no part {', '.join(sorted(unknown))}. Choose from {', '.join(PARTS)}.")
    print(run("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader").stdout, end="")
    for part in parts or PARTS:
        PARTS[part](rounds)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5, sys.argv[2:])
