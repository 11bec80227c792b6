// RUN: tile-opt %s --tile-cpu-lower-threads | FileCheck %s --implicit-check-not=tile.warp_

// CHECK-LABEL: func @absent_lanes_are_neutral
// CHECK: %[[LANES:.*]] = tile.alloc : memref<64xf32
// CHECK: tile.parallel {{.*}} in (2, 32)
// CHECK: %[[ZERO:.*]] = arith.constant -0.0
// CHECK-NEXT: tile.store %[[ZERO]], %[[LANES]]
// CHECK: tile.parallel {{.*}} in (40)
// CHECK: tile.store %{{.*}}, %[[LANES]]
// CHECK: tile.parallel {{.*}} in (2, 16)
// CHECK: arith.addf
// CHECK: tile.parallel {{.*}} in (2, 1)
// CHECK: tile.parallel {{.*}} in (40)
// CHECK: %[[SUM:.*]] = tile.load %[[LANES]]
// CHECK: tile.store %[[SUM]]
func.func @absent_lanes_are_neutral(%X: memref<40xf32>) {
  tile.kernel (%bx) in (1) threads(40) {
    %thread = tile.thread_id 0
    %x = tile.load %X[%thread] : memref<40xf32>
    %sum = tile.warp_reduce add %x : f32
    tile.store %sum, %X[%thread] : memref<40xf32>
  }
  return
}
