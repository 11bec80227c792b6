//===- ControlOps.cpp - Kernels, loops and early exits --------------------===//

#include "Syntax.h"
#include "Tile/IR/OpLayouts.h"
#include "Tile/IR/Ops.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::tile;

/// Parses a body, which has one block even when it is empty.
static ParseResult parseBody(OpAsmParser &parser, OperationState &state,
                             ArrayRef<OpAsmParser::Argument> arguments) {
  Region *region = state.addRegion();
  if (parser.parseRegion(*region, arguments))
    return failure();
  if (region->empty())
    region->emplaceBlock();
  return parser.parseOptionalAttrDict(state.attributes);
}

static void printBody(OpAsmPrinter &printer, Operation *op,
                      ArrayRef<StringRef> elided) {
  printer << ' ';
  printer.printRegion(op->getRegion(0), /*printEntryBlockArgs=*/false);
  printer.printOptionalAttrDict(op->getAttrs(), elided);
}

//===----------------------------------------------------------------------===//
// Iteration spaces: `(%i, %j : i64) in (16, %n)`
//===----------------------------------------------------------------------===//

static ParseResult
parseSpace(OpAsmParser &parser, OperationState &state,
           SmallVectorImpl<OpAsmParser::Argument> &coordinates) {
  auto parseCoordinate = [&]() -> ParseResult {
    OpAsmParser::Argument &coordinate = coordinates.emplace_back();
    return failure(parser.parseOperand(coordinate.ssaName, false) ||
                   parseIntegerType(parser, coordinate.type) ||
                   parser.parseOptionalLocationSpecifier(coordinate.sourceLoc));
  };
  SmallVector<int64_t> extents;
  auto parseExtent = [&]() -> ParseResult {
    if (extents.size() == coordinates.size())
      return parser.emitError(parser.getCurrentLocation(),
                              "expects one extent for each coordinate");
    Type type = coordinates[extents.size()].type;
    int64_t &extent = extents.emplace_back(ShapedType::kDynamic);
    OpAsmParser::UnresolvedOperand value;
    OptionalParseResult dynamic = parser.parseOptionalOperand(value);
    if (!dynamic.has_value())
      return parser.parseInteger(extent);
    return failure(*dynamic ||
                   parser.resolveOperand(value, type, state.operands));
  };
  constexpr auto parens = OpAsmParser::Delimiter::Paren;
  if (parser.parseCommaSeparatedList(parens, parseCoordinate) ||
      parser.parseKeyword("in") ||
      parser.parseCommaSeparatedList(parens, parseExtent))
    return failure();
  state.addAttribute("staticExtents",
                     parser.getBuilder().getDenseI64ArrayAttr(extents));
  return success();
}

static void printSpace(OpAsmPrinter &printer, IterationSpaceOpInterface op) {
  printer << " (";
  llvm::interleaveComma(op.getCoordinates(), printer, [&](Value coordinate) {
    printInteger(printer, coordinate);
  });
  printer << ") in (";
  llvm::interleaveComma(op.getExtents(), printer, [&](OpFoldResult extent) {
    if (auto value = dyn_cast<Value>(extent))
      printer << value;
    else
      printer << *getConstantIntValue(extent);
  });
  printer << ')';
}

static LogicalResult verifySpace(IterationSpaceOpInterface op) {
  ArrayRef<int64_t> extents = op.getStaticExtents();
  if (extents.empty() || extents.size() != op.getCoordinates().size() ||
      static_cast<size_t>(llvm::count_if(extents, ShapedType::isDynamic)) !=
          op.getDynamicExtents().size())
    return op.emitOpError("expects one extent for each of its coordinates, "
                          "and at least one");
  for (auto [coordinate, extent] :
       llvm::zip(op.getCoordinates(), op.getExtents())) {
    Type type = coordinate.getType();
    if (!type.isSignlessInteger(32) && !type.isSignlessInteger(64))
      return op.emitOpError("expects i32 or i64 coordinates, but got ") << type;
    if (auto value = dyn_cast<Value>(extent)) {
      if (value.getType() != type)
        return op.emitOpError("expects an extent of type ")
               << type << ", but got " << value.getType();
    } else if (int64_t size = *getConstantIntValue(extent);
               !llvm::isIntN(type.getIntOrFloatBitWidth(), size)) {
      return op.emitOpError("has extent ")
             << size << ", which does not fit " << type;
    }
  }
  return success();
}

//===----------------------------------------------------------------------===//
// KernelOp
//===----------------------------------------------------------------------===//

ParseResult KernelOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::Argument> blocks;
  SmallVector<int32_t> threads;
  if (parseSpace(parser, state, blocks) || parser.parseKeyword("threads") ||
      parser.parseCommaSeparatedList(OpAsmParser::Delimiter::Paren, [&] {
        return parser.parseInteger(threads.emplace_back());
      }))
    return failure();
  state.addAttribute(getThreadsAttrName(state.name),
                     parser.getBuilder().getDenseI32ArrayAttr(threads));
  return parseBody(parser, state, blocks);
}

void KernelOp::print(OpAsmPrinter &printer) {
  printSpace(printer, *this);
  printer << " threads(" << getThreads() << ')';
  printBody(printer, *this, {getStaticExtentsAttrName(), getThreadsAttrName()});
}

LogicalResult KernelOp::verify() {
  if (!isa<func::FuncOp>((*this)->getParentOp()))
    return emitOpError("must stand directly in a function");
  if (failed(verifySpace(*this)))
    return failure();
  if (getStaticExtents().size() > 3)
    return emitOpError("expects a grid of at most 3 dimensions, but got ")
           << getStaticExtents().size();
  if (getThreads().empty() || getThreads().size() > 3)
    return emitOpError("expects 1 to 3 dimensions of threads, but got ")
           << getThreads().size();
  if (llvm::any_of(getThreads(), [](int n) { return n < 1 || n > 1024; }) ||
      getThreadCount() > 1024)
    return emitOpError("expects 1 to 1024 threads in a block, but got ")
           << getThreads();
  return success();
}

int64_t KernelOp::getThreadCount() {
  return llvm::product_of(getThreads(), int64_t(1));
}

//===----------------------------------------------------------------------===//
// ParallelOp
//===----------------------------------------------------------------------===//

void ParallelOp::build(OpBuilder &builder, OperationState &state,
                       ArrayRef<OpFoldResult> extents,
                       ArrayRef<Location> names) {
  auto [sizes, values] = decomposeMixedValues(extents);
  state.addOperands(values);
  state.getOrAddProperties<Properties>().staticExtents =
      builder.getDenseI64ArrayAttr(sizes);
  Block &body = state.addRegion()->emplaceBlock();
  for (auto [dim, extent] : llvm::enumerate(extents)) {
    auto value = dyn_cast<Value>(extent);
    Type type =
        value ? value.getType()
              : builder.getIntegerType(llvm::isInt<32>(sizes[dim]) ? 32 : 64);
    body.addArgument(type, names.empty() ? state.location : names[dim]);
  }
}

ParseResult ParallelOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::Argument> coordinates;
  Attribute layout;
  return failure(parseSpace(parser, state, coordinates) ||
                 (succeeded(parser.parseOptionalKeyword("layout")) &&
                  (parser.parseLParen() ||
                   parser.parseAttribute(layout, getLayoutAttrName(state.name),
                                         state.attributes) ||
                   parser.parseRParen())) ||
                 parseBody(parser, state, coordinates));
}

void ParallelOp::print(OpAsmPrinter &printer) {
  printSpace(printer, *this);
  if (Attribute layout = getLayoutAttr())
    printer << " layout(" << layout << ')';
  printBody(printer, *this, {getStaticExtentsAttrName(), getLayoutAttrName()});
}

LogicalResult ParallelOp::verify() {
  if (failed(verifySpace(*this)))
    return failure();
  return verifyLayoutRank(*this, getStaticExtentsAttr().size());
}

/// Erases an empty space, and makes constant extents static.
LogicalResult ParallelOp::canonicalize(ParallelOp op,
                                       PatternRewriter &rewriter) {
  SmallVector<OpFoldResult> extents = op.getExtents();
  if (llvm::any_of(extents, [](OpFoldResult extent) {
        return getConstantIntValue(extent).value_or(1) <= 0;
      })) {
    rewriter.eraseOp(op);
    return success();
  }
  bool changed = false;
  for (OpFoldResult &extent : extents) {
    std::optional<int64_t> size = getConstantIntValue(extent);
    if (size && isa<Value>(extent)) {
      extent = rewriter.getIndexAttr(*size);
      changed = true;
    }
  }
  if (!changed)
    return failure();
  auto mixed = decomposeMixedValues(extents);
  rewriter.modifyOpInPlace(op, [&] {
    op.setStaticExtents(mixed.first);
    op.getDynamicExtentsMutable().assign(mixed.second);
  });
  return success();
}

//===----------------------------------------------------------------------===//
// PipelinedOp
//===----------------------------------------------------------------------===//

ParseResult PipelinedOp::parse(OpAsmParser &parser, OperationState &state) {
  OpAsmParser::Argument trip;
  OpAsmParser::UnresolvedOperand bounds[2];
  int32_t stages = 0;
  if (parser.parseArgument(trip) || parser.parseEqual() ||
      parser.parseOperand(bounds[0]) || parser.parseKeyword("to") ||
      parser.parseOperand(bounds[1]) || parser.parseKeyword("stages") ||
      parser.parseLParen() || parser.parseInteger(stages) ||
      parser.parseRParen() || parser.parseColonType(trip.type) ||
      parser.resolveOperands(bounds, trip.type, state.operands))
    return failure();
  state.addAttribute(getStagesAttrName(state.name),
                     parser.getBuilder().getI32IntegerAttr(stages));
  return parseBody(parser, state, trip);
}

void PipelinedOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getBody()->getArgument(0) << " = " << getLowerBound()
          << " to " << getUpperBound() << " stages(" << getStages()
          << ") : " << getLowerBound().getType();
  printBody(printer, *this, {getStagesAttrName()});
}

LogicalResult PipelinedOp::verify() {
  if (getBody()->getNumArguments() != 1 ||
      getBody()->getArgument(0).getType() != getLowerBound().getType())
    return emitOpError("expects one trip counter, of its bounds' type");
  return success();
}

//===----------------------------------------------------------------------===//
// BlockOp and LeaveOp
//===----------------------------------------------------------------------===//

ParseResult BlockOp::parse(OpAsmParser &parser, OperationState &state) {
  OpAsmParser::Argument label;
  label.type = LabelType::get(parser.getContext());
  return failure(parser.parseArgument(label) ||
                 parseBody(parser, state, label));
}

void BlockOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getBody()->getArgument(0);
  printBody(printer, *this, {});
}

LogicalResult BlockOp::verify() {
  if (getBody()->getNumArguments() != 1 ||
      !isa<LabelType>(getBody()->getArgument(0).getType()))
    return emitOpError("expects one label");
  if (!llvm::all_of(getBody()->getArgument(0).getUsers(),
                    llvm::IsaPred<LeaveOp>))
    return emitOpError("expects only 'tile.leave' to use its label");
  return success();
}

LogicalResult LeaveOp::verify() {
  auto label = dyn_cast<BlockArgument>(getLabel());
  if (!label || !isa<BlockOp>(label.getOwner()->getParentOp()) ||
      !label.getParentRegion()->isAncestor((*this)->getParentRegion()))
    return emitOpError("expects the label of an enclosing 'tile.block'");
  for (Region *region = (*this)->getParentRegion();
       region != label.getParentRegion(); region = region->getParentRegion()) {
    Operation *crossed = region->getParentOp();
    bool isWhileBody = isa<scf::WhileOp>(crossed) &&
                       region->getRegionNumber() == 1 &&
                       crossed->getNumOperands() == 0;
    if (crossed->getNumResults() == 0 &&
        (isWhileBody ||
         isa<scf::IfOp, scf::ForOp, PipelinedOp, BlockOp, PartitionOp>(
             crossed)))
      continue;
    InFlightDiagnostic error = emitOpError("cannot leave '")
                               << crossed->getName() << "' early";
    error.attachNote(crossed->getLoc()) << "it starts here";
    return error;
  }
  return success();
}
