//===- GemmOps.td - GEMMs in flight ------------------------*- tablegen -*-===//

def Tile_GemmWaitOp : Machine_Op<"gemm_wait", [Tile_Collective, Tile_InKernel,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Wait until at most this many asynchronous GEMMs are in flight";
  let description = [{
    GEMMs complete in the order in which they were issued. The operands are the
    tiles that the wait hands back: the accumulators that are then complete, and the
    fragments and shared tiles that have then been read. It reads each of them and
    writes each fragment, so no access moves across it, and they live until it.

    ```mlir
    tile_machine.gemm_wait pending(0) %a, %b, %c : !a, !b, !c
    tile_machine.gemm_wait pending(1)
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative]>:$pending,
                       Variadic<Tile_Region>:$tiles);
  let assemblyFormat = [{
    `pending` `(` $pending `)` attr-dict ($tiles^ `:` type($tiles))?
  }];
  let hasVerifier = 1;
}
