#fragment = #tile.scope<fragment>
"builtin.module"() ({
  "func.func"() <{function_type = (memref<4x32xf32>, memref<4x32xi32>, memref<5x4x32xf32>, memref<3x4x32xi32>) -> (), sym_name = "atomic_copy"}> ({
  ^bb0(%arg0: memref<4x32xf32>, %arg1: memref<4x32xi32>, %arg2: memref<5x4x32xf32>, %arg3: memref<3x4x32xi32>):
    %0 = "arith.constant"() <{value = 0 : i32}> : () -> i32
    "tile.kernel"() <{staticExtents = array<i64: 1>, threads = array<i32: 64>}> ({
    ^bb0(%arg4: i32):
      %1 = "tile.alloc"() : () -> memref<4x32xf32, #fragment>
      "tile.copy"(%arg0, %1) : (memref<4x32xf32>, memref<4x32xf32, #fragment>) -> ()
      %2 = "arith.constant"() <{value = 0 : i32}> : () -> i32
      %3 = "tile.slice"(%arg2, %2, %0, %0) <{dims = array<i64: 1, 2>, operandSegmentSizes = array<i32: 1, 3, 0>}> : (memref<5x4x32xf32>, i32, i32, i32) -> !tile.slice<4x32xf32>
      "tile.copy"(%1, %3) <{atomic = 0 : i32}> : (memref<4x32xf32, #fragment>, !tile.slice<4x32xf32>) -> ()
      %4 = "arith.constant"() <{value = 1 : i32}> : () -> i32
      %5 = "tile.slice"(%arg2, %4, %0, %0) <{dims = array<i64: 1, 2>, operandSegmentSizes = array<i32: 1, 3, 0>}> : (memref<5x4x32xf32>, i32, i32, i32) -> !tile.slice<4x32xf32>
      "tile.copy"(%1, %5) <{atomic = 1 : i32}> : (memref<4x32xf32, #fragment>, !tile.slice<4x32xf32>) -> ()
      %6 = "arith.constant"() <{value = 2 : i32}> : () -> i32
      %7 = "tile.slice"(%arg2, %6, %0, %0) <{dims = array<i64: 1, 2>, operandSegmentSizes = array<i32: 1, 3, 0>}> : (memref<5x4x32xf32>, i32, i32, i32) -> !tile.slice<4x32xf32>
      "tile.copy"(%1, %7) <{atomic = 2 : i32}> : (memref<4x32xf32, #fragment>, !tile.slice<4x32xf32>) -> ()
      %8 = "arith.constant"() <{value = 3 : i32}> : () -> i32
      %9 = "tile.slice"(%arg2, %8, %0, %0) <{dims = array<i64: 1, 2>, operandSegmentSizes = array<i32: 1, 3, 0>}> : (memref<5x4x32xf32>, i32, i32, i32) -> !tile.slice<4x32xf32>
      "tile.copy"(%1, %9) <{atomic = 3 : i32}> : (memref<4x32xf32, #fragment>, !tile.slice<4x32xf32>) -> ()
      %10 = "arith.constant"() <{value = 4 : i32}> : () -> i32
      %11 = "tile.slice"(%arg2, %10, %0, %0) <{dims = array<i64: 1, 2>, operandSegmentSizes = array<i32: 1, 3, 0>}> : (memref<5x4x32xf32>, i32, i32, i32) -> !tile.slice<4x32xf32>
      "tile.copy"(%1, %11) <{atomic = 4 : i32}> : (memref<4x32xf32, #fragment>, !tile.slice<4x32xf32>) -> ()
      %12 = "tile.alloc"() : () -> memref<4x32xi32, #fragment>
      "tile.copy"(%arg1, %12) : (memref<4x32xi32>, memref<4x32xi32, #fragment>) -> ()
      %13 = "arith.constant"() <{value = 0 : i32}> : () -> i32
      %14 = "tile.slice"(%arg3, %13, %0, %0) <{dims = array<i64: 1, 2>, operandSegmentSizes = array<i32: 1, 3, 0>}> : (memref<3x4x32xi32>, i32, i32, i32) -> !tile.slice<4x32xi32>
      "tile.copy"(%12, %14) <{atomic = 5 : i32}> : (memref<4x32xi32, #fragment>, !tile.slice<4x32xi32>) -> ()
      %15 = "arith.constant"() <{value = 1 : i32}> : () -> i32
      %16 = "tile.slice"(%arg3, %15, %0, %0) <{dims = array<i64: 1, 2>, operandSegmentSizes = array<i32: 1, 3, 0>}> : (memref<3x4x32xi32>, i32, i32, i32) -> !tile.slice<4x32xi32>
      "tile.copy"(%12, %16) <{atomic = 6 : i32}> : (memref<4x32xi32, #fragment>, !tile.slice<4x32xi32>) -> ()
      %17 = "arith.constant"() <{value = 2 : i32}> : () -> i32
      %18 = "tile.slice"(%arg3, %17, %0, %0) <{dims = array<i64: 1, 2>, operandSegmentSizes = array<i32: 1, 3, 0>}> : (memref<3x4x32xi32>, i32, i32, i32) -> !tile.slice<4x32xi32>
      "tile.copy"(%12, %18) <{atomic = 7 : i32}> : (memref<4x32xi32, #fragment>, !tile.slice<4x32xi32>) -> ()
    }) : () -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()
