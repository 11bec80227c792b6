//===- WGMMAOps.td - GEMMs by warpgroups -------------------*- tablegen -*-===//

def NVIDIA_WGMMAAttr : AttrDef<NVIDIA_Dialect, "WGMMA", [
    DeclareAttrInterfaceMethods<Tile_MMAAttrInterface, ["isAsynchronous"]>]> {
  let mnemonic = "wgmma";
  let summary = "`wgmma.mma_async.m64n<n>`, as the instruction of a `tile.gemm`";
  let description = [{
    ```mlir
    #tile_nvidia.wgmma<n = 256, a = f16, b = f16>
    ```

    A warpgroup issues it, on 32 bytes of K. B is a shared tile with panels, and so
    is A unless it is a fragment. It accumulates in `f32` or `i32`.

    With `async = true`, the GEMM only issues its instructions and commits them as
    one group. A `tile_machine.gemm_wait` must cover that group before anything but
    another such GEMM of the same shape touches C, or anything writes A or B.
  }];
  let parameters = (ins "int64_t":$n, "::mlir::Type":$a, "::mlir::Type":$b,
                        DefaultValuedParameter<"bool", "false">:$async);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    static constexpr int64_t threads = 128;
    static constexpr int64_t m = 64;
    /// N is a multiple of the first, and at most the second.
    static constexpr int64_t minN = 8;
    static constexpr int64_t maxN = 256;
    static constexpr int64_t kBytes = 32;

    /// Whether there is a form with this N for these element types.
    static bool exists(int64_t n, ::mlir::Type a, ::mlir::Type b);
    /// Whether it can read a shared operand whose last dimension is not K.
    bool canTranspose() const;
    WGMMAAttr withAsync(bool async) const;
  }];
}

def Tile_MatrixStartOp : NVIDIA_Op<"matrix_start", [Pure]> {
  let summary = "The low word of a descriptor for the start of a shared tile";
  let description = [{
    It holds the tile's address, and `leading`, which is PTX's leading byte offset.
    Adding `n` to it moves the start by `n` times 16 bytes.

    ```mlir
    %start = tile_nvidia.matrix_start %tile leading(8192) : memref<64x256xf16, #panels>
    ```
  }];
  let arguments = (ins Tile_Buffer:$tile, I32Attr:$leading);
  let results = (outs I32:$result);
  let assemblyFormat = "$tile `leading` `(` $leading `)` attr-dict `:` type($tile)";
  let hasVerifier = 1;
}

def Tile_MatrixDescriptorOp : NVIDIA_Op<"matrix_descriptor", [Pure]> {
  let summary = "Where and how `tile_nvidia.wgmma` finds a matrix in shared memory";
  let description = [{
    `start` comes from `tile_nvidia.matrix_start`, and the result can be moved in the
    same way. `swizzle` is the bytes in a row of a panel: 32, 64 or 128, or 16 for no
    swizzle. `stride` is PTX's stride byte offset.

    ```mlir
    %b = tile_nvidia.matrix_descriptor %start swizzle(128) stride(1024)
    ```
  }];
  let arguments = (ins I32:$start, I32Attr:$swizzle, I32Attr:$stride);
  let results = (outs I64:$result);
  let assemblyFormat = [{
    $start `swizzle` `(` $swizzle `)` `stride` `(` $stride `)` attr-dict
  }];
  let hasVerifier = 1;
}

def Tile_WgmmaOp : NVIDIA_Op<"wgmma", [Tile_Synchronizes,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Start a warpgroup's 64 by N GEMM on tensor cores";
  let description = [{
    `wgmma.mma_async`. B is a descriptor, and so is A unless it is a local tile.
    Each warp has 16 rows of C, and of an A in registers, and its lane `4g + t`
    holds rows `g` and `g + 8`. A row of A is two consecutive 32-bit words, and a
    row of C is N / 4 consecutive elements. The second row lies `pitch` elements
    after the first. Where `accumulate` is false, the old C is ignored.

    `transpose_a` and `transpose_b` say that a descriptor's matrix is contiguous
    along M or N instead of K.

    ```mlir
    tile_nvidia.wgmma #tile_nvidia.wgmma<n = 64, a = f16, b = f16>
        %p[%i] pitch(16), %b, %c[%j] pitch(16) accumulate(%adds) transpose_b
        : memref<2x16xf16, #local>, memref<2x16xf32, #local>
    ```
  }];
  let arguments = (ins NVIDIA_WGMMAAttr:$mma,
      AnyTypeOf<[I64, Tile_Buffer]>:$a, Optional<I32>:$aOffset,
      OptionalAttr<I32Attr>:$aPitch, I64:$b, Tile_Buffer:$c, I32:$cOffset,
      I32Attr:$cPitch, I1:$accumulate, UnitAttr:$transposeA, UnitAttr:$transposeB);
  let assemblyFormat = [{
    qualified($mma) $a (`[` $aOffset^ `]` `pitch` `(` $aPitch `)`)? `,` $b `,`
    $c `[` $cOffset `]` `pitch` `(` $cPitch `)` `accumulate` `(` $accumulate `)`
    oilist(`transpose_a` $transposeA | `transpose_b` $transposeB)
    attr-dict `:` type($a) `,` type($c)
  }];
  let hasVerifier = 1;
}

def Tile_WgmmaFenceOp : NVIDIA_Op<"wgmma_fence", [Tile_Synchronizes]> {
  let summary = "Order a warpgroup's accesses to registers before its next `wgmma`";
  let assemblyFormat = "attr-dict";
}

def Tile_WgmmaCommitOp : NVIDIA_Op<"wgmma_commit", [Tile_Synchronizes]> {
  let summary = "End a warpgroup's current group of `wgmma`";
  let assemblyFormat = "attr-dict";
}

def Tile_WgmmaWaitOp : NVIDIA_Op<"wgmma_wait", [Tile_Synchronizes]> {
  let summary = "Wait until at most this many groups of `wgmma` are in flight";
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative]>:$pending);
  let assemblyFormat = "$pending attr-dict";
}

def Tile_PinRegistersOp : NVIDIA_Op<"pin_registers"> {
  let summary = "Keep the accesses to a local tile on their side of this point";
  let description = [{
    It is no instruction. nvcc and LLVM take it to read and write each 32-bit word
    of the tile, and keep it in order with the ops of `wgmma`. Nothing else tells
    them that an accumulator is complete only after the wait, or that an operand
    must be complete before the fence.

    ```mlir
    tile_nvidia.pin_registers %c : memref<2x64xf32, #local>
    ```
  }];
  let arguments = (ins Arg<Tile_Buffer, "", [MemRead, MemWrite]>:$tile);
  let assemblyFormat = "$tile attr-dict `:` type($tile)";
  let hasVerifier = 1;
}

def Tile_FenceProxyOp : NVIDIA_Op<"fence_proxy", [Tile_Synchronizes]> {
  let summary = "Show this thread's writes to shared memory to the asynchronous proxy";
  let description = [{
    `fence.proxy.async`. WGMMA and bulk copies reach shared memory by another path
    than loads and stores do, and a barrier alone does not order the two. The thread
    that wrote runs this before the barrier.

    ```mlir
    tile_nvidia.fence_proxy
    tile.barrier
    ```
  }];
  let assemblyFormat = "attr-dict";
}
