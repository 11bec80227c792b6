//===- IntrinsicOps.td - Intrinsics and foreign code -------*- tablegen -*-===//

def Tile_IEEEOp : Tile_Op<"ieee", [Pure, SameOperandsAndResultType, Elementwise]> {
  let summary = "An operation of IEEE 754, rounded once in a given direction";
  let description = [{
    `add`, `mul` and `div` take two operands, `fma` three and `sqrt` one. The
    exact result is rounded to nearest even (`rn`), toward zero (`rz`), up (`ru`)
    or down (`rd`). The op is never fused with another, and fast maths does not
    change it, so every target gives the same bits, apart from those of a NaN.
    `f16` and `bf16` round only to nearest.

    ```mlir
    %upper = tile.ieee mul ru %a, %b : f32
    ```
  }];
  defvar floats = TypeOrValueSemanticsContainer<AnyTypeOf<[F16, BF16, F32, F64]>,
                                                "float of 16 bits or more">;
  let arguments = (ins Tile_IEEEKind:$kind, Tile_RoundingDirection:$direction,
                       Variadic<floats>:$values);
  let results = (outs floats:$result);
  let assemblyFormat = "$kind $direction $values attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Tile_WarpMatchOp : Tile_Op<"warp_match", [Tile_InKernel, Tile_PerThread,
                                              Tile_Synchronizes]> {
  let summary = "Ask which lanes of the warp hold the same value as this one";
  let description = [{
    The result has a bit for each such lane. The lanes that take part are those
    of `tile.warp_vote`.

    ```mlir
    %peers = tile.warp_match %key : i32
    ```
  }];
  let arguments = (ins AnyTypeOf<[I32, I64]>:$value);
  let results = (outs I32:$result);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def Tile_MemoryFenceOp : Tile_Op<"memory_fence", [Tile_PerThread,
                                                  Tile_Synchronizes]> {
  let summary = "Order this thread's accesses, as other threads see them";
  let description = [{
    The threads of the `block`, the `device` or the whole `system` see the
    accesses before it happen before those after it. With a fence on each side, a
    relaxed atomic hands data over.

    ```mlir
    tile.memory_fence device
    ```
  }];
  let arguments = (ins Tile_FenceScope:$scope);
  let assemblyFormat = "$scope attr-dict";
}

def Tile_ExternOp : Tile_Op<"call_extern", [Tile_PerThread, Tile_Synchronizes,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Call a function of CUDA source that the compiler cannot see";
  let description = [{
    Only the target `cuda` has it. The function is CUDA's own, or one that the
    module's `tile.source` defines. `callee` is its name, which may have
    namespaces and template arguments.

    `as` gives the type of each argument, with its sign. An argument is a scalar,
    or a pointer, which takes two operands: a buffer, and an offset in elements of
    that argument's type. The function may read and write all of each buffer that
    it is given, and no other. Such a tile stays row-major, and cannot be a
    fragment.

    A call that takes a tensor or a shared tile, or has neither a pointer nor a
    result, may also signal other threads. No access moves across it.

    ```mlir
    %y = tile.call_extern "ns::blend<4>"(%x, %row, %at) as [ui32, f16]
        : (i32, memref<8xf16, #tile.scope<local>>, i32) -> f32
    ```
  }];
  let arguments = (ins StrAttr:$callee, TypeArrayAttr:$argumentTypes,
                       Variadic<AnyTypeOf<[Tile_Scalar, Tile_Buffer]>>:$inputs);
  let results = (outs Optional<Tile_Scalar>:$result);
  let assemblyFormat = [{
    $callee `(` $inputs `)` `as` $argumentTypes attr-dict
    `:` functional-type($inputs, results)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// The module's attribute that holds the author's CUDA source.
    static constexpr ::llvm::StringLiteral sourceAttrName = "tile.source";

    struct Argument {
      ::mlir::Type type;
      /// The scalar, or the buffer.
      ::mlir::Value value;
      /// Null for a scalar.
      ::mlir::Value offset;
    };
    ::llvm::SmallVector<Argument> getCallArguments();
  }];
}
