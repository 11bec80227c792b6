//===- ThreadMapOps.td - The layouts that authors choose ---*- tablegen -*-===//

def Tile_ThreadMapOp : Tile_Op<"thread_map", [Tile_InKernel,
                                              Tile_ActsOutsideMemory]> {
  let summary = "Say which thread holds each element, or runs each iteration";
  let description = [{
    The region is any integer function of an element's indices, and then of the
    number of a replica if there are several. With a fragment, the map holds in
    the text that follows. Without, it is that of the `tile.parallel` in which it
    directly stands.

    ```mlir
    tile.thread_map %held : memref<16x8xf32, #tile.scope<fragment>> over [16, 8] {
    ^bb0(%i: i32, %j: i32):
      %thread = arith.xori %i, %j : i32
      tile.owner %thread
    }
    ```

    A map passes to each fragment that has none, and that a copy or a loop pairs
    with it element for element. A loop with no map of its own follows the first
    fragment that it indexes with all its coordinates.

    Where a loop's body depends on its thread, as through a local tile, every
    target runs each iteration once, in the first replica's thread. Threads count
    from the first that the conditions around the loop let in. Elsewhere a map is
    a hint.
  }];
  let arguments = (ins Optional<Tile_Buffer>:$fragment, DenseI64ArrayAttr:$shape,
      ConfinedAttr<DefaultValuedAttr<I32Attr, "1">, [IntPositive]>:$replicas);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    ($fragment^ `:` type($fragment))? `over` $shape (`replicas` $replicas^)?
    $region attr-dict
  }];
  let extraClassDeclaration = [{
    /// The thread that the region gives.
    ::mlir::Value getOwner();
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def Tile_OwnerOp : Tile_Op<"owner", [Pure, Terminator,
                                     HasParent<"ThreadMapOp">]> {
  let summary = "End a `tile.thread_map` with the number of a thread";
  let arguments = (ins I32:$thread);
  let assemblyFormat = "$thread attr-dict";
}
