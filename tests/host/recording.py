"""Records real programs on the stand-in for CUDA, and reads their sessions through the public views."""

import functools
import os
import sqlite3
import subprocess
import sys
import tempfile
import textwrap
import unittest
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("WARPGLASS_BIN", ROOT / "build/bin"))
STAND_IN = BIN.parent / "tests/host/libcuda.so.1"
# It is on the first line, so that a script's lines keep their numbers.
PRELUDE = f"import ctypes; cuda = ctypes.CDLL({str(STAND_IN)!r})"


@functools.cache
def ask(python: str, expression: str) -> str:
    words = [python, "-c", f"import importlib.util, sys, sysconfig; print({expression})"]
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout.strip()


def all_pythons() -> list[str]:
    """This interpreter, and those that WARPGLASS_PYTHONS lists with colons between them."""
    return [sys.executable, *filter(None, os.environ.get("WARPGLASS_PYTHONS", "").split(":"))]


def is_known(python: str) -> bool:
    version = "(3, 10) <= sys.version_info < (3, 15) and 't' not in sys.abiflags"
    return ask(python, version) == "True"


def has_torch(python: str) -> bool:
    return ask(python, "importlib.util.find_spec('torch') is not None") == "True"


def has_known_torch(python: str) -> bool:
    version = ask(python, "importlib.import_module('importlib.metadata').version('torch')")
    return (2, 7) <= tuple(map(int, version.split(".")[:2])) <= (2, 14)


def line_of(source: Path, text: str) -> int:
    (number,) = (index + 1 for index, line in enumerate(source.read_text().splitlines()) if line.endswith(text))
    return number


class RecordingTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="wärp glass-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.session = self.folder / "run.warpglass"
        self.script = self.folder / "train 火.py"
        self.environment = {
            **os.environ,
            "WARPGLASS_CUPTI": str(STAND_IN),
            "WARPGLASS_CUDA": "13",
            "XDG_STATE_HOME": str(self.folder),
        }

    def each(self, pythons: list[str], lack: str) -> Iterator[str]:
        if not pythons:
            self.skipTest(f"WARPGLASS_PYTHONS names no {lack}")
        for python in pythons:
            print(f"with {python}", end=" ", file=sys.stderr, flush=True)
            yield python

    def each_python(self) -> Iterator[str]:
        return self.each([python for python in all_pythons() if is_known(python)], "Python that Warpglass knows")

    def write(self, script: str) -> None:
        self.script.write_text(PRELUDE + textwrap.dedent(script))

    def line(self, comment: str) -> int:
        return line_of(self.script, f"# {comment}")

    def run_alone(self, *words: str | Path) -> "subprocess.CompletedProcess[str]":
        result = subprocess.run(
            words, cwd=self.folder, env=self.environment, capture_output=True, text=True, timeout=120
        )
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result

    def record(self, detail: str, *words: str | Path) -> "subprocess.CompletedProcess[str]":
        recorder = (BIN / "warpglass", "record", "--force", "-o", self.session, "--host-detail", detail)
        return self.run_alone(*recorder, *words)

    def query(self, sql: str, *values: Any) -> list[Any]:
        with closing(sqlite3.connect(f"{self.session.as_uri()}?mode=ro", uri=True)) as database:
            return database.execute(sql, values).fetchall()

    def origins(self, columns: str, nanoseconds: int) -> list[Any]:
        """Of the kernels that took this long."""
        return self.query(
            f"SELECT {columns} FROM kernels LEFT JOIN kernel_origins ON id = kernel_id"
            " WHERE end_ns - start_ns = ? ORDER BY id",
            nanoseconds,
        )

    def frames(self, stack: int | None, file: Path) -> list[tuple[str, int]]:
        """The functions and lines in that file, innermost first."""
        found = []
        while stack:
            ((stack, function, path, line),) = self.query(
                "SELECT caller_id, function, file, line FROM host_stacks WHERE id = ?", stack
            )
            if path == str(file):
                found.append((function, line))
        return found
