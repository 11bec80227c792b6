# What generated code calls. It uses neither LLVM nor the compiler.
find_package(Threads REQUIRED)
add_library(TileRuntime SHARED
  Cores.cpp
  CudaDriver.cpp
  CudaLaunch.cpp
  Error.cpp
  Interrupts.cpp
  Launch.cpp
  Pool.cpp
  Scratch.cpp
  )
target_link_libraries(TileRuntime PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# The pool's threads outlive any dlclose.
target_link_options(TileRuntime PRIVATE LINKER:-z,defs LINKER:-z,nodelete)
