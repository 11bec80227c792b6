//===- BulkOps.td - Copies by the copy engine --------------*- tablegen -*-===//

def Tile_BulkLoadOp : Op<NVIDIA_Dialect, "bulk_load", [Tile_InKernel,
                                                       Tile_Synchronizes]> {
  let summary = "Start copying a slice of a tensor to a shared tile";
  let description = [{
    One thread runs it. As the bytes arrive, they count towards the current phase
    of the memory barrier `barriers[index]`. The op neither expects them nor waits:
    every thread of its partition must wait for that phase before it touches the
    tile. Elements outside the tensor read as zero, and count as bytes too.

    ```mlir
    tile_nvidia.bulk_load %rows to %stage on %full[%i] evict(first)
        : !tile.slice<128x64xf16> to !tile.slice<128x64xf16>, memref<3xi64, #shared>
    ```
  }];
  let arguments = (ins Arg<Tile_Region, "", [MemRead]>:$source,
                       Arg<Tile_Region, "", [MemWrite]>:$dest,
                       Tile_Buffer:$barriers, I32:$index,
                       OptionalAttr<Tile_Eviction>:$evict);
  let assemblyFormat = [{
    $source `to` $dest `on` $barriers `[` $index `]` (`evict` `(` $evict^ `)`)?
    attr-dict `:` type($source) `to` type($dest) `,` type($barriers)
  }];
  let hasVerifier = 1;
}

def Tile_BulkStoreOp : Op<NVIDIA_Dialect, "bulk_store", [Tile_InKernel,
                                                         Tile_Synchronizes]> {
  let summary = "Start copying a shared tile to a slice of a tensor";
  let description = [{
    One thread runs it, and the copy joins that thread's current group of bulk
    stores. The op neither commits the group nor waits. Writes outside the tensor
    are dropped, but the slice must not start before it.

    ```mlir
    tile_nvidia.bulk_store %c to %window
        : memref<128x64xf16, #shared> to !tile.slice<128x64xf16>
    ```
  }];
  let arguments = (ins Arg<Tile_Region, "", [MemRead]>:$source,
                       Arg<Tile_Region, "", [MemWrite]>:$dest,
                       OptionalAttr<Tile_Eviction>:$evict);
  let assemblyFormat = [{
    $source `to` $dest (`evict` `(` $evict^ `)`)? attr-dict
    `:` type($source) `to` type($dest)
  }];
  let hasVerifier = 1;
}
