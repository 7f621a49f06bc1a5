#include "collector/cuda/device_code.h"

// The build defines the two macros as the paths of the fat binaries.
asm(".section .rodata\n"
    ".balign 16\n"
    ".hidden warpglassPatchImage\n"
    "warpglassPatchImage:\n"
    ".incbin \"" WARPGLASS_PATCH "\"\n"
    ".balign 16\n"
    ".hidden warpglassSweepImage\n"
    "warpglassSweepImage:\n"
    ".incbin \"" WARPGLASS_SWEEP "\"\n"
    ".previous");
extern "C" __attribute__((visibility("hidden"))) const char warpglassPatchImage[];
extern "C" __attribute__((visibility("hidden"))) const char warpglassSweepImage[];

namespace wg::collector {

const void* addressPatchImage() {
    return warpglassPatchImage;
}

const void* cacheSweepImage() {
    return warpglassSweepImage;
}

} // namespace wg::collector
