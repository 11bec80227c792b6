find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_STATIC NOMINSIZE NB_SUPPRESS_WARNINGS
  src/CallKey.cpp
  src/Cells.cpp
  src/Compiling.cpp
  src/DLPack.cpp
  src/Entry.cpp
  src/Errors.cpp
  src/Library.cpp
  src/Loans.cpp
  src/Module.cpp
  src/NumPy.cpp
  src/Torch.cpp
  src/TorchTensors.cpp
  )
target_link_libraries(_core PRIVATE Tile TileRuntime Python::NumPy)
add_dependencies(_core TileSim)

# The package's layout: the extension, beside bin/, lib/ and share/ as they are in the build tree.
if(SKBUILD)
  set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
  set_target_properties(Tile PROPERTIES INSTALL_RPATH "$ORIGIN")
  set_target_properties(${TILE_TOOLS} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
  # LLVM needs zstd, which manylinux does not promise.
  if(TARGET zstd::libzstd_static)
    target_link_libraries(Tile PRIVATE zstd::libzstd_static)
  endif()
  install(TARGETS _core DESTINATION tile)
  install(TARGETS Tile TileRuntime TileSim DESTINATION tile/lib)
  install(TARGETS ${TILE_TOOLS} DESTINATION tile/bin)
  install(DIRECTORY "${PROJECT_BINARY_DIR}/share/runtime" DESTINATION tile/share)

  # The licences of what the wheel holds besides LLVM, whose licence is ours.
  file(GLOB nanobind_licence "${nanobind_ROOT}/../../nanobind-*.dist-info/licenses/LICENSE")
  if(nanobind_licence)
    install(FILES ${nanobind_licence} DESTINATION tile/licenses/nanobind)
  endif()
  install(FILES /usr/share/doc/libzstd-dev/copyright DESTINATION tile/licenses/zstd OPTIONAL)
endif()
