# What generated code calls. It uses neither LLVM nor the compiler.
find_package(Threads REQUIRED)
add_library(TileRuntime SHARED
  Cores.cpp
  CudaLaunch.c
  Error.c
  Interrupts.cpp
  Launch.cpp
  Pool.cpp
  Scratch.cpp
  )
set_target_properties(TileRuntime PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF C_VISIBILITY_PRESET hidden)
target_link_libraries(TileRuntime PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# The pool's threads outlive any dlclose.
target_link_options(TileRuntime PRIVATE LINKER:-z,defs LINKER:-z,nodelete)

# Exports carry a copy of the C sources, which Python reads from share/ beside the library's lib/.
set(share "${PROJECT_BINARY_DIR}/share/runtime")
set(headers "${PROJECT_SOURCE_DIR}/include/Tile/Runtime")
set(copied CudaLaunch.c Error.c "${headers}/Cuda.h" "${headers}/CudaAPI.h" "${headers}/Error.h")
list(TRANSFORM copied REPLACE "^.*/" "" OUTPUT_VARIABLE copies)
list(TRANSFORM copies PREPEND "${share}/")
add_custom_command(OUTPUT ${copies} DEPENDS ${copied} VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${share}"
  COMMAND "${CMAKE_COMMAND}" -E copy ${copied} "${share}"
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
add_custom_target(TileRuntimeSources DEPENDS ${copies})
add_dependencies(TileRuntime TileRuntimeSources)
