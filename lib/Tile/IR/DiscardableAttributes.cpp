//===- DiscardableAttributes.cpp - Where each `tile.*` may stand ----------===//
//
// An attribute that nothing reads would be ignored in silence, so a misspelt or
// misplaced one is an error. The dialect's description gives their meanings.
//
//===----------------------------------------------------------------------===//

#include "Tile/IR/Ops.h"
#include "Tile/IR/Roles.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::tile;

namespace {

template <typename Subject>
struct Condition {
  StringLiteral description;
  bool (*holds)(Subject);
};

/// Its subject is an op, or null for a function's argument.
using Place = Condition<Operation *>;
using Form = Condition<Attribute>;

struct Rule {
  StringLiteral name;
  const Place &place;
  const Form &form;
};

template <typename... Ops>
bool isOp(Operation *op) {
  return isa_and_present<Ops...>(op);
}

template <typename... Attributes>
bool isAttribute(Attribute value) {
  return isa<Attributes...>(value);
}

constexpr Place onArgument{"a function's argument",
                           [](Operation *op) { return op == nullptr; }};
constexpr Place onAtomic{"a 'tile.atomic'", isOp<AtomicOp>};
constexpr Place onFunction{"a function", isOp<FunctionOpInterface>};
constexpr Place onKernel{"a 'tile.kernel'", isOp<KernelOp>};
constexpr Place onLaunched{"a 'tile.kernel' or a function",
                           isOp<KernelOp, FunctionOpInterface>};
constexpr Place onLoop{"an 'scf.for'", isOp<scf::ForOp>};
constexpr Place onModule{"a module", isOp<ModuleOp>};
constexpr Place onSymbol{"a function", isOp<SymbolOpInterface>};
constexpr Place onLaidOut{"a 'tile.alloc' or a 'tile.parallel'",
                          isOp<AllocOp, ParallelOp>};
/// The back end for source names its own variables with it too.
constexpr Place onNamed{"a function's argument", [](Operation *op) {
                          return !op ||
                                 op->getName().getDialectNamespace() == "emitc";
                        }};

constexpr Form flag{"given with no value", isAttribute<UnitAttr>};
constexpr Form flagOrText{"a string, if it has a value",
                          isAttribute<UnitAttr, StringAttr>};
constexpr Form flagOrInteger{"an integer, if it has a value",
                             isAttribute<UnitAttr, IntegerAttr>};
constexpr Form integer{"an integer", isAttribute<IntegerAttr>};
constexpr Form layout{"a #tile.layout", isAttribute<LayoutAttr>};
constexpr Form positions{"an array<i32>", isAttribute<DenseI32ArrayAttr>};
constexpr Form target{"a #tile.target", isAttribute<TargetAttr>};
constexpr Form text{"a string", isAttribute<StringAttr>};
constexpr Form count{"a non-negative integer", [](Attribute value) {
                       auto number = dyn_cast<IntegerAttr>(value);
                       return number && number.getType().isSignlessInteger() &&
                              number.getValue().isIntN(31);
                     }};
constexpr Form onceOrRefused{R"("once" or "refused")", [](Attribute value) {
                               auto rule = dyn_cast<StringAttr>(value);
                               return rule &&
                                      (rule == "once" || rule == "refused");
                             }};

constexpr Rule rules[] = {
    {attr::name, onNamed, text},
    {attr::unroll, onLoop, flagOrInteger},
    {attr::align, onArgument, count},
    {attr::anyThreads, onKernel, flag},
    {attr::clusterSize, onLaunched, count},
    {attr::cooperative, onKernel, flag},
    {attr::exported, onFunction, flag},
    {attr::extraWarps, onKernel, count},
    {"tile.fallback", onFunction, text},
    {attr::fastMath, onFunction, flag},
    {attr::helper, onFunction, flag},
    {attr::host, onSymbol, flag},
    {"tile.if_uniform", onAtomic, onceOrRefused},
    {attr::inPlace, onArgument, positions},
    {attr::isUnsigned, onArgument, flag},
    {attr::layout, onLaidOut, layout},
    {attr::minBlocks, onLaunched, count},
    {attr::noalias, onArgument, flag},
    {"tile.once", onAtomic, flag},
    {attr::packed, onArgument, flag},
    {attr::packedEntry, onFunction, text},
    {attr::panel, onKernel, integer},
    {attr::program, onFunction, flagOrText},
    {attr::result, onArgument, count},
    {attr::shapesEntry, onFunction, text},
    {attr::size, onArgument, flag},
    {ExternOp::sourceAttrName, onModule, text},
    {attr::target, onModule, target},
    {attr::workspace, onArgument, flag},
    {"tile.wrapper", onFunction, text},
    {attr::written, onArgument, flag},
};

} // namespace

static LogicalResult reportUnknown(Operation *op, StringRef name) {
  InFlightDiagnostic error = op->emitError("unknown attribute '")
                             << name << "'";
  const Rule *closest =
      llvm::min_element(rules, [&](const Rule &lhs, const Rule &rhs) {
        return name.edit_distance(lhs.name) < name.edit_distance(rhs.name);
      });
  if (name.edit_distance(closest->name) <= 2)
    error << "; did you mean '" << closest->name << "'?";
  return error;
}

/// `place` is `op`, or null if the attribute is on one of its arguments.
static LogicalResult verify(Operation *op, Operation *place,
                            NamedAttribute attribute) {
  StringRef name = attribute.getName();
  const Rule *rule =
      llvm::find_if(rules, [&](const Rule &rule) { return rule.name == name; });
  if (rule == std::end(rules))
    return reportUnknown(op, name);
  if (!rule->form.holds(attribute.getValue()))
    return op->emitError("'") << name << "' must be " << rule->form.description;
  if (!rule->place.holds(place))
    return op->emitError("'")
           << name << "' belongs on " << rule->place.description << ", not on "
           << (place ? "'" + op->getName().getStringRef().str() + "'"
                     : "an argument");
  return success();
}

LogicalResult TileDialect::verifyOperationAttribute(Operation *op,
                                                    NamedAttribute attribute) {
  return verify(op, op, attribute);
}

LogicalResult TileDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                    unsigned,
                                                    NamedAttribute attribute) {
  return verify(op, nullptr, attribute);
}

LogicalResult
TileDialect::verifyRegionResultAttribute(Operation *op, unsigned, unsigned,
                                         NamedAttribute attribute) {
  return op->emitError("a function's result takes no '")
         << attribute.getName().getValue() << "'";
}
