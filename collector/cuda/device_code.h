// Our own GPU code, which the build compiles to fat binaries and puts into the collector.
#pragma once

namespace wg::collector {

/// addresses/address_patch.cu, for sanitizerAddPatches().
const void* addressPatchImage();

/// measure/cache_sweep.cu, for cuModuleLoadData().
const void* cacheSweepImage();

} // namespace wg::collector
