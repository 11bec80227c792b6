//===- Passes.td - Passes that refuse wrong programs -------*- tablegen -*-===//

#ifndef TILE_CHECKS_PASSES_TD
#define TILE_CHECKS_PASSES_TD

include "Tile/Utils/PassBase.td"

def CheckMBarriers : Tile_Pass<"tile-check-mbarriers"> {
  let summary = "Refuse misuse of memory barriers";
  let description = [{
    ```mlir
    tile.mbarriers %full arrivals [128, 128]
    tile.mbarrier_wait %full[%two] parity(%zero)
    ```
    gives
    ```text
    error: there is no barrier 2 in full, which has 2
    ```
    It also refuses a barrier that nothing declares, any other use of a tile of
    barriers, and barriers in a kernel with a `tile.grid_barrier`.

    Runs after `--tile-inline-calls`.
  }];
}

def CheckOps : Tile_Pass<"tile-check-ops"> {
  let summary = "Refuse ops and types that programs cannot hold";
  let description = [{
    ```mlir
    %buffer = memref.alloc() : memref<8xf32>
    ```
    is refused:
    ```text
    error: 'memref.alloc' op cannot appear in a tile program
    ```
    A program is one block of `tile`, `arith`, `math` and `scf` ops on scalars.
    Outside its kernels it only computes sizes, and it returns only tensors from
    `tile.empty`.

    Runs after `--tile-inline-calls`, since a call is refused too.
  }];
}

def CheckWaits : Tile_Pass<"tile-check-waits"> {
  let summary = "Refuse a loop that waits for another thread by plain loads";
  let description = [{
    ```mlir
    scf.while : () -> () {
      %flag = tile.load %Flag[%zero] : memref<1xi32>
      %is_clear = arith.cmpi eq, %flag, %zero : i32
      scf.condition(%is_clear)
    } do {
      scf.yield
    }
    ```
    is refused if the kernel writes `Flag` later, or in another block:
    ```text
    error: this loop waits for another thread to change Flag, but a plain read may
    never see that
    ```
    A compiler may read the flag once, or drop the loop, so this pass runs before
    any canonicalization.
  }];
}

def CheckBarriers : Tile_Pass<"tile-check-barriers"> {
  let summary = "Refuse barriers that some of their threads never reach";
  let description = [{
    ```mlir
    tile.kernel (%bx) in (1) threads(64) {
      scf.if %thread_is_below_32 {
        tile.barrier
    ```
    is refused:
    ```text
    error: this barrier waits for all 64 threads of the block, but thread 32 never
    reaches it
    ```
    Follows each thread of the first block through the conditions around a
    barrier. A condition that depends on data proves nothing.

    Runs after `--tile-inline-calls`, and before `--tile-lower-early-exits`: a
    thread that has exited is not waited for, and only `tile.leave` tells an exit
    from a branch.
  }];
}

def CheckThreads : Tile_Pass<"tile-check-threads"> {
  let summary = "Refuse results that depend on threads that nobody chose";
  let description = [{
    ```mlir
    tile.kernel (%bx) in (4) threads(128) {
      %old = tile.atomic add %one, %Total[]
    } {tile.any_threads}
    ```
    is refused:
    ```text
    error: this depends on the number of threads, which the launch leaves open
    ```
    In a kernel with `tile.any_threads`, a write is an error if a block of one
    thread could make another.

    Runs after `--tile-lower-block-atomics`, which settles the updates that a block
    makes once.
  }];
}

def CheckBounds : Tile_Pass<"tile-check-bounds"> {
  let summary = "Refuse indices that provably leave their tile";
  let description = [{
    ```mlir
    %line = tile.alloc : memref<4xi32, #shared>
    tile.store %x, %line[%c4]
    ```
    is refused:
    ```text
    error: index 4 is out of bounds for dimension 0 of line, which is 4
    ```
    An index is refused if it is always outside, or is so in an iteration that
    runs whenever its neighbour does. A slice may hang over the edge along its own
    dimensions. Global tensors follow the bounds rule, so only tiles are checked.
    A fragment that only parallel loops of one size use, element for element, takes
    that size instead.

    Runs after `--tile-lower-early-exits`, so that all that can skip an access is a
    condition around it.
  }];
}

def CheckRaces : Tile_Pass<"tile-check-races"> {
  let summary = "Refuse parallel loops and grids that provably race";
  let description = [{
    ```mlir
    tile.parallel (%i) in (4) {
      tile.store %i, %X[%bx]
    }
    ```
    is refused:
    ```text
    error: iterations (i=0) and (i=1) of this parallel loop store different values in
    the same element of X
    ```
    A loop is refused only with two iterations to show: they store different
    values in one element, both update it, or one reads what the other changes.
    So is a grid with two such blocks, unless its atomics could order them, and a
    store with two such threads. Sizes that are known only at run time may be large.

    Runs after `--tile-lower-reducers` and `--tile-privatize-fragments`, which
    rewrite the stores that only look like races, and after
    `--tile-lower-early-exits`.
  }];
}

def CheckInitialized : Tile_Pass<"tile-check-initialized"> {
  let summary = "Zero the storage whose first use reads it, and warn";
  let description = [{
    ```mlir
    %total = tile.alloc : memref<4xi32, #fragment>
    tile.copy %X to %total atomic(add)
    ```
    becomes, with a warning,
    ```mlir
    %total = tile.alloc : memref<4xi32, #fragment>
    tile.fill %total, %zero
    tile.copy %X to %total atomic(add)
    ```
    A tile gets a `tile.fill`, and an output or a workspace a kernel of its own. A
    read under a condition is spared if an earlier trip could have written.

    Runs after `--tile-resolve-signature`, which marks outputs and workspace, and
    after `--tile-lower-early-exits`.
  }];
}

def CheckMapped : Pass<"tile-check-mapped", "::mlir::ModuleOp"> {
  let summary = "Check that only mapped IR is left";
  let description = [{
    ```mlir
    tile.kernel (%bx) in (1) threads(32) {
    ```
    is refused:
    ```text
    error: 'tile.kernel' op is not mapped IR for a CPU
    ```
    Reports each op outside the closed set that both back ends of the module's
    target convert, which `mapped-ir.md` lists. It changes nothing.

    Runs after every other pass of `--tile-map`.
  }];
  let options = [Option<"printsRules", "print-rules", "bool", "false",
                        "Print the closed set, as a table in Markdown">];
  let dependentDialects = ["::mlir::tile::NVIDIADialect",
                           "::mlir::tile::TileDialect"];
}

#endif // TILE_CHECKS_PASSES_TD
