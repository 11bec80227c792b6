//===- HostWrapper.cpp - Let a host's functions call a program ------------===//
//
// The structs of Tile/Runtime/ABI.h are written as little-endian words.
//
//===----------------------------------------------------------------------===//

#include "HostWrapper.h"
#include "Tile/Host/DLPack.h"
#include "Tile/Runtime/ABI.h"
#include "Tile/Utils/KernelBuilder.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t tensorAlignment = 64;

namespace {

class WrapperWriter {
public:
  WrapperWriter(func::FuncOp wrapper, func::FuncOp entry)
      : wrapper(wrapper), entry(entry), b(wrapper) {}

  void run();

private:
  Value makeIndex(int64_t value) {
    return arith::ConstantIndexOp::create(b, value);
  }
  Value toWord(Value index) {
    return b.createOrFold<arith::IndexCastOp>(b.getI64Type(), index);
  }
  Value getAddress(Value buffer) {
    return toWord(memref::ExtractAlignedPointerAsIndexOp::create(b, buffer));
  }
  Value toPointer(Value address) {
    return LLVM::IntToPtrOp::create(b, b.getType<LLVM::LLVMPointerType>(),
                                    address);
  }
  Value spill(ArrayRef<Value> words);
  void addScalar(Value scalar, bool isUnsigned);
  void addTensor(Value tensor);
  LLVM::CallOp call(StringRef name, Type result, ValueRange operands);
  void callEntry(StringRef attribute, ValueRange operands);
  Value computeShapes(ArrayRef<BlockArgument> outputs);

  func::FuncOp wrapper, entry;
  KernelBuilder b;
  SmallVector<Value> cells;
};

} // namespace

/// Puts `words` on the stack and returns their address.
Value WrapperWriter::spill(ArrayRef<Value> words) {
  Value slot = memref::AllocaOp::create(
      b, MemRefType::get(static_cast<int64_t>(words.size()), b.getI64Type()));
  for (auto [position, word] : llvm::enumerate(words))
    memref::StoreOp::create(b, word, slot, makeIndex(int64_t(position)));
  return getAddress(slot);
}

void WrapperWriter::addScalar(Value scalar, bool isUnsigned) {
  Type type = scalar.getType();
  Value header = b.i64(TileTagInteger);
  if (isa<FloatType>(type)) {
    header = b.i64(TileTagReal);
    if (!type.isF64())
      scalar = arith::ExtFOp::create(b, b.getF64Type(), scalar);
    scalar = arith::BitcastOp::create(b, b.getI64Type(), scalar);
  } else if (type.isIndex()) {
    scalar = toWord(scalar);
  } else if (!isUnsigned) {
    scalar = b.resize(scalar, b.getI64Type());
  } else if (!type.isInteger(64)) {
    scalar = arith::ExtUIOp::create(b, b.getI64Type(), scalar);
  } else {
    Value huge = b.i64(TileTagInteger | int64_t(TileFlagAboveInt64) << 32);
    header = b.select(b.less(scalar, b.i64(0)), huge, header);
  }
  cells.append({header, scalar});
}

void WrapperWriter::addTensor(Value tensor) {
  auto type = cast<MemRefType>(tensor.getType());
  auto parts = memref::ExtractStridedMetadataOp::create(b, tensor);
  auto spillIndices = [&](ValueRange indices) {
    return spill(
        llvm::map_to_vector(indices, [&](Value v) { return toWord(v); }));
  };
  Value offset = b.mul(toWord(parts.getOffset()), b.i64(getElementBytes(type)));
  int64_t dtype = getDLPackDtype(type.getElementType());
  Value descriptor = spill(
      {b.add(getAddress(tensor), offset), b.i64(TileDeviceCPU),
       b.i64(type.getRank() | dtype << 32), spillIndices(parts.getSizes()),
       spillIndices(parts.getStrides()), b.i64(0)});
  cells.append({b.i64(TileTagTensor), descriptor});
}

LLVM::CallOp WrapperWriter::call(StringRef name, Type result,
                                 ValueRange operands) {
  auto callee = SymbolTable::lookupNearestSymbolFrom<LLVM::LLVMFuncOp>(
      wrapper, b.getStringAttr(name));
  if (!callee) {
    OpBuilder outside(wrapper);
    callee = LLVM::LLVMFuncOp::create(
        outside, b.getLoc(), name,
        LLVM::LLVMFunctionType::get(result,
                                    llvm::to_vector(operands.getTypes())));
  }
  return LLVM::CallOp::create(b, callee, operands);
}

void WrapperWriter::callEntry(StringRef attribute, ValueRange operands) {
  LLVM::CallOp status = call(entry->getAttrOfType<StringAttr>(attribute),
                             b.getI32Type(), operands);
  call("TileAbortOnFailure", b.getType<LLVM::LLVMVoidType>(),
       status.getResult());
}

/// Every dimension of `outputs`, or null if all are static.
Value WrapperWriter::computeShapes(ArrayRef<BlockArgument> outputs) {
  if (!entry->hasAttr(attr::shapesEntry))
    return {};
  int64_t count = 0;
  for (Value output : outputs)
    count += cast<MemRefType>(output.getType()).getRank();
  Value dims =
      memref::AllocaOp::create(b, MemRefType::get(count, b.getI64Type()));
  SmallVector<Value> padded = cells;
  padded.append(2 * outputs.size(), b.i64(0));
  callEntry(attr::shapesEntry,
            {toPointer(spill(padded)), b.i32(int64_t(padded.size() / 2)),
             toPointer(getAddress(dims))});
  return dims;
}

void WrapperWriter::run() {
  b.setInsertionPointToStart(wrapper.addEntryBlock());
  for (BlockArgument input : wrapper.getArguments()) {
    if (isa<MemRefType>(input.getType()))
      addTensor(input);
    else
      addScalar(input,
                input.getType().isInteger(1) ||
                    entry.getArgAttr(input.getArgNumber(), attr::isUnsigned));
  }

  SmallVector<BlockArgument> outputs = llvm::filter_to_vector(
      entry.getArguments().drop_front(wrapper.getNumArguments()),
      [](Value parameter) { return isa<MemRefType>(parameter.getType()); });
  Value dims = computeShapes(outputs);
  SmallVector<Value> results(wrapper.getNumResults());
  SmallVector<Value> workspace;
  int64_t position = 0;
  for (BlockArgument output : outputs) {
    auto type = cast<MemRefType>(output.getType());
    SmallVector<Value> sizes;
    for (int64_t size : type.getShape()) {
      if (ShapedType::isDynamic(size))
        sizes.push_back(arith::IndexCastOp::create(
            b, b.getIndexType(),
            memref::LoadOp::create(b, dims, makeIndex(position))));
      ++position;
    }
    Value tensor = memref::AllocOp::create(
        b, type, sizes, b.getI64IntegerAttr(tensorAlignment));
    addTensor(tensor);
    if (auto result = entry.getArgAttrOfType<IntegerAttr>(output.getArgNumber(),
                                                          attr::result))
      results[result.getInt()] = tensor;
    else
      workspace.push_back(tensor);
  }

  callEntry(attr::packedEntry, {toPointer(b.i64(0)), toPointer(spill(cells)),
                                b.i32(int64_t(cells.size() / 2)),
                                toPointer(spill({b.i64(0), b.i64(0)}))});
  for (Value tensor : workspace)
    memref::DeallocOp::create(b, tensor);
  func::ReturnOp::create(b, results);
}

void tile::buildHostWrapper(func::FuncOp wrapper, func::FuncOp entry) {
  WrapperWriter(wrapper, entry).run();
}
