//===- Passes.td - The way in from linalg ------------------*- tablegen -*-===//

#ifndef TILE_LINALG_PASSES_TD
#define TILE_LINALG_PASSES_TD

include "Tile/Utils/PassBase.td"

def ConvertLinalgToTile : Tile_Pass<"convert-linalg-to-tile"> {
  let summary = "Turn bufferized linalg ops into tiled kernels";
  let description = [{
    Converts named and generic ops on memrefs whose indexing maps only permute,
    drop or pin dimensions, and whose bodies are scalar `arith` and `math`:
    elementwise ops, broadcasts, transposes, reductions and matrix products.
    A `linalg.fill` just before a reduction or product joins its kernel.

    A function that holds nothing else but allocations, copies, static reshapes
    and scalar arithmetic becomes a program. In any other function, each op
    becomes a call to a new private program, and the rest is left alone.
  }];
  let options = [
    ListOption<"matmulTile", "matmul-tile", "int64_t",
               "The M, N and K of a product's tiles; 128,128,32 by default">,
  ];
}

#endif // TILE_LINALG_PASSES_TD
