//===- Passes.td - The GPU mapping -------------------------*- tablegen -*-===//

#ifndef TILE_GPU_PASSES_TD
#define TILE_GPU_PASSES_TD

include "Tile/Utils/PassBase.td"

class GPU_Pass<string flag> : Tile_Pass<flag, ["::mlir::gpu::GPUDialect",
                                               "::mlir::tile::NVIDIADialect"]>;

def LowerScans : GPU_Pass<"tile-gpu-lower-scans"> {
  let summary = "Scan rows with shuffles";
  let description = [{
    Each warp scans whole rows of a shared tile. Other scans are left to
    `--tile-expand-collectives`, which gives each line to one thread.
  }];
}

def SelectMMA : GPU_Pass<"tile-gpu-select-mma"> {
  let summary = "Choose tensor cores or plain loops for each product";
  let description = [{
    A `tile.gemm` that remains has an `mma.sync` instruction on the target, and
    sums into a whole fragment. The others become loops of multiplications and
    additions.
  }];
}

def JoinLoops : GPU_Pass<"tile-gpu-join-loops"> {
  let summary = "Leave one level of parallel loops";
  let description = [{
    A nest becomes one loop where its outer body only reads, and otherwise the
    inner loops run serially. A short serial loop over tensors joins too, if its
    trips are independent.
  }];
}

def ForwardStores : GPU_Pass<"tile-gpu-forward-stores"> {
  let summary = "Reuse what an iteration has just stored in a tensor";
  let description = [{
    A load of the same element takes the stored value, or zero outside the tensor.
    A repeated load takes the value of the first.
  }];
}

def FoldReshapes : GPU_Pass<"tile-gpu-fold-reshapes"> {
  let summary = "Keep reshaped fragments in registers";
  let description = [{
    A fragment whose views only split or merge its dimensions takes the coarsest of
    those shapes, and loops over a finer one merge their dimensions to match.
  }];
}

def Converge : GPU_Pass<"tile-gpu-converge"> {
  let summary = "Bring all threads to barriers and collective ops";
  let description = [{
    Where only some threads take a branch or a trip that holds one, all take it,
    and the rest of its effects are masked. A branch that a fixed range of whole
    warps takes stays as it is: those warps are a partition.
  }];
  let options = [Option<"keepPartitions", "keep-partitions", "bool", "false",
                        "Keep partitions apart even where they share memory">];
}

def SplitLiveRanges : GPU_Pass<"tile-gpu-split-live-ranges"> {
  let summary = "Give each life of a tile its own tile";
  let description = [{
    A life starts where a tile is wholly overwritten. Its allocation sinks into
    the loop or branch that holds it.
  }];
}

def AssignLayouts : GPU_Pass<"tile-gpu-assign-layouts"> {
  let summary = "Give each fragment and parallel loop a layout";
  let description = [{
    Chooses by estimated cost, and keeps a `tile.layout` that is already there.
    It never fails: a use at odds with its fragment goes through shared memory,
    with a remark. A loop over tensors that no layout fits is flattened.
  }];
}

def SinkMultiplies : GPU_Pass<"tile-gpu-sink-multiplies"> {
  let summary = "Multiply in the loop that sums the products";
  let description = [{
    A fragment of products that is only summed afterwards is never formed, so each
    product and its sum can be one fused multiply-add.
  }];
}

def HoistGemmOperands : GPU_Pass<"tile-gpu-hoist-gemm-operands"> {
  let summary = "Keep a loop's constant factors in registers";
  let description = [{
    A shared factor of a product that its loop does not write is read once, if
    there are registers to spare.
  }];
}

def CoalesceStores : GPU_Pass<"tile-gpu-coalesce-stores"> {
  let summary = "Trade results between lanes so that stores fill sectors";
  let description = [{
    Where a fragment's layout would store less than 32 consecutive bytes at once,
    the store moves to a loop of its own, after a conversion by shuffles.
  }];
}

def ChooseSwizzles : GPU_Pass<"tile-gpu-choose-swizzles"> {
  let summary = "Choose the swizzle of each shared tile";
  let description = [{
    The one under which its accesses have the fewest bank conflicts. A tile with
    a view gets none.
  }];
}

def Pipeline : GPU_Pass<"tile-gpu-pipeline"> {
  let summary = "Copy the tiles of later trips ahead of time";
  let description = [{
    A copy from a tensor that fills a shared tile for one trip gets a buffer for
    each stage, and becomes asynchronous. Stages that shared memory cannot hold
    are dropped. Every `tile.pipelined` ends as `scf.for`.
  }];
}

def AllocateShared : GPU_Pass<"tile-gpu-allocate-shared"> {
  let summary = "Place the shared tiles";
  let description = [{
    Tiles that are never alive together may get the same bytes. A kernel over
    the architecture's limit is refused, with the size of each tile.
  }];
}

def NameBarriers : GPU_Pass<"tile-gpu-name-barriers"> {
  let summary = "Make a partition's barriers wait for that partition alone";
  let description = [{
    Each partition of several warps takes a barrier id that the kernel does not use.
  }];
}

def HoistLoads : GPU_Pass<"tile-gpu-hoist-loads"> {
  let summary = "Issue a parallel loop's loads before its stores";
  let description = [{
    Where a loop stores to a tensor, and its loads may alias that or need a bounds
    check, they move to a loop of their own, into fragments of the same layout. A
    loop that loads more than 128 bytes in each thread runs in batches of that size.
  }];
}

def Distribute : GPU_Pass<"tile-gpu-distribute"> {
  let summary = "Give each thread its part of loops, fragments and products";
  let description = [{
    Fragments become local tiles, parallel loops become serial ones over a
    thread's own iterations, reductions end in shuffles, and products become
    `tile_nvidia.mma`. In a loop with no layout, iteration `n` goes to thread `n %
    threads`.
  }];
}

def ConfineByteAtomics : GPU_Pass<"tile-gpu-confine-byte-atomics"> {
  let summary = "Keep atomics on bytes from disturbing their neighbours";
  let description = [{
    A GPU updates the whole word around a byte. So a kernel's other accesses to
    the bytes of that buffer become atomics too, and the bytes of a word that is
    partly outside its tensor are updated under `tile_machine.lock_word` instead.
  }];
}

def WidenAccesses : GPU_Pass<"tile-gpu-widen-accesses"> {
  let summary = "Move the elements of short loops in accesses of up to 16 bytes";
  let description = [{
    A chunk that may straddle the edge of a tensor, or be misaligned by a
    dynamic stride, is tested at run time and otherwise goes element by element.

    A tensor that is accessed widely gets `tile.align`. With `fallback`, its program
    also gets a twin, named by `tile.fallback`, that takes every tensor element by
    element. The host entry calls the twin when a tensor lacks that alignment.
  }];
  let options = [Option<"fallback", "fallback", "bool", "false",
                        "Add kernels for tensors aligned only to their elements">];
}

def OutlineGPUKernels : GPU_Pass<"tile-gpu-outline-kernels"> {
  let summary = "Make each kernel a gpu.func";
  let description = [{
    The kernels go into `gpu.module @kernels`, and the program launches them through
    a context that it takes as its last parameter.
  }];
}

#endif // TILE_GPU_PASSES_TD
