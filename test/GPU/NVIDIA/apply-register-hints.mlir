// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-apply-register-hints | FileCheck %s --implicit-check-not=_registers

// CHECK-LABEL: @followed
// CHECK: tile_nvidia.set_registers 240 increase
// CHECK: tile_nvidia.set_registers 24
func.func @followed() {
  tile.kernel (%bx) in (1) threads(384) {
    tile.partition warps(0 to 8) {
      tile.set_max_registers 240 increase
      tile.barrier id(1) threads(384)
    }
    tile.partition warps(8 to 12) {
      tile.set_max_registers 24
      tile.barrier id(1) threads(384)
    }
  }
  return
}

// CHECK-LABEL: @would_deadlock
func.func @would_deadlock() {
  tile.kernel (%bx) in (1) threads(384) {
    tile.partition warps(0 to 8) {
      tile.set_max_registers 240 increase
      tile.barrier id(1) threads(384)
    }
    tile.partition warps(8 to 12) {
      tile.barrier id(1) threads(384)
      tile.set_max_registers 24
    }
  }
  return
}

// CHECK-LABEL: @would_spill
func.func @would_spill(%x: f32) {
  tile.kernel (%bx) in (1) threads(384) {
    tile.partition warps(0 to 8) {
      tile.set_max_registers 240 increase
      tile.barrier id(1) threads(384)
    }
    tile.partition warps(8 to 12) {
      tile.set_max_registers 24
      %f = tile.alloc : memref<64x64xf32, #tile.scope<fragment>>
      tile.fill %f, %x : memref<64x64xf32, #tile.scope<fragment>>
      tile.barrier id(1) threads(384)
    }
  }
  return
}
