//===- BulkOps.td - Copies by the copy engine --------------*- tablegen -*-===//

def Tile_BulkLoadOp : Op<NVIDIA_Dialect, "bulk_load", [Tile_InKernel,
                                                       Tile_Synchronizes]> {
  let summary = "Start copying a slice of a tensor to a shared tile";
  let description = [{
    One thread runs it. As the bytes arrive, they count towards the current phase
    of the memory barrier `barriers[index]`. The op neither expects them nor waits:
    every thread of its partition must wait for that phase before it touches the
    tile. Elements outside the tensor read as zero, and count as bytes too.

    With `multicast`, both blocks of a cluster run it with the same operands, and each
    moves half of the bytes to both. The tile must be free in both blocks.

    ```mlir
    tile_nvidia.bulk_load %rows to %stage on %full[%i] evict(first)
        : !tile.slice<128x64xf16> to !tile.slice<128x64xf16>, memref<3xi64, #shared>
    ```
  }];
  let arguments = (ins Arg<Tile_Region, "", [MemRead]>:$source,
                       Arg<Tile_Region, "", [MemWrite]>:$dest,
                       Tile_Buffer:$barriers, I32:$index,
                       OptionalAttr<Tile_Eviction>:$evict, UnitAttr:$multicast);
  let assemblyFormat = [{
    $source `to` $dest `on` $barriers `[` $index `]` (`evict` `(` $evict^ `)`)?
    (`multicast` $multicast^)? attr-dict
    `:` type($source) `to` type($dest) `,` type($barriers)
  }];
  let hasVerifier = 1;
}

def Tile_BulkStoreOp : Op<NVIDIA_Dialect, "bulk_store", [Tile_InKernel,
                                                         Tile_Synchronizes]> {
  let summary = "Start copying a shared tile to a slice of a tensor";
  let description = [{
    One thread runs it, and the copy joins that thread's current group of bulk
    stores. The op neither commits the group nor waits. Writes outside the tensor
    are dropped, but the slice must not start before it in a dimension that it
    runs along.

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

def Tile_LoadBoxOp : NVIDIA_Op<"load_box", [Tile_Synchronizes]> {
  let summary = "One box of a `tile_nvidia.bulk_load`";
  let description = [{
    `cp.async.bulk.tensor`, from the element of the map's tensor at `coordinates`
    on. The last of them is a multiple of 16 bytes. The box takes consecutive bytes
    of the tile, from an offset at which a line and the swizzle both start. With
    `multicast` it goes to the tiles and barriers of both blocks of a cluster.

    ```mlir
    tile_nvidia.load_box %map[%row, %column] to %a[%offset] on %full[%i] evict(first)
        : memref<3x128x64xf16, #shared>, memref<3xi64, #shared>
    ```
  }];
  let arguments = (ins Arg<Tile_TensorMapType, "", [MemRead]>:$map,
                       Variadic<I32>:$coordinates,
                       Arg<Tile_Buffer, "", [MemWrite]>:$tile, I32:$offset,
                       Tile_Buffer:$barriers, I32:$index,
                       OptionalAttr<Tile_Eviction>:$evict, UnitAttr:$multicast);
  let assemblyFormat = [{
    $map `[` $coordinates `]` `to` $tile `[` $offset `]`
    `on` $barriers `[` $index `]` (`evict` `(` $evict^ `)`)?
    (`multicast` $multicast^)? attr-dict `:` type($tile) `,` type($barriers)
  }];
  let hasVerifier = 1;
}

def Tile_StoreBoxOp : NVIDIA_Op<"store_box", [Tile_Synchronizes]> {
  let summary = "One box of a `tile_nvidia.bulk_store`";
  let description = [{
    The counterpart of `tile_nvidia.load_box`. No coordinate is negative.

    ```mlir
    tile_nvidia.store_box %c[%offset] to %map[%row, %column]
        : memref<128x64xf16, #shared>
    ```
  }];
  let arguments = (ins Arg<Tile_Buffer, "", [MemRead]>:$tile, I32:$offset,
                       Arg<Tile_TensorMapType, "", [MemWrite]>:$map,
                       Variadic<I32>:$coordinates,
                       OptionalAttr<Tile_Eviction>:$evict);
  let assemblyFormat = [{
    $tile `[` $offset `]` `to` $map `[` $coordinates `]`
    (`evict` `(` $evict^ `)`)? attr-dict `:` type($tile)
  }];
  let hasVerifier = 1;
}
