// RUN: tile-opt %s --tile-set-target=target=cuda --tile-gpu-outline-kernels | FileCheck %s --check-prefixes=CHECK,GPU
// RUN: sed /tile.barrier/d %s | tile-opt --tile-set-target=target=c --tile-cpu-outline-kernels | FileCheck %s

// CHECK-LABEL: func @apart_kernel(
// CHECK-SAME: memref<8xi32> {tile.noalias}, %{{.*}}: memref<8xi32> {tile.noalias})
func.func @apart(%X: memref<8xi32>, %Y: memref<8xi32>) {
  tile.kernel (%bx) in (8) threads(1) {
    %x = tile_machine.read %X[%bx : i32] : memref<8xi32> -> i32
    tile_machine.write %x, %Y[%bx : i32] : i32, memref<8xi32>
  }
  return
}

// CHECK-LABEL: func @in_place_kernel(
// CHECK-SAME: memref<8xi32>, %{{.*}}: memref<8xi32>)
func.func @in_place(%X: memref<8xi32>, %Y: memref<8xi32> {tile.in_place = array<i32: 0>}) {
  tile.kernel (%bx) in (8) threads(1) {
    %x = tile_machine.read %X[%bx : i32] : memref<8xi32> -> i32
    tile_machine.write %x, %Y[%bx : i32] : i32, memref<8xi32>
  }
  return
}

// GPU-LABEL: func @barrier_kernel(
// GPU-SAME: memref<8xi32> {tile.noalias}, %{{.*}}: memref<8xi32>)
func.func @barrier(%X: memref<8xi32>, %Y: memref<8xi32>) {
  tile.kernel (%bx) in (8) threads(1) {
    %x = tile_machine.read %X[%bx : i32] : memref<8xi32> -> i32
    tile.barrier
    tile_machine.write %x, %Y[%bx : i32] : i32, memref<8xi32>
  }
  return
}

// CHECK-LABEL: func @sum_kernel(
// CHECK-SAME: memref<8xi32> {tile.noalias}, %{{.*}}: memref<8xi32>)
func.func @sum(%X: memref<8xi32>, %Sum: memref<8xi32>) {
  tile.kernel (%bx) in (8) threads(1) {
    %x = tile_machine.read %X[%bx : i32] : memref<8xi32> -> i32
    %old = tile_machine.update add %x, %Sum[%x : i32] : i32, memref<8xi32>
  }
  return
}

// CHECK-LABEL: func @acquire_kernel(
// CHECK-SAME: memref<8xi32>, %{{.*}}: memref<8xi32>, %{{.*}}: memref<8xi32>)
func.func @acquire(%Flag: memref<8xi32>, %X: memref<8xi32>, %Y: memref<8xi32>) {
  tile.kernel (%bx) in (8) threads(1) {
    %old = tile_machine.update add %bx, %Flag[%bx : i32] order(acquire) : i32, memref<8xi32>
    %x = tile_machine.read %X[%bx : i32] : memref<8xi32> -> i32
    tile_machine.write %x, %Y[%bx : i32] : i32, memref<8xi32>
  }
  return
}
