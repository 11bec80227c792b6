find_package(GTest CONFIG REQUIRED COMPONENTS GTest GMock)

# add_tile_unittest(<name> <sources>... LINK <libraries>...)
# A GoogleTest program. scripts/test runs every one whose name ends in "Tests".
function(add_tile_unittest name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  if(NOT name MATCHES "Tests$")
    message(FATAL_ERROR "The name of unit test ${name} must end in Tests.")
  endif()
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/lib")
  target_link_libraries(${name} PRIVATE ${ARG_LINK} GTest::gmock GTest::gtest_main)
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/Unit")
endfunction()

add_tile_unittest(AnalysisTests
  Analysis/BruteForceTest.cpp
  Analysis/RandomKernel.cpp
  IR/LayoutTest.cpp

  LINK
  TileAnalysis
  MLIRParser
  )

add_tile_unittest(DriverTests
  Driver/BugReporterTest.cpp

  LINK
  TileDriver
  )

add_tile_unittest(GPUTests
  GPU/InstructionTest.cpp
  GPU/SynchronizationTest.cpp

  LINK
  TilePipelines
  MLIRParser
  )

add_tile_unittest(RuntimeTests
  Runtime/CoresTest.cpp
  Runtime/ErrorTest.cpp
  Runtime/LaunchTest.cpp
  "${PROJECT_SOURCE_DIR}/lib/Tile/Runtime/Cores.cpp"

  LINK
  TileRuntime
  )

add_tile_unittest(TargetLLVMTests
  Target/DownstreamTest.cpp
  Target/HostTest.cpp
  Target/JITTest.cpp
  Target/KernelTest.cpp
  Target/Lowered.cpp
  Target/PTXTest.cpp

  LINK
  TilePipelines
  TileRuntime
  MLIRParser
  )

add_subdirectory(Sim)
