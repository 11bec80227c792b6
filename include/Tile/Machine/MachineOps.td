//===- MachineOps.td - Memory and SIMD after mapping -------*- tablegen -*-===//

def Tile_Lanes : AnyTypeOf<[Tile_Scalar, FixedVectorOfRank<[1]>],
                           "scalar or 1-D vector">;
def Tile_Offset : AnyTypeOf<[I32, I64, FixedVectorOfRankAndType<[1], [I32, I64]>]>;
def Tile_Mask : FixedVectorOfRankAndType<[1], [I1]>;

def Tile_ReadOp : Machine_Op<"read"> {
  let summary = "Read a scalar or a vector at a flat offset, unchecked";
  let description = [{
    The buffer stands for a pointer to its first element, whatever its shape.
    The signed offset counts elements of the *result*, whose type need not be
    the buffer's; `i1` is read as `i8`. A vector of offsets gathers. Lanes
    outside the mask touch no memory and give zero.

    Only an element's alignment is assumed, unless `aligned` promises that of
    the whole vector.

    ```mlir
    %x = tile_machine.read %X[%at : i32] mask(%inside : vector<8xi1>)
        : memref<37x150xf16> -> vector<8xf16>
    ```
  }];
  let arguments = (ins Arg<Tile_Buffer, "", [MemRead]>:$buffer,
                       Tile_Offset:$offset, Optional<Tile_Mask>:$mask,
                       UnitAttr:$aligned);
  let results = (outs Tile_Lanes:$result);
  let builders = [OpBuilder<(ins "Type":$type, "Value":$buffer, "Value":$offset), [{
    build($_builder, $_state, type, buffer, offset, Value(), false);
  }]>];
  let assemblyFormat = [{
    $buffer `[` $offset `:` type($offset) `]`
    (`mask` `(` $mask^ `:` type($mask) `)`)? (`aligned` $aligned^)?
    attr-dict `:` type($buffer) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_WriteOp : Machine_Op<"write"> {
  let summary = "Write a scalar or a vector at a flat offset, unchecked";
  let description = [{
    The counterpart of `tile_machine.read`. A scatter writes its lanes in order.
    `streaming` asks to bypass the cache; it needs `aligned`, and a
    `tile_machine.fence` before another core reads the data.

    ```mlir
    tile_machine.write %y, %Y[%at : i64] aligned streaming
        : vector<8xf32>, memref<?xf32>
    ```
  }];
  let arguments = (ins Tile_Lanes:$value,
                       Arg<Tile_Buffer, "", [MemWrite]>:$buffer,
                       Tile_Offset:$offset, Optional<Tile_Mask>:$mask,
                       UnitAttr:$aligned, UnitAttr:$streaming);
  let builders = [OpBuilder<(ins "Value":$value, "Value":$buffer, "Value":$offset), [{
    build($_builder, $_state, value, buffer, offset, Value(), false, false);
  }]>];
  let assemblyFormat = [{
    $value `,` $buffer `[` $offset `:` type($offset) `]`
    (`mask` `(` $mask^ `:` type($mask) `)`)?
    oilist(`aligned` $aligned | `streaming` $streaming)
    attr-dict `:` type($value) `,` type($buffer)
  }];
  let hasVerifier = 1;
}

def Tile_UpdateOp : Machine_Op<"update", [Tile_Synchronizes,
                                          AllTypesMatch<["value", "result"]>]> {
  let summary = "Atomically combine a value at a flat offset, unchecked";
  let description = [{
    What `tile.atomic` lowers to where other cores may take part. Returns the
    previous value. The offset counts as in `tile_machine.read`. On a GPU a relaxed `add`
    may take an aligned vector of floats, each lane of which is atomic.

    ```mlir
    %old = tile_machine.update max %x, %Peak[%at : i32] unsigned : i32, memref<8xui32>
    ```
  }];
  let arguments = (ins Tile_Combiner:$combiner, Tile_Lanes:$value,
      Arg<Tile_Buffer, "", [MemRead, MemWrite]>:$buffer,
      AnyTypeOf<[I32, I64]>:$offset,
      DefaultValuedAttr<Tile_MemoryOrder, "MemoryOrder::Relaxed">:$order,
      UnitAttr:$isUnsigned);
  let results = (outs Tile_Lanes:$result);
  let assemblyFormat = [{
    $combiner $value `,` $buffer `[` $offset `:` type($offset) `]`
    oilist(`order` `(` $order `)` | `unsigned` $isUnsigned)
    attr-dict `:` type($value) `,` type($buffer)
  }];
}

def Tile_AddressOp : Machine_Op<"address", [Pure]> {
  let summary = "The address of a buffer, as an integer";
  let description = [{
    ```mlir
    %start = tile_machine.address %Y : memref<?xf32>
    ```
  }];
  let arguments = (ins Tile_Buffer:$buffer);
  let results = (outs I64:$result);
  let assemblyFormat = "$buffer attr-dict `:` type($buffer)";
}

def Tile_PrefetchOp : Machine_Op<"prefetch", [Tile_ActsOutsideMemory]> {
  let summary = "Start loading a cache line";
  let description = [{
    The offset counts bytes, and may lie outside the buffer. `locality` is
    that of `__builtin_prefetch`: 3 fills every level, 2 stops at the second.

    ```mlir
    tile_machine.prefetch %A[%next] locality(2) : memref<2048x2048xf32>
    ```
  }];
  let arguments = (ins Tile_Buffer:$buffer, I64:$offset,
      ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<3>]>:$locality);
  let assemblyFormat = [{
    $buffer `[` $offset `]` `locality` `(` $locality `)`
    attr-dict `:` type($buffer)
  }];
}

def Tile_FenceOp : Machine_Op<"fence", [Tile_Synchronizes]> {
  let summary = "Make this core's streaming writes visible to the others";
  let assemblyFormat = "attr-dict";
}

def Tile_DotOp : Machine_Op<"dot", [Pure, AllTypesMatch<["sum", "result"]>,
                                 AllTypesMatch<["lhs", "rhs"]>,
                                 AllShapesMatch<["lhs", "sum"]>]> {
  let summary = "Add the dot product of the parts of each 32-bit lane";
  let description = [{
    | Kind | Each lane holds | Sum | x86 instruction |
    |---|---|---|---|
    | `i16_pairs` | two `i16` | `i32` | `pmaddwd` and an add |
    | `bf16_pairs` | two `bf16` | `f32` | `vdpbf16ps` |
    | `u8_i8_quads` | four `ui8` in `lhs`, four `i8` in `rhs` | `i32` | `vpdpbusd` |

    ```mlir
    %next = tile_machine.dot i16_pairs %a, %b, %sum : vector<8xi32>, vector<8xi32>
    ```
  }];
  let arguments = (ins Tile_DotKind:$kind,
                       FixedVectorOfRankAndType<[1], [I32]>:$lhs,
                       FixedVectorOfRankAndType<[1], [I32]>:$rhs,
                       FixedVectorOfRankAndType<[1], [I32, F32]>:$sum);
  let results = (outs FixedVectorOfRankAndType<[1], [I32, F32]>:$result);
  let assemblyFormat = [{
    $kind $lhs `,` $rhs `,` $sum attr-dict `:` type($lhs) `,` type($sum)
  }];
}

def Tile_BarrierVoteOp : Machine_Op<"barrier_vote", [Tile_Synchronizes,
                                                   InferTypeOpAdaptor]> {
  let summary = "A barrier that says in how many threads a condition holds";
  let description = [{
    `barrier.red`. It gives an `i1` that says whether there is any such thread,
    or with `count` their number as an `i32`. `id` and `threads` are those of
    `tile.barrier`.

    ```mlir
    %any = tile_machine.barrier_vote %found id(1) threads(64)
    %hits = tile_machine.barrier_vote %found count
    ```
  }];
  let arguments = (ins I1:$condition, OptionalAttr<I32Attr>:$id,
                       OptionalAttr<I32Attr>:$threads, UnitAttr:$count);
  let results = (outs AnyTypeOf<[I1, I32]>:$result);
  let assemblyFormat = [{
    $condition
    oilist(`count` $count | `id` `(` $id `)` | `threads` `(` $threads `)`)
    attr-dict
  }];
  let hasVerifier = 1;
}

def Tile_ConvertLayoutOp : Machine_Op<"convert_layout", [
    Tile_Collective, Tile_InKernel, AllTypesMatch<["source", "dest"]>]> {
  let summary = "Move a fragment's elements to a fragment of another layout";
  let description = [{
    Both are whole fragments, with layouts over the same threads. The elements
    go from registers to registers, so no barrier is needed.
    `--tile-gpu-distribute` turns the op into shuffles.

    ```mlir
    %held = tile.alloc layout(#tile.layout<4 x d1 * 2, 8 x d0>) : !halves
    %wide = tile.alloc layout(#tile.layout<2 x d1 * 8, 2 x d1 * 4, 8 x d0>) : !halves
    tile_machine.convert_layout %held to %wide : !halves
    ```
  }];
  let arguments = (ins Arg<Tile_Buffer, "", [MemRead]>:$source,
                       Arg<Tile_Buffer, "", [MemWrite]>:$dest);
  let assemblyFormat = "$source `to` $dest attr-dict `:` type($source)";
  let hasVerifier = 1;
}

def Tile_CoroutinesOp : Machine_Op<"coroutines", [
    Tile_InKernel, NoTerminator, SingleBlock, RecursiveMemoryEffects]> {
  let summary = "Run several instances of a body on one core, in turn";
  let description = [{
    The body's argument numbers the instances. Each runs until it ends or comes
    to a `tile_machine.suspend`, and has its own copy of every tile that the body
    allocates. The op ends when they all have.

    ```mlir
    tile_machine.coroutines 4 {
    ^body(%group: i32):
    }
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntPositive, IntMaxValue<1024>]>:$count);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$count $region attr-dict";
  let hasVerifier = 1;
}

def Tile_SuspendOp : Machine_Op<"suspend", [Tile_Synchronizes]> {
  let summary = "Let a CPU run what this code is waiting for";
  let description = [{
    Inside `tile_machine.coroutines` it lets the other instances run, and
    elsewhere the other blocks. With `for_blocks` it does both.

    Code that brings any wait nearer to its end sets `progress` to 1, and the
    scheduler clears it. When it stays clear for long enough, the call fails
    with a deadlock at the line of a suspension that gives its `reason`.

    ```mlir
    tile_machine.suspend %progress for_blocks reason("for a change to Flag")
        : memref<i32, #tile.scope<shared>>
    ```
  }];
  let arguments = (ins Arg<MemRefRankOf<[I32], [0]>, "", [MemRead, MemWrite]>:$progress,
                       UnitAttr:$forBlocks, OptionalAttr<StrAttr>:$reason);
  let assemblyFormat = [{
    $progress oilist(`for_blocks` $forBlocks | `reason` `(` $reason `)`)
    attr-dict `:` type($progress)
  }];
  let hasVerifier = 1;
}

def Tile_LockWordOp : Machine_Op<"lock_word", [Pure]> {
  let summary = "A word of device memory that all of a module's launches share";
  let description = [{
    It is zero when the module is loaded.

    ```mlir
    %lock = tile_machine.lock_word : memref<1xi32>
    ```
  }];
  let results = (outs MemRefRankOf<[I32], [1]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}
