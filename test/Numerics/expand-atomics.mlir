// RUN: tile-opt %s --tile-expand-atomics --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func private @atomic_max_float32_acquire
// CHECK-SAME: (%[[AT:.*]]: memref<1xf32>, %[[X:.*]]: f32) -> f32 attributes {tile.helper}
// CHECK: %[[FIRST:.*]] = tile_machine.atomic_read %[[AT]]
// CHECK: scf.while (%[[OLD:.*]] = %[[FIRST]])
// CHECK: arith.maxnumf %{{.*}}, %[[X]]
// CHECK: %[[SEEN:.*]] = tile_machine.compare_swap %[[AT]] from %[[OLD]] to %{{.*}} order(acquire)
// CHECK: %[[LOST:.*]] = arith.cmpi ne, %[[SEEN]], %[[OLD]]
// CHECK: scf.condition(%[[LOST]]) %[[SEEN]]
// CHECK-NOT: func private @atomic_max_float32
// CHECK-LABEL: func private @atomic_min_uint16
// CHECK: arith.minui

// CHECK-LABEL: func @on_a_cpu
func.func @on_a_cpu(%X: memref<8xf32>, %Y: memref<?x4xf32>, %i: i32, %x: f32, %n: i16) {
  // One helper serves buffers of any shape.
  // CHECK: %[[AT:.*]] = tile_machine.element %{{.*}} : memref<8xf32> -> memref<1xf32>
  // CHECK: call @atomic_max_float32_acquire(%[[AT]],
  %0 = tile_machine.update max %x, %X[%i : i32] order(acquire) : f32, memref<8xf32>
  // CHECK: call @atomic_max_float32_acquire(
  %1 = tile_machine.update max %x, %Y[%i : i32] order(acquire) : f32, memref<?x4xf32>
  // CHECK: call @atomic_min_uint16(
  %2 = tile_machine.update min %n, %X[%i : i32] unsigned : i16, memref<8xf32>
  // CHECK: tile_machine.update add {{.*}} order(release) : i16
  %3 = tile_machine.update add %n, %X[%i : i32] order(release) : i16, memref<8xf32>
  // CHECK: %[[BITS:.*]] = tile_machine.update exchange {{.*}} : i32
  // CHECK: arith.bitcast %[[BITS]] : i32 to f32
  %4 = tile_machine.update exchange %x, %X[%i : i32] : f32, memref<8xf32>
  return
}

// -----

module attributes {tile.target = #tile.target<kind = nvvm, arch = "sm_80">} {
  gpu.module @kernels {
    // CHECK-LABEL: func private @atomic_add_bfloat16
    // CHECK: tile_machine.compare_swap %{{[^ ]*}} from %{{[^ ]*}} to %{{[^ ]*}} : i16
    // CHECK-LABEL: func private @atomic_add_int8
    // CHECK: tile_machine.compare_swap {{.*}} : i32
    // CHECK-LABEL: func private @atomic_or_int8
    // CHECK-NOT: scf.while
    // CHECK: tile_machine.update or {{.*}} : i32

    // CHECK-LABEL: gpu.func @on_a_gpu
    gpu.func @on_a_gpu(%X: memref<8xf32>, %i: i32, %x: f32, %b: bf16, %n: i8) kernel {
      // CHECK-NEXT: tile_machine.atomic_fence release
      // CHECK-NEXT: tile_machine.update add %{{.*}}] : f32
      %0 = tile_machine.update add %x, %X[%i : i32] order(release) : f32, memref<8xf32>
      // CHECK-NEXT: tile_machine.element
      // CHECK-NEXT: call @atomic_add_bfloat16(
      // CHECK-NEXT: tile_machine.atomic_fence acquire
      %1 = tile_machine.update add %b, %X[%i : i32] order(acquire) : bf16, memref<8xf32>
      // CHECK: call @atomic_add_int8(
      %2 = tile_machine.update add %n, %X[%i : i32] : i8, memref<8xf32>
      // CHECK: call @atomic_or_int8(
      %3 = tile_machine.update or %n, %X[%i : i32] : i8, memref<8xf32>
      gpu.return
    }
  }
}

// -----

func.func @a_bit(%X: memref<8xi1>, %i: i32, %x: i1) {
  // expected-error @below {{cannot access memory as 'i1'}}
  %0 = tile_machine.update or %x, %X[%i : i32] : i1, memref<8xi1>
  return
}
