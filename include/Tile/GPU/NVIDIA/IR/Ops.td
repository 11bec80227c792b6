//===- Ops.td - NVIDIA's hardware ops ----------------------*- tablegen -*-===//

#ifndef TILE_GPU_NVIDIA_IR_OPS_TD
#define TILE_GPU_NVIDIA_IR_OPS_TD

include "Tile/GPU/NVIDIA/IR/Interfaces.td"
include "Tile/IR/Attributes.td"
include "Tile/IR/Interfaces.td"
include "Tile/IR/MMA.td"
include "Tile/IR/Types.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def NVIDIA_Dialect : Dialect {
  let name = "tile_nvidia";
  let cppNamespace = "::mlir::tile";
  let summary = "The instructions that lowering selects for NVIDIA's GPUs";
  let description = [{
    Authors do not write these ops, and they may change in any release. An offset
    counts elements of its own buffer, whatever its shape.
  }];
  let dependentDialects = ["::mlir::tile::MachineDialect",
                           "::mlir::tile::TileDialect"];
  let extraClassDeclaration = [{
    /// Implements `PTXOpInterface` for the hardware ops of other dialects.
    void attachInstructions();
  }];
  let useDefaultAttributePrinterParser = 1;
}

def NVIDIA_MMASyncAttr : AttrDef<NVIDIA_Dialect, "MMASync", [
    DeclareAttrInterfaceMethods<Tile_MMAAttrInterface, ["getMatrixLoad"]>]> {
  let mnemonic = "mma_sync";
  let summary = "`mma.sync.aligned.m16n8k<k>`, as the instruction of a `tile.gemm`";
  let description = [{
    ```mlir
    #tile_nvidia.mma_sync<k = 16, a = f16, b = f16>
    ```

    A warp issues it, on operands in registers. A and B may be shared tiles, which
    are then loaded for each step of K. It accumulates in `f32` or `i32`.
  }];
  let parameters = (ins "int64_t":$k, "::mlir::Type":$a, "::mlir::Type":$b);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// Every form for these element types, the largest K first.
    static ::llvm::SmallVector<MMASyncAttr, 2> getAll(::mlir::Type a, ::mlir::Type b);
  }];
}

// Its `getInstruction` stands in Instructions.cpp.
class NVIDIA_Op<string mnemonic, list<Trait> traits = []>
    : Op<NVIDIA_Dialect, mnemonic,
         traits # [DeclareOpInterfaceMethods<NVIDIA_PTXOpInterface>]>;

include "Tile/GPU/NVIDIA/IR/MBarrierOps.td"
include "Tile/GPU/NVIDIA/IR/ClusterOps.td"
include "Tile/GPU/NVIDIA/IR/ScheduleOps.td"
include "Tile/GPU/NVIDIA/IR/TensorMapOps.td"

def Tile_MmaOp : NVIDIA_Op<"mma", [Tile_Synchronizes]> {
  let summary = "A warp's 16 by 8 GEMM on tensor cores";
  let description = [{
    `mma.sync.aligned.m16n8k<k>.row.col`, on local tiles. Lane `4g + t` holds
    rows `g` and `g + 8` of A and C, and column `g` of B. Each row of A, and the
    column of B, is one or two consecutive 32-bit words in order of K; each
    row of C is two consecutive elements. The second row lies `pitch` elements
    after the first. With `interleaved`, the words of a row of A lie two words
    apart, which leaves room for the other row's between them, as
    `tile_nvidia.load_matrix` orders them. `types` are those of A's and B's
    elements, where `tf32` stands for `f32` storage.

    ```mlir
    tile_nvidia.mma %a[%i] pitch(4), %b[%j], %c[%k] pitch(16) k(16) types(f16, f16)
        : memref<4x4xf16, #local>, memref<8x4xf16, #local>, memref<4x16xf32, #local>
    ```
  }];
  let arguments = (ins Arg<Tile_Buffer, "", [MemRead]>:$a, I32:$aOffset,
      Arg<Tile_Buffer, "", [MemRead]>:$b, I32:$bOffset,
      Arg<Tile_Buffer, "", [MemRead, MemWrite]>:$c, I32:$cOffset,
      I32Attr:$aPitch, UnitAttr:$interleaved, I32Attr:$cPitch, I32Attr:$k,
      TypeAttr:$aType, TypeAttr:$bType);
  let assemblyFormat = [{
    $a `[` $aOffset `]` `pitch` `(` $aPitch `)` (`interleaved` $interleaved^)? `,`
    $b `[` $bOffset `]` `,`
    $c `[` $cOffset `]` `pitch` `(` $cPitch `)` `k` `(` $k `)`
    `types` `(` $aType `,` $bType `)` attr-dict
    `:` type($a) `,` type($b) `,` type($c)
  }];
  let hasVerifier = 1;
}

def Tile_LoadMatrixOp : NVIDIA_Op<"load_matrix", [Tile_Synchronizes]> {
  let summary = "A warp's read of 8 by 8 matrices of 16 bits from shared memory";
  let description = [{
    `ldmatrix`. Lane `8m + r` gives the start of row `r` of matrix `m`, which is
    aligned to 16 bytes. Each lane gets one 32-bit word of each of the `count`
    matrices (1, 2 or 4), in consecutive words of `dest`.

    ```mlir
    tile_nvidia.load_matrix %tile[%row] to %a[%i] count(4) transpose
        : memref<32x64xf16, #shared>, memref<4x4xf16, #local>
    ```
  }];
  let arguments = (ins Arg<Tile_Buffer, "", [MemRead]>:$source, I32:$sourceOffset,
      Arg<Tile_Buffer, "", [MemWrite]>:$dest, I32:$destOffset, I32Attr:$count,
      UnitAttr:$transpose);
  let assemblyFormat = [{
    $source `[` $sourceOffset `]` `to` $dest `[` $destOffset `]`
    `count` `(` $count `)` (`transpose` $transpose^)? attr-dict
    `:` type($source) `,` type($dest)
  }];
  let hasVerifier = 1;
}

include "Tile/GPU/NVIDIA/IR/WGMMAOps.td"

def Tile_AsyncCopyOp : NVIDIA_Op<"async_copy", [Tile_Synchronizes]> {
  let summary = "Start copying 4, 8 or 16 aligned bytes from a tensor to shared memory";
  let description = [{
    `cp.async`. Where `inside` is false it reads nothing and writes zeros. The
    bytes are there once a `tile_nvidia.async_wait` has covered the copy's group.

    ```mlir
    tile_nvidia.async_copy %A[%from : i64] to %a[%to] bytes(16) if(%inside)
        : memref<?x64xf16>, memref<3x128x32xf16, #shared>
    ```
  }];
  let arguments = (ins Arg<Tile_Buffer, "", [MemRead]>:$source,
      AnyTypeOf<[I32, I64]>:$sourceOffset,
      Arg<Tile_Buffer, "", [MemWrite]>:$dest, I32:$destOffset, I32Attr:$bytes,
      Optional<I1>:$inside);
  let assemblyFormat = [{
    $source `[` $sourceOffset `:` type($sourceOffset) `]` `to`
    $dest `[` $destOffset `]` `bytes` `(` $bytes `)` (`if` `(` $inside^ `)`)?
    attr-dict `:` type($source) `,` type($dest)
  }];
  let hasVerifier = 1;
}

def Tile_AsyncCommitOp : NVIDIA_Op<"async_commit", [Tile_Synchronizes]> {
  let summary = "End this thread's current group of asynchronous copies";
  let assemblyFormat = "attr-dict";
}

def Tile_AsyncWaitOp : NVIDIA_Op<"async_wait", [Tile_Synchronizes]> {
  let summary = "Wait until at most this many of the thread's groups are in flight";
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative]>:$pending);
  let assemblyFormat = "$pending attr-dict";
}

include "Tile/GPU/NVIDIA/IR/BulkOps.td"

def Tile_VoteSyncOp : NVIDIA_Op<"vote", [Tile_PerThread, Tile_Synchronizes,
                                         InferTypeOpAdaptor]> {
  let summary = "A vote among the lanes of a mask";
  let description = [{
    `vote.sync`, with the kinds and results of `tile.warp_vote`. Exactly the
    lanes that have a bit in `mask` must run it.

    ```mlir
    %lanes = tile_nvidia.vote ballot %found mask(%members)
    ```
  }];
  let arguments = (ins Tile_VoteKind:$kind, I1:$condition, I32:$mask);
  let results = (outs AnyTypeOf<[I1, I32]>:$result);
  let assemblyFormat = "$kind $condition `mask` `(` $mask `)` attr-dict";
  let hasVerifier = 1;
}

def Tile_MatchSyncOp : NVIDIA_Op<"match", [Tile_PerThread, Tile_Synchronizes]> {
  let summary = "The lanes of a mask that hold the same value as this one";
  let description = [{
    `match.any.sync`. Exactly the lanes that have a bit in `mask` must run it.

    ```mlir
    %peers = tile_nvidia.match %key mask(%members) : i32
    ```
  }];
  let arguments = (ins AnyTypeOf<[I32, I64]>:$value, I32:$mask);
  let results = (outs I32:$result);
  let assemblyFormat = "$value `mask` `(` $mask `)` attr-dict `:` type($value)";
}

def Tile_ReduxOp : NVIDIA_Op<"redux", [Tile_PerThread, Tile_Synchronizes]> {
  let summary = "Combine an integer from each lane of a mask";
  let description = [{
    `redux.sync`, which has `add`, `min`, `max`, `and`, `or` and `xor`. Exactly
    the lanes that have a bit in `mask` must run it.

    ```mlir
    %least = tile_nvidia.redux min %key unsigned mask(%members)
    ```
  }];
  let arguments = (ins Tile_Combiner:$combiner, I32:$value, I32:$mask,
                       UnitAttr:$isUnsigned);
  let results = (outs I32:$result);
  let assemblyFormat = [{
    $combiner $value (`unsigned` $isUnsigned^)? `mask` `(` $mask `)` attr-dict
  }];
  let hasVerifier = 1;
}

def Tile_ExtractByteOp : NVIDIA_Op<"extract_byte", [Pure, Tile_HasRange]> {
  let summary = "One byte of a word, extended with zeros";
  let description = [{
    `prmt`. The position counts from the low end, and is below 4.

    ```mlir
    %code = tile_nvidia.extract_byte %word[%position]
    ```
  }];
  let arguments = (ins I32:$word, I32:$position);
  let results = (outs I32:$result);
  let assemblyFormat = "$word `[` $position `]` attr-dict";
}

def Tile_AsPairOp : NVIDIA_Op<"as_pair", [Pure]> {
  let summary = "The two 16-bit floats whose bits are a word's, the low half first";
  let description = [{
    ```mlir
    %pair = tile_nvidia.as_pair %word : vector<2xf16>
    ```
  }];
  let arguments = (ins I32:$word);
  let results = (outs FixedVectorOfLengthAndType<[2], [F16, BF16]>:$result);
  let assemblyFormat = "$word attr-dict `:` type($result)";
}

class Tile_OneOrTwo<Type element> : AnyTypeOf<[
    element, FixedVectorOfLengthAndType<[2], [element]>]>;

class Tile_Float8Op<string mnemonic, Type from, Type to, string toElement>
    : NVIDIA_Op<mnemonic, [Pure, TypesMatchWith<
        "the result has the operand's lanes", "value", "result",
        "::mlir::tile::withElement($_self, " # toElement # ")">]> {
  let arguments = (ins Tile_OneOrTwo<from>:$value,
      TypeAttrOf<AnyTypeOf<[F8E4M3FN, F8E5M2]>>:$format);
  let results = (outs Tile_OneOrTwo<to>:$result);
  let assemblyFormat = "$value `as` $format attr-dict `:` type($value)";
}

def Tile_EncodeFloat8Op : Tile_Float8Op<"encode_float8", F32, I8,
    "::mlir::IntegerType::get($_self.getContext(), 8)"> {
  let summary = "The bits of `tile.saturate`, by the instruction of sm_89";
  let description = [{
    ```mlir
    %codes = tile_nvidia.encode_float8 %pair as f8E4M3FN : vector<2xf32>
    ```
  }];
}

def Tile_DecodeFloat8Op : Tile_Float8Op<"decode_float8", I8, F16,
    "::mlir::Float16Type::get($_self.getContext())"> {
  let summary = "The `f16` for an 8-bit float's bits, by the instruction of sm_89";
  let description = [{
    ```mlir
    %half = tile_nvidia.decode_float8 %code as f8E5M2 : i8
    ```
  }];
}

include "Tile/GPU/NVIDIA/IR/StoreOps.td"

#endif // TILE_GPU_NVIDIA_IR_OPS_TD
