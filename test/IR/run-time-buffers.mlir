// RUN: tile-opt %s --split-input-file --verify-diagnostics | tile-opt --split-input-file | FileCheck %s

// CHECK-LABEL: @round_trip
// CHECK: tile.tensor_at %{{.*}} : memref<4xf32>
// CHECK: tile.tensor_at %{{.*}} sizes(%{{.*}}) strides(%{{.*}} : i64) : memref<?x8xf16, strided<[?, 1]>>
// CHECK: tile.alloc_dynamic sizes(%{{.*}}) : memref<?xf8E8M0FNU, #shared>
func.func @round_trip(%address: i64, %n: i32, %pitch: i64) {
  tile.kernel (%b) in (1) threads(32) {
    %X = tile.tensor_at %address : memref<4xf32>
    %Y = tile.tensor_at %address sizes(%n) strides(%pitch : i64) : memref<?x8xf16, strided<[?, 1]>>
    %scales = tile.alloc_dynamic sizes(%n) : memref<?xf8E8M0FNU, #tile.scope<shared>>
  }
  return
}

// -----

func.func @tile_at_an_address(%address: i64) {
  // expected-error @+1 {{expects a global tensor}}
  %X = tile.tensor_at %address : memref<4xf32, #tile.scope<shared>>
  return
}

// -----

func.func @no_stride(%address: i64) {
  // expected-error @+1 {{expects 1 dynamic strides, but got 0}}
  %X = tile.tensor_at %address : memref<4xf32, strided<[?]>>
  return
}

// -----

func.func @dynamic_fragment(%n: i32) {
  tile.kernel (%b) in (1) threads(32) {
    // expected-error @+1 {{expects a row-major shared tile of dynamic shape}}
    %held = tile.alloc_dynamic sizes(%n) : memref<?xf32, #tile.scope<fragment>>
  }
  return
}
