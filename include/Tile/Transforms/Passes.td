//===- Passes.td - Passes that every target runs -----------*- tablegen -*-===//

#ifndef TILE_TRANSFORMS_PASSES_TD
#define TILE_TRANSFORMS_PASSES_TD

include "Tile/Utils/PassBase.td"

def SetTarget : Pass<"tile-set-target", "::mlir::ModuleOp"> {
  let summary = "Record the target on the module";
  let description = [{
    ```mlir
    module {
    ```
    becomes, with `target=cuda`,
    ```mlir
    module attributes {tile.target = #tile.target<kind = cuda, arch = "sm_80">} {
    ```
    Later passes read this attribute. A CPU's name is turned into the features that
    the lowering may use. Those of sm_90a are `wgmma`, `tma`, `tma-store`,
    `specialize`, `overlap`, `ping-pong`, `persistent` and `multicast`.

    Needs no earlier pass.
  }];
  let options = [
    Option<"target", "target", "std::string", "\"c\"", "c, llvm, cuda or nvvm">,
    Option<"arch", "arch", "std::string", "\"\"",
           "The GPU architecture; sm_80 by default">,
    Option<"cpu", "cpu", "std::string", "\"\"",
           "native, or an x86-64 CPU as LLVM names it; portable by default">,
    Option<"disable", "disable", "std::string", "\"\"",
           "Features of sm_90a to leave unused, with commas between them">,
  ];
  let dependentDialects = ["::mlir::tile::TileDialect"];
}

def InlineCalls : Tile_Pass<"tile-inline-calls"> {
  let summary = "Inline the calls to programs and within them";
  let description = [{
    ```mlir
    func.func private @clear(%X: memref<8xf32>) { tile.kernel ... }
    func.func @main(%A: memref<8xf32>) { call @clear(%A) }
    ```
    becomes
    ```mlir
    func.func @main(%A: memref<8xf32>) { tile.kernel ... }
    ```
    A function that calls a program becomes a program itself, and the callee's
    `tile.empty` tensors become its own. Of the callees, only public programs stay.

    Needs no earlier pass.
  }];
}

def ApplyThreadMaps : Tile_Pass<"tile-apply-thread-maps"> {
  let summary = "Give the layouts that authors choose their meaning";
  let description = [{
    Spreads each `tile.thread_map` to the fragments and loops that are paired with
    its own. A loop that has a map and depends on its thread is written out for
    each thread, so every target gives the same result.

    ```mlir
    tile.thread_map %held over [16] { tile.owner 15 - %i }
    tile.parallel (%i) in (16) { %own[] += %held[%i] }
    ```
    becomes
    ```mlir
    scf.for %i = 0 to 16 { scf.if (thread == 15 - %i) { %own[] += %held[%i] } }
    ```
    So is a loop whose iterations update one element, if its map gives all of those
    to one thread. Where they differ only in some dimensions, those become serial
    loops instead. Any other map becomes a `#tile.layout` if one can say it, and is otherwise
    dropped. Runs after `--tile-lower-reducers`, and before any pass that folds or
    moves code.
  }];
}

def SplitKernels : Tile_Pass<"tile-split-kernels"> {
  let summary = "Turn each grid barrier into the end of one launch and the start of another";
  let description = [{
    ```mlir
    tile.kernel {
      tile.fill %a, %x
      tile.grid_barrier
      tile.copy %a to %B
    }
    ```
    becomes
    ```mlir
    %kept = tile.empty
    tile.kernel { tile.fill %a, %x;  tile.copy %a to %kept[%bx] }
    tile.kernel { tile.copy %kept[%bx] to %a;  tile.copy %a to %B }
    ```
    Tiles and values that are needed on both sides pass through workspace. So
    the blocks need not all be running at once, as they never are on a CPU.
    Loops of constant length around a barrier are unrolled first.

    If a barrier is left inside a loop or a branch, the kernel stays whole. Its
    blocks then wait on a counter in workspace, and it becomes `tile.cooperative`.

    Runs after `--tile-check-ops`, and before `--tile-resolve-signature` turns its
    workspace into parameters.
  }];
}

def PrivatizeFragments : Tile_Pass<"tile-privatize-fragments"> {
  let summary = "Give each thread its own copy of a fragment that it uses alone";
  let description = [{
    ```mlir
    %own = tile.alloc : memref<1xi32, #fragment>
    tile.store %thread, %own[%c0]
    ```
    becomes
    ```mlir
    %own = tile.alloc : memref<1xi32, #local>
    tile.store %thread, %own[%c0]
    ```
    A fragment becomes a local tile if only loads, stores and fills outside
    `tile.parallel` touch it, at indices that all threads agree on, and threads
    may write different things. One that single threads write stays the block's.

    A parallel loop gets a local tile in place of a small fragment, if each
    iteration reads only what it has set and nothing later reads what they leave.

    Runs after `--tile-lower-early-exits`, and before `--tile-check-races`, which
    would take such a fragment for a race.
  }];
}

def LowerDynamicTiles : Tile_Pass<"tile-lower-dynamic-tiles"> {
  let summary = "Hold each shared tile of run-time shape in a static one";
  let description = [{
    ```mlir
    %table = tile.alloc_dynamic sizes(%n) : memref<?xf32, #shared>
    ```
    becomes, on a CPU,
    ```mlir
    tile_machine.assume %n <= 65536
    %room = tile.alloc : memref<65536xf32, #shared>
    %table = tile.view %room sizes(%n) : ... to memref<?xf32, #shared>
    ```
    On a GPU, `--tile-gpu-allocate-shared` gives the room its size, from what the
    other tiles leave. A tile whose shape has a bound takes no more than that.

    Runs after the checks, which must see the tile's own shape.
  }];
}

def LowerBlockAtomics : Tile_Pass<"tile-lower-block-atomics"> {
  let summary = "Settle whether each thread or the block makes an update";
  let description = [{
    ```mlir
    tile.accumulate add %x, %Total[] by(block)
    ```
    becomes
    ```mlir
    tile.parallel (%i) in (1) {
      tile.accumulate add %x, %Total[]
    }
    ```
    Each `by` of a `tile.atomic` or a `tile.accumulate` is obeyed, or is an error.
    Runs after `--tile-lower-early-exits`.
  }];
}

def LowerBlockVotes : Tile_Pass<"tile-lower-block-votes"> {
  let summary = "Turn a block's votes into barriers";
  let description = [{
    ```mlir
    %n = tile.block_vote count %found
    ```
    becomes `tile_machine.barrier_vote %found count` on a GPU, and on a CPU
    ```mlir
    tile.fill %votes, %zero
    tile.accumulate add %one_if_found, %votes[]
    tile.barrier
    %n = tile.load %votes[]
    ```
    Runs after `--tile-set-target`.
  }];
}

def RaisePartitions : Tile_Pass<"tile-raise-partitions"> {
  let summary = "Turn conditions that pick a range of warps into partitions";
  let description = [{
    ```mlir
    scf.if %thread_below_64 { ... } else { ... }
    ```
    becomes, in a block of 96 threads,
    ```mlir
    tile.partition warps(0 to 2) { ... }
    tile.partition warps(2 to 3) { ... }
    ```
    A part of the condition on which all threads agree stays, inside the
    partition. Where threads signal each other, any other branch on the thread
    goes into a partition of the warps that may take it, so that a barrier in it
    does not wait for the warps that it signals.

    Runs after `--tile-lower-early-exits`. Later passes take no condition for a
    partition.
  }];
}

def LowerEarlyExits : Tile_Pass<"tile-lower-early-exits"> {
  let summary = "Turn break, continue and thread exit into conditions";
  let description = [{
    ```mlir
    tile.block %done {
      scf.for %i = %c0 to %n {
        scf.if %found { tile.leave %done }
        work
      }
    }
    ```
    becomes
    ```mlir
    %going = true
    scf.while (%going and %i < %n) {
      scf.if %found { %going = false }
      scf.if %going { work }
    }
    ```
    What follows a `tile.leave` moves under an `scf.if`, and a loop that may be
    left becomes an `scf.while`.

    Runs after `--tile-check-barriers`, which needs the `tile.leave`.
  }];
}

def LowerSubByteTypes : Tile_Pass<"tile-lower-sub-byte-types"> {
  let summary = "Hold values and buffers of 4 bits in bytes";
  let description = [{
    A tensor of `i4`, `ui4` or `f4E2M1FN` becomes one of `ui8`, with its last
    dimension halved and `tile.packed`. A tile or a workspace gives each element
    a byte of `i8`, `ui8` or `f8E4M3FN`, unless a view shows its bits.

    ```mlir
    %x = tile.load %Q[%i] : memref<64xui4>
    tile.store %x, %codes[%i] : memref<64xui4, #tile.scope<shared>>
    ```
    becomes
    ```mlir
    %byte = tile.load %Q[%i / 2] : memref<32xui8>
    %x = %byte >> (%i % 2 * 4) & 15
    tile.store %x, %codes[%i] : memref<64xui8, #tile.scope<shared>>
    ```
    A store to half a byte becomes two atomics, so that the other half loses no
    update. A copy or a fill of whole bytes stores them plainly.

    Runs after `--tile-resolve-signature`, and after the checks, so that they see
    the author's elements.
  }];
}

def LimitUnrolling : Tile_Pass<"tile-limit-unrolling"> {
  let summary = "Drop the unrolling hints that would make the code too long";
  let description = [{
    ```mlir
    scf.for %i = 0 to 4096 {
      scf.for %j = 0 to 64 { work } {tile.unroll}
    } {tile.unroll}
    ```
    becomes
    ```mlir
    scf.for %i = 0 to 4096 {
      scf.for %j = 0 to 64 { work } {tile.unroll}
    }
    ```
    Inner loops keep theirs first, up to about 4,000 ops on a CPU and 32,000 on
    a GPU.

    Runs after `--tile-set-target` and `--tile-expand-collectives`, so that it
    counts the ops that will be repeated.
  }];
}

def ExpandCollectives : Tile_Pass<"tile-expand-collectives"> {
  let summary = "Write copies, fills, reductions and scans as loops";
  let description = [{
    ```mlir
    tile.copy %rows to %a
    ```
    becomes
    ```mlir
    tile.parallel (%i, %j) in (32, 64) {
      %x = tile.load %Q[%top + %i, %j]
      tile.store %x, %a[%i, %j]
    }
    ```
    A reduction becomes `tile.accumulate` on its destination, or on a tile of `f32` if it sums
    narrow floats. A `tile.gemm` stays, with its operands staged in tiles, unless it
    is one thread's own.

    Runs after `--tile-resolve-signature`, which gives dynamic tensors their sizes.
  }];
}

def InsertBarriers : Tile_Pass<"tile-insert-barriers"> {
  let summary = "Order a block's accesses to shared and global memory";
  let description = [{
    ```mlir
    tile.store %x, %ring[%thread]
    %y = tile.load %ring[%next]
    ```
    becomes
    ```mlir
    tile.store %x, %ring[%thread]
    tile.barrier
    %y = tile.load %ring[%next]
    ```
    Puts a barrier between two accesses of which one writes, unless they provably
    touch different elements or belong to one thread. That includes accesses in
    different trips of a loop.

    Runs after `--tile-mark-parameters`, which says what may alias. On a GPU it also
    runs after `--tile-gpu-allocate-shared`, since two tiles may have the same
    bytes.
  }];
}

def GuardAccesses : Tile_Pass<"tile-guard-accesses"> {
  let summary = "Spell out the bounds rule";
  let description = [{
    ```mlir
    tile.store %x, %X[%i] : memref<100xf32>
    ```
    becomes, where `%i` is known only to be non-negative,
    ```mlir
    scf.if %i < 100 {
      tile.store %x, %X[%i] in_bounds : memref<100xf32>
    }
    ```
    Each access to a global tensor becomes `in_bounds`, under an `scf.if` for each
    dimension in which that is not proven. A read that is skipped gives zero.

    Runs after `--tile-resolve-signature`, which gives dynamic tensors their sizes,
    and after `--tile-expand-collectives`.
  }];
  let options = [
    Option<"tiles", "tiles", "bool", "false",
           "Apply the rule to tiles instead, as the CPU lowering does">,
  ];
}

def SimplifyIndices : Tile_Pass<"tile-simplify-indices"> {
  let summary = "Simplify integers whose range is known";
  let description = [{
    ```mlir
    tile.parallel (%i) in (64) {
      %row = arith.floordivsi %i, %c4
      %inside = arith.cmpi slt, %row, %c16
    ```
    becomes
    ```mlir
    tile.parallel (%i) in (64) {
      %row = arith.divsi %i, %c4
      %inside = arith.constant true
    ```
    Decides comparisons, and with them guards. Floor division of a non-negative
    number becomes plain division.

    Needs no earlier pass. `--canonicalize` then removes the branches that it
    decided.
  }];
}

def FlattenAccesses : Tile_Pass<"tile-flatten-accesses"> {
  let summary = "Turn indices into offsets";
  let description = [{
    ```mlir
    %x = tile.load %X[%i, %j] in_bounds : memref<4x7xf32>
    ```
    becomes
    ```mlir
    %x = tile_machine.read %X[%i * 7 + %j] : memref<4x7xf32> -> f32
    ```
    `tile.load` becomes `tile_machine.read`, `tile.store` becomes `tile_machine.write`,
    and `tile.atomic` and `tile.accumulate` become `tile_machine.update`. An offset has 64 bits where 32 might overflow.

    Runs after `--tile-resolve-signature` and `--tile-guard-accesses`: an offset
    cannot be checked in each dimension.
  }];
}

def MarkNoWrap : Tile_Pass<"tile-mark-no-wrap"> {
  let summary = "Mark integer arithmetic that cannot overflow";
  let description = [{
    ```mlir
    tile.kernel (%bx) in (4) {
      %row = arith.muli %bx, %c7 : i32
    ```
    becomes
    ```mlir
    tile.kernel (%bx) in (4) {
      %row = arith.muli %bx, %c7 overflow<nsw> : i32
    ```
    The mark lets C use its plain signed operators. It may rest on the conditions
    around an op, so no code moves after this pass.

    Runs after `--tile-flatten-accesses`, and before kernels are outlined, while
    block and thread indices have their ranges.
  }];
}

def JoinBarriers : Tile_Pass<"tile-join-barriers"> {
  let summary = "Make one barrier of those that the roles of a block each come to";
  let description = [{
    ```mlir
    scf.if %is_producer {
      tile.barrier
    } else {
      tile.barrier
    }
    ```
    becomes, in a block of 256 threads,
    ```mlir
    scf.if %is_producer {
      tile.barrier id(1) threads(256)
    } else {
      tile.barrier id(1) threads(256)
    }
    ```
    Each role must be a range of whole warps, and together they must be the block.

    Runs after `--tile-inline-calls`, and before `--tile-check-barriers`.
  }];
}

def SinkVariables : Tile_Pass<"tile-sink-variables"> {
  let summary = "Move a local tile into each of the roles that use it";
  let description = [{
    ```mlir
    %trip = tile.alloc : memref<i32, #tile.scope<local>>
    tile.store %zero, %trip[]
    scf.if %is_producer {
      // Use %trip.
    ```
    becomes, in a kernel whose threads signal each other,
    ```mlir
    scf.if %is_producer {
      %trip = tile.alloc : memref<i32, #tile.scope<local>>
      tile.store %zero, %trip[]
    ```
    Later passes then see that the role's threads agree on its value.

    Runs after `--tile-inline-calls`.
  }];
}

def LegalizeHardware : Tile_Pass<"tile-legalize-hardware",
                                 ["::mlir::tile::NVIDIADialect"]> {
  let summary = "Give explicit hardware that the target lacks its portable form";
  let description = [{
    ```mlir
    tile.set_max_registers 24
    tile.tma_copy %rows to %a on %full[%stage]
    ```
    becomes, on any target but sm_90a,
    ```mlir
    tile.barrier
    tile.copy %rows to %a no_tma
    tile.barrier
    ```
    A `tile.cp_async` becomes a loop of element copies, which on a GPU are
    asynchronous unless the kernel has a pipelined loop. Declarations of memory
    barriers move to the start of their kernel.

    Runs after `--tile-set-target` and the checks.
  }];
}

def SerializePipelines : Tile_Pass<"tile-serialize-pipelines"> {
  let summary = "Run pipelined loops one trip after another";
  let description = [{
    ```mlir
    tile.pipelined %k = %c0 to %n stages(3) : i32 {
    ```
    becomes
    ```mlir
    scf.for %k = %c0 to %n step %c1 : i32 {
    ```
    Both give the same results.

    Needs no earlier pass.
  }];
}

def WidenCounters : Tile_Pass<"tile-widen-counters"> {
  let summary = "Count in 64 bits where a step could overflow a loop counter";
  let description = [{
    ```mlir
    scf.for %i = %c0 to %n step %c128 : i32 {
    ```
    becomes
    ```mlir
    scf.for %wide = %c0_i64 to %n_i64 step %c128_i64 : i64 {
      %i = arith.trunci %wide : i64 to i32
    ```
    The body still sees the counter in its own type.

    Runs after `--tile-resolve-signature`, which bounds the dynamic sizes.
  }];
}

def LowerReducers : Tile_Pass<"tile-lower-reducers"> {
  let summary = "Turn the updates of reducers into contributions";
  let description = [{
    ```mlir
    tile.reducer add %total
    tile.reducer_init %total
    tile.parallel (%i) in (64) {
      %old = tile.load %total[]
      %new = arith.addf %old, %x
      tile.store %new, %total[]
    }
    tile.reducer_finalize %total
    ```
    becomes
    ```mlir
    tile.fill %total, %zero
    tile.parallel (%i) in (64) {
      tile.accumulate add %x, %total[]
    }
    ```
    Runs on the IR as its author wrote it, before canonicalization.
  }];
}

def WidenAccumulators : Tile_Pass<"tile-widen-accumulators"> {
  let summary = "Sum contributions to a fragment of narrow floats in f32";
  let description = [{
    ```mlir
    tile.parallel { tile.accumulate add %x, %total[] : memref<bf16> }
    ```
    becomes
    ```mlir
    tile.copy %total to %wide
    tile.parallel { tile.accumulate add %y, %wide[] : memref<f32> }
    tile.copy %wide to %total
    ```
    so that a run of contributions is rounded once. Runs after
    `--tile-lower-early-exits`.
  }];
}

#endif // TILE_TRANSFORMS_PASSES_TD
