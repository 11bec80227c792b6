//===- AtomicOps.td - What atomics are expanded into -------*- tablegen -*-===//

def Tile_AtomicWord : AnyTypeOf<[I8, I16, I32, I64], "", "::mlir::IntegerType">;

def Tile_ElementOp : Machine_Op<"element", [Pure]> {
  let summary = "One element of a buffer, as a buffer";
  let description = [{
    The signed offset counts elements of the *result*, whose type need not be
    the buffer's.

    ```mlir
    %peak = tile_machine.element %Peak[%at : i32] : memref<8x8xf32> -> memref<1xf32>
    ```
  }];
  let arguments = (ins Tile_Buffer:$buffer, AnyTypeOf<[I32, I64]>:$offset);
  let results = (outs Tile_Buffer:$result);
  let assemblyFormat = [{
    $buffer `[` $offset `:` type($offset) `]` attr-dict
    `:` type($buffer) `->` type($result)
  }];
}

def Tile_AtomicReadOp : Machine_Op<"atomic_read"> {
  let summary = "Read a buffer's first bits, which other threads may be updating";
  let description = [{
    The read is relaxed.

    ```mlir
    %bits = tile_machine.atomic_read %peak : memref<1xf32> -> i32
    ```
  }];
  let arguments = (ins Arg<Tile_Buffer, "", [MemRead]>:$buffer);
  let results = (outs Tile_AtomicWord:$result);
  let assemblyFormat = "$buffer attr-dict `:` type($buffer) `->` type($result)";
}

def Tile_CompareSwapOp : Machine_Op<"compare_swap",
    [AllTypesMatch<["expected", "desired", "result"]>]> {
  let summary = "Atomically replace a buffer's first bits, if they are as expected";
  let description = [{
    Returns the bits that were there. The order applies if they are replaced.

    ```mlir
    %seen = tile_machine.compare_swap %peak from %old to %new : i32, memref<1xf32>
    ```
  }];
  let arguments = (ins Arg<Tile_Buffer, "", [MemRead, MemWrite]>:$buffer,
      Tile_AtomicWord:$expected, Tile_AtomicWord:$desired,
      DefaultValuedAttr<Tile_MemoryOrder, "MemoryOrder::Relaxed">:$order);
  let results = (outs Tile_AtomicWord:$result);
  let assemblyFormat = [{
    $buffer `from` $expected `to` $desired (`order` `(` $order^ `)`)? attr-dict
    `:` type($result) `,` type($buffer)
  }];
}

def Tile_AtomicFenceOp : Machine_Op<"atomic_fence"> {
  let summary = "Order this thread's accesses around relaxed atomics";
  let description = [{
    As `atomic_thread_fence` in C, for all the threads of the device.

    ```mlir
    tile_machine.atomic_fence release
    ```
  }];
  let arguments = (ins Tile_MemoryOrder:$order);
  let assemblyFormat = "$order attr-dict";
}
