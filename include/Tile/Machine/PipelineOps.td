//===- PipelineOps.td - Copies that run ahead --------------*- tablegen -*-===//

def Tile_CopyElementOp : Machine_Op<"copy_element", [AttrSizedOperandSegments,
    Tile_ElementCopyOpInterface, Tile_Synchronizes, Tile_InKernel,
    OptionalTypesMatchWith<"padding has the element type of dest", "dest",
                           "padding", "::mlir::tile::getValueType($_self)">]> {
  let summary = "Copy one element of a tensor straight to a shared tile";
  let description = [{
    The element passes through no register, so the copy can be asynchronous. Where
    `if` is false it reads nothing, and writes the value of `else` or zero. The
    source follows the bounds rule of `tile.load`, and `in_bounds` promises that it
    needs no check where it is read.

    With `async`, the element may arrive as late as the op that completes it, such
    as a `tile_nvidia.async_wait`.

    ```mlir
    tile_machine.copy_element %A[%row, %column] to %a[%i, %j] if(%inside) async
        : memref<?x64xf16> to memref<32x64xf16, #shared>
    ```
  }];
  let arguments = (ins Arg<Tile_Buffer, "", [MemRead]>:$source,
                       Variadic<Tile_Integer>:$sourceIndices,
                       Arg<Tile_Buffer, "", [MemWrite]>:$dest,
                       Variadic<Tile_Integer>:$destIndices,
                       Optional<I1>:$inside, Optional<Tile_Scalar>:$padding,
                       UnitAttr:$inBounds, UnitAttr:$async);
  let assemblyFormat = [{
    $source `[` custom<Integers>($sourceIndices, type($sourceIndices)) `]` `to`
    $dest `[` custom<Integers>($destIndices, type($destIndices)) `]`
    (`if` `(` $inside^ `)`)? (`else` `(` $padding^ `)`)?
    oilist(`in_bounds` $inBounds | `async` $async)
    attr-dict `:` type($source) `to` type($dest)
  }];
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_BulkCopyOp : Machine_Op<"bulk_copy", [Tile_Collective, Tile_InKernel]> {
  let summary = "Copy a box between a tensor and a shared tile, by a copy engine";
  let description = [{
    A `tile.copy` for which a bulk instruction has been selected, in either
    direction, and with the same meaning: it is complete when the threads go on.
    Elements outside the tensor read as zero, and writes to them are dropped. Once
    it has stored an element, only another bulk store of the kernel may touch that.

    A load by which a producer fills a stage can be `multicast`. Both blocks of its
    cluster then run it with the same operands, and may share the work.

    ```mlir
    tile_machine.bulk_copy %rows to %a evict(first)
        : !tile.slice<128x64xf16> to memref<128x64xf16, #shared>
    ```
  }];
  let arguments = (ins Arg<Tile_Region, "", [MemRead]>:$source,
                       Arg<Tile_Region, "", [MemWrite]>:$dest,
                       OptionalAttr<Tile_Eviction>:$evict, UnitAttr:$multicast);
  let assemblyFormat = [{
    $source `to` $dest (`evict` `(` $evict^ `)`)? (`multicast` $multicast^)?
    attr-dict `:` type($source) `to` type($dest)
  }];
  let extraClassDeclaration = [{
    bool isLoad();
    ::mlir::Value getBox() { return isLoad() ? getSource() : getDest(); }
    ::mlir::Value getTile() { return isLoad() ? getDest() : getSource(); }
  }];
  let hasVerifier = 1;
}

def Tile_RingOp : Machine_Op<"ring", [Tile_InKernel]> {
  let summary = "Stages that a producer fills and a consumer empties, in order";
  let description = [{
    The first dimension of each tile counts the stages. The producer writes a
    stage between `ring_acquire` and `ring_commit`, and the consumer uses it
    between `ring_wait` and `ring_release`. No other access touches the tiles.

    The producer reads nothing that the consumer writes. So it may run ahead by as
    many trips as there are free stages, on the same threads or on others.

    ```mlir
    %ring = tile_machine.ring %a : memref<3x32x64xf16, #shared>
    scf.for %k = %zero to %n step %one : i32 {
      %free = tile_machine.ring_acquire %ring
      // Copy trip %k to %a[%free].
      tile_machine.ring_commit %ring
      %stage = tile_machine.ring_wait %ring
      // Use %a[%stage].
      tile_machine.ring_release %ring
    }
    ```
  }];
  let arguments = (ins Variadic<Tile_Buffer>:$tiles);
  let results = (outs Res<Tile_RingType, "", [MemAlloc]>:$result);
  let assemblyFormat = "$tiles attr-dict `:` type($tiles)";
  let extraClassDeclaration = [{
    int64_t getStages();
  }];
  let hasVerifier = 1;
}

class Tile_RingStepOp<string mnemonic>
    : Machine_Op<mnemonic, [Tile_InKernel, Tile_Synchronizes]> {
  let arguments = (ins Tile_RingType:$ring);
  let assemblyFormat = "$ring attr-dict";
}

def Tile_RingAcquireOp : Tile_RingStepOp<"ring_acquire"> {
  let summary = "Wait until a ring's next stage is free, and give its index";
  let results = (outs I32:$stage);
}

def Tile_RingCommitOp : Tile_RingStepOp<"ring_commit"> {
  let summary = "End the writes to the stage that was acquired last";
}

def Tile_RingWaitOp : Tile_RingStepOp<"ring_wait"> {
  let summary = "Wait for the writes to a ring's oldest stage, and give its index";
  let results = (outs I32:$stage);
}

def Tile_RingReleaseOp : Tile_RingStepOp<"ring_release"> {
  let summary = "Free a ring's oldest stage for the producer";
}

def Tile_StageOp : Machine_Op<"stage", [Pure, Tile_HasRange]> {
  let summary = "The stage that a lowered ring has come to";
  let description = [{
    Gives `index`, which is from 0 to `stages` - 1. A ring's lowering runs it once
    for each stage that it takes. So two accesses to the ring's tiles, through the
    results of two runs, touch different stages or are ordered by the ring.

    ```mlir
    %stage = tile_machine.stage %index of(3)
    ```
  }];
  let arguments = (ins I32:$index, ConfinedAttr<I32Attr, [IntPositive]>:$stages);
  let results = (outs I32:$result);
  let assemblyFormat = "$index `of` `` `(` $stages `)` attr-dict";
}
