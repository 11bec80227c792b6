#fragment = #tile.scope<fragment>
"builtin.module"() ({
  "func.func"() <{function_type = (memref<32xf32>, memref<32xi32>, memref<5x32xf32>, memref<5x32xi32>, memref<4xi32>) -> (), sym_name = "atomic"}> ({
  ^bb0(%arg0: memref<32xf32>, %arg1: memref<32xi32>, %arg2: memref<5x32xf32>, %arg3: memref<5x32xi32>, %arg4: memref<4xi32>):
    %0 = "arith.constant"() <{value = 0 : i32}> : () -> i32
    %1 = "arith.constant"() <{value = 1 : i32}> : () -> i32
    %2 = "arith.constant"() <{value = 2 : i32}> : () -> i32
    %3 = "arith.constant"() <{value = 3 : i32}> : () -> i32
    %4 = "arith.constant"() <{value = 4 : i32}> : () -> i32
    "tile.kernel"() <{staticExtents = array<i64: 1>, threads = array<i32: 32>}> ({
    ^bb0(%arg5: i32):
      "tile.parallel"() <{staticExtents = array<i64: 32>}> ({
      ^bb0(%arg6: i32):
        %12 = "tile.load"(%arg0, %arg6) : (memref<32xf32>, i32) -> f32
        %13 = "tile.load"(%arg1, %arg6) : (memref<32xi32>, i32) -> i32
        %14 = "tile.atomic"(%12, %arg2, %0, %arg6) <{combiner = 0 : i32, order = 0 : i32}> : (f32, memref<5x32xf32>, i32, i32) -> f32
        %15 = "tile.atomic"(%12, %arg2, %1, %arg6) <{combiner = 1 : i32, order = 1 : i32}> : (f32, memref<5x32xf32>, i32, i32) -> f32
        %16 = "tile.atomic"(%12, %arg2, %2, %arg6) <{combiner = 2 : i32, order = 2 : i32}> : (f32, memref<5x32xf32>, i32, i32) -> f32
        %17 = "tile.atomic"(%12, %arg2, %3, %arg6) <{combiner = 3 : i32, order = 3 : i32}> : (f32, memref<5x32xf32>, i32, i32) -> f32
        %18 = "tile.atomic"(%12, %arg2, %4, %arg6) <{combiner = 4 : i32, order = 4 : i32}> : (f32, memref<5x32xf32>, i32, i32) -> f32
        %19 = "tile.atomic"(%13, %arg3, %0, %arg6) <{combiner = 5 : i32, inBounds, order = 0 : i32}> : (i32, memref<5x32xi32>, i32, i32) -> i32
        %20 = "tile.atomic"(%13, %arg3, %1, %arg6) <{combiner = 6 : i32, inBounds, order = 0 : i32}> : (i32, memref<5x32xi32>, i32, i32) -> i32
        %21 = "tile.atomic"(%13, %arg3, %2, %arg6) <{combiner = 7 : i32, inBounds, order = 0 : i32}> : (i32, memref<5x32xi32>, i32, i32) -> i32
        %22 = "tile.atomic"(%13, %arg3, %3, %arg6) <{combiner = 8 : i32, inBounds, order = 0 : i32}> : (i32, memref<5x32xi32>, i32, i32) -> i32
        "tile.store"(%22, %arg3, %4, %arg6) : (i32, memref<5x32xi32>, i32, i32) -> ()
      }) : () -> ()
      %5 = "tile.atomic"(%1, %arg4, %0) <{combiner = 0 : i32, order = 0 : i32}> : (i32, memref<4xi32>, i32) -> i32
      %6 = "tile.atomic"(%1, %arg4, %1) <{combiner = 0 : i32, order = 0 : i32}> {tile.once} : (i32, memref<4xi32>, i32) -> i32
      %7 = "tile.alloc"() : () -> memref<2xi32, #fragment>
      "tile.fill"(%7, %0) : (memref<2xi32, #fragment>, i32) -> ()
      %8 = "tile.thread_id"() <{dim = 0 : i32}> : () -> i32
      %9 = "tile.atomic"(%3, %7, %0) <{combiner = 0 : i32, order = 0 : i32}> {tile.if_uniform = "once"} : (i32, memref<2xi32, #fragment>, i32) -> i32
      %10 = "tile.atomic"(%8, %7, %1) <{combiner = 0 : i32, order = 0 : i32}> {tile.if_uniform = "refused"} : (i32, memref<2xi32, #fragment>, i32) -> i32
      %11 = "tile.slice"(%arg4, %2) <{dims = array<i64: 0>, operandSegmentSizes = array<i32: 1, 1, 0>}> : (memref<4xi32>, i32) -> !tile.slice<2xi32>
      "tile.copy"(%7, %11) : (memref<2xi32, #fragment>, !tile.slice<2xi32>) -> ()
    }) : () -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()
