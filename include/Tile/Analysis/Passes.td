//===- Passes.td - Print what the analyses know ------------*- tablegen -*-===//

#ifndef TILE_ANALYSIS_PASSES_TD
#define TILE_ANALYSIS_PASSES_TD

include "mlir/Pass/PassBase.td"

// Prints to standard error, and changes nothing. No lowering runs one.
class Print_Pass<string flag> : Pass<flag, "::mlir::ModuleOp">;

def PrintIndices : Print_Pass<"tile-print-indices"> {
  let summary = "Print the linear form, range and divisibility of named integers";
  let description = [{
    ```mlir
    tile.parallel (%i) in (64) {
      %at = arith.muli %i, %c4 : i32
      %inside = arith.cmpi slt, %at, %c256 : i32
    ```
    prints
    ```text
    i = i, in [0, 63]
    at = 4 * i, in [0, 252], a multiple of 4
    inside is always true
    ```
    Needs no earlier pass.
  }];
}

def PrintProgressions : Print_Pass<"tile-print-progressions"> {
  let summary = "Print the start and step of named counters";
  let description = [{
    ```mlir
    scf.for %i = %tx to %n step %c256 : i32 {
    ```
    prints
    ```text
    i starts at tx, and steps by a multiple of 256
    ```
    Needs no earlier pass.
  }];
}

def PrintLanes : Print_Pass<"tile-print-lanes"> {
  let summary = "Print how values and accesses change along each parallel loop";
  let description = [{
    Follows the last coordinate of each `tile.parallel`.

    ```mlir
    tile.parallel (%j) in (64) {
      %even = arith.muli %j, %c2 : i32
      %x = tile.load %X[%even] : memref<128xf32>
    ```
    prints
    ```text
    along j:
      even has stride 2
      x has no stride
      tile.load x is scattered
    ```
    Needs no earlier pass.
  }];
  let options = [
    Option<"width", "width", "unsigned", "8",
           "The number of aligned lanes, or 0 for any run of iterations">,
  ];
}

def PrintUniformity : Print_Pass<"tile-print-uniformity"> {
  let summary = "Print which named values differ between threads";
  let description = [{
    ```mlir
    %tx = tile.thread_id 0
    %first = arith.cmpi eq, %tx, %c0 : i32
    scf.if %first {
      %x = tile.load %X[%bx] : memref<8xf32>
    ```
    prints
    ```text
    tx is varying
    first is varying
    x is uniform, in a divergent region, in thread 0 alone
    ```
    Needs no earlier pass.
  }];
}

def PrintInputs : Print_Pass<"tile-print-inputs"> {
  let summary = "Print whether named values can be computed before their region";
  let description = [{
    A value is *invariant* in the op around it if it follows from what is outside,
    *recomputable* if it also takes that op's counters, and *repeatable* if it also
    reads memory that the op does not write. Any other is *pinned*.

    ```mlir
    tile.parallel (%i) in (64) {
      %at = arith.addi %i, %bx : i32
    ```
    prints
    ```text
    at is recomputable, from i, bx
    ```
    Needs no earlier pass.
  }];
}

def PrintEvaluation : Print_Pass<"tile-print-evaluation"> {
  let summary = "Print the named integers of one thread of the first block";
  let description = [{
    Every loop is on its first trip. Symbols are numbered as they appear.

    ```mlir
    %tx = tile.thread_id 0
    %at = arith.addi %n, %tx : i32
    ```
    with `thread=3` prints
    ```text
    tx = 3
    at = s0 + 3
    ```
    Needs no earlier pass.
  }];
  let options = [
    Option<"thread", "thread", "unsigned", "0", "The thread's number in its block">,
  ];
}

def PrintAccesses : Print_Pass<"tile-print-accesses"> {
  let summary = "Print each access, and how those that conflict can overlap";
  let description = [{
    ```mlir
    tile.parallel (%i) in (64) {
      %x = tile.load %X[%i] : memref<64xf32>
      tile.store %x, %X[%i] : memref<64xf32> loc("back")
    ```
    prints
    ```text
    tile.load x reads X
    tile.store back writes X
    tile.load x and tile.store back overlap only within an iteration
    ```
    Needs no earlier pass. Two tensors can alias only after `--tile-mark-parameters`.
  }];
}

def PrintHazards : Print_Pass<"tile-print-hazards"> {
  let summary = "Print which accesses that conflict need a barrier between them";
  let description = [{
    It ignores the barriers that are there. Accesses in one serial loop are also
    compared across its trips.

    ```mlir
    tile.store %x, %ring[%tx] : memref<32xf32, #shared> loc("put")
    %y = tile.load %ring[%next] : memref<32xf32, #shared>
    ```
    prints
    ```text
    tile.store put, then tile.load y: a hazard
    ```
    Needs `--cse`, to tell threads apart by their one `tile.thread_id`, and
    `--tile-set-target` for the answers of a GPU.
  }];
}

def PrintExclusive : Print_Pass<"tile-print-exclusive"> {
  let summary = "Print which tensors each thread of a kernel has to itself";
  let description = [{
    ```mlir
    %x = tile_machine.read %X[%bx : i32] : memref<8xi32> -> i32
    %old = tile_machine.update add %x, %Sum[%x : i32] : i32, memref<8xi32>
    ```
    prints
    ```text
    X is exclusive
    Sum is shared
    ```
    Needs `--tile-mark-parameters` and `--tile-flatten-accesses`.
  }];
}

def PrintInPlace : Print_Pass<"tile-print-in-place"> {
  let summary = "Print which inputs each output may be passed in place of";
  let description = [{
    ```mlir
    tile.parallel (%i) in (64) {
      %x = tile.load %X[%i] : memref<64xf32>
      tile.store %x, %Y[%i] : memref<64xf32>
    ```
    prints
    ```text
    Y may be X
    ```
    Needs `--tile-expand-collectives`, since only accesses to elements are compared.
  }];
}

def PrintReductions : Print_Pass<"tile-print-reductions"> {
  let summary = "Print which contributions a parallel loop may keep as partial results";
  let description = [{
    ```mlir
    tile.parallel (%i) in (64) {
      tile.accumulate add %i, %Total[] : memref<i32> loc("sum")
    ```
    prints
    ```text
    tile.accumulate sum is a reduction over its loop
    ```
    Needs `--canonicalize`, if contributions are written as `tile.atomic`.
  }];
}

def PrintPartitions : Print_Pass<"tile-print-partitions"> {
  let summary = "Print which threads run each region";
  let description = [{
    ```mlir
    tile.partition warps(1 to 3) {
      scf.if %thread_is_below_40 {
      } loc("early")
    } loc("role")
    ```
    prints
    ```text
    region 0 of tile.partition role: threads 32 to 95 together
    region 0 of scf.if early: at most 8 threads, from 32 to 39
    ```
    Needs `--tile-raise-partitions`, if partitions are written as conditions.
  }];
}

def PrintWaitLoops : Print_Pass<"tile-print-wait-loops"> {
  let summary = "Print the writes that each polling loop may wait for";
  let description = [{
    ```mlir
    scf.while : () -> () {
      %seen = tile.atomic or %c0, %Flag[] order(acquire) : memref<i32>
      // Another trip if %seen is zero.
    }
    %set = tile.atomic exchange %c1, %Flag[] order(release) : memref<i32>
    ```
    prints
    ```text
    tile.atomic seen waits for tile.atomic set, in any block
    ```
    Needs `--tile-lower-early-exits`.
  }];
}

def PrintSignals : Print_Pass<"tile-print-signals"> {
  let summary = "Print where a block's threads wait for each other";
  let description = [{
    ```mlir
    tile.partition warps(0 to 1) { tile.barrier id(1) threads(64) } loc("a")
    tile.partition warps(1 to 2) { tile.barrier id(1) threads(64) } loc("b")
    ```
    prints
    ```text
    a handoff from tile.partition a to tile.partition b
    warps run apart
    ```
    Needs `--tile-lower-early-exits`.
  }];
}

def PrintSources : Print_Pass<"tile-print-sources"> {
  let summary = "Print the reads of tensors that each write certainly depends on";
  let description = [{
    For the first element that the first thread of the first block writes.

    ```mlir
    tile.copy %X to %a : memref<8xf32> to memref<8xf32, #shared> loc("in")
    tile.copy %a to %Y : memref<8xf32, #shared> to memref<8xf32> loc("out")
    ```
    prints
    ```text
    tile.copy in comes from X (tile.copy in)
    tile.copy out comes from X (tile.copy in)
    ```
    Needs no earlier pass.
  }];
}

#endif // TILE_ANALYSIS_PASSES_TD
