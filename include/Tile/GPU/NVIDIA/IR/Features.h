//===- Features.h - What the lowering may use on sm_90a ---------*- C++ -*-===//
//
// `--tile-set-target` records these in the target, less those that the user
// disables, and each pass asks `TargetAttr::hasFeature` for its own. None of
// them changes what a kernel means.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_GPU_NVIDIA_IR_FEATURES_H
#define TILE_GPU_NVIDIA_IR_FEATURES_H

#include "llvm/ADT/StringRef.h"

namespace mlir::tile::feature {

/// GEMMs by warpgroups.
inline constexpr llvm::StringLiteral wgmma = "wgmma";
/// Loads of whole tiles by the copy engine.
inline constexpr llvm::StringLiteral tma = "tma";
/// Stores of whole tiles by the copy engine.
inline constexpr llvm::StringLiteral tmaStore = "tma-store";
/// Extra warps that only fill a pipeline's stages.
inline constexpr llvm::StringLiteral specialize = "specialize";
/// GEMMs that stay in flight while their threads do other work.
inline constexpr llvm::StringLiteral overlap = "overlap";
/// Warpgroups that take turns on the tensor cores.
inline constexpr llvm::StringLiteral pingPong = "ping-pong";
/// Blocks that stay on their multiprocessor, and do one tile after another.
inline constexpr llvm::StringLiteral persistent = "persistent";
/// Pairs of blocks that load their common operand once.
inline constexpr llvm::StringLiteral multicast = "multicast";

/// The architecture that has them all. Others have none.
inline constexpr llvm::StringLiteral arch = "sm_90a";
inline constexpr llvm::StringLiteral all[] = {
    wgmma, tma, tmaStore, specialize, overlap, pingPong, persistent, multicast};

} // namespace mlir::tile::feature

#endif // TILE_GPU_NVIDIA_IR_FEATURES_H
