//===- Passes.td - The CPU mapping -------------------------*- tablegen -*-===//

#ifndef TILE_CPU_PASSES_TD
#define TILE_CPU_PASSES_TD

include "Tile/Utils/PassBase.td"

def LowerThreads : Tile_Pass<"tile-cpu-lower-threads"> {
  let summary = "Run a block's per-thread code in loops over its threads";
  let description = [{
    Code that is the same for all threads runs once. The rest goes into
    `tile.parallel` loops over the threads, which end at each barrier, shuffle and
    collective op. Control flow around those runs once for the block, with a mask of
    the threads that take it.
  }];
}

def StripMine : Tile_Pass<"tile-cpu-strip-mine"> {
  let summary = "Choose the dimension and width of each SIMD loop";
  let description = [{
    ```mlir
    tile.parallel (%i) in (256) { scf.if %base + %i < %n { ... } }
    ```
    becomes a loop of whole vectors in which the guard is known to hold, and a loop
    over the edge that keeps it. Each holds a `tile.parallel` of one vector's
    lanes. A reduction gets a vector of partial results. A loop that would not gain
    from SIMD becomes serial, and a serial loop with independent trips becomes SIMD
    where that is cheaper.
  }];
}

def Vectorize : Tile_Pass<"tile-cpu-vectorize"> {
  let summary = "Turn each loop over lanes into vector code";
  let description = [{
    Values that are the same in all lanes stay scalar, and so does the offset of a
    contiguous access. A branch that lanes disagree on becomes a mask.
  }];
}

def OutlineCPUKernels : Tile_Pass<"tile-cpu-outline-kernels"> {
  let summary = "Make each kernel a function that runs its whole grid";
  let description = [{
    The blocks go into a function of their own for `tile_machine.launch`. Small tiles live
    on the stack, and the others in that call's scratch.
  }];
}

def DeepenGemm : Tile_Pass<"tile-cpu-deepen-gemm"> {
  let summary = "Merge the trips of a loop of shallow products";
  let description = [{
    Applies to a loop that only fills two factors and multiplies them, where each
    trip's factors continue the last one's along K. Trips that are left over run as
    they were written.
  }];
}

def LowerGemm : Tile_Pass<"tile-cpu-lower-gemm"> {
  let summary = "Turn each product into packing and register-blocked micro-kernels";
  let description = [{
    B is packed into panels, and narrow factors are widened or grouped for the
    target's dot-product instruction. A product in a loop prefetches what the next
    trip will copy, and absorbs a fill of its result with zero.
  }];
}

def FuseLoops : Tile_Pass<"tile-cpu-fuse-loops"> {
  let summary = "Fuse parallel loops that share data";
  let description = [{
    Loops with the same extents fuse whole, and loops over long rows by rows, where
    each iteration depends only on the matching one.
  }];
}

def ElideTiles : Tile_Pass<"tile-cpu-elide-tiles"> {
  let summary = "Forward stores to loads, and shrink or remove tiles";
  let description = [{
    After fusion many tiles are never read, or need only one row at a time.
  }];
}

def PrefetchRows : Tile_Pass<"tile-cpu-prefetch-rows"> {
  let summary = "Prefetch the next row during later passes over this one";
  let description = [{
    This overlaps a row kernel's reads with its arithmetic.
  }];
}

def Transpose : Tile_Pass<"tile-cpu-transpose"> {
  let summary = "Transpose squares in registers";
  let description = [{
    Applies to a loop that reads along one dimension and writes along the other.
  }];
}

def StreamWrites : Tile_Pass<"tile-cpu-stream-writes"> {
  let summary = "Write large outputs without reading their cache lines";
  let description = [{
    Applies to aligned runs of vectors in a tensor of 16 MiB or more that the kernel
    does not read.
  }];
}

#endif // TILE_CPU_PASSES_TD
