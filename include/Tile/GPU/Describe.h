//===- Describe.h - Where a kernel's tiles lie, as JSON ---------*- C++ -*-===//

#ifndef TILE_GPU_DESCRIBE_H
#define TILE_GPU_DESCRIBE_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/JSON.h"

namespace mlir::tile {

/// `text`, with any bytes that are not UTF-8 replaced.
llvm::json::Value toText(StringRef text);

/// `[file, line]`, or null.
llvm::json::Value toPlace(Location loc);

/// One object for each kernel, directly after `--tile-gpu-allocate-shared`:
///
///   place, threads
///   fragments  [{name, place, shape, dtype, layout, by_thread, by_register}].
///              Along dimension `d`, thread `t` holds the indices
///              `by_thread[d][t] + by_register[d][r]`.
///   shared     [{name, place, shape, dtype, offset, bytes, swizzle, first,
///              last, users, panel, addresses}]. A tile lives from step `first`
///              to step `last`, and is accessed at the places `users`. `panel`
///              is the width of its panels, if it has any. `addresses` gives
///              the byte of each element in its top left corner, and is null
///              for memory barriers.
///   steps      The place of each op, in program order.
llvm::json::Array describeKernels(ModuleOp module);

/// One object for each kernel, directly before its rings are lowered:
///
///   extra_threads, cluster, persistent
///   partitions  [{place, role, first, end, registers}], in warps. `registers`
///               is null unless the partition sets a number of its own.
///   rings       [{place, tiles, multicast, stages, stage_bytes, is_bulk,
///               has_producer}]. The first two lists are of tiles' names.
llvm::json::Array describeSchedules(ModuleOp module);

} // namespace mlir::tile

#endif // TILE_GPU_DESCRIBE_H
