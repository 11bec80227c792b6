"builtin.module"() ({
  "func.func"() <{function_type = (f32) -> f32, sym_name = "twice", sym_visibility = "private"}> ({
  ^bb0(%arg11: f32):
    %23 = "arith.addf"(%arg11, %arg11) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
    "func.return"(%23) : (f32) -> ()
  }) : () -> ()
  "func.func"() <{arg_attrs = [{tile.name = "X"}, {}, {tile.result = 0 : i32}, {tile.unsigned}, {}], function_type = (memref<?x8xf32, strided<[?, 1]>>, memref<?xi32>, memref<?xui8>, i8, f32) -> (), sym_name = "buffers"}> ({
  ^bb0(%arg0: memref<?x8xf32, strided<[?, 1]>>, %arg1: memref<?xi32>, %arg2: memref<?xui8>, %arg3: i8, %arg4: f32):
    %0 = "arith.constant"() <{value = 0 : i32}> : () -> i32
    %1 = "arith.constant"() <{value = 4 : i32}> : () -> i32
    %2 = "tile.symbol"() <{name = "n"}> : () -> i32
    %3 = "tile.symbol"() <{name = "pitch"}> : () -> i64
    %4 = "arith.muli"(%2, %1) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
    "tile.bind"(%arg0, %2, %3) <{operandSegmentSizes = array<i32: 1, 1, 1>}> : (memref<?x8xf32, strided<[?, 1]>>, i32, i64) -> ()
    "tile.bind"(%arg1, %2) <{operandSegmentSizes = array<i32: 1, 1, 0>}> : (memref<?xi32>, i32) -> ()
    "tile.bind"(%arg2, %4) <{operandSegmentSizes = array<i32: 1, 1, 0>}> : (memref<?xui8>, i32) -> ()
    %5 = "arith.cmpi"(%2, %0) <{predicate = 4 : i64}> : (i32, i32) -> i1
    "tile.assert"(%5) <{message = "there are no rows"}> : (i1) -> ()
    %6 = "tile.empty"(%2) : (i32) -> memref<?x8xf32>
    %7 = "tile.view"(%arg1, %4) : (memref<?xi32>, i32) -> memref<?xui8>
    "tile.kernel"(%2) <{staticExtents = array<i64: -9223372036854775808>, threads = array<i32: 32>}> ({
    ^bb0(%arg8: i32):
      "tile.parallel"() <{staticExtents = array<i64: 8>}> ({
      ^bb0(%arg10: i64):
        %20 = "tile.load"(%arg0, %arg8, %arg10) <{inBounds}> : (memref<?x8xf32, strided<[?, 1]>>, i32, i64) -> f32
        %21 = "func.call"(%20) <{callee = @twice}> : (f32) -> f32
        %22 = "arith.mulf"(%21, %arg4) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
        "tile.store"(%22, %6, %arg8, %arg10) <{inBounds}> : (f32, memref<?x8xf32>, i32, i64) -> ()
      }) : () -> ()
      "tile.grid_barrier"() : () -> ()
      %17 = "arith.constant"() <{value = 1 : i32}> : () -> i32
      %18 = "arith.addi"(%arg8, %17) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "tile.parallel"() <{staticExtents = array<i64: 8>}> ({
      ^bb0(%arg9: i32):
        %19 = "tile.load"(%6, %18, %arg9) : (memref<?x8xf32>, i32, i32) -> f32
        "tile.store"(%19, %arg0, %arg8, %arg9) : (f32, memref<?x8xf32, strided<[?, 1]>>, i32, i32) -> ()
      }) : () -> ()
    }) : (i32) -> ()
    "tile.kernel"() <{staticExtents = array<i64: 1>, threads = array<i32: 64>}> ({
    ^bb0(%arg7: i32):
      %15 = "tile.slice"(%7, %0, %4) <{dims = array<i64: 0>, operandSegmentSizes = array<i32: 1, 1, 1>}> : (memref<?xui8>, i32, i32) -> !tile.slice<?xui8>
      %16 = "tile.slice"(%arg2, %0, %4) <{dims = array<i64: 0>, operandSegmentSizes = array<i32: 1, 1, 1>}> : (memref<?xui8>, i32, i32) -> !tile.slice<?xui8>
      "tile.copy"(%15, %16) : (!tile.slice<?xui8>, !tile.slice<?xui8>) -> ()
    }) : () -> ()
    %8 = "arith.constant"() <{value = 0 : index}> : () -> index
    %9 = "memref.dim"(%arg1, %8) : (memref<?xi32>, index) -> index
    %10 = "arith.index_cast"(%9) : (index) -> i32
    "tile.kernel"() <{staticExtents = array<i64: 1>, threads = array<i32: 32>}> ({
    ^bb0(%arg5: i32):
      "tile.parallel"(%10) <{staticExtents = array<i64: -9223372036854775808>}> ({
      ^bb0(%arg6: i32):
        %11 = "arith.index_cast"(%arg6) : (i32) -> index
        %12 = "tile.load"(%arg1, %11) : (memref<?xi32>, index) -> i32
        %13 = "arith.extui"(%arg3) : (i8) -> i32
        %14 = "tile.mod"(%12, %13) : (i32, i32) -> i32
        "tile.store"(%14, %arg1, %11) : (i32, memref<?xi32>, index) -> ()
      }) : (i32) -> ()
    }) {tile.any_threads} : () -> ()
    "func.return"() : () -> ()
  }) {tile.exported, tile.program} : () -> ()
}) : () -> ()
