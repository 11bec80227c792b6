// RUN: tile-opt %s --split-input-file --tile-map="target=cuda" --remarks-filter=tile -o %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not="each thread waits" --implicit-check-not="is synchronous"

// No copy loses its asynchrony without a remark.

!tensor = memref<9x512xi8>
!wide = memref<512xi8, #tile.scope<shared>>
!narrow = memref<32xi8, #tile.scope<shared>>

func.func @copies(%X: !tensor, %Y: !tensor, %n: i32, %byte: i8) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    %w = tile.alloc : !wide
    %s = tile.alloc : !narrow
    %first = tile.slice %X[%zero, %zero] dims [1] : !tensor to !tile.slice<512xi8>
    %out = tile.slice %Y[%zero, %zero] dims [1] : !tensor to !tile.slice<512xi8>
    // CHECK: :[[#@LINE+1]]:{{.*}}this copy is synchronous: it is not in a pipelined loop
    tile.copy %first to %w async : !tile.slice<512xi8> to !wide
    tile.copy %w to %out : !wide to !tile.slice<512xi8>
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      %row = tile.slice %X[%k, %zero] dims [1] : !tensor to !tile.slice<512xi8>
      tile.copy %row to %w async : !tile.slice<512xi8> to !wide
      tile.copy %w to %out : !wide to !tile.slice<512xi8>
    }
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      %row = tile.slice %X[%k, %zero] dims [1] : !tensor to !tile.slice<512xi8>
      // CHECK: :[[#@LINE+1]]:{{.*}}each thread waits for its part: atomics update the bytes
      tile.copy %row to %w : !tile.slice<512xi8> to !wide
      %old = tile.atomic add %byte, %w[%n] : !wide
      tile.copy %w to %out : !wide to !tile.slice<512xi8>
    }
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      %row = tile.slice %X[%k, %zero] dims [1] : !tensor to !tile.slice<32xi8>
      // CHECK: :[[#@LINE+1]]:{{.*}}each thread waits for its part: cp.async needs 4 or more
      tile.copy %row to %s : !tile.slice<32xi8> to !narrow
      %last = tile.load %s[%n] : !narrow
      tile.store %last, %Y[%k, %zero] : !tensor
    }
  }
  return
}

// -----

!codes = memref<512xi4, #tile.scope<shared>>

func.func @four_bits(%X: memref<512xi4>, %Y: memref<512xi8>) {
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !codes
    // CHECK: :[[#@LINE+1]]:{{.*}}this copy is synchronous: it moves elements of 4 bits
    tile.copy %X to %s async : memref<512xi4> to !codes
    tile.copy %s to %Y : !codes to memref<512xi8>
  }
  return
}

// -----

!large = memref<16384xf32, #tile.scope<shared>>

func.func @one_stage(%X: memref<16384xf32>, %Y: memref<16384xf32>, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(256) {
    %s = tile.alloc : !large
    // CHECK: :[[#@LINE+1]]:{{.*}}this loop copies nothing ahead: it has one stage
    tile.pipelined %k = %zero to %n stages(1) : i32 {
      %window = tile.slice %X[%k] dims [0] : memref<16384xf32> to !tile.slice<16384xf32>
      tile.copy %window to %s async : !tile.slice<16384xf32> to !large
      tile.copy %s to %Y : !large to memref<16384xf32>
    }
  }
  return
}
