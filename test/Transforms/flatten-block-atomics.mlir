// RUN: tile-opt %s --tile-flatten-accesses --verify-diagnostics

func.func @issuer_not_settled(%Total: memref<i32>) {
  tile.kernel (%b) in (4) threads(32) {
    // expected-error @below {{needs --tile-lower-block-atomics first}}
    tile.accumulate add %b, %Total[] by(block) in_bounds : memref<i32>
  }
  return
}
