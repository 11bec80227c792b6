//===- Faults.h - Reports what the memory checks find -----------*- C++ -*-===//
//
// Each fault is that of the instruction that `warp` is executing. `owner` is
// the block whose shared memory it touches.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIM_CHECKS_FAULTS_H
#define TILE_SIM_CHECKS_FAULTS_H

#include "Checks/RaceDetector.h"
#include "Machine/Warp.h"

namespace tile::sim {

/// Called only if the options say that the fault is to be reported.
using Message = std::function<std::string()>;

/// `owner` is null for global memory.
void reportRace(const Warp &warp, Block *owner, const Message &message);
void reportUninitialized(const Warp &warp, Block &owner,
                         const Message &message);

/// For an `access` to bytes that a `cp.async` may still be writing.
[[noreturn]] void failOnPendingCopy(const Warp &warp, LaneMask lanes,
                                    Block &owner, uint64_t address,
                                    unsigned count, const std::string &access);

/// The line of a message that names the other side of a race.
std::string describeUnordered(const Warp &warp,
                              const RaceDetector::Event &other);
/// The same, for a write that is in order but has passed no proxy fence.
std::string describeUnfenced(const Warp &warp,
                             const RaceDetector::Event &write);

} // namespace tile::sim

#endif // TILE_SIM_CHECKS_FAULTS_H
