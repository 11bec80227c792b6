//===- GPUOps.td - Hardware ops after the GPU mapping ------*- tablegen -*-===//
//
// Offsets count elements of their own buffer, whatever its shape.
//
//===----------------------------------------------------------------------===//

def Tile_MmaOp : Tile_Op<"mma"> {
  let summary = "A warp's 16 by 8 matrix product on tensor cores";
  let description = [{
    `mma.sync.aligned.m16n8k<depth>.row.col`, on local tiles. Lane `4g + t` holds
    rows `g` and `g + 8` of A and C, and column `g` of B. Each row of A, and the
    column of B, is one or two consecutive 32-bit words in order of depth; each
    row of C is two consecutive elements. The second row lies `pitch` elements
    after the first. Where A's pitch is one word, the words of its two rows take
    turns instead, as `tile.load_matrix` leaves them. `types` are those of A's and
    B's elements, where `tf32` stands for `f32` storage.

    ```mlir
    tile.mma %a[%i] pitch(4), %b[%j], %c[%k] pitch(16) depth(16) types(f16, f16)
        : memref<4x4xf16, #local>, memref<8x4xf16, #local>, memref<4x16xf32, #local>
    ```
  }];
  let arguments = (ins Arg<Tile_Buffer, "", [MemRead]>:$a, I32:$aOffset,
      Arg<Tile_Buffer, "", [MemRead]>:$b, I32:$bOffset,
      Arg<Tile_Buffer, "", [MemRead, MemWrite]>:$c, I32:$cOffset,
      I32Attr:$aPitch, I32Attr:$cPitch, I32Attr:$depth, TypeAttr:$aType,
      TypeAttr:$bType);
  let assemblyFormat = [{
    $a `[` $aOffset `]` `pitch` `(` $aPitch `)` `,` $b `[` $bOffset `]` `,`
    $c `[` $cOffset `]` `pitch` `(` $cPitch `)` `depth` `(` $depth `)`
    `types` `(` $aType `,` $bType `)` attr-dict
    `:` type($a) `,` type($b) `,` type($c)
  }];
  let hasVerifier = 1;
}

def Tile_LoadMatrixOp : Tile_Op<"load_matrix"> {
  let summary = "A warp's read of 8 by 8 matrices of 16 bits from shared memory";
  let description = [{
    `ldmatrix`. Lane `8m + r` gives the start of row `r` of matrix `m`, which is
    aligned to 16 bytes. Each lane gets one 32-bit word of each of the `count`
    matrices (1, 2 or 4), in consecutive words of `dest`.

    ```mlir
    tile.load_matrix %tile[%row] to %a[%i] count(4) transpose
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

def Tile_AsyncCopyOp : Tile_Op<"async_copy"> {
  let summary = "Start copying 4, 8 or 16 aligned bytes from a tensor to shared memory";
  let description = [{
    `cp.async`. Where `inside` is false it reads nothing and writes zeros. The
    bytes are there once a `tile.async_wait` has covered the copy's group.

    ```mlir
    tile.async_copy %A[%from : i64] to %a[%to] bytes(16) if(%inside)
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

def Tile_AsyncCommitOp : Tile_Op<"async_commit"> {
  let summary = "End this thread's current group of asynchronous copies";
  let assemblyFormat = "attr-dict";
}

def Tile_AsyncWaitOp : Tile_Op<"async_wait"> {
  let summary = "Wait until at most this many of the thread's groups are in flight";
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative]>:$pending);
  let assemblyFormat = "$pending attr-dict";
}

def Tile_VoteOp : Tile_Op<"vote"> {
  let summary = "A barrier that says whether a condition holds in any thread";
  let description = [{
    `barrier.red.or`. `id` and `threads` are those of `tile.barrier`.

    ```mlir
    %any = tile.vote %found id(1) threads(64)
    ```
  }];
  let arguments = (ins I1:$condition, OptionalAttr<I32Attr>:$id,
                       OptionalAttr<I32Attr>:$threads);
  let results = (outs I1:$result);
  let assemblyFormat = [{
    $condition oilist(`id` `(` $id `)` | `threads` `(` $threads `)`) attr-dict
  }];
  let hasVerifier = 1;
}

def Tile_LockWordOp : Tile_Op<"lock_word", [Pure]> {
  let summary = "A word of device memory that all of a module's launches share";
  let description = [{
    It is zero when the module is loaded.

    ```mlir
    %lock = tile.lock_word : memref<1xi32>
    ```
  }];
  let results = (outs MemRefRankOf<[I32], [1]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Tile_ExtractByteOp : Tile_Op<"extract_byte", [Pure]> {
  let summary = "One byte of a word, extended with zeros";
  let description = [{
    `prmt`. The position counts from the low end, and is below 4.

    ```mlir
    %code = tile.extract_byte %word[%position]
    ```
  }];
  let arguments = (ins I32:$word, I32:$position);
  let results = (outs I32:$result);
  let assemblyFormat = "$word `[` $position `]` attr-dict";
}

class Tile_OneOrTwo<Type element> : AnyTypeOf<[
    element, FixedVectorOfLengthAndType<[2], [element]>]>;

class Tile_Float8Op<string mnemonic, Type from, Type to, string toElement>
    : Tile_Op<mnemonic, [Pure, TypesMatchWith<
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
    %codes = tile.encode_float8 %pair as f8E4M3FN : vector<2xf32>
    ```
  }];
}

def Tile_DecodeFloat8Op : Tile_Float8Op<"decode_float8", I8, F16,
    "::mlir::Float16Type::get($_self.getContext())"> {
  let summary = "The `f16` for an 8-bit float's bits, by the instruction of sm_89";
  let description = [{
    ```mlir
    %half = tile.decode_float8 %code as f8E5M2 : i8
    ```
  }];
}
