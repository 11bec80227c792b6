// RUN: tile-opt %s --loop-invariant-code-motion | FileCheck %s --check-prefix=LICM
// RUN: tile-opt %s --int-range-optimizations | FileCheck %s --check-prefix=RANGE

// LICM-LABEL: func @invariant
// LICM: arith.mulf
// LICM: tile.pipelined
// LICM-NEXT: tile.parallel
// LICM-NEXT: tile.load
func.func @invariant(%X: memref<4x64xf32>, %scale: f32, %zero: i32, %n: i32) {
  tile.kernel (%bx) in (1) threads(64) {
    tile.pipelined %k = %zero to %n stages(2) : i32 {
      tile.parallel (%i) in (64) {
        %square = arith.mulf %scale, %scale : f32
        %x = tile.load %X[%k, %i] : memref<4x64xf32>
        %y = arith.mulf %x, %square : f32
        tile.store %y, %X[%k, %i] : memref<4x64xf32>
      }
    }
  }
  return
}

// RANGE-LABEL: func @ranges
// RANGE: %[[TRUE:.*]] = arith.constant true
// RANGE: tile.assert %[[TRUE]], "symbol"
// RANGE: tile.assert %[[TRUE]], "block"
// RANGE: tile.assert %[[TRUE]], "thread"
// RANGE: tile.assert %[[TRUE]], "mod"
// RANGE: tile.assert %[[TRUE]], "coordinate"
// RANGE: %[[OPEN:.*]] = arith.cmpi
// RANGE: tile.assert %[[OPEN]], "one too few"
func.func @ranges(%any: i32) {
  %c0 = arith.constant 0 : i32
  %c63 = arith.constant 63 : i32
  %c64 = arith.constant 64 : i32
  %n = tile.symbol "n" : i32
  %0 = arith.cmpi sge, %n, %c0 : i32
  tile.assert %0, "symbol"
  tile.kernel (%bx) in (64) threads(64) {
    %1 = arith.cmpi ult, %bx, %c64 : i32
    tile.assert %1, "block"
    %tx = tile.thread_id 0
    %2 = arith.cmpi ult, %tx, %c64 : i32
    tile.assert %2, "thread"
    %lane = tile.mod %any, %c64 : i32
    %3 = arith.cmpi ult, %lane, %c64 : i32
    tile.assert %3, "mod"
    tile.parallel (%i) in (64) {
      %4 = arith.cmpi ult, %i, %c64 : i32
      tile.assert %4, "coordinate"
      %5 = arith.cmpi ult, %i, %c63 : i32
      tile.assert %5, "one too few"
    }
  }
  return
}
