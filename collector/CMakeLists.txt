# wg_collector(SUFFIX NVCC INCLUDES ARCHITECTURES): libwarpglass-collectorSUFFIX.so, for one major version of CUDA.
function(wg_collector suffix nvcc includes architectures)
  set(target warpglass-collector${suffix})
  set(patch ${CMAKE_CURRENT_BINARY_DIR}/address_patch${suffix}.fatbin)
  set(CUDAToolkit_NVCC_EXECUTABLE ${nvcc})
  list(TRANSFORM includes PREPEND -I OUTPUT_VARIABLE include_flags)
  wg_nvcc(${patch} address_patch.cu --fatbin --compile-as-tools-patch ${architectures} -I${PROJECT_SOURCE_DIR} ${include_flags})

  set(sweep ${CMAKE_CURRENT_BINARY_DIR}/cache_sweep${suffix}.fatbin)
  wg_nvcc(${sweep} cache_sweep.cu --fatbin ${architectures})

  set_property(SOURCE module_patcher.cpp APPEND PROPERTY OBJECT_DEPENDS ${patch})
  set_property(SOURCE cache_sweeper.cpp APPEND PROPERTY OBJECT_DEPENDS ${sweep})

  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(${target} MODULE ${sources})
  target_include_directories(${target} SYSTEM PRIVATE ${includes})
  target_compile_definitions(${target} PRIVATE WARPGLASS_PATCH="${patch}" WARPGLASS_SWEEP="${sweep}")
  target_link_libraries(${target} PRIVATE wg_options Threads::Threads ${CMAKE_DL_LIBS})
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
endif()

if(WARPGLASS_CUDA12)
  # The layouts of NVIDIA's installer and of conda.
  set(includes include targets/x86_64-linux/include extras/CUPTI/include compute-sanitizer/include)
  list(TRANSFORM includes PREPEND ${WARPGLASS_CUDA12}/)
  set(architectures 70 80 90 100 120)
  list(TRANSFORM architectures REPLACE ".+" "-gencode=arch=compute_\\0,code=sm_\\0")
  wg_collector(-12 ${WARPGLASS_CUDA12}/bin/nvcc "${includes}" "${architectures};-Wno-deprecated-gpu-targets")
  set_target_properties(warpglass-collector-12 PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
