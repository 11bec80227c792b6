//===- Passes.td - Passes that spell out arithmetic --------*- tablegen -*-===//

#ifndef TILE_NUMERICS_PASSES_TD
#define TILE_NUMERICS_PASSES_TD

include "mlir/Pass/PassBase.td"

class NumericsPass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::tile::MachineDialect", "::mlir::tile::NVIDIADialect",
    "::mlir::tile::TileDialect", "::mlir::vector::VectorDialect"];
}

def FormFMA : NumericsPass<"tile-form-fma"> {
  let summary = "Fuse products into the sums that use them";
  let description = [{
    Where the target has the instruction, `a * b + c`, `a * b - c` and
    `c - a * b` in `f32` or `f64` become `math.fma` if nothing else uses the
    product. Where it has not, `math.fma` is split in two.
  }];
}

def WidenFloats : NumericsPass<"tile-widen-floats"> {
  let summary = "Compute on narrow floats in f32";
  let description = [{
    Each op that the target lacks for a 16-bit or 8-bit float widens its
    operands and rounds its result back.

    ```mlir
    %x = arith.extf %a : f16 to f32
    %y = arith.extf %b : f16 to f32
    %wide = arith.addf %x, %y : f32
    %sum = arith.truncf %wide : f32 to f16
    ```

    The users of an op that cannot round, such as `math.absf`, take its wide
    result.
  }];
}

def ExpandConversions : NumericsPass<"tile-expand-conversions"> {
  let summary = "Spell out the conversions that the target lacks";
  let description = [{
    Conversions of narrow floats call helpers that round once, to nearest even.
    On a CPU, a float is clamped before it becomes an integer.
  }];
}

def EraseFloat8 : NumericsPass<"tile-erase-float8"> {
  let summary = "Hold 8-bit floats as i8";
  let description = [{
    Follows `--tile-expand-conversions`, after which such values are only
    moved. Buffers keep their types.
  }];
}

def ExpandMath : NumericsPass<"tile-expand-math"> {
  let summary = "Spell out the floating-point functions that the target lacks";
  let description = [{
    On a CPU the common `f32` functions become branch-free helpers, such as
    `@exp_float32x8`, and a GPU keeps them. Any other function calls `libm`, one
    lane at a time. `tile.fast_math` picks shorter exponentials on a CPU, and
    marks ops `afn` on a GPU.
  }];
}

def ExpandIntegers : NumericsPass<"tile-expand-integers"> {
  let summary = "Spell out integer ops, so that none traps";
  let description = [{
    Division by a constant power of two becomes shifts and masks. Any other
    divisor that might be 0 or -1 is guarded. A shift by the width or more
    moves every bit out.
  }];
}

def PackPairs : NumericsPass<"tile-pack-pairs"> {
  let summary = "Compute on two narrow floats at once, on a GPU";
  let description = [{
    An unrolled loop over local tiles takes two trips at a time, where that turns
    arithmetic on 16-bit floats, or a rounding to 16 or 8 bits, into one instruction.
  }];
}

#endif // TILE_NUMERICS_PASSES_TD
