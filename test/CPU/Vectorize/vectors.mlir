// RUN: tile-opt %s --tile-map="cpu=x86-64-v3" | FileCheck %s

// CHECK-LABEL: func @ragged_kernel
// CHECK: scf.for
// CHECK: tile_machine.read %{{[^ ]*}}[%{{[^ ]*}} : i32] : memref<100xf32> -> vector<8xf32>
// CHECK: tile_machine.read {{.*}} mask({{.*}} -> vector<8xf32>
// CHECK: tile_machine.write {{.*}} mask(
func.func @ragged(%X: memref<100xf32>, %Y: memref<100xf32>) {
  tile.kernel (%bx) in (1) threads(32) {
    tile.parallel (%i) in (128) {
      %x = tile.load %X[%i] : memref<100xf32>
      %y = arith.negf %x : f32
      tile.store %y, %Y[%i] : memref<100xf32>
    }
  }
  return
}

// CHECK-LABEL: func @total_kernel
// CHECK: scf.for
// CHECK-NOT: tile_machine.update
// CHECK: arith.addi {{.*}} : vector<8xi32>
// CHECK: vector.shuffle
// CHECK: tile_machine.update add {{.*}} : i32,
// CHECK-NOT: tile_machine.update
func.func @total(%X: memref<4096xi32>, %Total: memref<i32>) {
  tile.kernel (%bx) in (1) threads(32) {
    tile.parallel (%i) in (4096) {
      %x = tile.load %X[%i] : memref<4096xi32>
      %old = tile.atomic add %x, %Total[] : memref<i32>
    }
  }
  return
}

// CHECK-LABEL: func @transpose_kernel
// CHECK: tile_machine.read {{.*}} -> vector<8xf32>
// CHECK: vector.shuffle
// CHECK: tile_machine.write %{{[^ ]*}}, %{{[^ ]*}}[%{{[^ ]*}} : i32] : vector<8xf32>
func.func @transpose(%X: memref<64x64xf32>, %Y: memref<64x64xf32>) {
  tile.kernel (%bx) in (1) threads(32) {
    tile.parallel (%i, %j) in (64, 64) {
      %x = tile.load %X[%i, %j] : memref<64x64xf32>
      tile.store %x, %Y[%j, %i] : memref<64x64xf32>
    }
  }
  return
}

// CHECK-LABEL: func private @large_blocks
// CHECK: tile_machine.write {{.*}} aligned streaming
// CHECK: tile_machine.fence
func.func @large(%Y: memref<16777216xf32>, %x: f32) {
  tile.kernel (%bx) in (1) threads(32) {
    tile.fill %Y, %x : memref<16777216xf32>
  }
  return
}

// CHECK-LABEL: func @small_kernel
// CHECK-NOT: streaming
func.func @small(%Y: memref<65536xf32>, %x: f32) {
  tile.kernel (%bx) in (1) threads(32) {
    tile.fill %Y, %x : memref<65536xf32>
  }
  return
}
