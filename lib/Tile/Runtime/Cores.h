//===- Cores.h - How many threads to run ------------------------*- C++ -*-===//

#ifndef TILE_RUNTIME_CORES_H
#define TILE_RUNTIME_CORES_H

#include <optional>
#include <string>

namespace tile::runtime {

inline constexpr int maxThreads = 4096;

/// The cores' worth of time that the tightest cgroup around this process
/// allows, rounded up. `root` is put before every path that is read.
std::optional<int> readCgroupLimit(const std::string &root);

/// `TILE_NUM_THREADS`, or else the cores that this process may use. Sets the
/// error and returns nothing if the variable is malformed.
std::optional<int> chooseThreadCount();

} // namespace tile::runtime

#endif // TILE_RUNTIME_CORES_H
