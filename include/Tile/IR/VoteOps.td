//===- VoteOps.td - Combine a value from each thread -------*- tablegen -*-===//

class Tile_VoteOp<string mnemonic, list<Trait> traits = []>
    : Tile_Op<mnemonic, traits # [Tile_InKernel, Tile_Synchronizes,
                                  InferTypeOpAdaptor]> {
  let arguments = (ins Tile_VoteKind:$kind, I1:$condition);
  let results = (outs AnyTypeOf<[I1, I32]>:$result);
  let assemblyFormat = "$kind $condition attr-dict";
  let hasVerifier = 1;
}

def Tile_WarpVoteOp : Tile_VoteOp<"warp_vote", [Tile_PerThread]> {
  let summary = "Ask in which lanes of the warp a condition holds";
  let description = [{
    `any` and `all` give an `i1`, and `ballot` an `i32` with a bit for each lane.

    The lanes that reach the op together take part: those that took the same
    branches, and are on the same trip of each loop. A lane that has exited, or
    lies past the end of the block, takes no part. The op orders no access.

    ```mlir
    %lanes = tile.warp_vote ballot %found
    ```
  }];
}

def Tile_WarpReduceOp : Tile_Op<"warp_reduce", [Tile_InKernel, Tile_PerThread,
    Tile_Synchronizes, AllTypesMatch<["value", "result"]>]> {
  let summary = "Combine a value from each lane of the warp";
  let description = [{
    The lanes that take part are those of `tile.warp_vote`, and each gets the
    same result. Values combine in no particular order. Narrow floats are summed
    in `f32`, and rounded once.

    ```mlir
    %total = tile.warp_reduce add %x : f32
    %least = tile.warp_reduce min %key unsigned : i32
    ```
  }];
  let arguments = (ins Tile_Combiner:$combiner, Tile_Scalar:$value,
                       UnitAttr:$isUnsigned);
  let results = (outs Tile_Scalar:$result);
  let assemblyFormat = [{
    $combiner $value (`unsigned` $isUnsigned^)? attr-dict `:` type($value)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// The value's type as a buffer would have it, which shows its sign.
    ::mlir::Type getElementType();
  }];
}

def Tile_BlockVoteOp : Tile_VoteOp<"block_vote"> {
  let summary = "A barrier that asks in which threads a condition holds";
  let description = [{
    Waits as `tile.barrier` does, so a thread that has exited takes no part.
    `any` and `all` give an `i1`, and `count` an `i32`. It cannot stand in a
    `tile.parallel`.

    ```mlir
    %hits = tile.block_vote count %found
    ```
  }];
}
