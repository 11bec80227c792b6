//===- File.cpp - Rewrite the functions of one source file as emitc -------===//

#include "File.h"
#include "Emitter.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Roles.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Target/SourceSyntax.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::source;

static llvm::StringSet<> getSymbolNames(Operation *module) {
  llvm::StringSet<> names = getWords(getImportedSource(module));
  for (auto function : module->getRegion(0).getOps<FunctionOpInterface>())
    names.insert(function.getName());
  return names;
}

File::File(Operation *module)
    : module(module), symbols(module),
      prelude(TargetAttr::lookup(module), isa<gpu::GPUModuleOp>(module),
              getSymbolNames(module)) {}

CType source::getElementType(Prelude &p, MemRefType buffer) {
  Type element = buffer.getElementType();
  std::optional<CType> type = p.getUsualType(getValueType(buffer));
  // Booleans and 8-bit floats are bytes.
  if (!type || type->isBool())
    return CType::integer(8).asUnsigned();
  return element.isUnsignedInteger() ? type->asUnsigned() : *type;
}

Type source::getPassedType(Prelude &p, Type type) {
  // On a GPU, a tensor map is only ever a kernel's parameter.
  if (isa<TensorMapType>(type) && p.isDevice())
    return emitc::OpaqueType::get(
        type.getContext(), "const __grid_constant__ " + helper::tensorMap(p));
  if (isa<HandleType, TensorMapType>(type))
    return emitc::PointerType::get(
        emitc::OpaqueType::get(type.getContext(), "void"));
  if (isBufferType(type))
    return emitc::PointerType::get(
        p.getType(getElementType(p, llvm::cast<MemRefType>(type))));
  std::optional<CType> usual = p.getUsualType(type);
  return usual ? p.getType(*usual) : Type();
}

bool source::onlyReads(Operation *op, Value buffer) {
  return hasEffect<MemoryEffects::Read>(op, buffer) &&
         !hasEffect<MemoryEffects::Write>(op, buffer);
}

static bool isStatic(FunctionOpInterface function) {
  return !function.isExternal() && !isa<gpu::GPUFuncOp>(function) &&
         (function.isPrivate() || function->hasAttr(attr::helper));
}

/// Callees are converted first, so their parameters already say `const`.
bool File::isOnlyRead(Value buffer) {
  auto takesConst = [&](StringRef callee, unsigned position) {
    auto type = llvm::cast<emitc::PointerType>(
        lookup(callee).getArgumentTypes()[position]);
    return prelude.describePointee(type.getPointee()).isConst;
  };
  return llvm::all_of(buffer.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (auto call = dyn_cast<func::CallOp>(user))
      return takesConst(call.getCallee(), use.getOperandNumber());
    if (auto launch = dyn_cast<LaunchOp>(user))
      return takesConst(launch.getCallee(),
                        use.getOperandNumber() -
                            launch.getArguments().getBeginOperandIndex());
    return isa<AddressOp, PrefetchOp>(user) || onlyReads(user, buffer);
  });
}

SmallVector<std::string> File::getSpecifiers(FunctionOpInterface function) {
  if (auto kernel = dyn_cast<gpu::GPUFuncOp>(*function);
      kernel && kernel.isKernel()) {
    SmallVector<std::string> specifiers{"extern \"C\"", "__global__"};
    // Without a count of blocks, ptxas may spill registers to fit more blocks
    // on an SM.
    if (auto threads = kernel.getKnownBlockSize())
      specifiers.push_back("__launch_bounds__(" +
                           std::to_string(llvm::product_of(*threads)) + ", " +
                           std::to_string(getMinBlocks(function)) + ")");
    if (int32_t blocks = getClusterSize(function); blocks != 1)
      specifiers.push_back("__cluster_dims__(" + std::to_string(blocks) +
                           ", 1, 1)");
    return specifiers;
  }
  if (function->hasAttr(attr::helper))
    return {prelude.getInlineSpecifier()};
  SmallVector<std::string> specifiers;
  if (isStatic(function))
    specifiers.emplace_back("static");
  if (prelude.isDevice())
    specifiers.emplace_back("__device__");
  return specifiers;
}

FailureOr<emitc::FuncOp> File::declare(FunctionOpInterface function) {
  OpBuilder builder(function.getContext());
  builder.setInsertionPointToEnd(&functions);
  SmallVector<Type> parameters;
  for (Type type : llvm::concat<const Type>(function.getArgumentTypes(),
                                            function.getResultTypes())) {
    parameters.push_back(getPassedType(prelude, type));
    if (!parameters.back())
      return function.emitError() << "source cannot hold a value of " << type;
  }
  // The first result is returned, and the others go through pointers.
  SmallVector<Type> results;
  if (function.getNumResults() != 0) {
    auto *first = parameters.begin() + function.getNumArguments();
    results.push_back(*first);
    for (Type &type :
         llvm::make_range(parameters.erase(first), parameters.end()))
      type = emitc::PointerType::get(type);
  }

  SmallVector<DictionaryAttr> attributes;
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes())) {
    NamedAttrList list(function.getArgAttrs(i));
    Value argument = function.isExternal() ? Value() : function.getArgument(i);
    if (argument && !getName(argument).empty())
      list.set(attr::name, builder.getStringAttr(getName(argument)));
    if (auto buffer = dyn_cast<MemRefType>(type)) {
      parameters[i] = emitc::PointerType::get(prelude.getType(Pointee{
          getElementType(prelude, buffer), argument && isOnlyRead(argument)}));
      if (list.get(attr::noalias))
        list.set(syntax::attr::specifier,
                 builder.getStringAttr(prelude.isDevice() ? "__restrict__"
                                                          : "restrict"));
    } else if (list.get(attr::isUnsigned) && type.isInteger() &&
               !type.isInteger(1)) {
      parameters[i] = prelude.getType(prelude.getUsualType(type)->asUnsigned());
    }
    attributes.push_back(list.getDictionary(builder.getContext()));
  }
  attributes.resize(parameters.size(), builder.getDictionaryAttr({}));

  std::string name = function.getName().str();
  if (isStatic(function) && syntax::makeIdentifier(name) != name)
    name = prelude.claim(syntax::makeIdentifier(name));
  if (!syntax::isIdentifier(name))
    return function.emitError()
           << "'" << name << "' is exported, so it must be an identifier in C";
  auto result =
      emitc::FuncOp::create(builder, function.getLoc(), name,
                            builder.getFunctionType(parameters, results));
  result.setAllArgAttrs(attributes);
  for (NamedAttribute attribute : function->getDiscardableAttrs())
    if (attribute.getName().strref().starts_with("tile."))
      result->setAttr(attribute.getName(), attribute.getValue());
  if (isStatic(function) || function.isExternal())
    result.setPrivate();
  if (SmallVector<std::string> words = getSpecifiers(function); !words.empty())
    result.setSpecifiersAttr(
        builder.getStrArrayAttr(llvm::to_vector_of<StringRef>(words)));
  return result;
}

/// Builds `struct {A, B}` and `task(arguments, first, last, scratch)`, which
/// calls `callee(A, B, first, last, scratch)`.
Task File::createTask(emitc::FuncOp callee, unsigned argumentCount) {
  Task task{prelude.claim(callee.getName() + "_arguments"),
            prelude.claim(callee.getName() + "_task")};
  ImplicitLocOpBuilder b(callee.getLoc(), callee.getContext());
  b.setInsertionPointToEnd(&functions);
  SmallVector<std::string> members;
  std::string text = "typedef struct {\n";
  for (Type type : callee.getArgumentTypes().take_front(argumentCount)) {
    auto name = callee.getArgAttrOfType<StringAttr>(members.size(), attr::name);
    std::string member = syntax::makeIdentifier(name ? name.getValue() : "");
    while (llvm::is_contained(members, member))
      member += '_';
    text += "  " + syntax::declare(type, member) + ";\n";
    members.push_back(member);
  }
  if (!members.empty())
    emitc::VerbatimOp::create(b, text + "} " + task.arguments + ";")
        ->setAttr(syntax::attr::defines, b.getStringAttr(task.arguments));

  Type handle = getPassedType(prelude, b.getType<HandleType>());
  Type block = b.getI64Type();
  auto function = emitc::FuncOp::create(
      b, task.function, b.getFunctionType({handle, block, block, handle}, {}));
  function.setPrivate();
  function.setSpecifiersAttr(b.getStrArrayAttr({"static"}));
  for (auto [i, name] : llvm::enumerate(
           ArrayRef<StringRef>{"pointer", "first", "last", "scratch"}))
    function.setArgAttr(i, attr::name, b.getStringAttr(name));
  b.setInsertionPointToEnd(function.addEntryBlock());

  auto convertTo = [&](Type type, Value value) {
    auto cast = emitc::CastOp::create(b, type, value);
    cast->setAttr(syntax::attr::implicit, b.getUnitAttr());
    return cast.getResult();
  };
  Type pointer =
      emitc::PointerType::get(b.getType<emitc::OpaqueType>(task.arguments));
  auto arguments = emitc::VariableOp::create(b, emitc::LValueType::get(pointer),
                                             b.getAttr<emitc::OpaqueAttr>(""));
  arguments->setAttr(attr::name, b.getStringAttr("arguments"));
  emitc::AssignOp::create(b, arguments,
                          convertTo(pointer, function.getArgument(0)));

  SmallVector<Value> operands;
  for (auto [member, type] :
       llvm::zip_first(members, callee.getArgumentTypes()))
    operands.push_back(emitc::LoadOp::create(
        b, type,
        emitc::MemberOfPtrOp::create(b, emitc::LValueType::get(type), member,
                                     arguments)));
  llvm::append_range(operands, function.getArguments().slice(1, 2));
  if (operands.size() < callee.getNumArguments())
    operands.push_back(
        convertTo(callee.getArgumentTypes().back(), function.getArgument(3)));
  emitc::CallOp::create(b, callee, operands);
  emitc::ReturnOp::create(b, Value());
  removeDeadCode(function);
  return task;
}

LogicalResult File::convertFunction(FunctionOpInterface function) {
  if (auto [known, isNew] = converted.try_emplace(function); !isNew)
    return known->second ? success()
                         : function.emitError("recursion is not supported");

  WalkResult callees = function.walk([&](Operation *op) -> WalkResult {
    if (!isa<func::CallOp, LaunchOp>(op))
      return WalkResult::advance();
    StringRef name = op->getAttrOfType<FlatSymbolRefAttr>("callee").getValue();
    if (failed(convertFunction(symbols.lookup<FunctionOpInterface>(name))))
      return WalkResult::interrupt();
    if (auto launch = dyn_cast<LaunchOp>(op); launch && !tasks.contains(name))
      tasks[name] = createTask(lookup(name), launch.getArguments().size());
    return WalkResult::advance();
  });
  if (callees.wasInterrupted())
    return failure();

  FailureOr<emitc::FuncOp> result = declare(function);
  if (failed(result))
    return failure();
  converted[function] = *result;
  if (function.isExternal())
    return success();
  if (!function.getFunctionBody().hasOneBlock())
    return function.emitError("source needs structured control flow");
  if (failed(Emitter(*this, function, *result).emitBody()))
    return failure();
  removeDeadCode(*result);
  return success();
}

LogicalResult File::convert(Block &output) {
  for (Operation &op : module->getRegion(0).getOps()) {
    if (auto function = dyn_cast<FunctionOpInterface>(op)) {
      if (failed(convertFunction(function)))
        return failure();
    } else if (!isa<gpu::GPUModuleOp>(op)) {
      return op.emitOpError("has no translation to source");
    }
  }
  // CUDA declares its own maths functions.
  if (prelude.isDevice())
    for (auto function :
         llvm::make_early_inc_range(functions.getOps<emitc::FuncOp>()))
      if (function.isExternal())
        function.erase();
  output.getOperations().splice(output.end(), functions.getOperations());
  importSource(output, getImportedSource(module), module->getLoc());
  prelude.enclose(output, module->getLoc());
  return success();
}
