// RUN: tile-opt %s --tile-expand-shuffles | FileCheck %s

gpu.module @kernels {
  // CHECK-LABEL: @narrow
  gpu.func @narrow(%x: f16, %lane: i32, %mask: i32) -> f16 {
    // CHECK: %[[BITS:.*]] = arith.bitcast %{{.*}} : f16 to i16
    // CHECK: %[[WORD:.*]] = arith.extui %[[BITS]] : i16 to i32
    // CHECK: %[[MOVED:.*]] = tile.shuffle up %[[WORD]], %{{.*}} width(8)
    // CHECK: %[[LOW:.*]] = arith.trunci %[[MOVED]] : i32 to i16
    // CHECK: %[[Y:.*]] = arith.bitcast %[[LOW]] : i16 to f16
    // CHECK: return %[[Y]]
    %y = tile.shuffle up %x, %lane width(8) mask(%mask) : f16
    gpu.return %y : f16
  }

  // CHECK-LABEL: @wide
  gpu.func @wide(%x: i64, %lane: i32, %mask: i32) -> i64 {
    // CHECK: tile.shuffle xor {{.*}} : i32
    // CHECK: arith.shrui
    // CHECK: tile.shuffle xor {{.*}} : i32
    // CHECK: %[[Y:.*]] = arith.ori
    // CHECK: return %[[Y]]
    %y = tile.shuffle xor %x, %lane width(32) mask(%mask) : i64
    gpu.return %y : i64
  }

  // CHECK-LABEL: @one_word
  gpu.func @one_word(%x: f32, %lane: i32, %mask: i32) -> f32 {
    // CHECK-NEXT: %[[Y:.*]] = tile.shuffle index {{.*}} : f32
    // CHECK-NEXT: return %[[Y]]
    %y = tile.shuffle index %x, %lane width(32) mask(%mask) : f32
    gpu.return %y : f32
  }
}
