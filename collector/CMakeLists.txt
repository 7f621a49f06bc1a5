# wg_collector_parts(TARGET SUFFIX INCLUDES): a static library of all but the entry points, with the
# device code of wg_collector(SUFFIX).
function(wg_collector_parts target suffix includes)
  set(patch ${CMAKE_CURRENT_BINARY_DIR}/address_patch${suffix}.fatbin)
  set(blocks ${CMAKE_CURRENT_BINARY_DIR}/block_patch${suffix}.fatbin)
  set(sweep ${CMAKE_CURRENT_BINARY_DIR}/cache_sweep${suffix}.fatbin)
  set(pages ${CMAKE_CURRENT_BINARY_DIR}/page_kernels${suffix}.fatbin)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/entry.cpp)
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} SYSTEM PUBLIC ${includes})
  target_compile_definitions(${target} PRIVATE WARPGLASS_PATCH="${patch}" WARPGLASS_SWEEP="${sweep}"
    WARPGLASS_PAGES="${pages}" WARPGLASS_BLOCKS="${blocks}")
  target_link_libraries(${target} PUBLIC wg_saved Threads::Threads rt ${CMAKE_DL_LIBS})
  set_property(SOURCE cuda/device_code.cpp APPEND PROPERTY OBJECT_DEPENDS ${patch} ${blocks} ${sweep} ${pages})
endfunction()

# wg_collector(SUFFIX NVCC INCLUDES ARCHITECTURES): libwarpglass-collectorSUFFIX.so, for one major version of CUDA.
function(wg_collector suffix nvcc includes architectures)
  set(CUDAToolkit_NVCC_EXECUTABLE ${nvcc})
  list(TRANSFORM includes PREPEND -I OUTPUT_VARIABLE include_flags)
  wg_nvcc(${CMAKE_CURRENT_BINARY_DIR}/address_patch${suffix}.fatbin addresses/address_patch.cu
    --fatbin --compile-as-tools-patch ${architectures} -I${PROJECT_SOURCE_DIR} ${include_flags})
  wg_nvcc(${CMAKE_CURRENT_BINARY_DIR}/block_patch${suffix}.fatbin blocks/block_patch.cu
    --fatbin --compile-as-tools-patch ${architectures} -I${PROJECT_SOURCE_DIR} ${include_flags})
  wg_nvcc(${CMAKE_CURRENT_BINARY_DIR}/cache_sweep${suffix}.fatbin measure/cache_sweep.cu
    --fatbin ${architectures})
  wg_nvcc(${CMAKE_CURRENT_BINARY_DIR}/page_kernels${suffix}.fatbin save/page_kernels.cu
    --fatbin ${architectures} -I${PROJECT_SOURCE_DIR})

  set(target warpglass-collector${suffix})
  wg_collector_parts(${target}-parts "${suffix}" "${includes}")
  add_library(${target} MODULE entry.cpp)
  target_link_libraries(${target} PRIVATE ${target}-parts)
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc $<$<CONFIG:Release>:-Wl,--strip-debug>
    -Wl,-z,nodelete -Wl,-z,defs -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${WARPGLASS_LIBRARY_DIR})
  add_dependencies(programs ${target})
  install(TARGETS ${target} LIBRARY DESTINATION lib/warpglass)
endfunction()

if(NOT WARPGLASS_CUDA12_ONLY)
  find_path(SANITIZER_INCLUDE_DIR sanitizer.h REQUIRED
    HINTS ${CUDAToolkit_BIN_DIR}/.. ${CUDAToolkit_LIBRARY_ROOT} ${CMAKE_PREFIX_PATH}
    PATH_SUFFIXES compute-sanitizer/include)
  set(includes ${CUDAToolkit_INCLUDE_DIRS} ${CUPTI_INCLUDE_DIR} ${SANITIZER_INCLUDE_DIR})
  add_library(wg_cuda_headers INTERFACE)
  target_include_directories(wg_cuda_headers SYSTEM INTERFACE ${includes})
  wg_collector("" ${CUDAToolkit_NVCC_EXECUTABLE} "${includes}" -arch=all-major)

  # wg_collector is what the tests link. The library that goes into programs never has a sanitizer.
  if(WARPGLASS_SANITIZERS)
    wg_collector_parts(wg_collector "" "${includes}")
    target_link_libraries(wg_collector PUBLIC wg_sanitizers)
    add_dependencies(wg_collector warpglass-collector-parts) # which builds the device code
  else()
    add_library(wg_collector ALIAS warpglass-collector-parts)
  endif()
endif()

if(WARPGLASS_CUDA12)
  # The layouts of NVIDIA's installer and of conda.
  set(includes include targets/x86_64-linux/include extras/CUPTI/include compute-sanitizer/include)
  list(TRANSFORM includes PREPEND ${WARPGLASS_CUDA12}/)
  set(architectures 70 80 90 100 120)
  list(TRANSFORM architectures REPLACE ".+" "-gencode=arch=compute_\\0,code=sm_\\0")
  wg_collector(-12 ${WARPGLASS_CUDA12}/bin/nvcc "${includes}" "${architectures};-Wno-deprecated-gpu-targets")
  set_target_properties(warpglass-collector-12 warpglass-collector-12-parts PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
