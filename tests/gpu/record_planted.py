"""Records the programs with planted faults on the host, and times their cures without the profiler.

python3 record_planted.py FOLDER

The files belong in tests/data/planted.
"""

import json
import shutil
import sqlite3
import sys
import sysconfig
from contextlib import closing
from pathlib import Path

from harness import ROOT, build, run, warpglass, work_folder
from record_fixtures import NEUTRAL

SOLVER_CURES = ("scratch", "boundary", "field", "residual")


def hide_installation(session: Path) -> None:
    """Stacks name the folders in which this machine has Python and its packages."""
    folders = {
        sysconfig.get_path("purelib"): "/usr/lib/python3/site-packages",
        sys.base_prefix: "/usr",
        sys.prefix: "/usr",
        str(ROOT): "/opt/warpglass",
    }
    with closing(sqlite3.connect(session)) as database:
        for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            for _, column, kind, *_ in database.execute(f"PRAGMA table_info({table})").fetchall():
                for old, new in folders.items():
                    if kind == "TEXT":
                        change = (
                            f'UPDATE {table} SET "{column}" = replace("{column}", ?, ?) WHERE instr("{column}", ?)'
                        )
                        database.execute(change, (old, new, old))
        database.commit()
        database.execute("VACUUM")


def record(folder: Path, name: str, *command: str) -> None:
    session = work_folder() / f"{name}.warpglass"
    words = "record", "--force", "--host-detail", "all", "-o", session, "--", *command
    result = warpglass(*words, env=NEUTRAL, check=False)
    print(name, result.returncode, result.stdout.strip(), result.stderr[-300:] if result.returncode else "")
    if session.exists():
        hide_installation(session)
        shutil.move(session, folder / session.name)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(ROOT / "tests/gpu/planted.py", work_folder())
    solver = build("planted_solver", "-g", "-O2")
    choices = {"none": (), **{cure: (cure,) for cure in SOLVER_CURES}, "all": SOLVER_CURES}
    times = {"solver": {label: float(run(solver, *cured).stdout) for label, cured in choices.items()}}
    record(folder, "solver", solver)
    record(folder, "solver-cured", solver, *SOLVER_CURES)
    for loop in ("train", "decode"):
        times[loop] = json.loads(run(sys.executable, "planted.py", loop, "times").stdout)
        record(folder, loop, sys.executable, "planted.py", loop)
        record(folder, f"{loop}-cured", sys.executable, "planted.py", loop, "all")
    (folder / "step_ms.json").write_text(json.dumps(times, indent=1) + "\n")
    print(times)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
