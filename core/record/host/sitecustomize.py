"""Hooks Warpglass's collector into each Python of a recorded program, and then steps aside.

The recorder puts this file's folder first on PYTHONPATH. Any Python may run it, so it uses no new syntax.
"""

import sys

COLLECTOR_VARIABLE = "CUDA_INJECTION64_PATH"


def load_collector():
    """As a module that is not in sys.modules. collector/host/python_module.cpp has its functions."""
    import _imp
    import os

    spec = type(sys.__spec__)("warpglass", None, origin=os.environ[COLLECTOR_VARIABLE])
    return _imp.create_dynamic(spec)


def report_thread_names(collector):
    """Each new thread calls this method on itself before its own code runs, so no traceback shows ours."""
    import threading

    original = threading.Thread._set_native_id

    def _set_native_id(self):
        original(self)
        collector.name_thread(str(getattr(self, "_name", "")).encode("utf-8", "replace").replace(b"\0", b" "))

    threading.Thread._set_native_id = _set_native_id


def attach_collector():
    import atexit
    import gc
    import os

    collector = load_collector()
    if not collector.attach():
        return
    # As the first to be registered, these run after the program's own at an exit and before a fork.
    atexit.register(collector.end)
    if not collector.start_sampling():
        return
    os.register_at_fork(
        before=collector.pause_sampling,
        after_in_parent=collector.resume_sampling,
        after_in_child=collector.start_sampling,
    )
    gc.callbacks.append(collector.note_collection)
    report_thread_names(collector)


def leave_the_path():
    import os

    folder = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    sys.path_importer_cache.pop(folder, None)


leave_the_path()
try:  # noqa: SIM105 - contextlib would be one more module for the program to find loaded
    attach_collector()
except Exception:
    pass  # An unknown Python loses its samples, and the collector says so if it uses CUDA.

# The one that Python would have found. If there is none, the module `site` expects this ImportError.
own_module = sys.modules.pop("sitecustomize")
__import__("sitecustomize")
