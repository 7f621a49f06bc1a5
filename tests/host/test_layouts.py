"""Has the compiler hold the collector's offsets against the headers of CPython and PyTorch."""

import os
import subprocess
from pathlib import Path

from recording import ROOT, RecordingTest, all_pythons, ask, has_torch

PYTHON = """
#define Py_BUILD_CORE 1
#include <Python.h>
#include <cstddef>
#include <frameobject.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif
#include "collector/host/python_layout.h"
using namespace wg::collector;
constexpr PythonLayout at = pythonLayouts[PY_MINOR_VERSION - 10];
#define SAME(ours, Struct, field) static_assert(ours == offsetof(Struct, field));
#if PY_MINOR_VERSION == 10
SAME(at.threadNumber, PyThreadState, thread_id) SAME(at.topFrame, PyThreadState, frame)
SAME(at.previous, PyFrameObject, f_back) SAME(at.code, PyFrameObject, f_code)
SAME(at.instruction, PyFrameObject, f_lasti) SAME(at.function, PyCodeObject, co_name)
#else
SAME(at.threadNumber, PyThreadState, native_thread_id) SAME(at.previous, _PyInterpreterFrame, previous)
SAME(at.owner, _PyInterpreterFrame, owner) SAME(at.function, PyCodeObject, co_qualname)
SAME(at.bytecode, PyCodeObject, co_code_adaptive)
static_assert(FRAME_OWNED_BY_FRAME_OBJECT + 1 == firstHiddenOwner);
#if PY_MINOR_VERSION < 13
SAME(at.topFrame, PyThreadState, cframe) SAME(at.inCFrame, _PyCFrame, current_frame)
SAME(at.code, _PyInterpreterFrame, f_code) SAME(at.instruction, _PyInterpreterFrame, prev_instr)
#else
SAME(at.topFrame, PyThreadState, current_frame) SAME(at.code, _PyInterpreterFrame, f_executable)
SAME(at.instruction, _PyInterpreterFrame, instr_ptr)
#endif
#endif
SAME(at.file, PyCodeObject, co_filename) SAME(at.firstLine, PyCodeObject, co_firstlineno)
SAME(at.lineTable, PyCodeObject, co_linetable) SAME(python_offsets::nextThread, PyThreadState, next)
SAME(python_offsets::bytes, PyBytesObject, ob_sval) SAME(python_offsets::textState, PyASCIIObject, state)
static_assert(at.asciiText == sizeof(PyASCIIObject) && at.wideText == sizeof(PyCompactUnicodeObject));
"""

TORCH = """
#include <ATen/record_function.h>
#include <torch/version.h>
#include "collector/host/torch_layout.h"
namespace ours = wg::collector::torch_layout;
#define SAME(name, Struct, field) static_assert(ours::name == offsetof(Struct, field));
SAME(thread, at::RecordFunction, step_callbacks_.thread_id_) SAME(sequence, at::RecordFunction, sequence_nr_)
SAME(inputs, at::RecordFunction, inputs_) SAME(forwardThread, at::RecordFunction, fwd_thread_id_)
SAME(valueTag, c10::IValue, tag) SAME(tensorSizes(TORCH_VERSION_MINOR), c10::TensorImpl, sizes_and_strides_)
static_assert(ours::scopes == static_cast<int>(at::RecordScope::NUM_SCOPES));
static_assert(ours::callbackSize == sizeof(at::RecordFunctionCallback) && ours::valueSize == sizeof(c10::IValue));
static_assert(ours::tensorTag == static_cast<int>(c10::IValue::Tag::Tensor));
static_assert(ours::mostInlineSizes == C10_SIZES_AND_STRIDES_MAX_INLINE_SIZE);
"""


class Layouts(RecordingTest):
    def compile(self, text: str, *folders: Path) -> None:
        flags = ["-std=c++20", "-fsyntax-only", "-fno-access-control", "-fpermissive", "-w", "-DNDEBUG"]
        includes = [f"-I{folder}" for folder in (ROOT, *folders)]
        words = [os.environ.get("CXX", "c++"), *flags, *includes, "-xc++", "-"]
        result = subprocess.run(words, input=text, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stderr[-3000:])

    def test_python(self) -> None:
        for python in self.each_python():
            headers = Path(ask(python, "sysconfig.get_path('include')"))
            if not (headers / "Python.h").exists():
                self.skipTest(f"{python} has no headers")
            self.compile(PYTHON, headers, headers / "internal")

    def test_torch(self) -> None:
        for python in self.each([python for python in all_pythons() if has_torch(python)], "Python with PyTorch"):
            package = Path(ask(python, "importlib.util.find_spec('torch').origin")).parent
            # A wheel has its headers inside, and conda's package beside Python's.
            roots = (package / "include", Path(ask(python, "sys.prefix")) / "include")
            self.compile(TORCH, *roots, *(root / "torch/csrc/api/include" for root in roots))
