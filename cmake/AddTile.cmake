# Compiler flags, and the functions that declare Tile's libraries.

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

include_directories("${PROJECT_SOURCE_DIR}/include")
include_directories(SYSTEM "${PROJECT_BINARY_DIR}/include" ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
add_compile_options(-Wall -Wextra -Wno-unused-parameter -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections LINKER:--as-needed)
if(TILE_ASSERTIONS)
  add_compile_options(-UNDEBUG)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:SHELL:-Xclang -fno-pch-timestamp>")
endif()

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=lld TILE_HAVE_LLD)
if(TILE_HAVE_LLD)
  add_link_options(-fuse-ld=lld)
endif()

# One precompiled header of upstream MLIR takes a pass from 18 s to under 3 s.
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/Precompiled.cpp" CONTENT "")
add_library(TilePrecompiled OBJECT "${PROJECT_BINARY_DIR}/Precompiled.cpp")
target_precompile_headers(TilePrecompiled PRIVATE "${PROJECT_SOURCE_DIR}/cmake/Precompiled.h")

# Generated headers. Every compiler library waits for all of them.
add_custom_target(TileHeaders)

# tile_tablegen(<file.td> <output> <mlir-tblgen flags>...)
function(tile_tablegen source output)
  set(LLVM_TARGET_DEFINITIONS ${source})
  mlir_tablegen(${output} ${ARGN})
  file(RELATIVE_PATH name "${PROJECT_BINARY_DIR}" "${CMAKE_CURRENT_BINARY_DIR}/${output}")
  string(MAKE_C_IDENTIFIER "${name}" name)
  add_custom_target(${name} DEPENDS ${TABLEGEN_OUTPUT})
  add_dependencies(TileHeaders ${name})
endfunction()

# add_tile_library(<name> <sources>... LINK <libraries>...)
# A static library of the compiler. Other compilers link these; our tools share one library, Tile.
function(add_tile_library name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  target_precompile_headers(${name} REUSE_FROM TilePrecompiled)
  add_dependencies(${name} TileHeaders)
  set_property(GLOBAL APPEND PROPERTY TILE_LIBRARIES ${name})
endfunction()
