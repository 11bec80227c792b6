//===- Passes.td - Passes that refuse wrong programs -------*- tablegen -*-===//

#ifndef TILE_CHECKS_PASSES_TD
#define TILE_CHECKS_PASSES_TD

include "Tile/Utils/PassBase.td"

def CheckOps : Tile_Pass<"tile-check-ops"> {
  let summary = "Refuse ops and types that programs cannot hold";
  let description = [{
    A program is one block of `tile`, `arith`, `math` and `scf` ops on scalars.
    Outside its kernels it only computes sizes, and it returns only tensors from
    `tile.empty`.
  }];
}

def CheckBarriers : Tile_Pass<"tile-check-barriers"> {
  let summary = "Refuse barriers that some of their threads never reach";
  let description = [{
    Follows each thread of the first block through the conditions around a
    barrier. A condition that depends on data proves nothing.
  }];
}

def CheckThreads : Tile_Pass<"tile-check-threads"> {
  let summary = "Refuse results that depend on threads that nobody chose";
  let description = [{
    In a kernel with `tile.any_threads`, a write is an error if a block of one
    thread could make another.
  }];
}

def CheckBounds : Tile_Pass<"tile-check-bounds"> {
  let summary = "Refuse indices that provably leave their tile";
  let description = [{
    An index is refused if it is always outside, or is so in an iteration that
    runs whenever its neighbour does. A slice may hang over the edge along its own
    dimensions. Global tensors follow the bounds rule, so only tiles are checked.
    A fragment that only parallel loops of one size use, element for element, takes
    that size instead.
  }];
}

def CheckRaces : Tile_Pass<"tile-check-races"> {
  let summary = "Refuse parallel loops and grids that provably race";
  let description = [{
    A loop is refused only with two iterations to show: they store different
    values in one element, both update it, or one reads what the other changes.
    So is a grid with two such blocks, unless its atomics could order them, and a
    store with two such threads. Sizes that are known only at run time may be large.
  }];
}

def CheckInitialized : Tile_Pass<"tile-check-initialized"> {
  let summary = "Zero the storage whose first use reads it, and warn";
  let description = [{
    A tile gets a `tile.fill`, and an output or a workspace a kernel of its own. A
    read under a condition is spared if an earlier trip could have written.
  }];
}

def CheckMapped : Pass<"tile-check-mapped", "::mlir::ModuleOp"> {
  let summary = "Check that only mapped IR is left";
  let description = [{
    Reports each op outside the closed set that both exits of the module's
    target convert, which `mapped-ir.md` lists. It changes nothing.
  }];
  let dependentDialects = ["::mlir::tile::TileDialect"];
}

#endif // TILE_CHECKS_PASSES_TD
