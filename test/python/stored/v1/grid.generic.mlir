#fragment = #tile.scope<fragment>
"builtin.module"() ({
  "func.func"() <{function_type = (memref<16x8xf32>, memref<2x3x5x2xi32>, f32) -> (), sym_name = "grid"}> ({
  ^bb0(%arg0: memref<16x8xf32>, %arg1: memref<2x3x5x2xi32>, %arg2: f32):
    %0 = "arith.constant"() <{value = 0 : i32}> : () -> i32
    %1 = "arith.constant"() <{value = 1 : i32}> : () -> i32
    %2 = "arith.constant"() <{value = 5 : i32}> : () -> i32
    "tile.kernel"() <{staticExtents = array<i64: 5, 3, 2>, threads = array<i32: 32>}> ({
    ^bb0(%arg10: i32, %arg11: i32, %arg12: i32):
      %9 = "arith.muli"(%arg11, %2) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %10 = "arith.addi"(%9, %arg10) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "tile.store"(%10, %arg1, %arg12, %arg11, %arg10, %0) : (i32, memref<2x3x5x2xi32>, i32, i32, i32, i32) -> ()
    }) {tile.panel = 2 : i64} : () -> ()
    "tile.kernel"() <{staticExtents = array<i64: 5, 3, 2>, threads = array<i32: 32>}> ({
    ^bb0(%arg7: i32, %arg8: i32, %arg9: i32):
      "tile.store"(%arg9, %arg1, %arg9, %arg8, %arg7, %1) : (i32, memref<2x3x5x2xi32>, i32, i32, i32, i32) -> ()
    }) {tile.panel = -2 : i64} : () -> ()
    "tile.kernel"() <{staticExtents = array<i64: 1>, threads = array<i32: 64>}> ({
    ^bb0(%arg3: i32):
      %3 = "tile.alloc"() {tile.layout = #tile.layout<8 x d0, 4 x d1 * 2, 2 x same>} : () -> memref<16x8xf32, #fragment>
      "tile.copy"(%arg0, %3) : (memref<16x8xf32>, memref<16x8xf32, #fragment>) -> ()
      "tile.parallel"() <{staticExtents = array<i64: 16, 8>}> ({
      ^bb0(%arg5: i32, %arg6: i32):
        %6 = "tile.load"(%3, %arg5, %arg6) : (memref<16x8xf32, #fragment>, i32, i32) -> f32
        %7 = "arith.cmpf"(%6, %arg2) <{fastmath = #arith.fastmath<none>, predicate = 5 : i64}> : (f32, f32) -> i1
        "tile.assert"(%7) <{message = "over the limit"}> : (i1) -> ()
        %8 = "math.sqrt"(%6) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
        "tile.store"(%8, %arg0, %arg5, %arg6) : (f32, memref<16x8xf32>, i32, i32) -> ()
      }) {tile.layout = #tile.layout<8 x d0, 4 x d1 * 2, 2 x same>} : () -> ()
      "tile.parallel"() <{staticExtents = array<i64: 1>}> ({
      ^bb0(%arg4: i32):
        %4 = "arith.constant"() <{value = -1 : i64}> : () -> i64
        %5 = "arith.extf"(%arg2) : (f32) -> f64
        "tile.print"(%4, %4, %5) <{format = "%lld %llu %f 100%%\0A"}> : (i64, i64, f64) -> ()
      }) : () -> ()
    }) : () -> ()
    "func.return"() : () -> ()
  }) {tile.fast_math} : () -> ()
}) {tile.target = #tile.target<kind = c, arch = "haswell", features = "avx2,f16c,fma">} : () -> ()
