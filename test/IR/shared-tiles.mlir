// RUN: tile-opt %s --split-input-file --verify-diagnostics | tile-opt --split-input-file | FileCheck %s

// CHECK: #swizzled = #tile.swizzle<width = 8, rows = 1, phases = 4>
// CHECK: tile.alloc offset(256) array("a_bytes") : memref<8x64xf16, #swizzled>
func.func @placed() {
  tile.kernel (%b) in (1) threads(32) {
    %a = tile.alloc offset(256) array("a_bytes") : memref<8x64xf16, #tile.swizzle<width = 8, rows = 1, phases = 4>>
  }
  return
}

// -----

func.func @short_rows() {
  tile.kernel (%b) in (1) threads(32) {
    // expected-error @below {{expects rows of a multiple of 32 elements for its swizzle, but it is 8x48}}
    %a = tile.alloc : memref<8x48xf16, #tile.swizzle<width = 8, rows = 1, phases = 4>>
  }
  return
}

// -----

func.func @view_of_a_swizzle() {
  tile.kernel (%b) in (1) threads(32) {
    %a = tile.alloc : memref<8x64xf16, #tile.swizzle<width = 8, rows = 1, phases = 4>>
    // expected-error @below {{cannot reshape a swizzled tile}}
    %flat = tile.view %a : memref<8x64xf16, #tile.swizzle<width = 8, rows = 1, phases = 4>> to memref<512xf16, #tile.scope<shared>>
  }
  return
}

// -----

func.func @placed_fragment() {
  tile.kernel (%b) in (1) threads(32) {
    // expected-error @below {{can give an offset only to a shared tile}}
    %a = tile.alloc offset(0) : memref<8xf32, #tile.scope<fragment>>
  }
  return
}

// -----

func.func @misaligned() {
  tile.kernel (%b) in (1) threads(32) {
    // expected-error @below {{expects an offset that is a multiple of 4 bytes, but got 6}}
    %a = tile.alloc offset(6) : memref<8xf32, #tile.scope<shared>>
  }
  return
}

// -----

func.func @array_alone() {
  tile.kernel (%b) in (1) threads(32) {
    // expected-error @below {{expects an offset in its array}}
    %a = tile.alloc array("a") : memref<8xf32, #tile.scope<shared>>
  }
  return
}
