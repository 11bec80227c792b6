//===- Interfaces.td - Interfaces of the tile dialect ------*- tablegen -*-===//

#ifndef TILE_IR_INTERFACES_TD
#define TILE_IR_INTERFACES_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferIntRangeInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

// Done once, by all the threads that reach it together.
def Tile_Collective : NativeOpTrait<"Collective"> {
  let cppNamespace = "::mlir::tile";
}

// Allowed only inside a `tile.kernel`.
def Tile_InKernel : NativeOpTrait<"InKernel"> {
  let cppNamespace = "::mlir::tile";
}

// Its result or its effect depends on which thread runs it.
def Tile_PerThread : NativeOpTrait<"PerThread"> {
  let cppNamespace = "::mlir::tile";
}

// The op must stay although it touches no buffer.
def Tile_OutsideMemory : Resource<"::mlir::tile::OutsideMemory">;
defvar Tile_ActsOutsideMemory = MemoryEffects<[MemWrite<Tile_OutsideMemory>]>;

defvar Tile_HasRange =
    DeclareOpInterfaceMethods<InferIntRangeInterface, ["inferResultRanges"]>;

def Tile_SynchronizationOpInterface : OpInterface<"SynchronizationOpInterface"> {
  let cppNamespace = "::mlir::tile";
  let description = [{
    Waits for other threads, orders accesses, or starts or completes work that
    runs in the background. `Tile/IR/Synchronization.h` has the kinds. Without
    memory effects of its own, the op reads and writes each buffer that it takes.
  }];
  let methods = [
    InterfaceMethod<"", "::mlir::tile::Synchronization", "getSynchronization">,
  ];
}

defvar Tile_Synchronizes =
    DeclareOpInterfaceMethods<Tile_SynchronizationOpInterface>;

def Tile_AccessOpInterface : OpInterface<"AccessOpInterface"> {
  let cppNamespace = "::mlir::tile";
  let description = [{
    Touches one element of a buffer, with the language's bounds rule. Its
    memory effects say whether it reads or writes.
  }];
  let methods = [
    InterfaceMethod<"", "::mlir::OpOperand &", "getBufferMutable">,
    InterfaceMethod<"", "::mlir::Operation::operand_range", "getIndices">,
    InterfaceMethod<"", "::mlir::MutableOperandRange", "getIndicesMutable">,
    InterfaceMethod<"Whether the indices are known to be in bounds.", "bool",
                    "getInBounds">,
    InterfaceMethod<"", "void", "setInBounds", (ins "bool":$inBounds)>,
  ];
  let extraClassDeclaration = [{
    ::mlir::Value getBuffer() { return getBufferMutable().get(); }
  }];
}

def Tile_CombineOpInterface
    : OpInterface<"CombineOpInterface", [Tile_AccessOpInterface]> {
  let cppNamespace = "::mlir::tile";
  let description = [{
    Combines a value into one element indivisibly, so that two such ops never
    race.
  }];
  let methods = [
    InterfaceMethod<"", "::mlir::tile::Combiner", "getCombiner">,
    InterfaceMethod<"", "::mlir::Value", "getValue">,
    InterfaceMethod<"", "::mlir::tile::Issuer", "getIssuer">,
    InterfaceMethod<"", "void", "setIssuer",
                    (ins "::mlir::tile::Issuer":$issuer)>,
  ];
}

def Tile_ElementCopyOpInterface : OpInterface<"ElementCopyOpInterface"> {
  let cppNamespace = "::mlir::tile";
  let description = [{
    Reads one element of a buffer, and writes it to one element of another.
  }];
  let methods = [
    InterfaceMethod<"", "::mlir::Operation::operand_range", "getSourceIndices">,
    InterfaceMethod<"", "::mlir::Operation::operand_range", "getDestIndices">,
  ];
}

def Tile_IterationSpaceOpInterface : OpInterface<"IterationSpaceOpInterface"> {
  let cppNamespace = "::mlir::tile";
  let description = [{
    Runs its body once for each point of a box, in no particular order. The
    body's arguments are the coordinates, and each counts up from zero.
  }];
  let methods = [
    InterfaceMethod<"", "::llvm::ArrayRef<int64_t>", "getStaticExtents">,
    InterfaceMethod<"", "::mlir::Operation::operand_range",
                    "getDynamicExtents">,
  ];
  let extraSharedClassDeclaration = [{
    ::llvm::SmallVector<::mlir::OpFoldResult> getExtents() {
      return ::mlir::getMixedValues($_op.getStaticExtents(),
                                    $_op.getDynamicExtents(),
                                    $_op->getContext());
    }
    ::mlir::Block::BlockArgListType getCoordinates() {
      return $_op->getRegion(0).getArguments();
    }
  }];
}

def Tile_LayoutConstraintOpInterface
    : OpInterface<"LayoutConstraintOpInterface"> {
  let cppNamespace = "::mlir::tile";
  let description = [{
    A collective op that needs its tiles in particular layouts. It offers a few
    *choices*, each of which fixes the layouts of all its tiles. Layout
    assignment takes the cheapest, and copies any tile that cannot comply. A
    choice is an attribute that only the op understands.
  }];
  let methods = [
    InterfaceMethod<"The ways in which this many threads can do the op.",
        "::llvm::SmallVector<::mlir::Attribute>", "getLayoutChoices",
        (ins "int64_t":$threads)>,
    InterfaceMethod<"The tile whose layout tells the choices apart.",
        "::mlir::OpOperand &", "getAnchorOperand">,
    InterfaceMethod<[{
        The layout that a fragment must have. For a shared tile, it says which
        threads read which elements.
      }], "::mlir::tile::Layout", "getRequiredLayout",
        (ins "::mlir::Attribute":$choice, "::mlir::OpOperand &":$operand)>,
    InterfaceMethod<"Whether an operand may be a tile of this scope.",
        "bool", "acceptsScope",
        (ins "::mlir::OpOperand &":$operand, "::mlir::tile::Scope":$scope)>,
    InterfaceMethod<"Records the choice that was taken.",
        "void", "setLayoutChoice", (ins "::mlir::Attribute":$choice)>,
  ];
}

#endif // TILE_IR_INTERFACES_TD
