// RUN: tile-opt %s --split-input-file --verify-diagnostics | tile-opt --split-input-file | FileCheck %s --check-prefix=SAME
// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-set-target="target=cuda arch=sm_90a" --tile-simplify-indices --tile-gpu-outline-kernels | FileCheck %s

// SAME: tile_machine.resident_block
// SAME: tile_machine.locate_tile %{{.*}} in(%{{.*}}, %{{.*}} : i32, i32) dim(1) panel(2) : i32

// A coordinate is known to be below its extent.
// CHECK-LABEL: gpu.func @panels_kernel
// CHECK: gpu.block_id x
// CHECK: gpu.grid_dim x
// CHECK: scf.for
// CHECK-NOT: arith.cmpi
// CHECK: arith.remui
// CHECK-NOT: arith.cmpi
// CHECK: tile_machine.write
// CHECK: tile_machine.launch_gpu {{.*}} shared(0) persistent
func.func @panels(%X: memref<8xi1>, %n: i32) {
  %five = arith.constant 5 : i32
  tile.kernel (%x, %y) in (5, %n) threads(32) {
    %tiles = arith.muli %five, %n : i32
    %block, %blocks = tile_machine.resident_block
    scf.for %tile = %block to %tiles step %blocks : i32 {
      %by = tile_machine.locate_tile %tile in(%five, %n : i32, i32) dim(1) panel(2) : i32
      %is_inside = arith.cmpi slt, %by, %n : i32
      %byte = arith.extui %is_inside : i1 to i8
      tile_machine.write %byte, %X[%by : i32] : i8, memref<8xi1>
    }
  }
  return
}

// -----

func.func @uses_a_coordinate() {
  tile.kernel (%x) in (5) threads(32) {
    // expected-error @below {{expects its kernel not to use its own coordinates}}
    %block, %blocks = tile_machine.resident_block
    %sum = arith.addi %x, %block : i32
  }
  return
}

// -----

func.func @too_few_dimensions(%n: i32) {
  tile.kernel (%x) in (5) threads(32) {
    // expected-error @below {{expects at least 2 dimensions, but got 1}}
    %bx = tile_machine.locate_tile %n in(%n : i32) dim(0) panel(8) : i32
  }
  return
}

// -----

func.func @another_type(%n: i32) {
  tile.kernel (%x) in (5) threads(32) {
    // expected-error @below {{expects the type of its extent, 'i32', but got 'i64'}}
    %bx = tile_machine.locate_tile %n in(%n : i32) dim(0) : i64
  }
  return
}
