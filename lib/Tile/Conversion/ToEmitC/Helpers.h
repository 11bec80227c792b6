//===- Helpers.h - The small functions that source calls --------*- C++ -*-===//
//
// Each function here defines a helper if it is new, and returns its name. The
// comments give the helper's parameters.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_CONVERSION_TOEMITC_HELPERS_H
#define TILE_CONVERSION_TOEMITC_HELPERS_H

#include "Prelude.h"
#include "Tile/GPU/NVIDIA/IR/PTX.h"

namespace mlir::tile::source {

/// C's operators. Those from `Equal` on compare.
enum class Operator : uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
};

/// In the order of x86's rounding modes.
enum class Rounding : uint8_t { Even, Floor, Ceil, Trunc };

namespace helper {

//===----------------------------------------------------------------------===//
// Building blocks, in LaneHelpers.cpp
//===----------------------------------------------------------------------===//

struct Parameter {
  CType type;
  StringRef name;
};

/// An expression for the low (0) or high (1) half of a vector.
std::string spellHalf(Prelude &p, CType type, StringRef name, unsigned which);
/// An expression for a vector with these halves.
std::string spellJoin(Prelude &p, CType type, StringRef low, StringRef high);
/// A loop that runs `statement` for each lane `i`.
std::string spellLaneLoop(CType type, StringRef statement);
/// `clang` or `gcc`, whichever compiles the file.
std::string spellPerCompiler(StringRef clang, StringRef gcc);

/// Defines a helper that works on each lane alone. If one of its vectors is
/// wide, it applies `onHalves` to each half; otherwise it is `body`.
std::string defineLanewise(Prelude &p, const Twine &name, CType result,
                           ArrayRef<Parameter> parameters,
                           function_ref<std::string()> onHalves,
                           function_ref<std::string()> body);

//===----------------------------------------------------------------------===//
// Moving lanes, in LaneHelpers.cpp
//===----------------------------------------------------------------------===//

/// (x)
std::string splat(Prelude &p, CType type);
/// (vector)
std::string half(Prelude &p, CType type, unsigned which);
/// (vector, lane)
std::string extract(Prelude &p, CType type);
/// (vector, lane, x)
std::string insert(Prelude &p, CType type);
/// (mask, a, b)
std::string select(Prelude &p, CType type);
/// (mask)
std::string any(Prelude &p, CType mask);
/// (mask), as an AVX-512 mask register.
std::string maskBits(Prelude &p, CType mask);

//===----------------------------------------------------------------------===//
// Arithmetic, in MathHelpers.cpp
//===----------------------------------------------------------------------===//

/// (a, b), for wide vectors. Integers wrap.
std::string binary(Prelude &p, Operator op, CType type);
/// (x), for wide vectors: `-x` of floats and `~x` of others.
std::string negate(Prelude &p, CType type);
/// (a, b), as `a < b ? a : b` or `a > b ? a : b`.
std::string minMax(Prelude &p, CType type, bool isMax);
/// (a, b), on a GPU: NaN if either is, and -0 is below +0.
std::string minMaxWithNaN(Prelude &p, CType type, bool isMax);
/// (a, b, c)
std::string fma(Prelude &p, CType type);
/// (x)
std::string sqrt(Prelude &p, CType type);
/// (x)
std::string abs(Prelude &p, CType type);
/// (x)
std::string round(Prelude &p, CType type, Rounding rounding);
/// (a, b, sum)
std::string dot(Prelude &p, DotKind kind, CType sum);

//===----------------------------------------------------------------------===//
// Conversions, in CastHelpers.cpp
//===----------------------------------------------------------------------===//

/// (x), keeping its bits.
std::string bitcast(Prelude &p, CType from, CType to);
/// (x), keeping its value. For vectors, and scalars that C cannot cast.
std::string convert(Prelude &p, CType from, CType to);

//===----------------------------------------------------------------------===//
// Memory, in MemoryHelpers.cpp and AtomicHelpers.cpp
//===----------------------------------------------------------------------===//

/// (address)
std::string load(Prelude &p, CType type);
/// (address, x)
std::string store(Prelude &p, CType type, bool streaming = false);
/// (base, offset, mask)
std::string maskedLoad(Prelude &p, CType type);
/// (base, offset, mask, x)
std::string maskedStore(Prelude &p, CType type);
/// (base, offsets, mask)
std::string gather(Prelude &p, CType type, CType offsets);
/// (base, offsets, mask, x)
std::string scatter(Prelude &p, CType type, CType offsets);
/// (base, bytes)
std::string prefetch(Prelude &p, unsigned locality);
/// (address, x), returning the old value.
std::string atomic(Prelude &p, Combiner combiner, CType type,
                   MemoryOrder order);
/// (address), on a CPU.
std::string atomicRead(Prelude &p, CType type);
/// (address, expected, desired), returning the old value.
std::string compareSwap(Prelude &p, CType type, MemoryOrder order);

//===----------------------------------------------------------------------===//
// Inline PTX, in InstructionHelpers.cpp
//===----------------------------------------------------------------------===//

/// The instruction's operands, but for its result. `Registers` with several
/// rows add their pitch, and an `Address` with `addsLastTerms` adds bytes. The
/// name that is returned has the immediates as a template's arguments.
std::string instruction(Prelude &p, Operation *op,
                        const ptx::Instruction &instruction);
/// The type of an encoded tensor map.
std::string tensorMap(Prelude &p);

//===----------------------------------------------------------------------===//
// Host code, in HostHelpers.cpp
//===----------------------------------------------------------------------===//

/// (cells, position), and then the dimension for a shape or a stride.
std::string argument(Prelude &p, ArgumentField field);
/// (format, ...)
std::string fail(Prelude &p);
/// (task, arguments, blocks, scratch bytes, cost)
std::string launch(Prelude &p);
/// As `TileCudaLaunch`.
std::string launchGPU(Prelude &p);
/// As `TileCudaLaunchWithMaps`.
std::string launchGPUWithMaps(Prelude &p);
/// As `TileCudaLaunchCooperative`.
std::string launchGPUCooperative(Prelude &p);
/// As `TileCudaLaunchPersistent`.
std::string launchGPUPersistent(Prelude &p);
/// A type that is laid out as `TileTensorMap`.
std::string tensorDescription(Prelude &p);

} // namespace helper
} // namespace mlir::tile::source

#endif // TILE_CONVERSION_TOEMITC_HELPERS_H
