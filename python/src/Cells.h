//===- Cells.h - Python objects as a packed call's arguments ----*- C++ -*-===//

#ifndef TILE_PYTHON_CELLS_H
#define TILE_PYTHON_CELLS_H

#include "DLPack.h"

#include <nanobind/nanobind.h>

#include <memory_resource>
#include <vector>

namespace tile::python {

/// The arguments of one call. They borrow the objects' memory and copy none of
/// it, and a call of ordinary size allocates nothing for them.
class Cells {
public:
  /// Each cell starts as None. A `stream` is that of the first foreign tensor.
  Cells(size_t count, std::optional<dlpack::Stream> stream);

  /// Throws `Unusable` if no cell can hold `object`.
  void set(size_t index, nanobind::handle object);

  /// Whether the object that was set last is a torch tensor.
  bool wasTorch() const { return lastIsTorch; }

  const TileCell *data() const { return cells.data(); }
  int32_t size() const { return static_cast<int32_t>(cells.size()); }

  /// The first tensor that is not a NumPy array.
  struct Foreign {
    /// Null if there is none.
    nanobind::handle object;
    const TileTensor *tensor = nullptr;
    bool isTorch = false;
  };
  const Foreign &getForeign() const { return foreign; }

  /// Memory that lives as long as the cells.
  std::pmr::memory_resource *getArena() { return &arena; }

private:
  bool setTensor(TileCell &cell, nanobind::handle object);

  char storage[4096];
  std::pmr::monotonic_buffer_resource arena{storage, sizeof storage};
  std::pmr::vector<TileCell> cells;
  std::pmr::vector<nanobind::object> owners;
  Foreign foreign;
  bool lastIsTorch = false;
  dlpack::Consumer consumer;
};

/// The DLPack type of the device that holds the first tensor among `arguments`,
/// or the CPU's if there is none.
int32_t findDevice(const nanobind::tuple &arguments);

} // namespace tile::python

#endif // TILE_PYTHON_CELLS_H
