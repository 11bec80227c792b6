// RUN: tile-opt %s --tile-pack-pairs | FileCheck %s

gpu.module @kernels {
  // CHECK-LABEL: gpu.func @round_and_scale
  // CHECK: scf.for %[[I:.*]] = %c0_i32 to %c8_i32 step %c2_i32
  // CHECK-COUNT-2: tile_machine.read {{.*}} -> f32
  // CHECK: %[[WIDE:.*]] = vector.from_elements
  // CHECK: %[[HALVES:.*]] = arith.truncf %[[WIDE]] : vector<2xf32> to vector<2xf16>
  // CHECK: %[[SCALE:.*]] = vector.broadcast %arg0
  // CHECK: %[[BOTH:.*]] = arith.mulf %[[HALVES]], %[[SCALE]] : vector<2xf16>
  // CHECK: tile_machine.write %[[BOTH]], %{{.*}}[%[[I]] : i32] aligned
  gpu.func @round_and_scale(%scale: f16) kernel {
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    %c8 = arith.constant 8 : i32
    %x = memref.alloca() {alignment = 16} : memref<8xf32>
    %y = memref.alloca() {alignment = 16} : memref<8xf16>
    scf.for %i = %c0 to %c8 step %c1 : i32 {
      %wide = tile_machine.read %x[%i : i32] : memref<8xf32> -> f32
      %half = arith.truncf %wide : f32 to f16
      %scaled = arith.mulf %half, %scale : f16
      tile_machine.write %scaled, %y[%i : i32] : f16, memref<8xf16>
    } {tile.unroll}
    gpu.return
  }

  // CHECK-LABEL: gpu.func @one_pair
  // CHECK-NOT: scf.for
  // CHECK: tile_machine.read %{{.*}}[%c0_i32 : i32] aligned : memref<2xf16> -> vector<2xf16>
  gpu.func @one_pair() kernel {
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    %c2 = arith.constant 2 : i32
    %y = memref.alloca() {alignment = 16} : memref<2xf16>
    scf.for %i = %c0 to %c2 step %c1 : i32 {
      %old = tile_machine.read %y[%i : i32] : memref<2xf16> -> f16
      %new = arith.addf %old, %old : f16
      tile_machine.write %new, %y[%i : i32] : f16, memref<2xf16>
    } {tile.unroll}
    gpu.return
  }

  // CHECK-LABEL: gpu.func @left_alone
  // CHECK-NOT: vector
  // CHECK: gpu.return
  gpu.func @left_alone() kernel {
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    %c7 = arith.constant 7 : i32
    %c8 = arith.constant 8 : i32
    %y = memref.alloca() {alignment = 16} : memref<16xf16>
    // An odd number of trips.
    scf.for %i = %c0 to %c7 step %c1 : i32 {
      %old = tile_machine.read %y[%i : i32] : memref<16xf16> -> f16
      %new = arith.addf %old, %old : f16
      tile_machine.write %new, %y[%i : i32] : f16, memref<16xf16>
    } {tile.unroll}
    // Each trip reads what the one before it wrote.
    scf.for %i = %c0 to %c8 step %c1 : i32 {
      %next = arith.addi %i, %c1 : i32
      %old = tile_machine.read %y[%i : i32] : memref<16xf16> -> f16
      %new = arith.addf %old, %old : f16
      tile_machine.write %new, %y[%next : i32] : f16, memref<16xf16>
    } {tile.unroll}
    gpu.return
  }
}
