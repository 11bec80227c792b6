// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-set-target=target=cuda --tile-check-ops
// RUN: tile-opt %s --split-input-file --tile-set-target=target=c --tile-check-ops

func.func @deep_block() {
  // expected-error @below {{this launch has 128 threads along z, but a GPU allows at most 64}}
  tile.kernel (%b) in (1) threads(1, 1, 128) {
  }
  return
}

// -----

func.func @largest() {
  tile.kernel (%x, %y, %z) in (2147483647, 65535, 65535) threads(16, 1, 64) {
  }
  return
}
