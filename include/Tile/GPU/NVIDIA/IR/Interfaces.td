//===- Interfaces.td - What a hardware op implements -------*- tablegen -*-===//

#ifndef TILE_GPU_NVIDIA_IR_INTERFACES_TD
#define TILE_GPU_NVIDIA_IR_INTERFACES_TD

include "mlir/IR/OpBase.td"

def NVIDIA_PTXOpInterface : OpInterface<"PTXOpInterface"> {
  let cppNamespace = "::mlir::tile";
  let description = [{
    An op that is one instruction on NVIDIA's GPUs. `--tile-check-mapped` accepts
    it in device code, and the `cuda` and `nvvm` back ends lower it from the
    description that it gives. `PTX.h` has an example.
  }];
  let methods = [
    InterfaceMethod<"Nothing, if the op has no instruction in this form.",
                    "std::optional<::mlir::tile::ptx::Instruction>",
                    "getInstruction">,
  ];
}

#endif // TILE_GPU_NVIDIA_IR_INTERFACES_TD
