// RUN: tile-opt %s --tile-lower=target=llvm --verify-diagnostics

// expected-error @below {{a host function cannot pass tensors of 4-bit elements}}
func.func @program(%Q: memref<8xi4>) attributes {tile.program} {
  return
}

func.func @main(%Q: memref<8xi4>) {
  call @program(%Q) : (memref<8xi4>) -> ()
  return
}
