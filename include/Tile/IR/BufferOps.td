//===- BufferOps.td - Storage and element access -----------*- tablegen -*-===//

def Tile_SymbolOp : Tile_Op<"symbol", [Pure, Tile_HasRange]> {
  let summary = "A named size or stride, known at launch";
  let description = [{
    Never negative. Its value is solved from the tensors that `tile.bind`
    describes with it, so it must be the only unknown in one linear size or
    stride of an input.

    ```mlir
    %n = tile.symbol "n" : i32
    ```
  }];
  let arguments = (ins StrAttr:$name);
  let results = (outs AnyTypeOf<[I32, I64]>:$result);
  let assemblyFormat = "$name attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Tile_BindOp : Tile_Op<"bind", [AttrSizedOperandSegments,
                                   Tile_ActsOutsideMemory]> {
  let summary = "State the dynamic sizes and strides of a tensor argument";
  let description = [{
    Takes one value for each `?` in the shape, then one for each `?` in a
    strided layout. They may be any arithmetic on symbols and scalar arguments;
    the host entry checks them. A tensor that is not bound gets a symbol of its
    own for each `?`.

    ```mlir
    tile.bind %X sizes(%n) : memref<?x64xf32>
    tile.bind %Y sizes(%n) strides(%pitch) : memref<?x64xf32, strided<[?, 1]>>
    ```
  }];
  let arguments = (ins Tile_Buffer:$tensor, Variadic<Tile_Integer>:$sizes,
                       Variadic<Tile_Integer>:$strides);
  let assemblyFormat = [{
    $tensor (`sizes` `(` custom<Integers>($sizes, type($sizes))^ `)`)?
    (`strides` `(` custom<Integers>($strides, type($strides))^ `)`)?
    attr-dict `:` type($tensor)
  }];
  let hasVerifier = 1;
}

def Tile_EmptyOp : Tile_Op<"empty"> {
  let summary = "Allocate an uninitialised global tensor";
  let description = [{
    If the function returns it, it becomes an output parameter. Otherwise it is
    workspace, which the caller passes in too.

    ```mlir
    %Y = tile.empty sizes(%n) : memref<?x64xf16>
    ```
  }];
  let arguments = (ins Variadic<Tile_Integer>:$sizes);
  let results = (outs Res<Tile_Buffer, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    (`sizes` `(` custom<Integers>($sizes, type($sizes))^ `)`)?
    attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_AllocOp : Tile_Op<"alloc", [Tile_InKernel]> {
  let summary = "Allocate an uninitialised tile";
  let description = [{
    The tile lives until the end of the enclosing region. A `local` tile of
    rank zero is a variable. A fragment's `layout` says which of a GPU's threads
    holds each element.

    ```mlir
    %a = tile.alloc : memref<128x32xf16, #tile.scope<shared>>
    %total = tile.alloc : memref<f32, #tile.scope<local>>
    %row = tile.alloc layout(#tile.layout<32 x d0 * 4>)
        : memref<256xf32, #tile.scope<fragment>>
    ```

    Lowering gives a shared tile an `offset`, its place in the block's shared
    memory in bytes. If an access may leave the tile, it also names an `array` to
    reach it through, and the simulator reads the tile's bounds from that name.
    Authors write neither.
  }];
  let arguments = (ins OptionalAttr<Tile_OpLayout>:$layout,
      OptionalAttr<ConfinedAttr<I32Attr, [IntNonNegative]>>:$offset,
      OptionalAttr<StrAttr>:$array);
  let results = (outs Res<Tile_Buffer, "", [MemAlloc]>:$result);
  let builders = [OpBuilder<(ins "Type":$type), [{ $_state.addTypes(type); }]>];
  let assemblyFormat = [{
    oilist(`layout` `(` $layout `)` | `offset` `(` $offset `)`
           | `array` `(` $array `)`)
    attr-dict `:` type($result)
  }];
  let extraClassDeclaration = Tile_StoredLayoutName;
  let hasVerifier = 1;
}

def Tile_ViewOp : Tile_Op<"view", [
    Pure, DeclareOpInterfaceMethods<ViewLikeOpInterface>]> {
  let summary = "The same contiguous storage under another shape or type";
  let description = [{
    Both types have the same scope and, where static, the same number of bytes.

    ```mlir
    %words = tile.view %bytes : memref<4x64xui8> to memref<64xi32>
    ```
  }];
  let arguments = (ins Tile_Buffer:$source, Variadic<Tile_Integer>:$sizes);
  let results = (outs Tile_Buffer:$result);
  let assemblyFormat = [{
    $source (`sizes` `(` custom<Integers>($sizes, type($sizes))^ `)`)?
    attr-dict `:` type($source) `to` type($result)
  }];
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_SliceOp : Tile_Op<"slice", [Pure, AttrSizedOperandSegments,
    DeclareOpInterfaceMethods<ViewLikeOpInterface>]> {
  let summary = "A window onto a buffer, for a whole-tile operation";
  let description = [{
    The window starts at `origin`, and its dimensions run along `dims` of the
    buffer, which ascend. On a global tensor it follows the bounds rule of
    `tile.load` and `tile.store`, and it does so too at the edge of a tile and
    where it ends before the op's other operands do.

    ```mlir
    %rows = tile.slice %Q[%b, %top, %h, %zero] dims [1, 3]
        : memref<2x150x8x64xf16> to !tile.slice<32x64xf16>
    ```
  }];
  let arguments = (ins Tile_Buffer:$source, Variadic<Tile_Integer>:$origin,
                       DenseI64ArrayAttr:$dims, Variadic<Tile_Integer>:$sizes);
  let results = (outs Tile_SliceType:$result);
  let assemblyFormat = [{
    $source `[` custom<Integers>($origin, type($origin)) `]` `dims` $dims
    (`sizes` `(` custom<Integers>($sizes, type($sizes))^ `)`)?
    attr-dict `:` type($source) `to` qualified(type($result))
  }];
  let hasVerifier = 1;
}

class Tile_HasElementType<string value>
    : TypesMatchWith<value # " has the buffer's element type", "buffer", value,
                     "::mlir::tile::getValueType($_self)">;

def Tile_LoadOp : Tile_Op<"load", [Tile_AccessOpInterface, Tile_InKernel,
                                   Tile_HasElementType<"result">]> {
  let summary = "Read one element";
  let description = [{
    A global tensor is checked in each dimension, and reads as zero outside.
    So is a tile on a CPU, but not on a GPU. `in_bounds` promises that no check
    is needed.

    ```mlir
    %x = tile.load %X[%row, %column] : memref<37x150xf16>
    ```
  }];
  let arguments = (ins Arg<Tile_Buffer, "", [MemRead]>:$buffer,
                       Variadic<Tile_Integer>:$indices, UnitAttr:$inBounds);
  let results = (outs Tile_Scalar:$result);
  let assemblyFormat = [{
    $buffer `[` custom<Integers>($indices, type($indices)) `]`
    (`in_bounds` $inBounds^)? attr-dict `:` type($buffer)
  }];
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_StoreOp : Tile_Op<"store", [Tile_AccessOpInterface, Tile_InKernel,
                                     Tile_HasElementType<"value">]> {
  let summary = "Write one element";
  let description = [{
    A write outside a global tensor is dropped, and on a CPU so is one outside a
    tile.

    ```mlir
    tile.store %y, %Y[%row, %column] : memref<37x150xf16>
    ```
  }];
  let arguments = (ins Tile_Scalar:$value,
                       Arg<Tile_Buffer, "", [MemWrite]>:$buffer,
                       Variadic<Tile_Integer>:$indices, UnitAttr:$inBounds);
  let assemblyFormat = [{
    $value `,` $buffer `[` custom<Integers>($indices, type($indices)) `]`
    (`in_bounds` $inBounds^)? attr-dict `:` type($buffer)
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Tile_AtomicOp : Tile_Op<"atomic", [Tile_CombineOpInterface, Tile_InKernel,
    Tile_PerThread, Tile_Synchronizes, Tile_HasElementType<"value">,
    Tile_HasElementType<"result">]> {
  let summary = "Combine a value into one element, indivisibly";
  let description = [{
    Returns the element's previous value. Outside a global tensor it does
    nothing and returns zero. In `tile.parallel`, each iteration does it once.
    Elsewhere `by` says who does:

    | `by` | If all threads would make the same update | If they may differ |
    |---|---|---|
    | `thread`, the default | Each thread | Each thread |
    | `block` | The block, once | An error |
    | `thread_or_block` | The block, once | Each thread |
    | `distinct_threads` | An error, if their number would show | Each thread |

    With `by(block)`, the result must be unused.

    ```mlir
    %old = tile.atomic add %one, %Counts[%bin] : memref<256xi32>
    ```
  }];
  let arguments = (ins Tile_Combiner:$combiner, Tile_Scalar:$value,
      Arg<Tile_Buffer, "", [MemRead, MemWrite]>:$buffer,
      Variadic<Tile_Integer>:$indices,
      DefaultValuedAttr<Tile_MemoryOrder, "MemoryOrder::Relaxed">:$order,
      UnitAttr:$inBounds,
      DefaultValuedAttr<Tile_Issuer, "Issuer::Thread">:$issuer);
  let results = (outs Tile_Scalar:$result);
  let assemblyFormat = [{
    $combiner $value `,` $buffer
    `[` custom<Integers>($indices, type($indices)) `]`
    (`order` `(` $order^ `)`)? (`by` `(` $issuer^ `)`)? (`in_bounds` $inBounds^)?
    attr-dict `:` type($buffer)
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}
