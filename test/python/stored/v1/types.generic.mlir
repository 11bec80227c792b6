#fragment = #tile.scope<fragment>
#shared = #tile.scope<shared>
"builtin.module"() ({
  "func.func"() <{function_type = (memref<8xf32>, memref<8xf64>, memref<19x8xf64>) -> (), sym_name = "types"}> ({
  ^bb0(%arg0: memref<8xf32>, %arg1: memref<8xf64>, %arg2: memref<19x8xf64>):
    %0 = "arith.constant"() <{value = 0 : i32}> : () -> i32
    "tile.kernel"() <{staticExtents = array<i64: 1>, threads = array<i32: 32>}> ({
    ^bb0(%arg3: i32):
      %1 = "arith.constant"() <{value = 0 : i32}> : () -> i32
      %2 = "tile.alloc"() : () -> memref<8xi1, #shared>
      "tile.copy"(%arg0, %2) : (memref<8xf32>, memref<8xi1, #shared>) -> ()
      %3 = "tile.slice"(%arg2, %1, %0) <{dims = array<i64: 1>, operandSegmentSizes = array<i32: 1, 2, 0>}> : (memref<19x8xf64>, i32, i32) -> !tile.slice<8xf64>
      "tile.copy"(%2, %3) : (memref<8xi1, #shared>, !tile.slice<8xf64>) -> ()
      %4 = "arith.constant"() <{value = 1 : i32}> : () -> i32
      %5 = "tile.alloc"() : () -> memref<8xi8, #fragment>
      "tile.copy"(%arg0, %5) : (memref<8xf32>, memref<8xi8, #fragment>) -> ()
      %6 = "tile.slice"(%arg2, %4, %0) <{dims = array<i64: 1>, operandSegmentSizes = array<i32: 1, 2, 0>}> : (memref<19x8xf64>, i32, i32) -> !tile.slice<8xf64>
      "tile.copy"(%5, %6) : (memref<8xi8, #fragment>, !tile.slice<8xf64>) -> ()
      %7 = "arith.constant"() <{value = 2 : i32}> : () -> i32
      %8 = "tile.alloc"() : () -> memref<8xi16, #shared>
      "tile.copy"(%arg0, %8) : (memref<8xf32>, memref<8xi16, #shared>) -> ()
      %9 = "tile.slice"(%arg2, %7, %0) <{dims = array<i64: 1>, operandSegmentSizes = array<i32: 1, 2, 0>}> : (memref<19x8xf64>, i32, i32) -> !tile.slice<8xf64>
      "tile.copy"(%8, %9) : (memref<8xi16, #shared>, !tile.slice<8xf64>) -> ()
      %10 = "arith.constant"() <{value = 3 : i32}> : () -> i32
      %11 = "tile.alloc"() : () -> memref<8xi32, #fragment>
      "tile.copy"(%arg0, %11) : (memref<8xf32>, memref<8xi32, #fragment>) -> ()
      %12 = "tile.slice"(%arg2, %10, %0) <{dims = array<i64: 1>, operandSegmentSizes = array<i32: 1, 2, 0>}> : (memref<19x8xf64>, i32, i32) -> !tile.slice<8xf64>
      "tile.copy"(%11, %12) : (memref<8xi32, #fragment>, !tile.slice<8xf64>) -> ()
      %13 = "arith.constant"() <{value = 4 : i32}> : () -> i32
      %14 = "tile.alloc"() : () -> memref<8xi64, #shared>
      "tile.copy"(%arg0, %14) : (memref<8xf32>, memref<8xi64, #shared>) -> ()
      %15 = "tile.slice"(%arg2, %13, %0) <{dims = array<i64: 1>, operandSegmentSizes = array<i32: 1, 2, 0>}> : (memref<19x8xf64>, i32, i32) -> !tile.slice<8xf64>
      "tile.copy"(%14, %15) : (memref<8xi64, #shared>, !tile.slice<8xf64>) -> ()
      %16 = "arith.constant"() <{value = 5 : i32}> : () -> i32
      %17 = "tile.alloc"() : () -> memref<8xui8, #fragment>
      "tile.copy"(%arg0, %17) : (memref<8xf32>, memref<8xui8, #fragment>) -> ()
      %18 = "tile.slice"(%arg2, %16, %0) <{dims = array<i64: 1>, operandSegmentSizes = array<i32: 1, 2, 0>}> : (memref<19x8xf64>, i32, i32) -> !tile.slice<8xf64>
      "tile.copy"(%17, %18) : (memref<8xui8, #fragment>, !tile.slice<8xf64>) -> ()
      %19 = "arith.constant"() <{value = 6 : i32}> : () -> i32
      %20 = "tile.alloc"() : () -> memref<8xui16, #shared>
      "tile.copy"(%arg0, %20) : (memref<8xf32>, memref<8xui16, #shared>) -> ()
      %21 = "tile.slice"(%arg2, %19, %0) <{dims = array<i64: 1>, operandSegmentSizes = array<i32: 1, 2, 0>}> : (memref<19x8xf64>, i32, i32) -> !tile.slice<8xf64>
      "tile.copy"(%20, %21) : (memref<8xui16, #shared>, !tile.slice<8xf64>) -> ()
      %22 = "arith.constant"() <{value = 7 : i32}> : () -> i32
      %23 = "tile.alloc"() : () -> memref<8xui32, #fragment>
      "tile.copy"(%arg0, %23) : (memref<8xf32>, memref<8xui32, #fragment>) -> ()
      %24 = "tile.slice"(%arg2, %22, %0) <{dims = array<i64: 1>, operandSegmentSizes = array<i32: 1, 2, 0>}> : (memref<19x8xf64>, i32, i32) -> !tile.slice<8xf64>
      "tile.copy"(%23, %24) : (memref<8xui32, #fragment>, !tile.slice<8xf64>) -> ()
      %25 = "arith.constant"() <{value = 8 : i32}> : () -> i32
      %26 = "tile.alloc"() : () -> memref<8xui64, #shared>
      "tile.copy"(%arg0, %26) : (memref<8xf32>, memref<8xui64, #shared>) -> ()
      %27 = "tile.slice"(%arg2, %25, %0) <{dims = array<i64: 1>, operandSegmentSizes = array<i32: 1, 2, 0>}> : (memref<19x8xf64>, i32, i32) -> !tile.slice<8xf64>
      "tile.copy"(%26, %27) : (memref<8xui64, #shared>, !tile.slice<8xf64>) -> ()
      %28 = "arith.constant"() <{value = 9 : i32}> : () -> i32
      %29 = "tile.alloc"() : () -> memref<8xf16, #fragment>
      "tile.copy"(%arg0, %29) : (memref<8xf32>, memref<8xf16, #fragment>) -> ()
      %30 = "tile.slice"(%arg2, %28, %0) <{dims = array<i64: 1>, operandSegmentSizes = array<i32: 1, 2, 0>}> : (memref<19x8xf64>, i32, i32) -> !tile.slice<8xf64>
      "tile.copy"(%29, %30) : (memref<8xf16, #fragment>, !tile.slice<8xf64>) -> ()
      %31 = "arith.constant"() <{value = 10 : i32}> : () -> i32
      %32 = "tile.alloc"() : () -> memref<8xbf16, #shared>
      "tile.copy"(%arg0, %32) : (memref<8xf32>, memref<8xbf16, #shared>) -> ()
      %33 = "tile.slice"(%arg2, %31, %0) <{dims = array<i64: 1>, operandSegmentSizes = array<i32: 1, 2, 0>}> : (memref<19x8xf64>, i32, i32) -> !tile.slice<8xf64>
      "tile.copy"(%32, %33) : (memref<8xbf16, #shared>, !tile.slice<8xf64>) -> ()
      %34 = "arith.constant"() <{value = 11 : i32}> : () -> i32
      %35 = "tile.alloc"() : () -> memref<8xf32, #fragment>
      "tile.copy"(%arg0, %35) : (memref<8xf32>, memref<8xf32, #fragment>) -> ()
      %36 = "tile.slice"(%arg2, %34, %0) <{dims = array<i64: 1>, operandSegmentSizes = array<i32: 1, 2, 0>}> : (memref<19x8xf64>, i32, i32) -> !tile.slice<8xf64>
      "tile.copy"(%35, %36) : (memref<8xf32, #fragment>, !tile.slice<8xf64>) -> ()
      %37 = "arith.constant"() <{value = 12 : i32}> : () -> i32
      %38 = "tile.alloc"() : () -> memref<8xf64, #shared>
      "tile.copy"(%arg0, %38) : (memref<8xf32>, memref<8xf64, #shared>) -> ()
      %39 = "tile.slice"(%arg2, %37, %0) <{dims = array<i64: 1>, operandSegmentSizes = array<i32: 1, 2, 0>}> : (memref<19x8xf64>, i32, i32) -> !tile.slice<8xf64>
      "tile.copy"(%38, %39) : (memref<8xf64, #shared>, !tile.slice<8xf64>) -> ()
      %40 = "arith.constant"() <{value = 13 : i32}> : () -> i32
      %41 = "tile.alloc"() : () -> memref<8xf8E4M3FN, #fragment>
      "tile.copy"(%arg0, %41) : (memref<8xf32>, memref<8xf8E4M3FN, #fragment>) -> ()
      %42 = "tile.slice"(%arg2, %40, %0) <{dims = array<i64: 1>, operandSegmentSizes = array<i32: 1, 2, 0>}> : (memref<19x8xf64>, i32, i32) -> !tile.slice<8xf64>
      "tile.copy"(%41, %42) : (memref<8xf8E4M3FN, #fragment>, !tile.slice<8xf64>) -> ()
      %43 = "arith.constant"() <{value = 14 : i32}> : () -> i32
      %44 = "tile.alloc"() : () -> memref<8xf8E5M2, #shared>
      "tile.copy"(%arg0, %44) : (memref<8xf32>, memref<8xf8E5M2, #shared>) -> ()
      %45 = "tile.slice"(%arg2, %43, %0) <{dims = array<i64: 1>, operandSegmentSizes = array<i32: 1, 2, 0>}> : (memref<19x8xf64>, i32, i32) -> !tile.slice<8xf64>
      "tile.copy"(%44, %45) : (memref<8xf8E5M2, #shared>, !tile.slice<8xf64>) -> ()
      "tile.parallel"() <{staticExtents = array<i64: 8>}> ({
      ^bb0(%arg4: i32):
        %46 = "tile.load"(%arg1, %arg4) : (memref<8xf64>, i32) -> f64
        %47 = "arith.truncf"(%46) : (f64) -> f32
        %48 = "arith.constant"() <{value = 15 : i32}> : () -> i32
        %49 = "tile.saturate"(%47) : (f32) -> f8E4M3FN
        %50 = "arith.extf"(%49) : (f8E4M3FN) -> f64
        "tile.store"(%50, %arg2, %48, %arg4) : (f64, memref<19x8xf64>, i32, i32) -> ()
        %51 = "arith.constant"() <{value = 16 : i32}> : () -> i32
        %52 = "tile.saturate"(%47) : (f32) -> f8E5M2
        %53 = "arith.extf"(%52) : (f8E5M2) -> f64
        "tile.store"(%53, %arg2, %51, %arg4) : (f64, memref<19x8xf64>, i32, i32) -> ()
        %54 = "arith.constant"() <{value = 17 : i32}> : () -> i32
        %55 = "tile.saturate"(%46) : (f64) -> f8E4M3FN
        %56 = "arith.extf"(%55) : (f8E4M3FN) -> f64
        "tile.store"(%56, %arg2, %54, %arg4) : (f64, memref<19x8xf64>, i32, i32) -> ()
        %57 = "arith.constant"() <{value = 18 : i32}> : () -> i32
        %58 = "tile.saturate"(%46) : (f64) -> f8E5M2
        %59 = "arith.extf"(%58) : (f8E5M2) -> f64
        "tile.store"(%59, %arg2, %57, %arg4) : (f64, memref<19x8xf64>, i32, i32) -> ()
      }) : () -> ()
    }) : () -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()
