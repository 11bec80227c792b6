//===- Passes.td - Signatures and the host entry -----------*- tablegen -*-===//

#ifndef TILE_HOST_PASSES_TD
#define TILE_HOST_PASSES_TD

include "Tile/Utils/PassBase.td"

def ResolveSignature : Tile_Pass<"tile-resolve-signature"> {
  let summary = "Turn a program's tensors and symbols into parameters";
  let description = [{
    ```mlir
    func.func @f(%X: memref<?xf32>) -> memref<8xf32> {
      %Y = tile.empty : memref<8xf32>
    ```
    becomes
    ```mlir
    func.func @f(%X: memref<?xf32>, %Y: memref<8xf32> {tile.result = 0},
                 %X_size0: i32 {tile.size}) {
      tile.bind %X sizes(%X_size0) : memref<?xf32>
    ```
    Every parameter gets a name, and `index` becomes `i64`.
  }];
}

def GuardSizes : Tile_Pass<"tile-guard-sizes"> {
  let summary = "Have the host entry refuse a call whose sizes would wrap";
  let description = [{
    Runs after `--tile-resolve-signature`. It adds a `cf.assert` for the arithmetic
    behind each grid and each tensor's sizes, and for signed arithmetic on dynamic
    sizes and constants alone, wherever that is read as a number.
  }];
}

def MarkParameters : Tile_Pass<"tile-mark-parameters"> {
  let summary = "Find the tensors that are written, and those that may be passed in place";
  let description = [{
    An output may be the same tensor as an input if that cannot change the result:
    each element is read before it is written, by the iteration that writes it. The
    host entry refuses every other overlap. On a GPU, an output that the call
    itself allocates is never in place, unless the program is exported.
  }];
}

def BuildHostEntry : Tile_Pass<"tile-build-host-entry"> {
  let summary = "Generate the packed entry that checks a call";
  let description = [{
    Runs once the kernels are outlined. The program becomes `<name>_run`, and gains
    `__tvm_ffi_<name>` and, for dynamic outputs, `<name>_shapes`.
  }];
}

#endif // TILE_HOST_PASSES_TD
