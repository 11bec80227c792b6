#fragment = #tile.scope<fragment>
#shared = #tile.scope<shared>
"builtin.module"() ({
  "func.func"() <{function_type = (memref<32x96xf32>, memref<96x32xf32>) -> memref<3x32x32xf32>, sym_name = "gemm"}> ({
  ^bb0(%arg0: memref<32x96xf32>, %arg1: memref<96x32xf32>):
    %0 = "arith.constant"() <{value = 0 : i32}> : () -> i32
    %1 = "arith.constant"() <{value = 1 : i32}> : () -> i32
    %2 = "arith.constant"() <{value = 2 : i32}> : () -> i32
    %3 = "arith.constant"() <{value = 3 : i32}> : () -> i32
    %4 = "arith.constant"() <{value = 32 : i32}> : () -> i32
    %5 = "arith.constant"() <{value = 1.000000e+00 : f32}> : () -> f32
    %6 = "tile.empty"() : () -> memref<3x32x32xf32>
    "tile.kernel"() <{staticExtents = array<i64: 1>, threads = array<i32: 64>}> ({
    ^bb0(%arg2: i32):
      %7 = "tile.alloc"() : () -> memref<32x32xf32, #shared>
      %8 = "tile.alloc"() : () -> memref<32x32xf32, #shared>
      %9 = "tile.alloc"() : () -> memref<32x32xf32, #fragment>
      "tile.fill"(%9, %5) : (memref<32x32xf32, #fragment>, f32) -> ()
      %10 = "tile.alloc"() : () -> memref<32x32xf32, #fragment>
      "tile.fill"(%10, %5) : (memref<32x32xf32, #fragment>, f32) -> ()
      %11 = "tile.alloc"() : () -> memref<32x32xf32, #fragment>
      "tile.fill"(%11, %5) : (memref<32x32xf32, #fragment>, f32) -> ()
      "tile.pipelined"(%0, %3) <{stages = 2 : i32}> ({
      ^bb0(%arg3: i32):
        %15 = "arith.muli"(%arg3, %4) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
        %16 = "tile.slice"(%arg0, %0, %15) <{dims = array<i64: 0, 1>, operandSegmentSizes = array<i32: 1, 2, 0>}> : (memref<32x96xf32>, i32, i32) -> !tile.slice<32x32xf32>
        %17 = "tile.slice"(%arg1, %15, %0) <{dims = array<i64: 0, 1>, operandSegmentSizes = array<i32: 1, 2, 0>}> : (memref<96x32xf32>, i32, i32) -> !tile.slice<32x32xf32>
        "tile.copy"(%16, %7) : (!tile.slice<32x32xf32>, memref<32x32xf32, #shared>) -> ()
        "tile.copy"(%17, %8) : (!tile.slice<32x32xf32>, memref<32x32xf32, #shared>) -> ()
        "tile.gemm"(%7, %8, %9) <{policy = 0 : i32, precision = 0 : i32}> : (memref<32x32xf32, #shared>, memref<32x32xf32, #shared>, memref<32x32xf32, #fragment>) -> ()
        "tile.gemm"(%7, %8, %10) <{policy = 1 : i32, precision = 1 : i32, transposeA}> : (memref<32x32xf32, #shared>, memref<32x32xf32, #shared>, memref<32x32xf32, #fragment>) -> ()
        "tile.gemm"(%7, %8, %11) <{policy = 2 : i32, precision = 1 : i32, transposeB}> : (memref<32x32xf32, #shared>, memref<32x32xf32, #shared>, memref<32x32xf32, #fragment>) -> ()
      }) : (i32, i32) -> ()
      %12 = "tile.slice"(%6, %0, %0, %0) <{dims = array<i64: 1, 2>, operandSegmentSizes = array<i32: 1, 3, 0>}> : (memref<3x32x32xf32>, i32, i32, i32) -> !tile.slice<32x32xf32>
      "tile.copy"(%9, %12) : (memref<32x32xf32, #fragment>, !tile.slice<32x32xf32>) -> ()
      %13 = "tile.slice"(%6, %1, %0, %0) <{dims = array<i64: 1, 2>, operandSegmentSizes = array<i32: 1, 3, 0>}> : (memref<3x32x32xf32>, i32, i32, i32) -> !tile.slice<32x32xf32>
      "tile.copy"(%10, %13) : (memref<32x32xf32, #fragment>, !tile.slice<32x32xf32>) -> ()
      %14 = "tile.slice"(%6, %2, %0, %0) <{dims = array<i64: 1, 2>, operandSegmentSizes = array<i32: 1, 3, 0>}> : (memref<3x32x32xf32>, i32, i32, i32) -> !tile.slice<32x32xf32>
      "tile.copy"(%11, %14) : (memref<32x32xf32, #fragment>, !tile.slice<32x32xf32>) -> ()
    }) : () -> ()
    "func.return"(%6) : (memref<3x32x32xf32>) -> ()
  }) : () -> ()
}) : () -> ()
