//===- MatrixDescriptor.h - Where wgmma finds an operand --------*- C++ -*-===//
//
// An operand in shared memory is made of core matrices: 8 rows of one 16-byte
// run each. A run lies along K if the operand is K-major, and otherwise along M
// or N. The rows of a core matrix are as far apart as the swizzle is wide.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIM_INSTRUCTIONS_MATRIXDESCRIPTOR_H
#define TILE_SIM_INSTRUCTIONS_MATRIXDESCRIPTOR_H

#include "Support.h"

namespace tile::sim {

class MatrixDescriptor {
public:
  static constexpr unsigned runBytes = 16, coreRows = 8;
  /// How much shared memory a descriptor can reach.
  static constexpr uint64_t reach = 1 << 18;

  explicit MatrixDescriptor(uint64_t bits)
      : start(offsetAt(bits, 0)), leading(offsetAt(bits, 16)),
        stride(offsetAt(bits, 32)), baseOffset(bits >> 49 & 7),
        runsPerRow(bits >> 62 ? 16 >> (bits >> 62) : 1) {}

  /// The address of a row of the core matrix that is `outer`th along M or N,
  /// and the first or second `half` along K.
  uint64_t locate(bool kMajor, unsigned outer, unsigned half,
                  unsigned row) const {
    unsigned offset = row * runsPerRow * runBytes;
    if (runsPerRow == 1)
      offset += outer * stride + half * leading;
    else if (kMajor)
      offset += outer * stride + half * runBytes;
    else
      offset += outer % runsPerRow * runBytes + outer / runsPerRow * leading +
                half * stride;

    // The swizzle acts on the address: the number of the 128-byte line, counted
    // from the base offset, flips the low bits of the number of the run.
    unsigned address = (start + offset) % reach;
    return address ^ ((address >> 7) - baseOffset) % runsPerRow * runBytes;
  }

private:
  static unsigned offsetAt(uint64_t bits, unsigned first) {
    return (bits >> first) * runBytes % reach;
  }

  unsigned start, leading, stride, baseOffset;
  /// The width of the swizzle, or 1 for none.
  unsigned runsPerRow;
};

} // namespace tile::sim

#endif // TILE_SIM_INSTRUCTIONS_MATRIXDESCRIPTOR_H
