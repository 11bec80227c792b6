//===- FloatMode.h - A thread's rounding and flush-to-zero ------*- C++ -*-===//

#ifndef TILE_RUNTIME_FLOATMODE_H
#define TILE_RUNTIME_FLOATMODE_H

#include <cfenv>

namespace tile::runtime {

/// The mode of the thread that made it, at that time.
class FloatMode {
public:
  FloatMode() { fegetmode(&mode); }

  /// Puts the calling thread in this mode.
  void apply() const { fesetmode(&mode); }

  class Restorer;

private:
  femode_t mode;
};

/// Leaves its thread in the mode that it found.
class FloatMode::Restorer {
public:
  Restorer() = default;
  Restorer(const Restorer &) = delete;
  Restorer &operator=(const Restorer &) = delete;
  ~Restorer() { found.apply(); }

private:
  FloatMode found;
};

} // namespace tile::runtime

#endif // TILE_RUNTIME_FLOATMODE_H
