//===- Entry.h - Calls a program's packed entry -----------------*- C++ -*-===//

#ifndef TILE_PYTHON_ENTRY_H
#define TILE_PYTHON_ENTRY_H

#include "Cells.h"
#include "NumPy.h"

namespace tile::python {

/// The context variable `output_hook`, which tile/_core.pyi describes.
nanobind::handle getOutputHook();

class Entry {
public:
  /// tile/_core.pyi describes the parameters.
  Entry(nanobind::handle signature, nanobind::object code,
        nanobind::object findAllocator, bool onHost);

  /// Allocates outputs and workspace, runs the program and returns the outputs.
  nanobind::object call(const nanobind::tuple &inputs, uintptr_t context,
                        nanobind::handle lend);

private:
  /// What decides how another library's tensor is allocated.
  struct Likeness {
    nanobind::object type;
    int32_t deviceType = 0, deviceId = 0;
    std::vector<int64_t> shape;
  };

  /// An output or a workspace.
  struct Allocation {
    size_t index;
    bool isOutput;
    /// With 0 for each size that is not known before the call.
    std::vector<int64_t> shape;
    nanobind::object dtype, numpyDtype;
    /// What `findAllocator` gave last, and for what.
    nanobind::object allocator;
    Likeness likeness;
  };

  [[noreturn]] void refuseCount(size_t count) const;
  std::pmr::vector<int64_t> findShapes(Cells &cells) const;
  nanobind::object getAllocator(Allocation &allocation,
                                const numpy::Extents &shape,
                                const Cells::Foreign &like);
  nanobind::object allocate(Allocation &allocation, const int64_t *dims,
                            Cells &cells);
  void run(Cells &cells, uintptr_t context) const;

  std::string name;
  std::vector<std::string> parameterNames;
  std::vector<bool> isWritten;
  std::vector<size_t> inputIndices, outputIndices;
  std::vector<Allocation> allocations;
  nanobind::object code, findAllocator;
  bool onHost;
  TilePackedEntry packedEntry = nullptr;
  TileShapesEntry shapesEntry = nullptr;
};

} // namespace tile::python

#endif // TILE_PYTHON_ENTRY_H
