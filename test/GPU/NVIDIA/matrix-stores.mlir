// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-distribute | FileCheck %s
// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90" --tile-gpu-distribute | FileCheck %s --check-prefix=OLDER

// OLDER-NOT: store_matrix

#pairs = #tile.layout<4 x d1 * 2, 8 x d0, 2 x d0 * 16>
#shared = #tile.scope<shared>
#fragment = #tile.scope<fragment>

// CHECK-LABEL: @converted
// CHECK: %[[OUT:.*]] = tile.alloc : memref<2x16xf16, #local>
// CHECK: arith.truncf
// CHECK: tile.store {{.*}}, %[[OUT]][
// CHECK-NOT: tile.barrier
// CHECK: tile_nvidia.store_matrix %[[OUT]][{{.*}} count(4) :
func.func @converted() {
  tile.kernel (%b) in (1) threads(64) {
    %c = tile.alloc layout(#pairs) : memref<32x64xf32, #fragment>
    %s = tile.alloc : memref<32x64xf16, #shared>
    tile.parallel (%i, %j) in (32, 64) layout(#pairs) {
      %x = tile.load %c[%i, %j] : memref<32x64xf32, #fragment>
      %y = arith.truncf %x : f32 to f16
      tile.store %y, %s[%i, %j] : memref<32x64xf16, #shared>
    }
  }
  return
}

// CHECK-LABEL: @narrow
// CHECK: tile_nvidia.store_matrix {{.*}} count(4) rows(2) transpose
// CHECK: tile_nvidia.store_matrix {{.*}} count(2) rows(2) :
func.func @narrow() {
  tile.kernel (%b) in (1) threads(64) {
    %c = tile.alloc layout(#pairs) : memref<32x16xf16, #fragment>
    %d = tile.alloc layout(#pairs) : memref<32x8xf16, #fragment>
    %s = tile.alloc : memref<16x32xf16, #shared>
    %t = tile.alloc : memref<32x8xf16, #shared>
    tile.parallel (%i, %j) in (32, 16) layout(#pairs) {
      %x = tile.load %c[%i, %j] : memref<32x16xf16, #fragment>
      tile.store %x, %s[%j, %i] : memref<16x32xf16, #shared>
    }
    tile.parallel (%i, %j) in (32, 8) layout(#pairs) {
      %x = tile.load %d[%i, %j] : memref<32x8xf16, #fragment>
      tile.store %x, %t[%i, %j] : memref<32x8xf16, #shared>
    }
  }
  return
}

// No barrier of the block stands between loops in which a thread has the same elements.
// CHECK-LABEL: @read_back
// CHECK: tile_nvidia.store_matrix
// CHECK: tile.barrier warp
// CHECK: tile.load {{.*}} #shared
func.func @read_back() {
  tile.kernel (%b) in (1) threads(64) {
    %c = tile.alloc layout(#pairs) : memref<32x32xf16, #fragment>
    %s = tile.alloc : memref<32x32xf16, #shared>
    tile.parallel (%i, %j) in (32, 32) layout(#pairs) {
      %x = tile.load %c[%i, %j] : memref<32x32xf16, #fragment>
      tile.store %x, %s[%i, %j] : memref<32x32xf16, #shared>
    }
    tile.parallel (%i, %j) in (32, 32) layout(#pairs) {
      %x = tile.load %s[%i, %j] : memref<32x32xf16, #shared>
      tile.store %x, %c[%i, %j] : memref<32x32xf16, #fragment>
    }
  }
  return
}

// CHECK-LABEL: @left_alone
// CHECK-NOT: store_matrix
func.func @left_alone() {
  %four = arith.constant 4 : i32
  tile.kernel (%b) in (1) threads(64) {
    %c = tile.alloc layout(#pairs) : memref<32x32xf16, #fragment>
    %wide = tile.alloc : memref<32x32xf32, #shared>
    %shifted = tile.alloc : memref<32x40xf16, #shared>
    %odd = tile.alloc : memref<32x36xf16, #shared>
    %split = tile.alloc : memref<32x32xf16, #tile.swizzle<width = 4, rows = 1, phases = 8>>
    tile.parallel (%i, %j) in (32, 32) layout(#pairs) {
      %x = tile.load %c[%i, %j] : memref<32x32xf16, #fragment>
      %y = arith.extf %x : f16 to f32
      %k = arith.addi %j, %four : i32
      tile.store %y, %wide[%i, %j] : memref<32x32xf32, #shared>
      tile.store %x, %shifted[%i, %k] : memref<32x40xf16, #shared>
      tile.store %x, %odd[%i, %j] : memref<32x36xf16, #shared>
      tile.store %x, %split[%i, %j] : memref<32x32xf16, #tile.swizzle<width = 4, rows = 1, phases = 8>>
    }
    tile.parallel (%i, %j) in (24, 32) layout(#pairs) {
      %x = tile.load %c[%i, %j] : memref<32x32xf16, #fragment>
      tile.store %x, %shifted[%i, %j] : memref<32x40xf16, #shared>
    }
  }
  return
}
