//===- Passes.td - The CPU lowering ------------------------*- tablegen -*-===//

#ifndef TILE_CPU_PASSES_TD
#define TILE_CPU_PASSES_TD

include "Tile/Utils/PassBase.td"

def SuspendWaits : Tile_Pass<"tile-cpu-suspend-waits"> {
  let summary = "Make a loop that polls a flag give way on each trip";
  let description = [{
    ```mlir
    scf.while : () -> () {
      %flag = tile.atomic or %zero, %Flag[%zero] order(acquire) : memref<1xi32>
      %is_clear = arith.cmpi eq, %flag, %zero : i32
      scf.condition(%is_clear)
    } do {
      scf.yield
    }
    ```
    becomes
    ```mlir
    scf.while : () -> () {
      // As before.
    } do {
      tile_machine.suspend
      scf.yield
    }
    ```
    The loop notes progress
    when it ends, and when it changes anything on which a wait's end depends. A
    loop on a tensor's element that the kernel never writes stays as it is, since
    only the host can end it. In a block that stays in lockstep, a `tile.barrier`
    before the loop lets the other threads send their signals first.

    Runs after `--tile-insert-barriers`: its notes need no barriers.
  }];
}

def FormCoroutines : Tile_Pass<"tile-cpu-form-coroutines"> {
  let summary = "Split a block whose threads signal each other into coroutines";
  let description = [{
    ```mlir
    tile.kernel (%bx) in (1) threads(256) {
      tile.partition warps(0 to 4) { tile.barrier id(1) threads(256) }
      tile.partition warps(4 to 8) { tile.barrier id(1) threads(256) }
    }
    ```
    becomes
    ```mlir
    tile.kernel (%bx) in (1) threads(128) {
      tile_machine.coroutines 2 {
      ^body(%group: i32):
        scf.if %is_first { /* arrive; suspend until the phase changes */ }
        scf.if %is_second { /* the same */ }
      }
    }
    ```
    Each coroutine is a group of threads that can stay in lockstep: as many as
    the partitions and barriers allow, a warp if the kernel polls a flag, or one
    thread if the lanes of a warp wait for each other. The first group of a
    partition does its collective ops. Any other kernel is left as it is.

    Runs after `--tile-cpu-suspend-waits`.
  }];
}

def LowerThreads : Tile_Pass<"tile-cpu-lower-threads"> {
  let summary = "Run a block's per-thread code in loops over its threads";
  let description = [{
    Code that is the same for all threads runs once. The rest goes into
    `tile.parallel` loops over the threads, which end at each barrier, shuffle and
    collective op. Control flow around those runs once for the block, with a mask of
    the threads that take it.

    ```mlir
    %t = tile.thread_id 0
    tile.store %x, %s[%t] : memref<128xf32, #tile.scope<shared>>
    tile.barrier
    %y = tile.load %s[%next] : memref<128xf32, #tile.scope<shared>>
    ```
    becomes
    ```mlir
    tile.parallel (%t) in (128) { tile.store %x, %s[%t] : ... }
    tile.parallel (%t) in (128) { %y = tile.load %s[%next] : ... }
    ```
    Runs after `--tile-insert-barriers` and `--tile-cpu-form-coroutines`.
  }];
}

def ScheduleCoroutines : Tile_Pass<"tile-cpu-schedule-coroutines"> {
  let summary = "Cut coroutines at their suspensions, and resume them in turn";
  let description = [{
    ```mlir
    tile_machine.coroutines 2 { first; tile_machine.suspend %progress; second }
    ```
    becomes, in outline,
    ```text
    while any coroutine is live:
      for group in 0..2:
        if state[group] == 1: first; state[group] = 2
        elif state[group] == 2: second; state[group] = 0
      tile.assert that some recent round made progress
    ```
    Values and tiles that live across a suspension get an element for each group.

    Runs after `--tile-cpu-lower-threads`, so that no suspension is inside a loop
    over threads.
  }];
}

def StripMine : Tile_Pass<"tile-cpu-strip-mine"> {
  let summary = "Choose the dimension and width of each SIMD loop";
  let description = [{
    ```mlir
    tile.parallel (%i) in (128) { scf.if %i < 100 { work } }
    ```
    becomes
    ```mlir
    scf.for %step = 0 to 12 { tile.parallel (%lane) in (8) { work } }
    scf.for %step = 12 to 16 { tile.parallel (%lane) in (8) { scf.if ... { work } } }
    ```
    Guards stay only in the loop over the edge. Each `tile.parallel` that is left is
    one vector wide. A reduction gets a vector of partial results. A loop that would
    not gain from SIMD becomes serial, and a serial loop with independent trips
    becomes SIMD where that is cheaper.

    Runs after `--tile-cpu-lower-threads` and `--tile-guard-accesses`.
  }];
}

def Vectorize : Tile_Pass<"tile-cpu-vectorize"> {
  let summary = "Turn each loop over lanes into vector code";
  let description = [{
    ```mlir
    tile.parallel (%lane) in (8) {
      %x = tile.load %X[%first + %lane] in_bounds
      scf.if %x > 0 { tile.store %x, %Y[%first + %lane] in_bounds }
    }
    ```
    becomes
    ```mlir
    %x = tile_machine.read %X[%first] -> vector<8xf32>
    tile_machine.write %x, %Y[%first] mask(%x > 0)
    ```
    Values that are the same in all lanes stay scalar, and so does the offset of a
    contiguous access. A branch that lanes disagree on becomes a mask.

    Runs after `--tile-cpu-strip-mine`, which leaves each `tile.parallel` one vector
    wide.
  }];
}

def OutlineCPUKernels : Tile_Pass<"tile-cpu-outline-kernels"> {
  let summary = "Make each kernel a function that runs its whole grid";
  let description = [{
    ```mlir
    func.func @add(%X) { tile.kernel (%bx) in (12) { work } }
    ```
    becomes
    ```mlir
    func.func private @add_blocks(%X, %first, %last) { scf.for %bx ... { work } }
    func.func @add_kernel(%X) -> i32 { tile_machine.launch @add_blocks(%X) blocks(12) }
    func.func @add(%X) -> i32 attributes {tile.host} { call @add_kernel(%X) }
    ```
    The blocks go into a function of their own for `tile_machine.launch`. Small tiles live
    on the stack, and the others in that call's scratch. A kernel that still has
    a `tile_machine.suspend` waits for other blocks, so each call keeps many blocks
    in its scratch and resumes them in turn.

    Runs after `--tile-cpu-vectorize` and `--tile-flatten-accesses`, when a kernel
    holds no op of the language but allocations and reports.
  }];
}

def DeepenGemm : Tile_Pass<"tile-cpu-deepen-gemm"> {
  let summary = "Merge the trips of a loop of GEMMs with a small K";
  let description = [{
    Applies to a loop that only fills two operands and adds their GEMM to C, where
    each trip's operands continue the last one's along K. Trips that are left over
    run as they were written. Needs `--tile-cpu-lower-threads` first.

    ```text
    scf.for %step in [0, 4)
      tile.parallel (%i, %k) in (128, 32)  a[i, k] = A[i, step * 32 + k]
      tile.parallel (%k, %j) in (32, 128)  b[k, j] = B[step * 32 + k, j]
      tile.gemm %a, %b, %c
    ```

    becomes

    ```text
    scf.for %run in [0, 2)
      tile.parallel (%i, %k) in (128, 64)  a_deep[i, k] = A[i, run * 64 + k]
      tile.parallel (%k, %j) in (64, 128)  b_deep[k, j] = B[run * 64 + k, j]
      tile.gemm %a_deep, %b_deep, %c
    ```
  }];
}

def LowerGemm : Tile_Pass<"tile-cpu-lower-gemm"> {
  let summary = "Turn each GEMM into packing and register-blocked micro-kernels";
  let description = [{
    B is packed into panels, and narrow operands are widened or grouped for the
    target's dot-product instruction. A GEMM in a loop prefetches what the next trip
    will copy. One that always clears C, or follows a fill of it with zero, never
    reads it. Needs `--tile-expand-collectives` and `--tile-cpu-lower-threads` first.

    ```text
    tile.gemm %a, %b, %c
    ```

    becomes, for AVX2 and float32,

    ```text
    tile.parallel (%k, %j)  b_panels[j / 16, k, j % 16] = b[k, j]
    for each panel, for each 6 rows of c
      for each k: 12 vector accumulators += broadcast(a[row, k]) * b_panels[panel, k]
      c += the accumulators
    ```
  }];
}

def FuseLoops : Tile_Pass<"tile-cpu-fuse-loops"> {
  let summary = "Fuse parallel loops that share data";
  let description = [{
    ```mlir
    tile.parallel (%i) in (64) { line[i] = X[i] }
    tile.parallel (%i) in (64) { Y[i] = line[i] }
    ```
    becomes
    ```mlir
    tile.parallel (%i) in (64) { line[i] = X[i];  Y[i] = line[i] }
    ```
    Loops with the same extents fuse whole, and loops over long rows by rows, where
    each iteration depends only on the matching one.

    Runs after `--tile-mark-parameters`, which says what may alias, and after
    `--tile-cpu-lower-threads`: a kernel with a barrier is left alone.
  }];
}

def ElideTiles : Tile_Pass<"tile-cpu-elide-tiles"> {
  let summary = "Forward stores to loads, and shrink or remove tiles";
  let description = [{
    ```mlir
    %line = tile.alloc : memref<64xf32, #fragment>
    tile.parallel (%i) in (64) { line[i] = X[i];  Y[i] = line[i] }
    ```
    becomes
    ```mlir
    tile.parallel (%i) in (64) { Y[i] = X[i] }
    ```
    After fusion many tiles are never read, or need only one row at a time.

    Runs after `--tile-cpu-lower-threads`: a kernel with a barrier is left alone.
  }];
}

def PrefetchRows : Tile_Pass<"tile-cpu-prefetch-rows"> {
  let summary = "Prefetch the next row during later passes over this one";
  let description = [{
    ```mlir
    tile.parallel (%j) in (512) { row[j] = X[bx, j] }
    tile.parallel (%j) in (512) { row[j] = exp(row[j]) }
    ```
    becomes
    ```mlir
    tile.parallel (%j) in (512) { row[j] = X[bx, j] }
    tile.parallel (%j) in (512) { tile_machine.prefetch X[bx + 1, j];  row[j] = ... }
    ```
    This overlaps a row kernel's reads with its arithmetic.

    Runs after `--tile-cpu-fuse-loops`, which brings the passes over a row together.
  }];
}

def Transpose : Tile_Pass<"tile-cpu-transpose"> {
  let summary = "Transpose squares in registers";
  let description = [{
    ```mlir
    tile.parallel (%i, %j) in (64, 64) { Y[j, i] = X[i, j] }
    ```
    becomes
    ```mlir
    scf.for %i = 0 to 8 { scf.for %j = 0 to 8 {
      %row0 ... %row7 = tile_machine.read %X[...] -> vector<8xf32>
      %column0 ... %column7 = vector.shuffle ...
      tile_machine.write %column0, %Y[...]  ...
    } }
    ```
    Applies to a loop that reads along one dimension and writes along the other.

    Runs after `--tile-guard-accesses`, since it takes only accesses that are
    `in_bounds`, and before `--tile-cpu-strip-mine`.
  }];
}

def StreamWrites : Tile_Pass<"tile-cpu-stream-writes"> {
  let summary = "Write large outputs without reading their cache lines";
  let description = [{
    ```mlir
    scf.for %step { tile_machine.write %x, %Y[%step * 8] : vector<8xf32> }
    ```
    becomes
    ```mlir
    scf.for %step {
      scf.if %is_large_and_aligned { tile_machine.write %x, %Y[...] aligned streaming }
      else { tile_machine.write %x, %Y[...] }
    }
    ```
    Applies to aligned runs of vectors in a tensor of 16 MiB or more that the kernel
    does not read.

    Runs after `--tile-cpu-vectorize`, and only for a target with AVX2.
  }];
}

#endif // TILE_CPU_PASSES_TD
