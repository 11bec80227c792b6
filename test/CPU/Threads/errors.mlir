// RUN: tile-opt %s --tile-cpu-lower-threads --verify-diagnostics

func.func @partitions_that_signal_each_other() {
  // expected-error @below {{needs --tile-cpu-form-coroutines first}}
  tile.kernel (%bx) in (1) threads(64) {
    tile.partition warps(0 to 1) {
      tile.barrier id(1) threads(64)
    }
    tile.partition warps(1 to 2) {
      tile.barrier id(1) threads(64)
    }
  }
  return
}
