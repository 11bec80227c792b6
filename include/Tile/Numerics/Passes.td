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

def ExpandAtomics : NumericsPass<"tile-expand-atomics"> {
  let summary = "Spell out the atomics that the machine has no instruction for";
  let description = [{
    Such an update calls a helper that loops around a `tile_machine.compare_swap`.

    ```mlir
    %old = tile_machine.update max %x, %X[%i : i32] : f32, memref<8xf32>
    ```

    becomes

    ```mlir
    %at = tile_machine.element %X[%i : i32] : memref<8xf32> -> memref<1xf32>
    %old = call @atomic_max_float32(%at, %x) : (memref<1xf32>, f32) -> f32
    ```

    On a GPU, the update of a byte becomes one of the aligned word around it, and
    an update with an order becomes a relaxed one between fences. It runs after
    the CPU or GPU lowering, and before the passes that spell out the helpers' arithmetic.
  }];
}

def ExpandIEEE : NumericsPass<"tile-expand-ieee"> {
  let summary = "Round in a given direction, where no instruction does";
  let description = [{
    A GPU keeps `tile.ieee`. A CPU rounds to nearest, and a helper then steps to
    the neighbour if the exact result lies on the wrong side.

    ```mlir
    %p = tile.ieee mul rn %a, %b : f32
    %y = tile.ieee add ru %p, %c : f32
    ```

    becomes

    ```mlir
    %p = arith.mulf %a, %b : f32
    %y = call @add_ru_float32(%p, %c) : (f32, f32) -> f32
    ```

    It runs after `--tile-form-fma`, which would fuse the ops that it leaves, and
    before `--tile-widen-floats`.
  }];
}

def ExpandShuffles : NumericsPass<"tile-expand-shuffles"> {
  let summary = "Shuffle 32 bits at a time";
  let description = [{
    A narrower value is extended to `i32`, and one of 64 bits moves as two halves.

    ```mlir
    %y = tile.shuffle xor %x, %lane width(32) mask(%all) : i8
    ```

    becomes

    ```mlir
    %word = arith.extui %x : i8 to i32
    %moved = tile.shuffle xor %word, %lane width(32) mask(%all) : i32
    %y = arith.trunci %moved : i32 to i8
    ```

    It runs after the GPU lowering, which adds shuffles of its own.
  }];
}

def FormFMA : NumericsPass<"tile-form-fma"> {
  let summary = "Fuse products into the sums that use them";
  let description = [{
    ```mlir
    %p = arith.mulf %a, %b : f32
    %y = arith.addf %p, %c : f32
    ```
    becomes
    ```mlir
    %y = math.fma %a, %b, %c : f32
    ```
    Where the target has the instruction, `a * b + c`, `a * b - c` and
    `c - a * b` in `f32` or `f64` become `math.fma` if nothing else uses the
    product. Where it has not, `math.fma` is split in two.

    Runs after `--tile-set-target`, and before `--tile-widen-floats`, since each op
    on a narrow float must round.
  }];
}

def WidenFloats : NumericsPass<"tile-widen-floats"> {
  let summary = "Compute on narrow floats in f32";
  let description = [{
    ```mlir
    %sum = arith.addf %a, %b : f16
    ```
    becomes
    ```mlir
    %x = arith.extf %a : f16 to f32
    %y = arith.extf %b : f16 to f32
    %wide = arith.addf %x, %y : f32
    %sum = arith.truncf %wide : f32 to f16
    ```
    Each op that the target lacks for a 16-bit or 8-bit float widens its operands
    and rounds its result back. The users of an op that cannot round, such as
    `math.absf`, take its wide result. On a CPU those ops go in a helper, such as
    `@add_half`, unless later passes could do less for them where they stand.

    Runs after `--tile-form-fma`, which would otherwise fuse the widened ops.
  }];
}

def ExpandConversions : NumericsPass<"tile-expand-conversions"> {
  let summary = "Spell out the conversions that the target lacks";
  let description = [{
    ```mlir
    %y = arith.truncf %x : vector<8xf32> to vector<8xbf16>
    ```
    becomes
    ```mlir
    %y = func.call @float32x8_to_bfloat16x8(%x)
    ```
    Conversions of narrow floats call helpers that round once, to nearest even.
    On a CPU, a float is clamped before it becomes an integer.

    Runs after `--tile-widen-floats`, which leaves narrow floats converting only to
    `f32` and `f64`.
  }];
}

def EraseFloat8 : NumericsPass<"tile-erase-float8"> {
  let summary = "Hold 8-bit floats as i8";
  let description = [{
    ```mlir
    %x = tile_machine.read %X[%i : i32] : memref<8xf8E5M2> -> f8E5M2
    ```
    becomes
    ```mlir
    %x = tile_machine.read %X[%i : i32] : memref<8xf8E5M2> -> i8
    ```
    Buffers keep their types.

    Runs after `--tile-expand-conversions`, after which such values are only moved.
  }];
}

def ExpandMath : NumericsPass<"tile-expand-math"> {
  let summary = "Spell out the floating-point functions that the target lacks";
  let description = [{
    ```mlir
    %y = math.exp %x : vector<8xf32>
    ```
    becomes
    ```mlir
    %y = func.call @exp_float32x8(%x)
    ```
    On a CPU the common `f32` functions become branch-free helpers, such as
    `@exp_float32x8`, and a GPU keeps them. Any other function calls `libm`, one
    lane at a time. `tile.fast_math` picks shorter exponentials on a CPU, and
    marks ops `afn` on a GPU.

    Runs after `--tile-widen-floats`, so that every function is of `f32` or `f64`.
  }];
}

def ExpandIntegers : NumericsPass<"tile-expand-integers"> {
  let summary = "Spell out integer ops, so that none traps";
  let description = [{
    ```mlir
    %q = arith.floordivsi %a, %b : i32
    %r = tile.mod %a, %c8 : i32
    ```
    becomes
    ```mlir
    %q = func.call @floor_div_int32(%a, %b)
    %r = arith.andi %a, %c7 : i32
    ```
    Division by a constant power of two becomes shifts and masks. Any other
    divisor that might be 0 or -1 is guarded. A shift by the width or more
    moves every bit out.

    Runs after every pass that reasons about indices, since its helpers hide their
    ranges.
  }];
}

def PackPairs : NumericsPass<"tile-pack-pairs"> {
  let summary = "Compute on two narrow floats at once, on a GPU";
  let description = [{
    ```mlir
    scf.for %i = %c0 to %c8 step %c1 {
      %y = arith.mulf %x[%i], %scale : f16
    } {tile.unroll}
    ```
    becomes
    ```mlir
    scf.for %i = %c0 to %c8 step %c2 {
      %y = arith.mulf %x[%i, %i + 1], %scales : vector<2xf16>
    } {tile.unroll}
    ```
    An unrolled loop over local tiles takes two trips at a time, where that turns
    arithmetic on 16-bit floats, or a rounding to 16 or 8 bits, into one instruction.
    With the feature `wgmma`, two integers of a small range become such floats by an
    addition to their bits and a subtraction.

    Runs after `--tile-gpu-outline-kernels` and `--tile-lower-numerics`, which leave
    only the ops that a GPU has.
  }];
}

#endif // TILE_NUMERICS_PASSES_TD
