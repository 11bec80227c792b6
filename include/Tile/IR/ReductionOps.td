//===- ReductionOps.td - Accumulators and reducers ---------*- tablegen -*-===//

def Tile_AccumulateOp : Tile_Op<"accumulate", [Tile_CombineOpInterface,
    Tile_InKernel, Tile_PerThread, Tile_HasElementType<"value">]> {
  let summary = "Contribute a value to one element";
  let description = [{
    Combines `value` into the element, and does not race with other
    contributions. They take effect in any order and any grouping, and order no
    other access. So a loop that only contributes to a buffer may keep partial
    results in registers or SIMD lanes, and merge them when it ends.

    Bounds and `by` are those of `tile.atomic`. Canonicalization turns a relaxed
    `tile.atomic` whose result is unused into this op.

    ```mlir
    tile.parallel (%i, %j) in (16, 64) {
      %x = tile.load %X[%i, %j] : memref<16x64xf32>
      tile.accumulate add %x, %sums[%i] : memref<16xf32, #tile.scope<fragment>>
    }
    ```
  }];
  let arguments = (ins Tile_Combiner:$combiner, Tile_Scalar:$value,
      Arg<Tile_Buffer, "", [MemRead, MemWrite]>:$buffer,
      Variadic<Tile_Integer>:$indices, UnitAttr:$inBounds,
      DefaultValuedAttr<Tile_Issuer, "Issuer::Thread">:$issuer);
  let assemblyFormat = [{
    $combiner $value `,` $buffer
    `[` custom<Integers>($indices, type($indices)) `]`
    (`by` `(` $issuer^ `)`)? (`in_bounds` $inBounds^)?
    attr-dict `:` type($buffer)
  }];
  let hasVerifier = 1;
}

def Tile_ReducerOp : Tile_Op<"reducer", [Tile_InKernel]> {
  let summary = "Declare that updates of a fragment are contributions";
  let description = [{
    In the text that follows, a store of an element combined with other values
    contributes those values as `tile.accumulate` does, so it is no race. The
    load and the store must be in one block, with no write to the fragment
    between them. The element may pass through types that hold all its values.

    ```mlir
    tile.reducer add %total : memref<f32, #tile.scope<fragment>>
    tile.reducer_init %total : memref<f32, #tile.scope<fragment>>
    tile.parallel (%i) in (64) {
      %x = tile.load %X[%i] : memref<64xf32>
      %old = tile.load %total[] : memref<f32, #tile.scope<fragment>>
      %new = arith.addf %old, %x : f32
      tile.store %new, %total[] : memref<f32, #tile.scope<fragment>>
    }
    tile.reducer_finalize %total : memref<f32, #tile.scope<fragment>>
    ```

    Outside `tile.parallel`, contributions are made `by(distinct_threads)`.
  }];
  let arguments = (ins Tile_Combiner:$combiner,
                       Arg<Tile_Buffer, "", [MemWrite]>:$buffer);
  let assemblyFormat = "$combiner $buffer attr-dict `:` type($buffer)";
  let hasVerifier = 1;
}

def Tile_ReducerInitOp : Tile_Op<"reducer_init", [Tile_InKernel,
    OptionalTypesMatchWith<"value has the element type of dest", "dest", "value",
                           "::mlir::tile::getValueType($_self)">]> {
  let summary = "Start a reduction";
  let description = [{
    Fills a reducer, or a slice of one, with `value` or else with the identity of
    its combiner. A slice of rank zero is stored by each thread, as an element is.

    ```mlir
    tile.reducer_init %peak, %floor : memref<4xf32, #tile.scope<fragment>>
    ```
  }];
  let arguments = (ins Arg<Tile_Region, "", [MemWrite]>:$dest,
                       Optional<Tile_Scalar>:$value);
  let assemblyFormat = "$dest (`,` $value^)? attr-dict `:` type($dest)";
}

def Tile_ReducerUpdateOp : Tile_Op<"reducer_update", [Tile_InKernel,
    Tile_PerThread, Tile_HasElementType<"value">]> {
  let summary = "Contribute a value to a reducer, by its own combiner";
  let description = [{
    ```mlir
    tile.reducer_update %x, %peak[%i] : memref<4xf32, #tile.scope<fragment>>
    ```
  }];
  let arguments = (ins Tile_Scalar:$value,
      Arg<Tile_Buffer, "", [MemRead, MemWrite]>:$buffer,
      Variadic<Tile_Integer>:$indices);
  let assemblyFormat = [{
    $value `,` $buffer `[` custom<Integers>($indices, type($indices)) `]`
    attr-dict `:` type($buffer)
  }];
  let hasVerifier = 1;
}

def Tile_ReducerFinalizeOp : Tile_Op<"reducer_finalize", [Tile_InKernel]> {
  let summary = "End a reduction";
  let description = [{
    In the text that follows, stores outside `tile.parallel` are plain, so a
    result changes once however many threads run them. A fill, a copy or a store
    of a constant may start another reduction, or only set a part of the result.
    Contributions after one are therefore made `by(thread_or_block)`, until the
    next `tile.reducer_init`.

    ```mlir
    tile.reducer_finalize %peak : memref<4xf32, #tile.scope<fragment>>
    ```
  }];
  let arguments = (ins Arg<Tile_Buffer, "", [MemRead, MemWrite]>:$buffer);
  let assemblyFormat = "$buffer attr-dict `:` type($buffer)";
}
