//===- CollectiveOps.td - Whole-tile operations ------------*- tablegen -*-===//

// The threads that reach one of these do it together, once. One that writes a
// local tile is done by each thread for itself.
class Tile_CollectiveOp<string mnemonic, list<Trait> traits = []>
    : Tile_Op<mnemonic, traits # [Tile_Collective, Tile_InKernel]>;

def Tile_CopyOp : Tile_CollectiveOp<"copy", [OptionalTypesMatchWith<
    "padding has the element type of source", "source", "padding",
    "::mlir::tile::getValueType($_self)">]> {
  let summary = "Copy one region to another of the same shape";
  let description = [{
    Elements convert as casts do. Those outside the source read as zero, and
    those outside the destination are dropped. Between two run-time sizes, the
    copy ends with the smaller. Where the regions overlap, it reads first. With
    `atomic`, each element is combined into the destination instead.

    With `padding`, the elements of a slice that hang over the edge of its buffer
    read as that value. Those past the end of the slice itself are still zero.

    The rest are hints for whichever pass selects an instruction, and change no
    result:

    | Hint | Asks for |
    |---|---|
    | `async` | An instruction that copies in the background |
    | `no_tma` | Any instruction but a bulk tensor copy |
    | `evict` | The tensor's data to leave the cache `first` or `last` |
    | `vector_width` | This many consecutive elements for each thread |

    ```mlir
    tile.copy %rows to %a
        : !tile.slice<32x64xf16> to memref<32x64xf32, #tile.scope<fragment>>
    tile.copy %keys to %k padding(%lowest) async evict(first)
        : !tile.slice<64xf32> to memref<64xf32, #tile.scope<shared>>
    tile.copy %part to %window atomic(add)
        : memref<64xf32, #tile.scope<fragment>> to !tile.slice<64xf32>
    ```
  }];
  let arguments = (ins Arg<Tile_Region, "", [MemRead]>:$source,
                       Arg<Tile_Region, "", [MemWrite]>:$dest,
                       Optional<Tile_Scalar>:$padding,
                       OptionalAttr<Tile_Combiner>:$atomic,
                       UnitAttr:$async, UnitAttr:$noTma,
                       OptionalAttr<Tile_Eviction>:$evict,
                       OptionalAttr<ConfinedAttr<I32Attr, [IntPositive]>>:$vectorWidth);
  let builders = [OpBuilder<(ins "Value":$source, "Value":$dest,
                                 CArg<"CombinerAttr", "{}">:$atomic), [{
    $_state.addOperands({source, dest});
    $_state.getOrAddProperties<Properties>().atomic = atomic;
  }]>];
  let assemblyFormat = [{
    $source `to` $dest (`padding` `(` $padding^ `)`)?
    oilist(`atomic` `(` $atomic `)` | `async` $async | `no_tma` $noTma
           | `evict` `(` $evict `)` | `vector_width` `(` $vectorWidth `)`)
    attr-dict `:` type($source) `to` type($dest)
  }];
  let hasVerifier = 1;
}

def Tile_FillOp : Tile_CollectiveOp<"fill", [
    TypesMatchWith<"value has the element type of dest", "dest", "value",
                   "::mlir::tile::getValueType($_self)">]> {
  let summary = "Set every element of a region to one value";
  let description = [{
    ```mlir
    tile.fill %total, %zero : memref<64x64xf32, #tile.scope<fragment>>
    ```
  }];
  let arguments = (ins Arg<Tile_Region, "", [MemWrite]>:$dest,
                       Tile_Scalar:$value);
  let assemblyFormat = "$dest `,` $value attr-dict `:` type($dest)";
}

def Tile_GemmOp : Tile_CollectiveOp<"gemm", [
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
    DeclareOpInterfaceMethods<Tile_LayoutConstraintOpInterface>]> {
  let summary = "Multiply two matrices, and add the result to a third";
  let description = [{
    `c += op(a) @ op(b)`, summed in no particular order and at least as
    precisely as `c`'s type. With `transpose_a`, `a` is K by M; with
    `transpose_b`, `b` is N by K. Where `clear_accum` is true, `c` is set to zero
    first, so it need not have been written. `precision(tf32)` lets a GPU cut
    float32 operands to ten bits of mantissa.

    `policy` and `wg_wait` are hints. `wg_wait` says how many asynchronous GEMMs
    may still be in flight when the threads go on, or any number if it is -1.

    ```mlir
    tile.gemm %a, %b, %c transpose_b precision(tf32) clear_accum(%is_first)
        : memref<64x32xf32, #tile.scope<shared>>,
          memref<16x32xf32, #tile.scope<shared>>,
          memref<64x16xf32, #tile.scope<fragment>>
    ```

    Lowering for a GPU adds `mma`, the tensor-core instruction, and `split`: into
    how many rows and columns the warps divide `c`, and how many repeat each part.
  }];
  let arguments = (ins Tile_Region:$a, Tile_Region:$b, Tile_Region:$c,
      Optional<I1>:$clearAccum, UnitAttr:$transposeA, UnitAttr:$transposeB,
      DefaultValuedAttr<Tile_Precision, "Precision::Exact">:$precision,
      DefaultValuedAttr<Tile_WarpPolicy, "WarpPolicy::Square">:$policy,
      OptionalAttr<I32Attr>:$wgWait, OptionalAttr<AnyAttr>:$mma,
      OptionalAttr<DenseI64ArrayAttr>:$split);
  let builders = [OpBuilder<(ins "Value":$a, "Value":$b, "Value":$c,
      CArg<"bool", "false">:$transposeA, CArg<"bool", "false">:$transposeB), [{
    build($_builder, $_state, a, b, c, Value(), transposeA, transposeB,
          Precision::Exact, WarpPolicy::Square, {}, {}, {});
  }]>];
  let assemblyFormat = [{
    $a `,` $b `,` $c
    oilist(`transpose_a` $transposeA | `transpose_b` $transposeB
           | `precision` `(` $precision `)` | `policy` `(` $policy `)`
           | `clear_accum` `(` $clearAccum `)` | `wg_wait` `(` $wgWait `)`
           | `mma` `(` $mma `)` | `split` `(` custom<Numbers>($split) `)`)
    attr-dict `:` type($a) `,` type($b) `,` type($c)
  }];
  let extraClassDeclaration = [{
    /// A, B and C.
    OperandRange getMatrices() { return getOperands().take_front(3); }
    int64_t getK() { return getA().getType().getDimSize(!getTransposeA()); }
    /// Whether C is zeroed first in some runs of the op, and in all of them.
    bool mayClear();
    bool alwaysClears();
  }];
  let hasVerifier = 1;
}

def Tile_ReduceOp : Tile_CollectiveOp<"reduce"> {
  let summary = "Combine a region along one dimension";
  let description = [{
    Elements convert to `dest`'s type and combine in no particular order.
    `dest` has the shape of `source` with `dim` dropped or kept as one. `abs`
    combines magnitudes. With `accumulate`, the old `dest` takes part once.

    ```mlir
    tile.reduce max %scores to %peak dim(1) accumulate
        : memref<64x32xf32, #tile.scope<fragment>>
          to memref<64xf32, #tile.scope<fragment>>
    ```
  }];
  let arguments = (ins Tile_Combiner:$combiner,
                       Arg<Tile_Region, "", [MemRead]>:$source,
                       Arg<Tile_Region, "", [MemRead, MemWrite]>:$dest,
                       I32Attr:$dim, UnitAttr:$abs, UnitAttr:$accumulate);
  let assemblyFormat = [{
    $combiner $source `to` $dest `dim` `(` $dim `)`
    oilist(`abs` $abs | `accumulate` $accumulate)
    attr-dict `:` type($source) `to` type($dest)
  }];
  let hasVerifier = 1;
}

def Tile_ScanOp : Tile_CollectiveOp<"scan"> {
  let summary = "Inclusive running combination along one dimension";
  let description = [{
    `source` and `dest` have one shape, and may be the same region.

    ```mlir
    tile.scan add %piece to %piece dim(1) reverse
        : memref<8x128xf32, #tile.scope<shared>>
          to memref<8x128xf32, #tile.scope<shared>>
    ```
  }];
  let arguments = (ins Tile_Combiner:$combiner,
                       Arg<Tile_Region, "", [MemRead]>:$source,
                       Arg<Tile_Region, "", [MemWrite]>:$dest,
                       I32Attr:$dim, UnitAttr:$reverse);
  let assemblyFormat = [{
    $combiner $source `to` $dest `dim` `(` $dim `)` (`reverse` $reverse^)?
    attr-dict `:` type($source) `to` type($dest)
  }];
  let hasVerifier = 1;
}
