//===- MMA.td - Tensor-core instructions -------------------*- tablegen -*-===//

#ifndef TILE_IR_MMA_TD
#define TILE_IR_MMA_TD

include "mlir/IR/OpBase.td"

def Tile_MMAAttrInterface : AttrInterface<"MMAAttrInterface"> {
  let cppNamespace = "::mlir::tile";
  let description = [{
    A matrix multiply-accumulate instruction, as `tile.gemm` records it. The
    passes between its selection and its lowering know it only through these
    methods.
  }];
  let methods = [
    InterfaceMethod<"The part of a GEMM that one instruction does.",
        "::mlir::tile::MMAShape", "getShape">,
    InterfaceMethod<"How many threads issue one instruction together.",
        "int64_t", "getThreadCount">,
    InterfaceMethod<"An operand's element type. `tf32` is held as `f32`.",
        "::mlir::Type", "getElementType",
        (ins "::mlir::tile::GemmOperand":$operand)>,
    InterfaceMethod<"Whether an operand may be a tile of this scope.",
        "bool", "acceptsScope",
        (ins "::mlir::tile::GemmOperand":$operand, "::mlir::tile::Scope":$scope)>,
    InterfaceMethod<[{
        The layout that an operand must have as a fragment. For a shared operand,
        it says which threads need which elements.
      }], "::mlir::tile::Layout", "getOperandLayout",
        (ins "::mlir::tile::GemmOp":$op, "::mlir::tile::GemmOperand":$operand,
             "::mlir::tile::WarpSplit":$split)>,
    InterfaceMethod<[{
        The blocks in which a shared operand is read if its rows are aligned to
        them. Nothing if it is read element by element.
      }], "std::optional<::mlir::tile::MatrixLoad>", "getMatrixLoad",
        (ins "::mlir::tile::GemmOp":$op, "::mlir::tile::GemmOperand":$operand),
        "", "return std::nullopt;">,
    InterfaceMethod<[{
        Whether the instruction goes on after it is issued. Its lowering must
        then wait for it, as late as the GEMM's `wg_wait` hint and the other
        accesses to its operands allow.
      }], "bool", "isAsynchronous", (ins), "", "return false;">,
  ];
}

#endif // TILE_IR_MMA_TD
