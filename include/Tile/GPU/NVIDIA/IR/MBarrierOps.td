//===- MBarrierOps.td - Memory barriers and warp roles -----*- tablegen -*-===//

// A memory barrier is no data. Its ops, and the copies that complete on it,
// declare no effect on its tile, so no block barrier is placed between them.
class NVIDIA_MBarrierOp<string mnemonic>
    : NVIDIA_Op<mnemonic, [Tile_Synchronizes, Tile_ActsOutsideMemory]> {
  let hasVerifier = 1;
}

def Tile_MBarrierInitOp : NVIDIA_MBarrierOp<"mbarrier_init"> {
  let summary = "Make an element of a shared `i64` tile a memory barrier";
  let description = [{
    `mbarrier.init`, which one thread runs. A phase of the barrier ends when it has
    had `arrivals` arrivals and all the bytes that it expects, and then the next
    begins. The tile lives for the whole kernel, and only the ops of memory barriers
    touch it. Other threads may use the barrier after a
    `tile_nvidia.mbarrier_init_fence` and a barrier of the block.

    ```mlir
    tile_nvidia.mbarrier_init %full[%stage] arrivals(1) : memref<3xi64, #shared>
    ```
  }];
  let arguments = (ins Tile_Buffer:$barriers, I32:$index,
      ConfinedAttr<I32Attr, [IntPositive, IntMaxValue<1048575>]>:$arrivals);
  let assemblyFormat = [{
    $barriers `[` $index `]` `arrivals` `(` $arrivals `)` attr-dict
    `:` type($barriers)
  }];
}

def Tile_MBarrierInitFenceOp : NVIDIA_Op<"mbarrier_init_fence", [
    Tile_Synchronizes, Tile_ActsOutsideMemory]> {
  let summary = "Release the memory barriers that this thread has initialised";
  let assemblyFormat = "attr-dict";
}

def Tile_MBarrierExpectOp : NVIDIA_MBarrierOp<"mbarrier_expect"> {
  let summary = "Make a memory barrier's phase wait for more bytes";
  let description = [{
    `mbarrier.expect_tx`, for each thread that runs it. It is no arrival.

    ```mlir
    tile_nvidia.mbarrier_expect %full[%stage] bytes(%bytes) : memref<3xi64, #shared>
    ```
  }];
  let arguments = (ins Tile_Buffer:$barriers, I32:$index, I32:$bytes);
  let assemblyFormat = [{
    $barriers `[` $index `]` `bytes` `(` $bytes `)` attr-dict `:` type($barriers)
  }];
}

def Tile_MBarrierArriveOp : NVIDIA_MBarrierOp<"mbarrier_arrive"> {
  let summary = "Arrive at a memory barrier, without waiting";
  let description = [{
    `mbarrier.arrive`, once for each thread that runs it. Whoever waits for the
    phase sees that thread's earlier accesses. With `expect`, the phase also waits
    for that many more bytes of bulk copies.

    ```mlir
    tile_nvidia.mbarrier_arrive %full[%stage] expect(%bytes) : memref<3xi64, #shared>
    ```
  }];
  let arguments = (ins Tile_Buffer:$barriers, I32:$index, Optional<I32>:$bytes);
  let assemblyFormat = [{
    $barriers `[` $index `]` (`expect` `(` $bytes^ `)`)? attr-dict
    `:` type($barriers)
  }];
}

def Tile_MBarrierWaitOp : NVIDIA_MBarrierOp<"mbarrier_wait"> {
  let summary = "Wait for the end of a memory barrier's phase";
  let description = [{
    A loop around `mbarrier.try_wait.parity`. Phases count from 0, and `parity` is
    the low bit of the current phase or of the one before it. So on a new barrier, a
    wait for parity 1 ends at once.

    ```mlir
    tile_nvidia.mbarrier_wait %full[%stage] parity(%phase) : memref<3xi64, #shared>
    ```
  }];
  let arguments = (ins Tile_Buffer:$barriers, I32:$index, I32:$parity);
  let assemblyFormat = [{
    $barriers `[` $index `]` `parity` `(` $parity `)` attr-dict
    `:` type($barriers)
  }];
}

def Tile_ElectOp : NVIDIA_Op<"elect", [Tile_PerThread, Tile_Synchronizes]> {
  let summary = "True in one lane of the warp, which is the same each time";
  let description = [{
    `elect.sync`. All 32 lanes must run it. Under a branch on its result, ptxas
    knows that one thread runs, and keeps a bulk copy's operands in uniform
    registers.

    ```mlir
    %is_leader = tile_nvidia.elect
    ```
  }];
  let results = (outs I1:$result);
  let assemblyFormat = "attr-dict";
}

def Tile_SetRegistersOp : NVIDIA_Op<"set_registers", [Tile_Synchronizes,
                                                      Tile_ActsOutsideMemory]> {
  let summary = "Change how many registers each thread of a warpgroup has";
  let description = [{
    `setmaxnreg`, which all of a warpgroup runs. It gives registers back to the
    block. With `increase` it takes them, and waits until the block has enough.

    ```mlir
    tile_nvidia.set_registers 40
    tile_nvidia.set_registers 232 increase
    ```
  }];
  let arguments = (ins I32Attr:$count, UnitAttr:$increase);
  let assemblyFormat = "$count (`increase` $increase^)? attr-dict";
  let hasVerifier = 1;
}
