#local = #tile.scope<local>
#shared = #tile.scope<shared>
module {
  func.func @threads(%arg0: memref<128xi32>) -> memref<8x128xi32> {
    %c0_i32 = arith.constant 0 : i32
    %c1_i32 = arith.constant 1 : i32
    %c2_i32 = arith.constant 2 : i32
    %c3_i32 = arith.constant 3 : i32
    %c4_i32 = arith.constant 4 : i32
    %c5_i32 = arith.constant 5 : i32
    %c6_i32 = arith.constant 6 : i32
    %c7_i32 = arith.constant 7 : i32
    %c16_i32 = arith.constant 16 : i32
    %c31_i32 = arith.constant 31 : i32
    %c63_i32 = arith.constant 63 : i32
    %c64_i32 = arith.constant 64 : i32
    %c100_i32 = arith.constant 100 : i32
    %c127_i32 = arith.constant 127 : i32
    %c-1_i32 = arith.constant -1 : i32
    %0 = tile.empty : memref<8x128xi32>
    tile.kernel (%arg1) in (1) threads(16, 4, 2) {
      %1 = tile.thread_id 0
      %2 = tile.thread_id 1
      %3 = tile.thread_id 2
      %4 = arith.muli %2, %c16_i32 : i32
      %5 = arith.muli %3, %c64_i32 : i32
      %6 = arith.addi %1, %4 : i32
      %7 = arith.addi %6, %5 : i32
      %8 = tile.load %arg0[%7] : memref<128xi32>
      %9 = tile.shuffle index %8, %c3_i32 width(16) mask(%c-1_i32) : i32
      tile.store %9, %0[%c0_i32, %7] : memref<8x128xi32>
      %10 = tile.shuffle up %8, %c3_i32 width(16) mask(%c-1_i32) : i32
      tile.store %10, %0[%c1_i32, %7] : memref<8x128xi32>
      %11 = tile.shuffle down %8, %c3_i32 width(16) mask(%c-1_i32) : i32
      tile.store %11, %0[%c2_i32, %7] : memref<8x128xi32>
      %12 = tile.shuffle xor %8, %c3_i32 width(16) mask(%c-1_i32) : i32
      tile.store %12, %0[%c3_i32, %7] : memref<8x128xi32>
      %13 = tile.alloc : memref<128xi32, #shared>
      tile.store %8, %13[%7] : memref<128xi32, #shared>
      tile.barrier
      %14 = arith.xori %7, %c127_i32 : i32
      %15 = tile.load %13[%14] : memref<128xi32, #shared>
      tile.store %15, %0[%c4_i32, %7] : memref<8x128xi32>
      %16 = tile.alloc : memref<128xi32, #shared>
      %17 = arith.cmpi slt, %7, %c64_i32 : i32
      scf.if %17 {
        tile.store %8, %16[%7] : memref<128xi32, #shared>
        tile.barrier id(1) threads(64)
        %21 = arith.xori %7, %c63_i32 : i32
        %22 = tile.load %16[%21] : memref<128xi32, #shared>
        tile.store %22, %0[%c5_i32, %7] : memref<8x128xi32>
      } else {
        tile.store %8, %16[%7] : memref<128xi32, #shared>
        tile.barrier warp
        %21 = arith.xori %7, %c31_i32 : i32
        %22 = tile.load %16[%21] : memref<128xi32, #shared>
        tile.store %22, %0[%c5_i32, %7] : memref<8x128xi32>
      }
      %18 = tile.alloc : memref<i32, #local>
      tile.store %c0_i32, %18[] : memref<i32, #local>
      tile.block %arg2 {
        scf.for %arg3 = %c0_i32 to %c7_i32 step %c1_i32  : i32 {
          %21 = arith.cmpi sgt, %arg3, %1 : i32
          scf.if %21 {
            tile.leave %arg2
          }
          %22 = tile.load %18[] : memref<i32, #local>
          %23 = arith.addi %22, %arg3 : i32
          tile.store %23, %18[] : memref<i32, #local>
        } {tile.unroll}
      }
      %19 = tile.load %18[] : memref<i32, #local>
      tile.store %19, %0[%c6_i32, %7] : memref<8x128xi32>
      %20 = scf.while (%arg2 = %c1_i32) : (i32) -> i32 {
        %21 = arith.cmpi slt, %arg2, %7 : i32
        scf.condition(%21) %arg2 : i32
      } do {
      ^bb0(%arg2: i32):
        %21 = arith.muli %arg2, %c2_i32 : i32
        scf.yield %21 : i32
      }
      tile.store %20, %0[%c7_i32, %7] : memref<8x128xi32>
    }
    return %0 : memref<8x128xi32>
  }
}
