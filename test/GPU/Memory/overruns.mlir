// RUN: tile-opt %s --tile-map="target=cuda" | FileCheck %s

#shared = #tile.scope<shared>

// Only the tile that is indexed by data gets an array of its own.
// CHECK-LABEL: gpu.func @look_up_kernel
// CHECK-DAG: tile.alloc offset(0) array("table_bytes_0_to_512")
// CHECK-DAG: tile.alloc offset(512) :
func.func @look_up(%X: memref<128xi32>, %At: memref<64xi32>, %Y: memref<64xi32>)
    attributes {tile.program} {
  tile.kernel (%bx) in (1) threads(64) {
    %table = tile.alloc : memref<128xi32, #shared> loc("table")
    %places = tile.alloc : memref<64xi32, #shared> loc("places")
    tile.copy %X to %table : memref<128xi32> to memref<128xi32, #shared>
    tile.copy %At to %places : memref<64xi32> to memref<64xi32, #shared>
    tile.parallel (%i) in (64) {
      %at = tile.load %places[%i] : memref<64xi32, #shared>
      %x = tile.load %table[%at] : memref<128xi32, #shared>
      tile.store %x, %Y[%i] : memref<64xi32>
    }
  }
  return
}
