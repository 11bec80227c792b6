//===- ThreadOps.td - Explicit per-thread code -------------*- tablegen -*-===//

def Tile_ThreadIdOp : Tile_Op<"thread_id", [Pure, Tile_InKernel, Tile_PerThread,
                                            Tile_HasRange]> {
  let summary = "This thread's index in its block, along one dimension";
  let description = [{
    Threads are numbered with dimension 0 fastest, and each 32 make a warp.

    ```mlir
    %tx = tile.thread_id 0
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr,
                                    [IntNonNegative, IntMaxValue<2>]>:$dim);
  let results = (outs I32:$result);
  let assemblyFormat = "$dim attr-dict";
}

def Tile_PartitionOp : Tile_Op<"partition", [Tile_InKernel, Tile_PerThread,
    RecursiveMemoryEffects, NoRegionArguments,
    SingleBlockImplicitTerminator<"YieldOp">,
    DeclareOpInterfaceMethods<RegionBranchOpInterface,
                              ["getRegionInvocationBounds"]>]> {
  let summary = "Code that a range of warps runs, side by side with the rest";
  let description = [{
    The warps from `first` up to but not including `end` run the body, and the
    others go on without waiting. Inside, those warps stand for the block: they
    alone share a collective op, and a plain `tile.barrier` waits for them
    alone. `tile.thread_id` still counts from the block's first thread.

    Partitions signal each other by barriers that count their threads, or by
    atomics on a flag. `role` names the partition in generated source.
    `--tile-raise-partitions` makes this op from conditions on the thread.

    ```mlir
    tile.partition warps(0 to 4) role("producer") {
      tile.copy %rows to %stage : memref<16x64xf16> to memref<16x64xf16, #tile.scope<shared>>
      tile.barrier id(1) threads(256)
    }
    tile.partition warps(4 to 8) role("consumer") {
      tile.barrier id(1) threads(256)
    }
    ```
  }];
  let arguments = (ins I32Attr:$first, I32Attr:$end, OptionalAttr<StrAttr>:$role);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    `warps` `(` $first `to` $end `)` (`role` `(` $role^ `)`)? $region attr-dict
  }];
  let hasVerifier = 1;
}

def Tile_YieldOp : Tile_Op<"yield", [Pure, ReturnLike, Terminator,
                                     HasParent<"PartitionOp">]> {
  let summary = "The end of a `tile.partition`, which is not written out";
  let assemblyFormat = "attr-dict";
}

def Tile_BarrierOp : Tile_Op<"barrier", [Tile_InKernel, Tile_Synchronizes]> {
  let summary = "Wait for other threads";
  let description = [{
    Waits for every thread of the block, or of the `tile.partition` around it,
    that has not exited; with `warp`, for
    those of this warp; with `threads`, for that many at the barrier named
    `id`. With `arrive` as well, the threads count towards that number and go on
    without waiting. The compiler adds the barriers that tiles need by itself.

    ```mlir
    tile.barrier
    tile.barrier id(1) threads(64)
    tile.barrier id(2) threads(256) arrive
    ```
  }];
  let arguments = (ins UnitAttr:$warp, OptionalAttr<I32Attr>:$id,
                       OptionalAttr<I32Attr>:$threads, UnitAttr:$arrive);
  let assemblyFormat = [{
    oilist(`warp` $warp | `id` `(` $id `)` | `threads` `(` $threads `)`
           | `arrive` $arrive)
    attr-dict
  }];
  let hasVerifier = 1;
}

def Tile_ShuffleOp : Tile_Op<"shuffle", [Tile_InKernel, Tile_PerThread,
    Tile_Synchronizes, AllTypesMatch<["value", "result"]>]> {
  let summary = "Read a value from another lane of the warp";
  let description = [{
    CUDA's `__shfl_sync`, `__shfl_up_sync`, `__shfl_down_sync` and
    `__shfl_xor_sync`, with their `width` and `mask`. It is not pure, so that
    no pass moves it into a branch.

    ```mlir
    %other = tile.shuffle xor %x, %distance width(32) mask(%all) : f32
    ```
  }];
  let arguments = (ins Tile_ShuffleKind:$kind, Tile_Scalar:$value, I32:$lane,
                       I32Attr:$width, I32:$mask);
  let results = (outs Tile_Scalar:$result);
  let assemblyFormat = [{
    $kind $value `,` $lane `width` `(` $width `)` `mask` `(` $mask `)`
    attr-dict `:` type($value)
  }];
  let hasVerifier = 1;
}

def Tile_GridBarrierOp : Tile_Op<"grid_barrier", [Tile_InKernel,
                                                  Tile_Synchronizes]> {
  let summary = "Wait for every block of the grid";
  let description = [{
    Afterwards each block sees what all of them wrote before. Every thread of
    every block must reach it. `--tile-split-kernels` cuts the kernel in two
    there, or else makes the blocks wait for each other.
  }];
  let assemblyFormat = "attr-dict";
}

def Tile_PrintOp : Tile_Op<"print", [Tile_PerThread, Tile_ActsOutsideMemory]> {
  let summary = "Write text to standard output";
  let description = [{
    The format takes `%lld` or `%llu` for each `i64`, `%f` for each `f64`, and
    `%%`. Outside `tile.parallel`, every thread prints, in no particular order.

    ```mlir
    tile.print "x[%lld] is %f\n"(%i, %x : i64, f64)
    ```
  }];
  let arguments = (ins StrAttr:$format, Variadic<AnyTypeOf<[I64, F64]>>:$values);
  let assemblyFormat = [{
    $format (`` `(` $values^ `:` type($values) `)`)? attr-dict
  }];
  let hasVerifier = 1;
}

def Tile_AssertOp : Tile_Op<"assert", [Tile_ActsOutsideMemory]> {
  let summary = "Fail the call unless a condition holds";
  let description = [{
    Outside kernels, the host entry checks it before any launch. In a kernel, a
    GPU reports the message and stops. On a CPU the block stops and the call
    fails with the message; once the mapping has arranged for that, the op only
    returns from its function.

    ```mlir
    tile.assert %fits, "kernel.py:12: the row is too long"
    ```
  }];
  let arguments = (ins I1:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict";
}
