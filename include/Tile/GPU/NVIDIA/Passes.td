//===- Passes.td - The passes that only sm_90a needs -------*- tablegen -*-===//

def StageEpilogues : GPU_Pass<"tile-gpu-stage-epilogues"> {
  let summary = "Store a GEMM kernel's results by the copy engine";
  let description = [{
    A loop in a fragment's layout that fills a box of a tensor writes a shared tile
    instead, and a bulk copy stores that:

    ```text
    tile.parallel (%i, %j)  C[top + i, left + j] = f(c[i, j])
    ```
    becomes
    ```text
    tile.parallel (%i, %j)  C_staged[i, j] = f(c[i, j])
    tile_machine.bulk_copy %C_staged to %C[top, left]
    ```

    A loop that only copies a shared tile to a tensor becomes the bulk copy itself.
    Where pipelines leave no room for a whole tile, a serial loop stages one batch
    of it at a time. A store stays as it is, with a remark, if the copy engine cannot
    make it, or if threads may touch its elements afterwards.

    Does nothing without the feature `tma-store`. Needs `--tile-gpu-assign-layouts`
    first, and runs before `--tile-gpu-choose-swizzles` and
    `--tile-gpu-plan-pipelines`.
  }];
}

def AddFallback : GPU_Pass<"tile-gpu-add-fallback"> {
  let summary = "Add a twin for the calls that tensor maps cannot describe";
  let description = [{
    ```mlir
    func.func @f(%A) { tile_machine.bulk_copy %rows to %a }
    ```
    becomes
    ```mlir
    func.func @f(%A) attributes {tile.fallback = "f_no_tma"} {
      tile_machine.bulk_copy %rows to %a
    }
    func.func private @f_no_tma(%A) { tile.parallel (%i, %j) { a[i, j] = A[...] } }
    ```
    The host entry calls the twin when a pointer, a size or a stride does not suit a
    tensor map. With `fallback=false` there is no twin, and the entry refuses such
    a call.

    A bulk copy that can never get a map becomes a loop in the program itself, with
    a remark: one of a view whose sizes the host cannot compute, and any beyond the
    first 64 different ones of a kernel.

    Runs after `--tile-gpu-choose-swizzles`, and before `--tile-gpu-raise-copies`,
    which gives the loops `cp.async`.
  }];
  let options = [Option<"fallback", "fallback", "bool", "true", "Add the twin">];
}

def MakePersistent : GPU_Pass<"tile-gpu-make-persistent"> {
  let summary = "Have each block of a GEMM kernel do one tile after another";
  let description = [{
    ```mlir
    tile.kernel (%bx, %by) in (32, 32) threads(128) {
      // The work of block %bx, %by.
    }
    ```
    becomes
    ```mlir
    tile.kernel (%x, %y) in (32, 32) threads(128) {
      %block, %blocks = tile_machine.resident_block
      scf.for %tile = %block to %tiles step %blocks {
        %bx = tile_machine.locate_tile %tile in(%n, %n : i32, i32) dim(0) panel(8)
        %by = tile_machine.locate_tile %tile in(%n, %n : i32, i32) dim(1) panel(8)
        // The work of block %bx, %by.
      }
    }
    ```
    Only as many blocks are launched as the GPU runs at once. A kernel stays as it
    is if it would get no producer, its grid is small, its blocks differ in length
    or may wait for each other, or its shared tiles do not all fit side by side.

    Does nothing without the feature `persistent`. Runs after
    `--tile-gpu-plan-pipelines`, and before `--tile-gpu-specialize-warps`.
  }];
}

def SpecializeWarps : GPU_Pass<"tile-gpu-specialize-warps"> {
  let summary = "Give the rings of bulk copies a producer of their own";
  let description = [{
    Runs after `--tile-gpu-plan-pipelines`, if the target has the feature
    `specialize`. In a kernel of 256 threads,

    ```mlir
    %ring = tile_machine.ring %a
    scf.for %k = %zero to %n step %one {
      %free = tile_machine.ring_acquire %ring
      // A bulk copy of trip %k to %a[%free].
      tile_machine.ring_commit %ring
      %stage = tile_machine.ring_wait %ring
      // Use %a[%stage].
      tile_machine.ring_release %ring
    }
    ```
    becomes, with `tile.extra_warps = 4` on the kernel,
    ```mlir
    %ring = tile_machine.ring %a
    tile.partition warps(8 to 12) role("producer") {
      tile_nvidia.set_registers 40
      // In one thread:
      scf.for %k = %zero to %n step %one {
        %free = tile_machine.ring_acquire %ring
        // A bulk copy of trip %k to %a[%free].
        tile_machine.ring_commit %ring
      }
    }
    tile.partition warps(0 to 8) role("consumer") {
      tile_nvidia.set_registers 232 increase
      scf.for %k = %zero to %n step %one {
        %stage = tile_machine.ring_wait %ring
        // Use %a[%stage].
        tile_machine.ring_release %ring
      }
    }
    ```

    The kernel's `threads` stay the author's until it is outlined. A ring that cannot
    have a producer, or would be slower with one, stays as it is, with a remark.
  }];
}

def RotateGemms : GPU_Pass<"tile-gpu-rotate-gemms"> {
  let summary = "Issue a trip's last GEMM in the next trip, to hide the work before it";
  let description = [{
    ```mlir
    scf.for %k = %zero to %n step %one {
      tile.gemm %q, %keys, %s
      // Compute %p from %s.
      tile.gemm %p, %values, %o
    }
    ```
    becomes, where there is at least one trip,
    ```mlir
    tile.gemm %q, %keys, %s
    // Compute %p from %s.
    scf.for %k = %one to %n step %one {
      tile_nvidia.turn %own ids(1, 2)
      tile.gemm %q, %keys, %s
      tile.gemm %p, %previous_values, %o
      tile_nvidia.turn %next ids(1, 2) pass
      // Compute %p from %s.
    }
    tile.gemm %p, %last_values, %o
    ```
    The turns are for two or three warpgroups that work apart.

    Needs `--tile-gpu-assign-layouts` first, and `--tile-gpu-specialize-warps` for a
    loop with rings. It runs before `--tile-gpu-overlap-gemms`.
  }];
}

def FormClusters : GPU_Pass<"tile-gpu-form-clusters"> {
  let summary = "Pair the blocks that load the same operand, so that it is loaded once";
  let description = [{
    Runs after `--tile-gpu-specialize-warps`, if the target has the feature
    `multicast`.

    ```mlir
    tile.kernel (%bx, %by) in (16, 32) threads(256) {
      // In the producer, for each %k:
      tile_machine.bulk_copy %A[%by, %k] to %a
      tile_machine.bulk_copy %B[%k, %bx] to %b
    }
    ```
    becomes
    ```mlir
    tile.kernel (%bx, %pair) in (16, 16) threads(256) {
      %by = 2 * %pair + tile_nvidia.cluster_rank of(2)
      // In the producer, for each %k:
      tile_machine.bulk_copy %A[%by, %k] to %a
      tile_machine.bulk_copy %B[%k, %bx] to %b multicast
    } {tile.cluster_size = 2}
    ```

    The extent must be even, and no ring's steps may depend on the coordinate. A
    kernel for which that is not proven, or which is too small to gain, stays as it
    is, with a remark.
  }];
}

def OverlapGemms : GPU_Pass<"tile-gpu-overlap-gemms"> {
  let summary = "Wait for each asynchronous GEMM as late as possible";
  let description = [{
    ```mlir
    scf.for %k = %zero to %n step %one {
      %stage = tile_machine.ring_wait %ring
      tile.gemm %a, %b, %c mma(#tile_nvidia.wgmma<n = 64, a = f16, b = f16>)
      tile_machine.ring_release %ring
    }
    ```
    becomes
    ```mlir
    scf.for %k = %zero to %n step %one {
      %stage = tile_machine.ring_wait %ring
      tile.gemm %a, %b, %c mma(#tile_nvidia.wgmma<n = 64, a = f16, b = f16, async = true>)
      tile_machine.gemm_wait pending(1) %a_stages, %b_stages
      scf.if %is_not_first { tile_machine.ring_release %ring }
    }
    tile_machine.gemm_wait pending(0) %a_stages, %b_stages, %c
    scf.if %had_a_trip { tile_machine.ring_release %ring }
    ```
    Without the feature `overlap`, each wait follows its GEMM at once.

    Needs `--tile-gpu-select-mma` first. It runs after `--tile-gpu-plan-pipelines`,
    and before `--tile-gpu-allocate-shared`, since a wait is the last read of A and B.
  }];
}

def LowerSplitRings : GPU_Pass<"tile-gpu-lower-split-rings"> {
  let summary = "Run each ring between a producer and a consumer on memory barriers";
  let description = [{
    Runs after `--tile-gpu-specialize-warps`, and before other rings are lowered.

    ```mlir
    // In the producer:
    %free = tile_machine.ring_acquire %ring
    tile_machine.bulk_copy %rows to %part
    tile_machine.ring_commit %ring
    // In the consumer:
    %stage = tile_machine.ring_wait %ring
    tile_machine.ring_release %ring
    ```
    becomes
    ```mlir
    // In the producer:
    tile_nvidia.mbarrier_wait %empty[%free] parity(%free_phase)
    tile_nvidia.mbarrier_arrive %full[%free] expect(%bytes)
    tile_nvidia.bulk_load %rows to %part on %full[%free]
    // In the consumer:
    tile_nvidia.mbarrier_wait %full[%stage] parity(%phase)
    // In one thread of each warp or warpgroup:
    tile_nvidia.mbarrier_arrive %empty[%stage]
    ```

    Each role keeps its stage and phase in variables, so the steps may stand anywhere
    in it.
  }];
}

def LowerBulkRings : GPU_Pass<"tile-gpu-lower-bulk-rings"> {
  let summary = "Run each ring of bulk copies on the threads that use it";
  let description = [{
    Runs after `--tile-gpu-plan-pipelines`. With three stages,

    ```mlir
    scf.for %k = %zero to %n step %one {
      %free = tile_machine.ring_acquire %ring
      // A bulk copy of trip %k to %a[%free].
      tile_machine.ring_commit %ring
      %stage = tile_machine.ring_wait %ring
      // Use %a[%stage].
      tile_machine.ring_release %ring
    }
    ```
    becomes
    ```mlir
    // One thread starts the loads of the first three trips, on %full.
    scf.for %k = %zero to %n step %one {
      tile_nvidia.mbarrier_wait %full[%stage] parity(%phase)
      // Use %a[%stage].
      tile.barrier
      // If there is a trip %k + 3, one thread starts its load to that stage.
    }
    ```

    The producer must be in one loop beside the ring. Waits and releases may stand
    anywhere in their partition, as long as there is one wait for each trip.
  }];
}

def SelectTmaCopies : GPU_Pass<"tile-gpu-select-tma-copies"> {
  let summary = "Give threads each `tile.tma_copy` that the copy engine cannot do";
  let description = [{
    ```mlir
    tile.tma_copy %odd_rows to %a on %full[%stage]
    tile.tma_copy %c to %window
    ```
    becomes
    ```mlir
    tile.barrier
    tile.copy %odd_rows to %a no_tma
    tile.barrier
    tile_machine.bulk_copy %c to %window
    ```
    A load that the copy engine can do stays as it is.

    Runs after `--tile-legalize-hardware`, and before `--tile-gpu-select-copies`.
  }];
}

def ApplyRegisterHints : GPU_Pass<"tile-gpu-apply-register-hints"> {
  let summary = "Follow the author's register counts where that is safe";
  let description = [{
    ```mlir
    tile.partition warps(0 to 4) {
      tile.set_max_registers 24
    ```
    becomes
    ```mlir
    tile.partition warps(0 to 4) {
      tile_nvidia.set_registers 24
    ```
    All of a kernel's hints are dropped, with a remark, if a warpgroup could wait
    for ever for its registers, or would keep too few for its tiles.

    Runs after `--tile-raise-partitions`, and before `--tile-gpu-select-mma`.
  }];
}

def LowerBulkLoads : GPU_Pass<"tile-gpu-lower-bulk-loads"> {
  let summary = "Start each bulk load that is in no ring, and wait at its first use";
  let description = [{
    ```mlir
    tile_machine.bulk_copy %rows to %q
    // Other work.
    tile.gemm %q, %k, %scores
    ```
    becomes
    ```mlir
    scf.if %is_elected {
      tile_nvidia.mbarrier_arrive %full[%zero] expect(%bytes)
      tile_nvidia.bulk_load %rows to %q on %full[%zero]
    }
    // Other work.
    tile_nvidia.mbarrier_wait %full[%zero] parity(%zero)
    tile.gemm %q, %k, %scores
    ```

    If shared memory has no room for the barrier, the copy becomes a parallel loop
    instead. Runs after `--tile-gpu-lower-bulk-rings` and `--tile-gpu-lower-rings`.
  }];
}

def ExpandBoxes : GPU_Pass<"tile-gpu-expand-boxes"> {
  let summary = "Give each bulk load and store a tensor map and its instructions";
  let description = [{
    For a tile of 64 by 128 halves, which is two panels,

    ```mlir
    tile_nvidia.bulk_load %rows to %b on %full[%i]
    ```
    becomes
    ```mlir
    %map = tile_nvidia.tensor_map %B box [64, 64] swizzle(128)
    scf.for %panel = %zero to %two step %one {
      // %column is %left + %panel * 64, and %offset is %panel * 4096.
      tile_nvidia.load_box %map[%top, %column] to %b[%offset] on %full[%i]
    }
    ```

    A 64-bit index that does not fit 32 bits gives a box outside the tensor. Runs
    after `--tile-gpu-choose-swizzles`.
  }];
}

def InsertProxyFences : GPU_Pass<"tile-gpu-insert-proxy-fences"> {
  let summary = "Order writes to shared memory before WGMMA and bulk copies";
  let description = [{
    ```mlir
    tile.parallel (%i, %j) in (64, 64) { b[i, j] = ... }
    tile.barrier
    tile.gemm %a, %b, %c mma(#wgmma)
    ```
    becomes
    ```mlir
    tile.parallel (%i, %j) in (64, 64) { b[i, j] = ... }
    tile_nvidia.fence_proxy
    tile.barrier
    tile.gemm %a, %b, %c mma(#wgmma)
    ```

    A write gets a fence if WGMMA or a bulk store may later read its tile, or a bulk
    load may later overwrite its bytes. The writing threads run the fence before
    their next barrier or signal. For `cp.async`, it follows the wait.

    Runs after `--tile-gpu-allocate-shared` and `--tile-insert-barriers`.
  }];
}

def LowerBulkStores : GPU_Pass<"tile-gpu-lower-bulk-stores"> {
  let summary = "Start each bulk store in one thread, and wait for it as late as can be";
  let description = [{
    ```text
    scf.for %k
      // Compute, and then write %c.
      tile_machine.bulk_copy %c to %C[%k]
    ```
    becomes
    ```text
    scf.for %k
      // Compute.
      tile_nvidia.bulk_wait read
      tile.barrier
      // Write %c.
      scf.if %elected
        tile_nvidia.bulk_store %c to %C[%k]
        tile_nvidia.bulk_commit
    tile_nvidia.bulk_wait read
    ```
    A store has read its tile before those bytes are written again, and before its
    partition or its block ends. It has finished before another starts that may
    write the same elements.

    Needs `--tile-gpu-allocate-shared` first. `--tile-insert-barriers` and
    `--tile-gpu-insert-proxy-fences` must follow it.
  }];
}
