//===- SpecialRegisters.cpp - %tid and its kin ----------------------------===//

#include "Machine/SpecialRegisters.h"

#include "Machine/Cluster.h"

namespace tile::sim {

SpecialRegister findSpecialRegister(std::string_view name) {
#define SPECIAL(spelling, value)                                               \
  if (name == (spelling))                                                      \
    return []([[maybe_unused]] const Warp &warp,                               \
              [[maybe_unused]] unsigned lane) -> uint64_t { return (value); };
#define SPECIAL_XYZ(spelling, value)                                           \
  SPECIAL(spelling ".x", (value).x)                                            \
  SPECIAL(spelling ".y", (value).y)                                            \
  SPECIAL(spelling ".z", (value).z)

  SPECIAL_XYZ("%tid", warp.launch.blockSize.at(warp.thread(lane)))
  SPECIAL_XYZ("%ntid", warp.launch.blockSize)
  SPECIAL_XYZ("%ctaid", warp.launch.gridSize.at(warp.block.index()))
  SPECIAL_XYZ("%nctaid", warp.launch.gridSize)
  SPECIAL_XYZ("%clusterid",
              warp.launch.clusterGrid().at(warp.block.cluster.index()))
  SPECIAL_XYZ("%nclusterid", warp.launch.clusterGrid())
  SPECIAL_XYZ("%cluster_ctaid", warp.launch.clusterSize.at(warp.block.rank))
  SPECIAL_XYZ("%cluster_nctaid", warp.launch.clusterSize)
  SPECIAL("%cluster_ctarank", warp.block.rank)
  SPECIAL("%cluster_nctarank", warp.launch.clusterSize.count())
  SPECIAL("%is_explicit_cluster", warp.launch.hasExplicitClusters)
  SPECIAL("%laneid", lane)
  SPECIAL("%warpid", warp.index)
  SPECIAL("%lanemask_eq", laneBit(lane))
  SPECIAL("%lanemask_lt", lowBits(lane))
  SPECIAL("%lanemask_le", lowBits(lane + 1))
  SPECIAL("%lanemask_ge", ~lowBits(lane))
  SPECIAL("%lanemask_gt", ~lowBits(lane + 1))
  SPECIAL("%smid", warp.block.index() % warp.launch.device.multiprocessors)
  SPECIAL("%nsmid", warp.launch.device.multiprocessors)
  SPECIAL("%dynamic_smem_size", warp.launch.dynamicSharedBytes)
  SPECIAL("WARP_SZ", warpSize)

#undef SPECIAL_XYZ
#undef SPECIAL
  return nullptr;
}

} // namespace tile::sim
