//===- Passes.td - The GPU lowering ------------------------*- tablegen -*-===//

#ifndef TILE_GPU_PASSES_TD
#define TILE_GPU_PASSES_TD

include "Tile/Utils/PassBase.td"

class GPU_Pass<string flag> : Tile_Pass<flag, ["::mlir::gpu::GPUDialect",
                                               "::mlir::tile::NVIDIADialect"]>;

include "Tile/GPU/NVIDIA/Passes.td"

def LowerScans : GPU_Pass<"tile-gpu-lower-scans"> {
  let summary = "Scan rows with shuffles";
  let description = [{
    ```mlir
    tile.scan add %rows to %rows dim(1) : memref<4x80xf32, #shared>
    ```
    becomes
    ```mlir
    tile.parallel (%i, %lane) in (4, 32) {
      scf.for %step = 0 to 3 {
        %x = tile.load %rows[%i, %step * 32 + %lane]
        %x += tile.shuffle up %x, ...  // By 1, 2, 4, 8 and 16.
        tile.store %carry + %x, %rows[%i, %step * 32 + %lane]
        %carry += tile.shuffle index %x, 31
      }
    }
    ```
    Each warp scans whole rows of a shared tile. Other scans are left to
    `--tile-expand-collectives`, which gives each line to one thread.

    Runs after the checks, and before `--tile-expand-collectives`.
  }];
}

def SelectCopies : GPU_Pass<"tile-gpu-select-copies"> {
  let summary = "Choose the instruction of each copy";
  let description = [{
    In a pipelined loop, a copy from a tensor to a shared tile that converts nothing
    gets `cp.async`, in the form of a loop of element copies:

    ```mlir
    %rows = tile.slice %A[%top, %left] dims [0, 1]
    tile.copy %rows to %a
    ```
    becomes
    ```mlir
    tile.parallel (%i, %j) in (32, 64) {
      tile_machine.copy_element %A[%top + %i, %left + %j] to %a[%i, %j]
    }
    ```

    With the feature `tma`, it first tries `tile_machine.bulk_copy %rows to %a`,
    there and wherever a copy fills a GEMM's operand. A remark
    says why if the copy engine cannot serve.

    Any other `tile.copy` stays, for `--tile-expand-collectives`. If it asked for
    `async`, it gets a remark. Needs `--tile-resolve-signature` first.
  }];
}

def SelectMMA : GPU_Pass<"tile-gpu-select-mma"> {
  let summary = "Choose tensor cores or plain loops for each GEMM";
  let description = [{
    Records the best instruction that fits each `tile.gemm`, unless it names one
    already, and copies each operand to a scope and a type that the instruction
    takes. No later pass chooses again. A GEMM that no instruction fits becomes
    loops of multiplications and additions, with a remark that says why. Needs
    `--tile-expand-collectives` first.

    With the feature `wgmma`, that instruction comes first. Such a GEMM takes over a
    zero fill before it as `clear_accum`. One of 8-bit floats is cut into GEMMs of at
    most 128 of K, whose results loops add to C, unless fast maths is on.

    ```mlir
    tile.gemm %a, %b, %c : !a, !b, !c
    ```

    becomes

    ```mlir
    tile.gemm %a, %b, %c mma(#tile_nvidia.mma_sync<k = 16, a = f16, b = f16>) : !a, !b, !c
    ```
  }];
}

def JoinLoops : GPU_Pass<"tile-gpu-join-loops"> {
  let summary = "Leave one level of parallel loops";
  let description = [{
    ```mlir
    tile.parallel (%i) in (4) {
      %mean = tile.load %Mean[%i]
      tile.parallel (%j) in (256) { work }
    }
    ```
    becomes
    ```mlir
    tile.parallel (%i, %j) in (4, 256) {
      %mean = tile.load %Mean[%i]
      work
    }
    ```
    A nest becomes one loop where its outer body only reads, and otherwise the
    inner loops run serially. A short serial loop over tensors joins too, if its
    trips are independent.

    Runs after `--tile-expand-collectives` and `--tile-mark-parameters`.
  }];
}

def ForwardStores : GPU_Pass<"tile-gpu-forward-stores"> {
  let summary = "Reuse what an iteration has just stored in a tensor";
  let description = [{
    ```mlir
    tile.store %m, %M[%i]
    %again = tile.load %M[%i]
    tile.store %again, %P[%i]
    ```
    becomes
    ```mlir
    tile.store %m, %M[%i]
    tile.store %m, %P[%i]
    ```
    A load of the same element takes the stored value, or zero outside the tensor.
    A repeated load takes the value of the first.

    Runs after `--tile-mark-parameters`, which says what may alias.
  }];
}

def FoldReshapes : GPU_Pass<"tile-gpu-fold-reshapes"> {
  let summary = "Keep reshaped fragments in registers";
  let description = [{
    ```mlir
    %v = tile.view %f : memref<8x256xf32, #fragment> to memref<8x8x32xf32, #fragment>
    tile.parallel (%i, %g, %e) in (8, 8, 32) { peak[i, g] max= v[i, g, e] }
    ```
    becomes
    ```mlir
    tile.parallel (%i, %j) in (8, 256) { peak[i, j / 32] max= f[i, j] }
    ```
    A fragment whose views only split or merge its dimensions takes the coarsest of
    those shapes, and loops over a finer one merge their dimensions to match.

    Runs after `--tile-expand-collectives`, and before `--tile-gpu-assign-layouts`.
  }];
}

def Converge : GPU_Pass<"tile-gpu-converge"> {
  let summary = "Bring all of a partition's threads to its barriers and collective ops";
  let description = [{
    Where only some threads take a branch or a trip that holds one, all take it
    if any would, and the rest of its effects are masked.

    ```mlir
    scf.if %mine {
      tile.store %x, %s[%t] : memref<128xf32, #tile.scope<shared>>
      tile.barrier
    }
    ```
    becomes
    ```mlir
    %any = tile_machine.barrier_vote %mine
    scf.if %any {
      scf.if %mine {
        tile.store %x, %s[%t] : memref<128xf32, #tile.scope<shared>>
      }
      tile.barrier
    }
    ```
    Runs after `--tile-lower-early-exits` and `--tile-raise-partitions`, and again
    after `--tile-insert-barriers`.
  }];
}

def SplitLiveRanges : GPU_Pass<"tile-gpu-split-live-ranges"> {
  let summary = "Give each live range of a tile its own tile";
  let description = [{
    ```mlir
    %a = tile.alloc
    tile.parallel (%i) in (64) { a[i] = X[i] };  use %a
    tile.parallel (%i) in (64) { a[i] = Y[i] };  use %a
    ```
    becomes
    ```mlir
    %first = tile.alloc
    tile.parallel (%i) in (64) { first[i] = X[i] };  use %first
    %second = tile.alloc
    tile.parallel (%i) in (64) { second[i] = Y[i] };  use %second
    ```
    A live range starts where a tile is wholly overwritten. Its allocation sinks
    into the loop or branch that holds it.

    Runs after `--tile-expand-collectives` and `--tile-lower-early-exits`.
  }];
}

def AssignLayouts : GPU_Pass<"tile-gpu-assign-layouts"> {
  let summary = "Give each fragment and parallel loop a layout";
  let description = [{
    Chooses by estimated cost, and keeps a layout that is already there. An op with
    layout constraints, such as `tile.gemm`, offers choices and records the one that
    is taken. A use that conflicts with its fragment goes through shared memory, with
    a remark. A loop over tensors that no layout fits is flattened. Needs
    `--tile-gpu-select-mma` and `--tile-gpu-converge` first.

    ```mlir
    %c = tile.alloc : memref<32x8xf32, #fragment>
    tile.gemm %a, %b, %c mma(#instruction) : !a, !b, !c
    tile.parallel (%i, %j) in (32, 8) {
      %x = tile.load %c[%i, %j] : !c
    }
    ```

    becomes, for 64 threads,

    ```mlir
    #rows = #tile.layout<4 x d1 * 2, 8 x d0, 2 x d0 * 16>
    %c = tile.alloc layout(#rows) : memref<32x8xf32, #fragment>
    tile.gemm %a, %b, %c mma(#instruction) split(2, 1, 1) : !a, !b, !c
    tile.parallel (%i, %j) in (32, 8) layout(#rows) {
      %x = tile.load %c[%i, %j] : !c
    }
    ```
  }];
}

def SinkMultiplies : GPU_Pass<"tile-gpu-sink-multiplies"> {
  let summary = "Move a multiplication into the loop that adds its results";
  let description = [{
    A fragment of such results is never formed if a later loop of the same layout
    only adds them up, so each multiplication and its addition can be one fused
    multiply-add. Needs `--tile-gpu-assign-layouts` first.

    ```text
    tile.parallel (%i)  squares[i] = x[i] * x[i]
    tile.parallel (%i)  total += squares[i]
    ```

    becomes

    ```text
    tile.parallel (%i)  total += x[i] * x[i]
    ```
  }];
}

def HoistGemmOperands : GPU_Pass<"tile-gpu-hoist-gemm-operands"> {
  let summary = "Keep a loop's constant GEMM operands in registers";
  let description = [{
    A shared operand that the loop around its GEMM does not write is read once, if
    there are registers to spare and the instruction takes that operand from
    registers. Needs `--tile-gpu-assign-layouts` first.

    ```text
    scf.for %k
      tile.gemm %q, %keys, %scores
    ```

    becomes

    ```text
    tile.parallel (%i, %j) layout(#operand)  q_hoisted[i, j] = q[i, j]
    scf.for %k
      tile.gemm %q_hoisted, %keys, %scores
    ```
  }];
}

def CoalesceStores : GPU_Pass<"tile-gpu-coalesce-stores"> {
  let summary = "Convert layouts so that stores fill whole sectors";
  let description = [{
    Where a fragment's layout would store less than 32 consecutive bytes at once,
    the store moves to a loop of its own, after a conversion that shuffles can do.
    Needs `--tile-gpu-assign-layouts` first.

    ```mlir
    tile.parallel (%i, %j) in (16, 16) layout(#pairs) {
      %x = tile.load %c[%i, %j] : !halves
      tile.store %x, %C[%i, %j] : memref<16x16xf16>
    }
    ```

    becomes

    ```mlir
    tile.parallel (%i, %j) in (16, 16) layout(#pairs) {
      %x = tile.load %c[%i, %j] : !halves
      tile.store %x, %results[%i, %j] : !halves
    }
    tile_machine.convert_layout %results to %coalesced : !halves
    tile.parallel (%i, %j) in (16, 16) layout(#quads) {
      %x = tile.load %coalesced[%i, %j] : !halves
      tile.store %x, %C[%i, %j] : memref<16x16xf16>
    }
    ```
  }];
}

def ChooseSwizzles : GPU_Pass<"tile-gpu-choose-swizzles"> {
  let summary = "Choose the swizzle of each shared tile";
  let description = [{
    The one under which its accesses have the fewest bank conflicts. It becomes
    the memory space of the tile's type:

    ```mlir
    %a = tile.alloc : memref<64x32xf16, #tile.scope<shared>>
    ```
    becomes
    ```mlir
    %a = tile.alloc : memref<64x32xf16, #tile.swizzle<width = 8, rows = 2, phases = 4>>
    ```

    A tile that WGMMA reads or a bulk copy touches gets the widest panels that divide
    its rows instead. A tile with a view gets none.
    Needs `--tile-gpu-assign-layouts` first.
  }];
}

def RaiseCopies : GPU_Pass<"tile-gpu-raise-copies"> {
  let summary = "Find the copies that authors write as loops";
  let description = [{
    In a pipelined loop, a `tile.parallel` that only fills a shared tile gets the
    form that `--tile-gpu-select-copies` gives a `tile.copy`:

    ```mlir
    %x = scf.if %inside -> f16 {
      %read = tile.load %X[%h, %w]
      scf.yield %read
    } else {
      scf.yield %zero
    }
    tile.store %x, %s[%i, %j]
    ```
    becomes
    ```mlir
    tile_machine.copy_element %X[%h, %w] to %s[%i, %j] if(%inside)
    ```

    It needs no other pass. It runs after `--tile-gpu-assign-layouts`, which may move
    a fragment to shared memory.
  }];
}

def PlanPipelines : GPU_Pass<"tile-gpu-plan-pipelines"> {
  let summary = "Give each pipelined loop a ring of stages";
  let description = [{
    A loop of element copies that fills a shared tile for one trip becomes the
    producer of a ring, and its tile gets a dimension of stages:

    ```mlir
    tile.pipelined %k = %zero to %n stages(3) {
      %a = tile.alloc : memref<128xf32, #shared>
      // Copy trip %k to %a, and use it.
    }
    ```
    becomes
    ```mlir
    %a = tile.alloc : memref<3x128xf32, #shared>
    %ring = tile_machine.ring %a
    scf.for %k = %zero to %n step %one {
      %free = tile_machine.ring_acquire %ring
      // Copy trip %k to %a[%free].
      tile_machine.ring_commit %ring
      %stage = tile_machine.ring_wait %ring
      // Use %a[%stage].
      tile_machine.ring_release %ring
    }
    ```

    A `tile_machine.bulk_copy` is a producer too. Such copies get a ring for each
    set of tiles with the same first and last user, and the ring's wait and release
    stand just before the one and after the other.

    Stages that shared memory cannot hold are dropped, and every `tile.pipelined`
    ends as `scf.for`. It finds producers only after `--tile-gpu-select-copies` or
    `--tile-gpu-raise-copies`, and `--tile-gpu-split-live-ranges`.
  }];
}

def LowerMBarriers : GPU_Pass<"tile-gpu-lower-mbarriers"> {
  let summary = "Initialise the author's memory barriers, and start the loads on them";
  let description = [{
    ```mlir
    tile.mbarriers %full arrivals [32]
    tile.tma_copy %rows to %a on %full[%zero]
    ```
    becomes
    ```mlir
    scf.if %is_first_thread {
      tile_nvidia.mbarrier_init %full[%zero] arrivals(32)
      tile_nvidia.mbarrier_init_fence
    }
    tile.barrier
    scf.if %is_elected {
      tile_nvidia.mbarrier_expect %full[%zero] bytes(%bytes)
      tile_nvidia.bulk_load %rows to %a on %full[%zero]
    }
    ```

    Runs after `--tile-gpu-converge`, and before `--tile-gpu-allocate-shared`.
  }];
}

def LowerRings : GPU_Pass<"tile-gpu-lower-rings"> {
  let summary = "Run each ring on groups of cp.async";
  let description = [{
    Runs after `--tile-gpu-plan-pipelines`. With three stages,

    ```mlir
    scf.for %k = %zero to %n step %one {
      %free = tile_machine.ring_acquire %ring
      // Copy trip %k to %a[%free].
      tile_machine.ring_commit %ring
      %stage = tile_machine.ring_wait %ring
      // Use %a[%stage].
      tile_machine.ring_release %ring
    }
    ```
    becomes
    ```mlir
    scf.for %s = %zero to %two step %one {
      // If there is a trip %s, copy it to %a[%s], with `async`.
      tile_nvidia.async_commit
    }
    scf.for %k = %zero to %n step %one {
      tile_nvidia.async_wait 1
      tile.barrier
      // If there is a trip %k + 2, copy it to %a[(%k + 2) % 3], with `async`.
      tile_nvidia.async_commit
      // Use %a[%k % 3].
    }
    ```

    A ring in any other form is refused.
  }];
}

def AllocateShared : GPU_Pass<"tile-gpu-allocate-shared"> {
  let summary = "Place the shared tiles";
  let description = [{
    Tiles that are never alive together may get the same bytes:

    ```mlir
    %a = tile.alloc : memref<128xf32, #shared>
    // The last use of %a.
    %b = tile.alloc : memref<128xf32, #shared>
    ```
    becomes
    ```mlir
    %a = tile.alloc offset(0) : memref<128xf32, #shared>
    // The last use of %a.
    %b = tile.alloc offset(0) : memref<128xf32, #shared>
    ```

    A kernel over the architecture's limit is refused, with the size of each tile.
    It must follow every pass that adds a shared tile, and `--tile-insert-barriers`
    must follow it.
  }];
}

def NameBarriers : GPU_Pass<"tile-gpu-name-barriers"> {
  let summary = "Make a partition's barriers wait for that partition alone";
  let description = [{
    Each partition of several warps takes a barrier id that the kernel does not
    use, and a partition of one warp takes none. In a block of 128 threads,
    ```mlir
    tile.partition warps(0 to 3) { tile.barrier }
    tile.partition warps(3 to 4) { tile.barrier }
    ```
    becomes
    ```mlir
    tile.partition warps(0 to 3) { tile.barrier id(1) threads(96) }
    tile.partition warps(3 to 4) { tile.barrier warp }
    ```
    Runs after the last `--tile-gpu-converge`, when every barrier is placed.
  }];
}

def HoistLoads : GPU_Pass<"tile-gpu-hoist-loads"> {
  let summary = "Issue a parallel loop's loads before its stores";
  let description = [{
    ```mlir
    tile.parallel (%i) { Y[i] = f(X[i]) }
    ```
    becomes, where Y may be X,
    ```mlir
    tile.parallel (%i) { X_early[i] = X[i] }
    tile.parallel (%i) { Y[i] = f(X_early[i]) }
    ```
    Where a loop stores to a tensor, and its loads may alias that or need a bounds
    check, they move to a loop of their own, into fragments of the same layout. A
    loop that loads more than 128 bytes in each thread runs in batches of that size.

    Runs after `--tile-gpu-assign-layouts` and `--tile-insert-barriers`. Both loops
    keep the layout of the original, so each thread makes the same accesses.
  }];
}

def Distribute : GPU_Pass<"tile-gpu-distribute"> {
  let summary = "Give each thread its part of loops, fragments and GEMMs";
  let description = [{
    ```mlir
    %f = tile.alloc : memref<8x256xf32, #fragment>
    tile.parallel (%i, %j) in (8, 256) { f[i, j] = X[i, j] }
    ```
    becomes, where both have the layout `<32 x d1 * 4, 4 x d0>`,
    ```mlir
    %f = tile.alloc : memref<2x8xf32, #local>
    scf.for %row = 0 to 2 { scf.for %vector = 0 to 2 { scf.for %lane = 0 to 4 {
      f[row, vector * 4 + lane] =
          X[row * 4 + thread / 32, vector * 128 + thread % 32 * 4 + lane]
    } } }
    ```
    Fragments become local tiles, parallel loops become serial ones over a
    thread's own iterations, reductions end in shuffles, and GEMMs become
    `tile_nvidia.mma` or `tile_nvidia.wgmma`. In a loop with no layout, iteration `n`
    goes to thread `n % threads`.

    Runs after `--tile-gpu-assign-layouts` and `--tile-insert-barriers`.
  }];
}

def LowerWarpVotes : GPU_Pass<"tile-gpu-lower-warp-votes"> {
  let summary = "Give a warp's votes and reductions their lanes and instructions";
  let description = [{
    ```mlir
    scf.if %mine {
      %total = tile.warp_reduce add %x : i32
    }
    ```
    becomes
    ```mlir
    %members = tile_nvidia.vote ballot %mine mask(%all)
    scf.if %mine {
      %total = tile_nvidia.redux add %x mask(%members)
    }
    ```
    A branch or a loop on which a warp's lanes provably agree needs no ballot. A
    type that `redux` lacks takes a loop of shuffles. Runs after
    `--tile-gpu-distribute`.
  }];
}

def ConfineByteAtomics : GPU_Pass<"tile-gpu-confine-byte-atomics"> {
  let summary = "Keep atomics on bytes from disturbing their neighbours";
  let description = [{
    ```mlir
    %old = tile.atomic add %x, %X[%i] in_bounds : memref<3xi8>
    ```
    becomes
    ```mlir
    %old = scf.if %word_is_inside_X {
      tile.atomic add %x, %X[%i] in_bounds : memref<3xi8>
    } else {
      // Take tile_machine.lock_word, read and write the byte, and release it.
    }
    ```
    A GPU updates the whole word around a byte. So a kernel's other accesses to
    the bytes of that buffer become atomics too, and the bytes of a word that is
    partly outside its tensor are updated under `tile_machine.lock_word` instead.

    Runs after `--tile-guard-accesses` and `--tile-gpu-distribute`, and before
    `--tile-gpu-widen-accesses` can merge the neighbouring accesses.
  }];
}

def WidenAccesses : GPU_Pass<"tile-gpu-widen-accesses"> {
  let summary = "Move the elements of short loops in accesses of up to 16 bytes";
  let description = [{
    ```mlir
    scf.for %lane = %zero to %eight step %one {
      tile_machine.copy_element %A[%row, %left + %lane] to %a[%i, %j + %lane] in_bounds async
    }
    ```
    becomes
    ```mlir
    tile_nvidia.async_copy %A[%from : i32] to %a[%to] bytes(16)
    ```

    Loads, stores and atomic additions become wide `tile_machine.read`, `write` and
    `update` in the same way. A loop that may straddle the edge of a tensor, or be
    misaligned by a dynamic stride, is tested at run time and otherwise goes element
    by element. An `async` copy that no `cp.async` can serve becomes a load and a
    store, with a remark. It finds loops only after `--tile-gpu-distribute`, and
    widens accesses to tensors only after `--tile-guard-accesses`.

    A tensor that is accessed widely gets `tile.align`. With `fallback`, its program
    also gets a twin, named by `tile.fallback`, that takes every tensor element by
    element. The host entry calls the twin when a tensor lacks that alignment. A
    program that has a twin from `--tile-gpu-add-fallback` gets no other: that twin
    goes element by element, or gets one of its own if it may be called for
    aligned tensors.
  }];
  let options = [Option<"fallback", "fallback", "bool", "false",
                        "Add kernels for tensors aligned only to their elements">];
}

def OutlineGPUKernels : GPU_Pass<"tile-gpu-outline-kernels"> {
  let summary = "Make each kernel a gpu.func";
  let description = [{
    ```mlir
    func.func @add(%X) { tile.kernel (%bx) in (12) threads(64) { work } }
    ```
    becomes
    ```mlir
    gpu.module @kernels { gpu.func @add_kernel(%X) kernel { work } }
    func.func @add(%X, %context) -> i32 attributes {tile.host} {
      tile_machine.launch_gpu @kernels::@add_kernel(%X) on %context ...
    ```
    The kernels go into `gpu.module @kernels`, and the program launches them through
    a context that it takes as its last parameter. Each different
    `tile_nvidia.tensor_map` becomes one more parameter of its kernel, which one
    thread prefetches. The host gets a `tile_machine.describe_tensor` for it, and a
    `tile_machine.assume` of what a map needs of dynamic sizes and strides.

    Runs after `--tile-gpu-allocate-shared`, `--tile-gpu-distribute` and
    `--tile-flatten-accesses`.
  }];
}

#endif // TILE_GPU_PASSES_TD
