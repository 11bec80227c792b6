//===- Passes.td - The way in from linalg ------------------*- tablegen -*-===//

#ifndef TILE_LINALG_PASSES_TD
#define TILE_LINALG_PASSES_TD

include "Tile/Utils/PassBase.td"

def ConvertLinalgToTile : Tile_Pass<"convert-linalg-to-tile"> {
  let summary = "Turn bufferized linalg ops into tiled kernels";
  let description = [{
    ```mlir
    linalg.add ins(%A, %B : memref<64xf32>, memref<64xf32>) outs(%C : memref<64xf32>)
    ```
    becomes
    ```mlir
    tile.kernel (%bx) in (1) threads(128) {
      tile.parallel (%i) { C[i] = A[i] + B[i] }
    }
    ```
    Converts named and generic ops on memrefs whose indexing maps only permute,
    drop or pin dimensions, and whose bodies are scalar `arith` and `math`:
    elementwise ops, broadcasts, transposes, reductions and GEMMs.
    A `linalg.fill` just before a reduction or a GEMM joins its kernel.

    A function that holds nothing else but allocations, copies, static reshapes
    and scalar arithmetic becomes a program. In any other function, each op
    becomes a call to a new private program, and the rest is left alone.

    Runs after bufferization, such as `--one-shot-bufferize`.
  }];
  let options = [
    ListOption<"matmulTile", "matmul-tile", "int64_t",
               "The M, N and K of a GEMM's tiles; 128,128,32 by default">,
  ];
}

#endif // TILE_LINALG_PASSES_TD
