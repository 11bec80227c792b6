#fragment = #tile.scope<fragment>
"builtin.module"() ({
  "func.func"() <{function_type = (memref<4x32xf32>, memref<4x32xi32>, memref<5x4x32xf32>, memref<4x4x32xi32>) -> (), sym_name = "scan"}> ({
  ^bb0(%arg0: memref<4x32xf32>, %arg1: memref<4x32xi32>, %arg2: memref<5x4x32xf32>, %arg3: memref<4x4x32xi32>):
    %0 = "arith.constant"() <{value = 0 : i32}> : () -> i32
    "tile.kernel"() <{staticExtents = array<i64: 1>, threads = array<i32: 64>}> ({
    ^bb0(%arg4: i32):
      %1 = "tile.alloc"() : () -> memref<4x32xf32, #fragment>
      "tile.copy"(%arg0, %1) : (memref<4x32xf32>, memref<4x32xf32, #fragment>) -> ()
      %2 = "arith.constant"() <{value = 0 : i32}> : () -> i32
      %3 = "tile.slice"(%arg2, %2, %0, %0) <{dims = array<i64: 1, 2>, operandSegmentSizes = array<i32: 1, 3, 0>}> : (memref<5x4x32xf32>, i32, i32, i32) -> !tile.slice<4x32xf32>
      %4 = "tile.alloc"() : () -> memref<4x32xf32, #fragment>
      "tile.scan"(%1, %4) <{combiner = 0 : i32, dim = 1 : i32}> : (memref<4x32xf32, #fragment>, memref<4x32xf32, #fragment>) -> ()
      "tile.copy"(%4, %3) : (memref<4x32xf32, #fragment>, !tile.slice<4x32xf32>) -> ()
      %5 = "arith.constant"() <{value = 1 : i32}> : () -> i32
      %6 = "tile.slice"(%arg2, %5, %0, %0) <{dims = array<i64: 1, 2>, operandSegmentSizes = array<i32: 1, 3, 0>}> : (memref<5x4x32xf32>, i32, i32, i32) -> !tile.slice<4x32xf32>
      %7 = "tile.alloc"() : () -> memref<4x32xf32, #fragment>
      "tile.scan"(%1, %7) <{combiner = 1 : i32, dim = 1 : i32}> : (memref<4x32xf32, #fragment>, memref<4x32xf32, #fragment>) -> ()
      "tile.copy"(%7, %6) : (memref<4x32xf32, #fragment>, !tile.slice<4x32xf32>) -> ()
      %8 = "arith.constant"() <{value = 2 : i32}> : () -> i32
      %9 = "tile.slice"(%arg2, %8, %0, %0) <{dims = array<i64: 1, 2>, operandSegmentSizes = array<i32: 1, 3, 0>}> : (memref<5x4x32xf32>, i32, i32, i32) -> !tile.slice<4x32xf32>
      %10 = "tile.alloc"() : () -> memref<4x32xf32, #fragment>
      "tile.scan"(%1, %10) <{combiner = 2 : i32, dim = 1 : i32}> : (memref<4x32xf32, #fragment>, memref<4x32xf32, #fragment>) -> ()
      "tile.copy"(%10, %9) : (memref<4x32xf32, #fragment>, !tile.slice<4x32xf32>) -> ()
      %11 = "arith.constant"() <{value = 3 : i32}> : () -> i32
      %12 = "tile.slice"(%arg2, %11, %0, %0) <{dims = array<i64: 1, 2>, operandSegmentSizes = array<i32: 1, 3, 0>}> : (memref<5x4x32xf32>, i32, i32, i32) -> !tile.slice<4x32xf32>
      %13 = "tile.alloc"() : () -> memref<4x32xf32, #fragment>
      "tile.scan"(%1, %13) <{combiner = 3 : i32, dim = 1 : i32}> : (memref<4x32xf32, #fragment>, memref<4x32xf32, #fragment>) -> ()
      "tile.copy"(%13, %12) : (memref<4x32xf32, #fragment>, !tile.slice<4x32xf32>) -> ()
      %14 = "arith.constant"() <{value = 4 : i32}> : () -> i32
      %15 = "tile.slice"(%arg2, %14, %0, %0) <{dims = array<i64: 1, 2>, operandSegmentSizes = array<i32: 1, 3, 0>}> : (memref<5x4x32xf32>, i32, i32, i32) -> !tile.slice<4x32xf32>
      %16 = "tile.alloc"() : () -> memref<4x32xf32, #fragment>
      "tile.scan"(%1, %16) <{combiner = 4 : i32, dim = 1 : i32}> : (memref<4x32xf32, #fragment>, memref<4x32xf32, #fragment>) -> ()
      "tile.copy"(%16, %15) : (memref<4x32xf32, #fragment>, !tile.slice<4x32xf32>) -> ()
      %17 = "tile.alloc"() : () -> memref<4x32xi32, #fragment>
      "tile.copy"(%arg1, %17) : (memref<4x32xi32>, memref<4x32xi32, #fragment>) -> ()
      %18 = "arith.constant"() <{value = 0 : i32}> : () -> i32
      %19 = "tile.slice"(%arg3, %18, %0, %0) <{dims = array<i64: 1, 2>, operandSegmentSizes = array<i32: 1, 3, 0>}> : (memref<4x4x32xi32>, i32, i32, i32) -> !tile.slice<4x32xi32>
      %20 = "tile.alloc"() : () -> memref<4x32xi32, #fragment>
      "tile.scan"(%17, %20) <{combiner = 5 : i32, dim = 1 : i32}> : (memref<4x32xi32, #fragment>, memref<4x32xi32, #fragment>) -> ()
      "tile.copy"(%20, %19) : (memref<4x32xi32, #fragment>, !tile.slice<4x32xi32>) -> ()
      %21 = "arith.constant"() <{value = 1 : i32}> : () -> i32
      %22 = "tile.slice"(%arg3, %21, %0, %0) <{dims = array<i64: 1, 2>, operandSegmentSizes = array<i32: 1, 3, 0>}> : (memref<4x4x32xi32>, i32, i32, i32) -> !tile.slice<4x32xi32>
      %23 = "tile.alloc"() : () -> memref<4x32xi32, #fragment>
      "tile.scan"(%17, %23) <{combiner = 6 : i32, dim = 1 : i32}> : (memref<4x32xi32, #fragment>, memref<4x32xi32, #fragment>) -> ()
      "tile.copy"(%23, %22) : (memref<4x32xi32, #fragment>, !tile.slice<4x32xi32>) -> ()
      %24 = "arith.constant"() <{value = 2 : i32}> : () -> i32
      %25 = "tile.slice"(%arg3, %24, %0, %0) <{dims = array<i64: 1, 2>, operandSegmentSizes = array<i32: 1, 3, 0>}> : (memref<4x4x32xi32>, i32, i32, i32) -> !tile.slice<4x32xi32>
      %26 = "tile.alloc"() : () -> memref<4x32xi32, #fragment>
      "tile.scan"(%17, %26) <{combiner = 7 : i32, dim = 1 : i32}> : (memref<4x32xi32, #fragment>, memref<4x32xi32, #fragment>) -> ()
      "tile.copy"(%26, %25) : (memref<4x32xi32, #fragment>, !tile.slice<4x32xi32>) -> ()
      %27 = "arith.constant"() <{value = 3 : i32}> : () -> i32
      %28 = "tile.slice"(%arg3, %27, %0, %0) <{dims = array<i64: 1, 2>, operandSegmentSizes = array<i32: 1, 3, 0>}> : (memref<4x4x32xi32>, i32, i32, i32) -> !tile.slice<4x32xi32>
      %29 = "tile.alloc"() : () -> memref<4x32xi32, #fragment>
      "tile.scan"(%17, %29) <{combiner = 0 : i32, dim = 0 : i32, reverse}> : (memref<4x32xi32, #fragment>, memref<4x32xi32, #fragment>) -> ()
      "tile.copy"(%29, %28) : (memref<4x32xi32, #fragment>, !tile.slice<4x32xi32>) -> ()
    }) : () -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()
