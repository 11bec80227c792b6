#fragment = #tile.scope<fragment>
#shared = #tile.scope<shared>
module {
  func.func @reducers(%arg0: memref<4x64xf32>, %arg1: memref<4xbf16>, %arg2: memref<4xf32>, %arg3: memref<7x64xi64>) attributes {tile.program} {
    %cst = arith.constant 0.000000e+00 : bf16
    %cst_0 = arith.constant -1.000000e+03 : f32
    %c0_i32 = arith.constant 0 : i32
    %cst_1 = arith.constant 0.000000e+00 : f32
    %c32_i32 = arith.constant 32 : i32
    %c16_i32 = arith.constant 16 : i32
    %c-1_i32 = arith.constant -1 : i32
    %c8_i32 = arith.constant 8 : i32
    %c4_i32 = arith.constant 4 : i32
    %c2_i32 = arith.constant 2 : i32
    %c1_i32 = arith.constant 1 : i32
    %c40_i32 = arith.constant 40 : i32
    %c0_i64 = arith.constant 0 : i64
    %true = arith.constant true
    %c3_i32 = arith.constant 3 : i32
    %c5_i32 = arith.constant 5 : i32
    %c6_i32 = arith.constant 6 : i32
    tile.kernel (%arg4) in (1) threads(64) {
      %0 = tile.alloc : memref<4xbf16, #fragment>
      %1 = tile.alloc : memref<4xf32, #fragment>
      tile.fill %0, %cst : memref<4xbf16, #fragment>
      tile.fill %1, %cst_0 : memref<4xf32, #fragment>
      tile.parallel (%arg5, %arg6) in (4, 64) {
        %87 = tile.load %arg0[%arg5, %arg6] : memref<4x64xf32>
        %88 = arith.truncf %87 : f32 to bf16
        %89 = tile.atomic add %88, %0[%arg5] : memref<4xbf16, #fragment>
        %90 = tile.load %arg0[%arg5, %arg6] : memref<4x64xf32>
        %91 = tile.atomic max %90, %1[%arg5] : memref<4xf32, #fragment>
      }
      tile.copy %0 to %arg1 : memref<4xbf16, #fragment> to memref<4xbf16>
      tile.copy %1 to %arg2 : memref<4xf32, #fragment> to memref<4xf32>
      %2 = tile.thread_id 0
      %3 = tile.load %arg0[%c0_i32, %2] : memref<4x64xf32>
      %4 = arith.cmpf ogt, %3, %cst_1 : f32
      %5 = arith.extui %4 : i1 to i32
      %6 = tile.thread_id 0
      %7 = tile.mod %6, %c32_i32 : i32
      %8 = arith.shli %5, %7 : i32
      %9 = tile.shuffle xor %8, %c16_i32 width(32) mask(%c-1_i32) : i32
      %10 = arith.ori %8, %9 : i32
      %11 = tile.shuffle xor %10, %c8_i32 width(32) mask(%c-1_i32) : i32
      %12 = arith.ori %10, %11 : i32
      %13 = tile.shuffle xor %12, %c4_i32 width(32) mask(%c-1_i32) : i32
      %14 = arith.ori %12, %13 : i32
      %15 = tile.shuffle xor %14, %c2_i32 width(32) mask(%c-1_i32) : i32
      %16 = arith.ori %14, %15 : i32
      %17 = tile.shuffle xor %16, %c1_i32 width(32) mask(%c-1_i32) : i32
      %18 = arith.ori %16, %17 : i32
      %19 = arith.extui %18 : i32 to i64
      tile.store %19, %arg3[%c0_i32, %2] : memref<7x64xi64>
      %20 = arith.cmpi eq, %2, %c40_i32 : i32
      %21 = arith.extui %20 : i1 to i32
      %22 = tile.mod %2, %c32_i32 : i32
      %23 = arith.shli %21, %22 : i32
      %24 = tile.shuffle xor %23, %c16_i32 width(32) mask(%c-1_i32) : i32
      %25 = arith.ori %23, %24 : i32
      %26 = tile.shuffle xor %25, %c8_i32 width(32) mask(%c-1_i32) : i32
      %27 = arith.ori %25, %26 : i32
      %28 = tile.shuffle xor %27, %c4_i32 width(32) mask(%c-1_i32) : i32
      %29 = arith.ori %27, %28 : i32
      %30 = tile.shuffle xor %29, %c2_i32 width(32) mask(%c-1_i32) : i32
      %31 = arith.ori %29, %30 : i32
      %32 = tile.shuffle xor %31, %c1_i32 width(32) mask(%c-1_i32) : i32
      %33 = arith.ori %31, %32 : i32
      %34 = arith.extui %33 : i32 to i64
      %35 = arith.cmpi ne, %34, %c0_i64 : i64
      %36 = arith.extui %35 : i1 to i32
      %37 = arith.extsi %36 : i32 to i64
      tile.store %37, %arg3[%c1_i32, %2] : memref<7x64xi64>
      %38 = arith.cmpi ne, %2, %c40_i32 : i32
      %39 = arith.xori %38, %true : i1
      %40 = arith.extui %39 : i1 to i32
      %41 = tile.mod %2, %c32_i32 : i32
      %42 = arith.shli %40, %41 : i32
      %43 = tile.shuffle xor %42, %c16_i32 width(32) mask(%c-1_i32) : i32
      %44 = arith.ori %42, %43 : i32
      %45 = tile.shuffle xor %44, %c8_i32 width(32) mask(%c-1_i32) : i32
      %46 = arith.ori %44, %45 : i32
      %47 = tile.shuffle xor %46, %c4_i32 width(32) mask(%c-1_i32) : i32
      %48 = arith.ori %46, %47 : i32
      %49 = tile.shuffle xor %48, %c2_i32 width(32) mask(%c-1_i32) : i32
      %50 = arith.ori %48, %49 : i32
      %51 = tile.shuffle xor %50, %c1_i32 width(32) mask(%c-1_i32) : i32
      %52 = arith.ori %50, %51 : i32
      %53 = arith.extui %52 : i32 to i64
      %54 = arith.cmpi ne, %53, %c0_i64 : i64
      %55 = arith.extui %54 : i1 to i32
      %56 = arith.subi %c1_i32, %55 : i32
      %57 = arith.extsi %56 : i32 to i64
      tile.store %57, %arg3[%c2_i32, %2] : memref<7x64xi64>
      %58 = tile.alloc : memref<1xi32, #shared>
      tile.fill %58, %c0_i32 : memref<1xi32, #shared>
      scf.if %4 {
        %87 = tile.atomic add %c1_i32, %58[%c0_i32] : memref<1xi32, #shared>
      }
      tile.barrier
      %59 = tile.load %58[%c0_i32] : memref<1xi32, #shared>
      %60 = arith.extsi %59 : i32 to i64
      tile.store %60, %arg3[%c3_i32, %2] : memref<7x64xi64>
      %61 = arith.cmpi eq, %2, %c40_i32 : i32
      %62 = tile.alloc : memref<1xi32, #shared>
      tile.fill %62, %c0_i32 : memref<1xi32, #shared>
      scf.if %61 {
        %87 = tile.atomic add %c1_i32, %62[%c0_i32] : memref<1xi32, #shared>
      }
      tile.barrier
      %63 = tile.load %62[%c0_i32] : memref<1xi32, #shared>
      %64 = arith.cmpi ne, %63, %c0_i32 : i32
      %65 = arith.extui %64 : i1 to i32
      %66 = arith.extsi %65 : i32 to i64
      tile.store %66, %arg3[%c4_i32, %2] : memref<7x64xi64>
      %67 = arith.cmpi ne, %2, %c40_i32 : i32
      %68 = arith.xori %67, %true : i1
      %69 = tile.alloc : memref<1xi32, #shared>
      tile.fill %69, %c0_i32 : memref<1xi32, #shared>
      scf.if %68 {
        %87 = tile.atomic add %c1_i32, %69[%c0_i32] : memref<1xi32, #shared>
      }
      tile.barrier
      %70 = tile.load %69[%c0_i32] : memref<1xi32, #shared>
      %71 = arith.cmpi ne, %70, %c0_i32 : i32
      %72 = arith.extui %71 : i1 to i32
      %73 = arith.subi %c1_i32, %72 : i32
      %74 = arith.extsi %73 : i32 to i64
      tile.store %74, %arg3[%c5_i32, %2] : memref<7x64xi64>
      %75 = tile.load %arg0[%c0_i32, %2] : memref<4x64xf32>
      %76 = tile.shuffle xor %75, %c16_i32 width(32) mask(%c-1_i32) : f32
      %77 = arith.addf %75, %76 : f32
      %78 = tile.shuffle xor %77, %c8_i32 width(32) mask(%c-1_i32) : f32
      %79 = arith.addf %77, %78 : f32
      %80 = tile.shuffle xor %79, %c4_i32 width(32) mask(%c-1_i32) : f32
      %81 = arith.addf %79, %80 : f32
      %82 = tile.shuffle xor %81, %c2_i32 width(32) mask(%c-1_i32) : f32
      %83 = arith.addf %81, %82 : f32
      %84 = tile.shuffle xor %83, %c1_i32 width(32) mask(%c-1_i32) : f32
      %85 = arith.addf %83, %84 : f32
      %86 = arith.fptosi %85 : f32 to i64
      tile.store %86, %arg3[%c6_i32, %2] : memref<7x64xi64>
    }
    return
  }
}
