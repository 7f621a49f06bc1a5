"""Scores Warpglass, and Nsight Compute, on the recorded benchmark. README.md states the criteria."""

import argparse
import json
import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ncu_figures
from cases import FOLDER, Case, cases_in, digest, sources

ROOT = FOLDER.parents[1]
# A pair with less does not count, and a flaw with more is not harmless.
LEAST_GAIN = 0.1
GAIN_FACTOR = 1.5
TIME_LEFT_FACTOR = 2
NEAR_ROOF = 0.7
# Two units that ncu has within this many points of each other are both its busiest.
TIE_POINTS = 3

CAUSE = "The top problem names the cause on its line (goal 90%, held out 80%)"
GAIN = f"Its saving is within {GAIN_FACTOR} times the measured gain (goal 80%)"
TIME_LEFT = f"The time that it leaves is within {TIME_LEFT_FACTOR} times the cure's (goal 60%)"
CURED = "The cure loses the finding (goal all)"
HARMLESS = "A harmless flaw is no problem (goal all)"
AT_ROOF = f"A cured or tuned kernel at {NEAR_ROOF:.0%} of its roof has no problem (goal all)"
LIMITER = "The limiter is ncu's busiest unit (goal all)"
NCU_CAUSE = "ncu: its top rule names the cause, on any line"
NCU_GAIN = f"ncu: its estimate is within {GAIN_FACTOR} times the measured gain"
NCU_TIME_LEFT = f"ncu: the time that it leaves is within {TIME_LEFT_FACTOR} times the cure's"
NCU_HARMLESS = f"ncu: it promises under {LEAST_GAIN:.0%} for a harmless flaw"
CRITERIA = (
    *(CAUSE, GAIN, TIME_LEFT, CURED, HARMLESS, AT_ROOF, LIMITER),
    *(NCU_CAUSE, NCU_GAIN, NCU_TIME_LEFT, NCU_HARMLESS),
)

# The shares that --check asks for.
GOALS = {CAUSE: 0.9, GAIN: 0.8, TIME_LEFT: 0.6, CURED: 1, HARMLESS: 1, AT_ROOF: 1, LIMITER: 1}


@dataclass
class Launch:
    name: str
    duration_ns: float
    findings: list[Any]
    ncu: Any

    def problems(self) -> list[Any]:
        """The top one first."""
        problems = [finding for finding in self.findings if finding["severity"].lower() == "problem"]
        return sorted(problems, key=lambda problem: -(problem["saved_ns"] or 0))

    def finding(self, rule: str) -> Any:
        return next((finding for finding in self.findings if finding["rule"] == rule), {"title": "", "values": {}})

    def share_saved(self, problem: Any) -> float:
        return float(problem["saved_ns"] or 0) / self.duration_ns

    def describe(self, problem: Any) -> str:
        line = f":{problem['line']}" if problem["line"] else ""
        return f"{problem['rule']}{line} {self.share_saved(problem):.0%}"

    def describe_problems(self) -> str:
        return ", ".join(map(self.describe, self.problems())) or "no problem"


@dataclass
class Recording:
    times: dict[str, Any]
    launches: dict[str, Launch]


@dataclass
class Tally:
    results: dict[str, list[bool]] = field(default_factory=lambda: {criterion: [] for criterion in CRITERIA})
    remarks: list[str] = field(default_factory=list)

    def add(self, criterion: str, passed: bool) -> str:
        self.results[criterion].append(passed)
        return "ok" if passed else "NO"


def load(source: Path, data: Path, warpglass: Path) -> Recording | None:
    session, times_file, ncu_file = (
        data / f"{source.stem}.{end}" for end in ("warpglass", "times.json", "ncu.json")
    )
    if not session.exists() or not times_file.exists():
        return None
    times = json.loads(times_file.read_text())
    if times["source_digest"] != digest(source):
        print(f"{source.name} has changed since it was recorded, so its lines may have moved.")
    ncu = json.loads(ncu_file.read_text()) if ncu_file.exists() else {}
    command = [str(warpglass), "report", str(session), "--format", "json"]
    report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    launches = {}
    for row in report.get("launches", []):
        name = ncu_figures.short_name(row["name"])
        findings = [finding for finding in report.get("findings", []) if finding["launch"] == row["id"]]
        launches[name] = Launch(name, row["duration_ns"], findings, ncu.get(name))
    return Recording(times["cases"], launches)


def is_within(factor: float, estimate: float, truth: float) -> bool:
    return truth / factor <= estimate <= truth * factor


def names_cause(problem: Any, case: Case) -> bool:
    """A case without marked lines is a fault of the launch's shape."""
    place = Path(problem["file"] or "").name, problem["line"]
    return problem["rule"] in case.rules and (not case.guilty or place in case.guilty)


def score_limiter(launch: Launch, tally: Tally) -> None:
    if not launch.ncu or not launch.ncu["busiest"]:
        return
    breakdown = launch.ncu["breakdown"]
    most = breakdown[launch.ncu["busiest"]]
    busiest = {ncu_figures.unit_of_metric(name) for name, busy in breakdown.items() if busy >= most - TIE_POINTS}
    limiter = launch.finding("limiter")
    agrees = ncu_figures.unit_of_title(limiter["title"]) in busiest
    tally.add(LIMITER, agrees)
    if not agrees:
        percent = limiter["values"].get("busiest_percent")
        ours = limiter["title"] if percent is None else f"{limiter['title']} ({percent:.0f}%)"
        tally.remarks.append(f"{launch.name}: '{ours}', but ncu has {launch.ncu['busiest']} at {most:.0f}%")


def score_at_roof(launch: Launch, tally: Tally) -> str:
    share = launch.finding("roofline")["values"].get("share_of_roof")
    if share is None:
        return f"no roof, {launch.describe_problems()}"
    text = f"{share:.0%} of roof, {launch.describe_problems()}"
    if share >= NEAR_ROOF:
        text += f" {tally.add(AT_ROOF, not launch.problems())}"
    return text


def score_ncu(case: Case, fault: Launch, gain: float, tally: Tally) -> str:
    if not fault.ncu:
        return ""
    rule = ncu_figures.top_rule(fault.ncu) or {"name": "nothing", "speedup_percent": 0}
    estimate = rule["speedup_percent"] / 100
    if case.kind == "Harmless":
        verdict = tally.add(NCU_HARMLESS, estimate < LEAST_GAIN)
    else:
        causes = ncu_figures.CAUSES_OF_RULE.get(rule["name"], set())
        verdict = tally.add(NCU_CAUSE, not causes.isdisjoint(case.rules))
        tally.add(NCU_GAIN, is_within(GAIN_FACTOR, estimate, gain))
        tally.add(NCU_TIME_LEFT, is_within(TIME_LEFT_FACTOR, 1 - estimate, 1 - gain))
    return f" | ncu: {rule['name']} {estimate:.0%} {verdict}"


def score_fault(case: Case, fault: Launch, cure: Launch, gain: float, tally: Tally) -> str:
    problems = fault.problems()
    estimate = fault.share_saved(problems[0]) if problems else 0
    is_named = bool(problems) and names_cause(problems[0], case)
    leaves_enough = bool(problems) and is_within(TIME_LEFT_FACTOR, 1 - estimate, 1 - gain)
    is_cured = all(problem["rule"] not in case.rules for problem in cure.problems())
    return (
        f"cause {tally.add(CAUSE, is_named)} gain {tally.add(GAIN, is_within(GAIN_FACTOR, estimate, gain))} "
        f"left {tally.add(TIME_LEFT, leaves_enough)} cured {tally.add(CURED, is_cured)}"
    )


def score_pair(case: Case, times: Any, fault: Launch, cure: Launch, tally: Tally) -> str:
    gain = 1 - times["cure_ns"] / times["fault_ns"]
    text = f"{case.rules[0]:17} {times['fault_ns'] / 1000:5.0f} us {gain:4.0%}  "
    if not times["same_output"]:
        return text + "does not count: the cure's output differs"
    if case.kind == "Pair" and gain < LEAST_GAIN:
        return text + f"does not count: the cure gains too little | {fault.describe_problems()}"
    if case.kind == "Harmless" and gain >= LEAST_GAIN:
        return text + f"does not count: the flaw is not harmless | {fault.describe_problems()}"
    if case.kind == "Pair":
        text += score_fault(case, fault, cure, gain, tally)
    else:
        text += f"harmless {tally.add(HARMLESS, not fault.problems())}"
    text += f" | {fault.describe_problems()} | cure: {score_at_roof(cure, tally)}"
    return text + score_ncu(case, fault, gain, tally)


def score_case(case: Case, recording: Recording | None, tally: Tally) -> str:
    if not recording or case.name not in recording.times:
        return "does not count: not recorded"
    times = recording.times[case.name]
    names = [case.tuned_kernel] if case.kind == "Tuned" else [f"{case.name}Fault", f"{case.name}Cure"]
    if not all(name in recording.launches for name in names):
        return "does not count: not in the report"
    launches = [recording.launches[name] for name in names]
    for launch in launches:
        score_limiter(launch, tally)
    if case.kind == "Tuned":
        return f"{'tuned':17} {times['tuned_ns'] / 1000:5.0f} us       {score_at_roof(launches[0], tally)}"
    return score_pair(case, times, launches[0], launches[1], tally)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT / "tests/data/pairs", help="what record.py wrote")
    parser.add_argument("--held-out", action="store_true", help="scores that third instead")
    parser.add_argument("--topics", help="only these source files, without .cu")
    parser.add_argument("--check", action="store_true", help="fails unless the goals are met")
    arguments = parser.parse_args()
    warpglass = Path(os.environ.get("WARPGLASS_BIN", ROOT / "build/bin")) / "warpglass"
    data = arguments.data / "held_out" if arguments.held_out else arguments.data

    tally = Tally()
    for source in sources(arguments.held_out):
        if not arguments.topics or source.stem in arguments.topics.split(","):
            recording = load(source, data, warpglass)
            for case in cases_in(source):
                print(f"{case.name:20}{score_case(case, recording, tally)}", flush=True)
    if not any(tally.results.values()):
        sys.exit(f"Nothing in {data} could be scored.")
    print("", *tally.remarks, "", sep="\n")
    for criterion, results in tally.results.items():
        if results:
            print(f"{sum(results):3} of {len(results):3} {sum(results) / len(results):5.0%}  {criterion}")
        else:
            print(f"{'no data':16}  {criterion}")
    missed = [name for name, goal in GOALS.items() if sum(tally.results[name]) < goal * len(tally.results[name])]
    if arguments.check and missed:
        sys.exit("Missed: " + "; ".join(missed))


if __name__ == "__main__":
    main()
