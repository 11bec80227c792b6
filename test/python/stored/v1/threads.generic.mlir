#local = #tile.scope<local>
#shared = #tile.scope<shared>
"builtin.module"() ({
  "func.func"() <{function_type = (memref<128xi32>) -> memref<8x128xi32>, sym_name = "threads"}> ({
  ^bb0(%arg0: memref<128xi32>):
    %0 = "arith.constant"() <{value = 0 : i32}> : () -> i32
    %1 = "arith.constant"() <{value = 1 : i32}> : () -> i32
    %2 = "arith.constant"() <{value = 2 : i32}> : () -> i32
    %3 = "arith.constant"() <{value = 3 : i32}> : () -> i32
    %4 = "arith.constant"() <{value = 4 : i32}> : () -> i32
    %5 = "arith.constant"() <{value = 5 : i32}> : () -> i32
    %6 = "arith.constant"() <{value = 6 : i32}> : () -> i32
    %7 = "arith.constant"() <{value = 7 : i32}> : () -> i32
    %8 = "arith.constant"() <{value = 16 : i32}> : () -> i32
    %9 = "arith.constant"() <{value = 31 : i32}> : () -> i32
    %10 = "arith.constant"() <{value = 63 : i32}> : () -> i32
    %11 = "arith.constant"() <{value = 64 : i32}> : () -> i32
    %12 = "arith.constant"() <{value = 100 : i32}> : () -> i32
    %13 = "arith.constant"() <{value = 127 : i32}> : () -> i32
    %14 = "arith.constant"() <{value = -1 : i32}> : () -> i32
    %15 = "tile.empty"() : () -> memref<8x128xi32>
    "tile.kernel"() <{staticExtents = array<i64: 1>, threads = array<i32: 16, 4, 2>}> ({
    ^bb0(%arg1: i32):
      %16 = "tile.thread_id"() <{dim = 0 : i32}> : () -> i32
      %17 = "tile.thread_id"() <{dim = 1 : i32}> : () -> i32
      %18 = "tile.thread_id"() <{dim = 2 : i32}> : () -> i32
      %19 = "arith.muli"(%17, %8) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %20 = "arith.muli"(%18, %11) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %21 = "arith.addi"(%16, %19) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %22 = "arith.addi"(%21, %20) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %23 = "tile.load"(%arg0, %22) : (memref<128xi32>, i32) -> i32
      %24 = "tile.shuffle"(%23, %3, %14) <{kind = 0 : i32, width = 16 : i32}> : (i32, i32, i32) -> i32
      "tile.store"(%24, %15, %0, %22) : (i32, memref<8x128xi32>, i32, i32) -> ()
      %25 = "tile.shuffle"(%23, %3, %14) <{kind = 1 : i32, width = 16 : i32}> : (i32, i32, i32) -> i32
      "tile.store"(%25, %15, %1, %22) : (i32, memref<8x128xi32>, i32, i32) -> ()
      %26 = "tile.shuffle"(%23, %3, %14) <{kind = 2 : i32, width = 16 : i32}> : (i32, i32, i32) -> i32
      "tile.store"(%26, %15, %2, %22) : (i32, memref<8x128xi32>, i32, i32) -> ()
      %27 = "tile.shuffle"(%23, %3, %14) <{kind = 3 : i32, width = 16 : i32}> : (i32, i32, i32) -> i32
      "tile.store"(%27, %15, %3, %22) : (i32, memref<8x128xi32>, i32, i32) -> ()
      %28 = "tile.alloc"() : () -> memref<128xi32, #shared>
      "tile.store"(%23, %28, %22) : (i32, memref<128xi32, #shared>, i32) -> ()
      "tile.barrier"() : () -> ()
      %29 = "arith.xori"(%22, %13) : (i32, i32) -> i32
      %30 = "tile.load"(%28, %29) : (memref<128xi32, #shared>, i32) -> i32
      "tile.store"(%30, %15, %4, %22) : (i32, memref<8x128xi32>, i32, i32) -> ()
      %31 = "tile.alloc"() : () -> memref<128xi32, #shared>
      %32 = "arith.cmpi"(%22, %11) <{predicate = 2 : i64}> : (i32, i32) -> i1
      "scf.if"(%32) ({
        "tile.store"(%23, %31, %22) : (i32, memref<128xi32, #shared>, i32) -> ()
        "tile.barrier"() <{id = 1 : i32, threads = 64 : i32}> : () -> ()
        %43 = "arith.xori"(%22, %10) : (i32, i32) -> i32
        %44 = "tile.load"(%31, %43) : (memref<128xi32, #shared>, i32) -> i32
        "tile.store"(%44, %15, %5, %22) : (i32, memref<8x128xi32>, i32, i32) -> ()
        "scf.yield"() : () -> ()
      }, {
        "tile.store"(%23, %31, %22) : (i32, memref<128xi32, #shared>, i32) -> ()
        "tile.barrier"() <{warp}> : () -> ()
        %41 = "arith.xori"(%22, %9) : (i32, i32) -> i32
        %42 = "tile.load"(%31, %41) : (memref<128xi32, #shared>, i32) -> i32
        "tile.store"(%42, %15, %5, %22) : (i32, memref<8x128xi32>, i32, i32) -> ()
        "scf.yield"() : () -> ()
      }) : (i1) -> ()
      %33 = "tile.alloc"() : () -> memref<i32, #local>
      "tile.store"(%0, %33) : (i32, memref<i32, #local>) -> ()
      "tile.block"() ({
      ^bb0(%arg4: !tile.label):
        "scf.for"(%0, %7, %1) ({
        ^bb0(%arg5: i32):
          %38 = "arith.cmpi"(%arg5, %16) <{predicate = 4 : i64}> : (i32, i32) -> i1
          "scf.if"(%38) ({
            "tile.leave"(%arg4) : (!tile.label) -> ()
            "scf.yield"() : () -> ()
          }, {
          }) : (i1) -> ()
          %39 = "tile.load"(%33) : (memref<i32, #local>) -> i32
          %40 = "arith.addi"(%39, %arg5) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
          "tile.store"(%40, %33) : (i32, memref<i32, #local>) -> ()
          "scf.yield"() : () -> ()
        }) {tile.unroll} : (i32, i32, i32) -> ()
      }) : () -> ()
      %34 = "tile.load"(%33) : (memref<i32, #local>) -> i32
      "tile.store"(%34, %15, %6, %22) : (i32, memref<8x128xi32>, i32, i32) -> ()
      %35 = "scf.while"(%1) ({
      ^bb0(%arg3: i32):
        %37 = "arith.cmpi"(%arg3, %22) <{predicate = 2 : i64}> : (i32, i32) -> i1
        "scf.condition"(%37, %arg3) : (i1, i32) -> ()
      }, {
      ^bb0(%arg2: i32):
        %36 = "arith.muli"(%arg2, %2) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
        "scf.yield"(%36) : (i32) -> ()
      }) : (i32) -> i32
      "tile.store"(%35, %15, %7, %22) : (i32, memref<8x128xi32>, i32, i32) -> ()
    }) : () -> ()
    "func.return"(%15) : (memref<8x128xi32>) -> ()
  }) : () -> ()
}) : () -> ()
