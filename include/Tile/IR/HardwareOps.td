//===- HardwareOps.td - Explicit hardware ------------------*- tablegen -*-===//

// A memory barrier is no data, so its ops declare no effect on its tile.

def Tile_DeclareMBarriersOp : Tile_Op<"mbarriers", [Tile_InKernel,
                                                    Tile_ActsOutsideMemory]> {
  let summary = "Make each element of a shared `i64` tile a memory barrier";
  let description = [{
    A memory barrier goes through phases, counted from 0. Each ends when it has had
    its number of `arrivals`, and all its `tile.tma_copy`s are complete. The barriers
    are in phase 0 when the block starts, wherever this op stands. Only the ops of
    memory barriers may use the tile.

    ```mlir
    %full = tile.alloc : memref<2xi64, #tile.scope<shared>>
    tile.mbarriers %full arrivals [128, 128] : memref<2xi64, #tile.scope<shared>>
    ```
  }];
  let arguments = (ins Tile_Buffer:$barriers, DenseI32ArrayAttr:$arrivals);
  let assemblyFormat = "$barriers `arrivals` $arrivals attr-dict `:` type($barriers)";
  let hasVerifier = 1;
}

class Tile_MBarrierOp<string mnemonic, Trait who>
    : Tile_Op<mnemonic, [who, Tile_InKernel, Tile_Synchronizes,
                         Tile_ActsOutsideMemory]> {
  let hasVerifier = 1;
}

def Tile_PhaseArriveOp : Tile_MBarrierOp<"mbarrier_arrive", Tile_PerThread> {
  let summary = "Arrive at a memory barrier, without waiting";
  let description = [{
    Each thread that runs it is one arrival. Whoever waits for the phase sees that
    thread's earlier accesses. With `after_copies`, the arrival counts only once the
    thread's earlier `tile.cp_async`s are complete.

    ```mlir
    tile.mbarrier_arrive %full[%stage] : memref<2xi64, #tile.scope<shared>>
    ```
  }];
  let arguments = (ins Tile_Buffer:$barriers, I32:$index, UnitAttr:$afterCopies);
  let assemblyFormat = [{
    $barriers `[` $index `]` (`after_copies` $afterCopies^)? attr-dict
    `:` type($barriers)
  }];
}

def Tile_PhaseCommitOp : Tile_MBarrierOp<"mbarrier_commit", Tile_Collective> {
  let summary = "Arrive at a memory barrier once, for all the threads that get here";
  let description = [{
    Whoever waits for the phase sees the earlier accesses of all of them, and the
    results of their GEMMs.

    ```mlir
    tile.mbarrier_commit %done[%zero] : memref<1xi64, #tile.scope<shared>>
    ```
  }];
  let arguments = (ins Tile_Buffer:$barriers, I32:$index);
  let assemblyFormat = "$barriers `[` $index `]` attr-dict `:` type($barriers)";
}

def Tile_PhaseWaitOp : Tile_MBarrierOp<"mbarrier_wait", Tile_PerThread> {
  let summary = "Wait for the end of a memory barrier's phase";
  let description = [{
    Waits while the low bit of the current phase is that of `parity`. So on a new
    barrier, a wait for parity 1 ends at once.

    ```mlir
    tile.mbarrier_wait %full[%stage] parity(%lap) : memref<2xi64, #tile.scope<shared>>
    ```
  }];
  let arguments = (ins Tile_Buffer:$barriers, I32:$index, I32:$parity);
  let assemblyFormat = [{
    $barriers `[` $index `]` `parity` `(` $parity `)` attr-dict `:` type($barriers)
  }];
}

def Tile_TmaCopyOp : Tile_CollectiveOp<"tma_copy", [Tile_Synchronizes,
                                                    SameVariadicOperandSize]> {
  let summary = "Start a `tile.copy` between a tensor and a shared tile";
  let description = [{
    A load names a memory barrier, whose current phase then cannot end before the
    copy has. It is no arrival, so one of the threads that run it must arrive
    afterwards. A store may read its tile until a `tile.tma_store_wait`.

    ```mlir
    tile.tma_copy %rows to %a on %full[%stage] : memref<2xi64, #tile.scope<shared>>
        evict(first) : !tile.slice<16x64xf16> to memref<16x64xf16, #tile.scope<shared>>
    tile.tma_copy %c to %window
        : memref<16x64xf16, #tile.scope<shared>> to !tile.slice<16x64xf16>
    ```
  }];
  let arguments = (ins Arg<Tile_Region, "", [MemRead]>:$source,
                       Arg<Tile_Region, "", [MemWrite]>:$dest,
                       Optional<Tile_Buffer>:$barriers, Optional<I32>:$index,
                       OptionalAttr<Tile_Eviction>:$evict);
  let assemblyFormat = [{
    $source `to` $dest (`on` $barriers^ `[` $index `]` `:` type($barriers))?
    (`evict` `(` $evict^ `)`)? attr-dict `:` type($source) `to` type($dest)
  }];
  let hasVerifier = 1;
}

def Tile_TmaStoreWaitOp : Tile_CollectiveOp<"tma_store_wait", [
    Tile_Synchronizes, Tile_ActsOutsideMemory]> {
  let summary = "Wait for the stores that these threads have started by `tile.tma_copy`";
  let description = [{
    With `read`, only until they have read their tiles.

    ```mlir
    tile.tma_store_wait read
    ```
  }];
  let arguments = (ins UnitAttr:$read);
  let assemblyFormat = "(`read` $read^)? attr-dict";
}

def Tile_ThreadCopyOp : Tile_Op<"cp_async", [Tile_InKernel]> {
  let summary = "Start one thread's copy of a few elements, from a tensor to a shared tile";
  let description = [{
    Both regions have one dimension, and the same constant size and type. Where `if`
    is false it writes zeros, as it does for elements outside the tensor. They may
    arrive as late as a `tile.cp_async_wait`, or the end of a phase at which the
    thread arrives `after_copies`.

    ```mlir
    tile.cp_async %from to %to if(%inside) : !tile.slice<4xf32> to !tile.slice<4xf32>
    ```
  }];
  let arguments = (ins Arg<Tile_Region, "", [MemRead]>:$source,
                       Arg<Tile_Region, "", [MemWrite]>:$dest,
                       Optional<I1>:$inside);
  let assemblyFormat = [{
    $source `to` $dest (`if` `(` $inside^ `)`)? attr-dict
    `:` type($source) `to` type($dest)
  }];
  let hasVerifier = 1;
}

// An op that only says when work happens, or with which resources.
class Tile_HintOp<string mnemonic>
    : Tile_Op<mnemonic, [Tile_InKernel, Tile_ActsOutsideMemory]> {
  let assemblyFormat = "attr-dict";
}

def Tile_CommitCopiesOp : Tile_HintOp<"cp_async_commit"> {
  let summary = "End this thread's current group of `tile.cp_async`s";
}

def Tile_AwaitCopiesOp : Tile_HintOp<"cp_async_wait"> {
  let summary = "Wait until at most this many of the thread's groups are in flight";
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative]>:$pending);
  let assemblyFormat = "$pending attr-dict";
}

def Tile_AwaitGemmsOp : Tile_HintOp<"wait_gemms"> {
  let summary = "Wait until at most this many of these threads' GEMMs are in flight";
  let description = [{
    The threads that issue a GEMM always find it complete when they touch its tiles.
    But in a kernel with this op, one that has a `wg_wait` may stay in flight while
    they signal other threads.

    ```mlir
    tile.wait_gemms 1
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative]>:$pending);
  let assemblyFormat = "$pending attr-dict";
}

def Tile_RegisterHintOp : Tile_HintOp<"set_max_registers"> {
  let summary = "Suggest how many registers each thread of a warpgroup has from here on";
  let description = [{
    With `increase`, it takes those that other warpgroups give up.

    ```mlir
    tile.set_max_registers 24
    tile.set_max_registers 240 increase
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative]>:$count,
                       UnitAttr:$increase);
  let assemblyFormat = "$count (`increase` $increase^)? attr-dict";
}

def Tile_ProxyHintOp : Tile_HintOp<"fence_proxy_async"> {
  let summary = "Note that TMA or WGMMA will read what this thread has written";
  let description = [{
    The lowering places every fence that they need, with or without this hint.
  }];
}

def Tile_LaunchHintOp : Tile_HintOp<"pdl"> {
  let summary = "Mark where this kernel could overlap its neighbours in a stream";
  let description = [{
    From here on it needs the results of the kernel before it, or with `trigger`, the
    next may start. Kernels are launched one after another, so both already hold.

    ```mlir
    tile.pdl
    tile.pdl trigger
    ```
  }];
  let arguments = (ins UnitAttr:$trigger);
  let assemblyFormat = "(`trigger` $trigger^)? attr-dict";
}
