//===- DeviceProfile.h - The cards that are simulated -----------*- C++ -*-===//

#ifndef TILE_SIM_DEVICEPROFILE_H
#define TILE_SIM_DEVICEPROFILE_H

namespace tile::sim {

/// What differs between cards. The defaults are an A100's.
struct DeviceProfile {
  /// 89 for sm_89.
  unsigned capability = 80;
  /// The most that a block can opt in to.
  unsigned sharedBytes = 163 << 10;
  unsigned multiprocessors = 108;
  unsigned threadsPerMultiprocessor = 2048;
  unsigned blocksPerMultiprocessor = 32;
  unsigned cacheMiB = 40;
  unsigned memoryGiB = 40;

  /// Tensor maps came with clusters.
  bool hasClusters() const { return capability >= 90; }

  /// A device of this capability, otherwise like the newest known card that is
  /// no newer.
  static DeviceProfile of(unsigned capability);
};

} // namespace tile::sim

#endif // TILE_SIM_DEVICEPROFILE_H
