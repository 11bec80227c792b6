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
        %192 = tile.load %arg0[%arg5, %arg6] : memref<4x64xf32>
        %193 = arith.truncf %192 fastmath<contract> : f32 to bf16
        %194 = tile.atomic add %193, %0[%arg5] : memref<4xbf16, #fragment>
        %195 = tile.load %arg0[%arg5, %arg6] : memref<4x64xf32>
        %196 = tile.atomic max %195, %1[%arg5] : memref<4xf32, #fragment>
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
      %10 = arith.extui %4 : i1 to i32
      %11 = tile.thread_id 0
      %12 = tile.mod %11, %c32_i32 : i32
      %13 = arith.shli %10, %12 : i32
      %14 = arith.ori %13, %9 : i32
      %15 = tile.shuffle xor %14, %c8_i32 width(32) mask(%c-1_i32) : i32
      %16 = arith.extui %4 : i1 to i32
      %17 = tile.thread_id 0
      %18 = tile.mod %17, %c32_i32 : i32
      %19 = arith.shli %16, %18 : i32
      %20 = arith.ori %19, %9 : i32
      %21 = arith.ori %20, %15 : i32
      %22 = tile.shuffle xor %21, %c4_i32 width(32) mask(%c-1_i32) : i32
      %23 = arith.extui %4 : i1 to i32
      %24 = tile.thread_id 0
      %25 = tile.mod %24, %c32_i32 : i32
      %26 = arith.shli %23, %25 : i32
      %27 = arith.ori %26, %9 : i32
      %28 = arith.ori %27, %15 : i32
      %29 = arith.ori %28, %22 : i32
      %30 = tile.shuffle xor %29, %c2_i32 width(32) mask(%c-1_i32) : i32
      %31 = arith.extui %4 : i1 to i32
      %32 = tile.thread_id 0
      %33 = tile.mod %32, %c32_i32 : i32
      %34 = arith.shli %31, %33 : i32
      %35 = arith.ori %34, %9 : i32
      %36 = arith.ori %35, %15 : i32
      %37 = arith.ori %36, %22 : i32
      %38 = arith.ori %37, %30 : i32
      %39 = tile.shuffle xor %38, %c1_i32 width(32) mask(%c-1_i32) : i32
      %40 = arith.extui %4 : i1 to i32
      %41 = tile.thread_id 0
      %42 = tile.mod %41, %c32_i32 : i32
      %43 = arith.shli %40, %42 : i32
      %44 = arith.ori %43, %9 : i32
      %45 = arith.ori %44, %15 : i32
      %46 = arith.ori %45, %22 : i32
      %47 = arith.ori %46, %30 : i32
      %48 = arith.ori %47, %39 : i32
      %49 = arith.extui %48 : i32 to i64
      tile.store %49, %arg3[%c0_i32, %2] : memref<7x64xi64>
      %50 = arith.cmpi eq, %2, %c40_i32 : i32
      %51 = arith.extui %50 : i1 to i32
      %52 = tile.mod %2, %c32_i32 : i32
      %53 = arith.shli %51, %52 : i32
      %54 = tile.shuffle xor %53, %c16_i32 width(32) mask(%c-1_i32) : i32
      %55 = arith.cmpi eq, %2, %c40_i32 : i32
      %56 = arith.extui %55 : i1 to i32
      %57 = tile.mod %2, %c32_i32 : i32
      %58 = arith.shli %56, %57 : i32
      %59 = arith.ori %58, %54 : i32
      %60 = tile.shuffle xor %59, %c8_i32 width(32) mask(%c-1_i32) : i32
      %61 = arith.cmpi eq, %2, %c40_i32 : i32
      %62 = arith.extui %61 : i1 to i32
      %63 = tile.mod %2, %c32_i32 : i32
      %64 = arith.shli %62, %63 : i32
      %65 = arith.ori %64, %54 : i32
      %66 = arith.ori %65, %60 : i32
      %67 = tile.shuffle xor %66, %c4_i32 width(32) mask(%c-1_i32) : i32
      %68 = arith.cmpi eq, %2, %c40_i32 : i32
      %69 = arith.extui %68 : i1 to i32
      %70 = tile.mod %2, %c32_i32 : i32
      %71 = arith.shli %69, %70 : i32
      %72 = arith.ori %71, %54 : i32
      %73 = arith.ori %72, %60 : i32
      %74 = arith.ori %73, %67 : i32
      %75 = tile.shuffle xor %74, %c2_i32 width(32) mask(%c-1_i32) : i32
      %76 = arith.cmpi eq, %2, %c40_i32 : i32
      %77 = arith.extui %76 : i1 to i32
      %78 = tile.mod %2, %c32_i32 : i32
      %79 = arith.shli %77, %78 : i32
      %80 = arith.ori %79, %54 : i32
      %81 = arith.ori %80, %60 : i32
      %82 = arith.ori %81, %67 : i32
      %83 = arith.ori %82, %75 : i32
      %84 = tile.shuffle xor %83, %c1_i32 width(32) mask(%c-1_i32) : i32
      %85 = arith.cmpi eq, %2, %c40_i32 : i32
      %86 = arith.extui %85 : i1 to i32
      %87 = tile.mod %2, %c32_i32 : i32
      %88 = arith.shli %86, %87 : i32
      %89 = arith.ori %88, %54 : i32
      %90 = arith.ori %89, %60 : i32
      %91 = arith.ori %90, %67 : i32
      %92 = arith.ori %91, %75 : i32
      %93 = arith.ori %92, %84 : i32
      %94 = arith.extui %93 : i32 to i64
      %95 = arith.cmpi ne, %94, %c0_i64 : i64
      %96 = arith.extui %95 : i1 to i32
      %97 = arith.extsi %96 : i32 to i64
      tile.store %97, %arg3[%c1_i32, %2] : memref<7x64xi64>
      %98 = arith.cmpi ne, %2, %c40_i32 : i32
      %99 = arith.xori %98, %true : i1
      %100 = arith.extui %99 : i1 to i32
      %101 = tile.mod %2, %c32_i32 : i32
      %102 = arith.shli %100, %101 : i32
      %103 = tile.shuffle xor %102, %c16_i32 width(32) mask(%c-1_i32) : i32
      %104 = arith.cmpi ne, %2, %c40_i32 : i32
      %105 = arith.xori %104, %true : i1
      %106 = arith.extui %105 : i1 to i32
      %107 = tile.mod %2, %c32_i32 : i32
      %108 = arith.shli %106, %107 : i32
      %109 = arith.ori %108, %103 : i32
      %110 = tile.shuffle xor %109, %c8_i32 width(32) mask(%c-1_i32) : i32
      %111 = arith.cmpi ne, %2, %c40_i32 : i32
      %112 = arith.xori %111, %true : i1
      %113 = arith.extui %112 : i1 to i32
      %114 = tile.mod %2, %c32_i32 : i32
      %115 = arith.shli %113, %114 : i32
      %116 = arith.ori %115, %103 : i32
      %117 = arith.ori %116, %110 : i32
      %118 = tile.shuffle xor %117, %c4_i32 width(32) mask(%c-1_i32) : i32
      %119 = arith.cmpi ne, %2, %c40_i32 : i32
      %120 = arith.xori %119, %true : i1
      %121 = arith.extui %120 : i1 to i32
      %122 = tile.mod %2, %c32_i32 : i32
      %123 = arith.shli %121, %122 : i32
      %124 = arith.ori %123, %103 : i32
      %125 = arith.ori %124, %110 : i32
      %126 = arith.ori %125, %118 : i32
      %127 = tile.shuffle xor %126, %c2_i32 width(32) mask(%c-1_i32) : i32
      %128 = arith.cmpi ne, %2, %c40_i32 : i32
      %129 = arith.xori %128, %true : i1
      %130 = arith.extui %129 : i1 to i32
      %131 = tile.mod %2, %c32_i32 : i32
      %132 = arith.shli %130, %131 : i32
      %133 = arith.ori %132, %103 : i32
      %134 = arith.ori %133, %110 : i32
      %135 = arith.ori %134, %118 : i32
      %136 = arith.ori %135, %127 : i32
      %137 = tile.shuffle xor %136, %c1_i32 width(32) mask(%c-1_i32) : i32
      %138 = arith.cmpi ne, %2, %c40_i32 : i32
      %139 = arith.xori %138, %true : i1
      %140 = arith.extui %139 : i1 to i32
      %141 = tile.mod %2, %c32_i32 : i32
      %142 = arith.shli %140, %141 : i32
      %143 = arith.ori %142, %103 : i32
      %144 = arith.ori %143, %110 : i32
      %145 = arith.ori %144, %118 : i32
      %146 = arith.ori %145, %127 : i32
      %147 = arith.ori %146, %137 : i32
      %148 = arith.extui %147 : i32 to i64
      %149 = arith.cmpi ne, %148, %c0_i64 : i64
      %150 = arith.extui %149 : i1 to i32
      %151 = arith.subi %c1_i32, %150 : i32
      %152 = arith.extsi %151 : i32 to i64
      tile.store %152, %arg3[%c2_i32, %2] : memref<7x64xi64>
      %153 = tile.alloc : memref<1xi32, #shared>
      tile.fill %153, %c0_i32 : memref<1xi32, #shared>
      scf.if %4 {
        %192 = tile.atomic add %c1_i32, %153[%c0_i32] : memref<1xi32, #shared>
      }
      tile.barrier
      %154 = tile.load %153[%c0_i32] : memref<1xi32, #shared>
      %155 = arith.extsi %154 : i32 to i64
      tile.store %155, %arg3[%c3_i32, %2] : memref<7x64xi64>
      %156 = arith.cmpi eq, %2, %c40_i32 : i32
      %157 = tile.alloc : memref<1xi32, #shared>
      tile.fill %157, %c0_i32 : memref<1xi32, #shared>
      scf.if %156 {
        %192 = tile.atomic add %c1_i32, %157[%c0_i32] : memref<1xi32, #shared>
      }
      tile.barrier
      %158 = tile.load %157[%c0_i32] : memref<1xi32, #shared>
      %159 = arith.cmpi ne, %158, %c0_i32 : i32
      %160 = arith.extui %159 : i1 to i32
      %161 = arith.extsi %160 : i32 to i64
      tile.store %161, %arg3[%c4_i32, %2] : memref<7x64xi64>
      %162 = arith.cmpi ne, %2, %c40_i32 : i32
      %163 = arith.xori %162, %true : i1
      %164 = tile.alloc : memref<1xi32, #shared>
      tile.fill %164, %c0_i32 : memref<1xi32, #shared>
      scf.if %163 {
        %192 = tile.atomic add %c1_i32, %164[%c0_i32] : memref<1xi32, #shared>
      }
      tile.barrier
      %165 = tile.load %164[%c0_i32] : memref<1xi32, #shared>
      %166 = arith.cmpi ne, %165, %c0_i32 : i32
      %167 = arith.extui %166 : i1 to i32
      %168 = arith.subi %c1_i32, %167 : i32
      %169 = arith.extsi %168 : i32 to i64
      tile.store %169, %arg3[%c5_i32, %2] : memref<7x64xi64>
      %170 = tile.load %arg0[%c0_i32, %2] : memref<4x64xf32>
      %171 = tile.shuffle xor %170, %c16_i32 width(32) mask(%c-1_i32) : f32
      %172 = arith.addf %170, %171 : f32
      %173 = tile.shuffle xor %172, %c8_i32 width(32) mask(%c-1_i32) : f32
      %174 = arith.addf %170, %171 : f32
      %175 = arith.addf %174, %173 : f32
      %176 = tile.shuffle xor %175, %c4_i32 width(32) mask(%c-1_i32) : f32
      %177 = arith.addf %170, %171 : f32
      %178 = arith.addf %177, %173 : f32
      %179 = arith.addf %178, %176 : f32
      %180 = tile.shuffle xor %179, %c2_i32 width(32) mask(%c-1_i32) : f32
      %181 = arith.addf %170, %171 : f32
      %182 = arith.addf %181, %173 : f32
      %183 = arith.addf %182, %176 : f32
      %184 = arith.addf %183, %180 : f32
      %185 = tile.shuffle xor %184, %c1_i32 width(32) mask(%c-1_i32) : f32
      %186 = arith.addf %170, %171 : f32
      %187 = arith.addf %186, %173 : f32
      %188 = arith.addf %187, %176 : f32
      %189 = arith.addf %188, %180 : f32
      %190 = arith.addf %189, %185 : f32
      %191 = arith.fptosi %190 : f32 to i64
      tile.store %191, %arg3[%c6_i32, %2] : memref<7x64xi64>
    }
    return
  }
}
