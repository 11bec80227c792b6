// RUN: tile-opt %s --tile-check-threads --split-input-file --verify-diagnostics

func.func @first_thread_alone(%Total: memref<1xi32>) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (4) threads(128) {
    %thread = tile.thread_id 0
    %is_first = arith.cmpi eq, %thread, %zero : i32
    scf.if %is_first {
      %old = tile.atomic add %b, %Total[%thread] : memref<1xi32>
    }
  } {tile.any_threads}
  return
}

// -----

func.func @every_thread(%Total: memref<1xi32>) {
  %zero = arith.constant 0 : i32
  // expected-note @below {{the launch starts here}}
  tile.kernel (%b) in (4) threads(128) {
    // expected-error @below {{this depends on the number of threads}}
    %old = tile.atomic add %b, %Total[%zero] : memref<1xi32>
  } {tile.any_threads}
  return
}
