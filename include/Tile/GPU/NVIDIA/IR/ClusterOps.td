//===- ClusterOps.td - Blocks that run together ------------*- tablegen -*-===//

def Tile_ClusterRankOp : NVIDIA_Op<"cluster_rank", [Pure, Tile_HasRange]> {
  let summary = "This block's number in its cluster";
  let description = [{
    Each point of the grid of a kernel with `tile.cluster_size` is a *cluster* of that
    many blocks. They have the same coordinates, run at the same time, and can reach
    each other's shared memory.

    ```mlir
    %rank = tile_nvidia.cluster_rank of(2)
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntPositive]>:$size);
  let results = (outs I32:$result);
  let assemblyFormat = "`of` `(` $size `)` attr-dict";
}

def Tile_ClusterSyncOp : NVIDIA_Op<"cluster_sync", [Tile_Synchronizes,
                                                    Tile_ActsOutsideMemory]> {
  let summary = "Wait until all of the cluster's threads have come here";
  let description = [{
    `barrier.cluster`, with a relaxed arrival. It orders no access to a tile or a
    tensor. After it, the cluster's other blocks may use the memory barriers that a
    `tile_nvidia.mbarrier_init_fence` has released.

    ```mlir
    tile_nvidia.cluster_sync
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Tile_ClusterArriveOp : NVIDIA_MBarrierOp<"cluster_arrive"> {
  let summary = "Arrive at a memory barrier of any block of the cluster";
  let description = [{
    `tile_nvidia.mbarrier_arrive`, in the block whose rank is `block`. That block
    must not exit until it has waited for the phase.

    ```mlir
    tile_nvidia.cluster_arrive %empty[%stage] in(%rank) : memref<3xi64, #shared>
    ```
  }];
  let arguments = (ins Tile_Buffer:$barriers, I32:$index, I32:$block);
  let assemblyFormat = [{
    $barriers `[` $index `]` `in` `(` $block `)` attr-dict `:` type($barriers)
  }];
}
