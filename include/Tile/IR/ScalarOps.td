//===- ScalarOps.td - Arithmetic that upstream lacks -------*- tablegen -*-===//

def Tile_ModOp : Tile_Op<"mod", [Pure, SameOperandsAndResultType, Elementwise,
                                 Tile_HasRange]> {
  let summary = "The remainder of `arith.floordivsi`";
  let description = [{
    It takes the sign of the divisor, as in Python: `-7 mod 2` is 1.

    ```mlir
    %lane = tile.mod %i, %width : i32
    ```
  }];
  let arguments = (ins SignlessIntegerOrIndexLike:$lhs,
                       SignlessIntegerOrIndexLike:$rhs);
  let results = (outs SignlessIntegerOrIndexLike:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($result)";
  let hasFolder = 1;
}

def Tile_SaturateOp : Tile_Op<"saturate", [Pure, Elementwise]> {
  let summary = "Round to a float of 8 or 4 bits, saturating";
  let description = [{
    Rounds to nearest even. Anything larger than the largest finite value,
    infinity included, gives that value; NaN stays NaN, or in `f4E2M1FN`, which
    has none, counts as infinity. The way back is `arith.extf`.

    `f8E8M0FNU` holds only powers of two. It gets the least one that is at least
    the value's magnitude, as a scale must be.

    ```mlir
    %code = tile.saturate %x : f32 to f8E4M3FN
    ```
  }];
  let arguments = (ins TypeOrValueSemanticsContainer<
      AnyTypeOf<[F32, F64]>, "f32 or f64">:$value);
  let results = (outs TypeOrValueSemanticsContainer<
      AnyTypeOf<[F4E2M1FN, F8E4M3FN, F8E5M2, F8E8M0FNU]>,
      "float of 8 or 4 bits">:$result);
  let assemblyFormat = "$value attr-dict `:` type($value) `to` type($result)";
  let hasFolder = 1;
}
