// Where CPython keeps what a stack is made of. These structs are private to it and change with each
// minor version, so each version that we know has its offsets here, for ordinary x86-64 builds.
// tests/host/test_layouts.py holds them against the headers of the interpreters that it finds.
#pragma once

#include <array>
#include <cstdint>

namespace wg::collector {

/// All in bytes. -1 is a field that the version lacks.
struct PythonLayout {
    int minor;

    // PyThreadState
    int threadNumber; ///< native_thread_id, or in 3.10 thread_id, which is a pthread_t.
    int topFrame;     ///< frame, cframe or current_frame.
    int inCFrame;     ///< _PyCFrame::current_frame, where `topFrame` leads to one of those.

    // _PyInterpreterFrame, or in 3.10 PyFrameObject
    int previous;
    int code;
    int instruction; ///< A pointer into the code, or in 3.10 the index f_lasti.
    int owner;

    // PyCodeObject
    int function; ///< co_qualname, or in 3.10 co_name.
    int file;
    int firstLine;
    int lineTable;
    int bytecode; ///< co_code_adaptive

    // The sizes of PyASCIIObject and PyCompactUnicodeObject, after which the characters come.
    int asciiText;
    int wideText;
};

// clang-format off
inline constexpr std::array pythonLayouts{
    //               thread          frame           code                     text
    PythonLayout{10, 176, 24, -1,    24, 32, 96, -1, 112, 104, 40, 120, -1,   48, 72},
    PythonLayout{11, 160, 56, 8,     48, 32, 56, 69, 128, 112, 72, 136, 184,  48, 72},
    PythonLayout{12, 144, 56, 0,     8,  0,  56, 70, 128, 112, 68, 136, 192,  40, 56},
    PythonLayout{13, 160, 72, -1,    8,  0,  56, 70, 128, 112, 68, 136, 200,  40, 56},
    PythonLayout{14, 160, 72, -1,    8,  0,  56, 74, 128, 112, 68, 136, 208,  40, 56},
};
// clang-format on

/// The same in all of those versions.
namespace python_offsets {
inline constexpr int nextThread = 8;
inline constexpr int type = 8;
inline constexpr int length = 16; ///< Of a str or a bytes.
inline constexpr int bytes = 32;
inline constexpr int textState = 32;
} // namespace python_offsets

/// Frames with this owner or a higher one only mark where C called the interpreter.
inline constexpr std::uint8_t firstHiddenOwner = 3;

} // namespace wg::collector
