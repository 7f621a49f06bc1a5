"""The memory in use, in programs that destroy a context while they hold some."""

import itertools
import json
import unittest

from harness import WORK, build, needs_gpu, record, warpglass

SIGNS = {"allocation": 1, "release": -1}


def levels(mode):
    """The MiB in use after each allocation and release."""
    session = record("contexts", "--", build("contexts", "-lcuda"), mode)
    warpglass("export", session, "--force", "-o", WORK / "contexts.json")
    events = json.loads((WORK / "contexts.json").read_text())["traceEvents"]
    changes = sorted((e["ts"], SIGNS[e["cat"]] * e["args"]["value"]) for e in events if e.get("cat") in SIGNS)
    return list(itertools.accumulate(change / 2**20 for _, change in changes))


@needs_gpu
class DestroyedContexts(unittest.TestCase):
    def test_a_reset_releases_what_the_program_holds(self):
        self.assertEqual(levels("resets"), [256, 0] * 3)

    def test_a_reset_releases_arrays(self):
        self.assertEqual(levels("arrays"), [64, 0] * 2)

    def test_only_the_destroyed_context_loses_its_memory(self):
        self.assertEqual(levels("others"), [8] + [24, 8, 40, 8] * 2)

    def test_what_outlives_a_context_is_released_once(self):
        for mode in ("pooled", "green"):
            with self.subTest(mode):
                self.assertEqual(levels(mode), [64, 80, 64, 0])
