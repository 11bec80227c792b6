//===- Limits.h - Sizes beyond which a program is refused -------*- C++ -*-===//
//
// All are far above real use. docs/limits.md lists them for authors.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_IR_LIMITS_H
#define TILE_IR_LIMITS_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/LogicalResult.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::tile::limits {

inline constexpr int64_t rank = 64;
inline constexpr int64_t parameters = 256;
inline constexpr int64_t operations = 100'000;
/// Loops and branches around a statement.
inline constexpr int64_t nesting = 128;
/// From one loop or launch. Each nests what follows it.
inline constexpr int64_t exits = 128;
/// Low enough that offsets in a tile fit 32 bits.
inline constexpr int64_t tileBytes = int64_t(1) << 30;
/// What CUDA gives a thread.
inline constexpr int64_t gpuLocalBytes = int64_t(512) * 1024;
/// In IR text, which the parser reads by recursion.
inline constexpr int64_t brackets = 1024;
inline constexpr int64_t affineOperators = 1024;

/// Fails, with a message on `os`, at what would crash MLIR's parser: brackets
/// that nest too deeply, too long an affine expression, or `array<index>`.
llvm::LogicalResult checkText(llvm::MemoryBufferRef text,
                              llvm::raw_ostream &os);

/// Runs `work` on a stack deep enough to follow any chain of values in `text`
/// by recursion. For long IR, that is another thread's.
void runWithStackFor(llvm::StringRef text, llvm::function_ref<void()> work);

} // namespace mlir::tile::limits

#endif // TILE_IR_LIMITS_H
