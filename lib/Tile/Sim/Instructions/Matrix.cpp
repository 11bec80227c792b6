//===- Matrix.cpp - mma.sync, ldmatrix, stmatrix and movmatrix ------------===//
//
// All the fragments that the PTX ISA tabulates for these shapes are made of one
// tile: 8 rows, each spread over 4 consecutive lanes, with each lane holding
// the few adjacent elements that fill a register.
//
//   lane 0  lane 1  lane 2  lane 3     row 0
//   lane 4  lane 5  lane 6  lane 7     row 1, and so on
//
// A's registers are such tiles going down, then across. B's are tiles of its
// transpose, going across. C and D hold two columns in each lane, going down.
//
//===----------------------------------------------------------------------===//

#include "Instructions/InstructionSet.h"
#include "Machine/MemoryAccess.h"

#include <algorithm>

namespace tile::sim {
namespace {

constexpr unsigned tileRows = 8, lanesPerRow = 4;
constexpr unsigned largestM = 16, columns = 8, largestK = 64;

/// A matrix that is spread over the registers of a warp.
class Fragment {
public:
  /// Each lane holds `run` adjacent elements of a row in each tile.
  Fragment(Type type, unsigned rows, unsigned width, unsigned run)
      : type(type), tilesDown(rows / tileRows), run(run),
        perRegister(std::max(32 / type.bits, 1)),
        elements(rows * width / warpSize) {}

  Type registerType() const { return type.bits < 32 ? types::b32 : type; }
  unsigned registerCount() const { return elements / perRegister; }

  /// Calls `store(row, column, value)` for every element.
  template <typename Store>
  void read(Warp &warp, Store store) const {
    forEach([&](unsigned lane, unsigned row, unsigned column, Slot slot,
                unsigned shift) {
      uint64_t code = warp[slot][lane] >> shift;
      store(row, column,
            type.isFloat() ? type.format->decode(code)
                           : double(int64_t(type.extend(code))));
    });
  }

  void write(Warp &warp, const double (*matrix)[columns],
             bool saturates) const {
    forEach([&](unsigned lane, unsigned row, unsigned column, Slot slot,
                unsigned shift) {
      double value = matrix[row][column];
      if (saturates)
        value = std::clamp<double>(value, INT32_MIN, INT32_MAX);
      uint64_t code =
          type.isFloat() ? type.format->encode(value) : int64_t(value);
      warp[slot][lane] = (warp[slot][lane] & lowBits(shift)) | code << shift;
    });
  }

  std::vector<Slot> slots;

private:
  template <typename Visit>
  void forEach(Visit visit) const {
    for (unsigned i = 0; i < elements; ++i) {
      unsigned tile = i / run;
      unsigned top = tile % tilesDown * tileRows;
      unsigned left = tile / tilesDown * lanesPerRow * run + i % run;
      Slot slot = slots[i / perRegister];
      unsigned shift = i % perRegister * type.bits;
      for (unsigned lane = 0; lane < warpSize; ++lane)
        visit(lane, top + lane / lanesPerRow, left + lane % lanesPerRow * run,
              slot, shift);
    }
  }

  Type type;
  unsigned tilesDown, run, perRegister, elements;
};

/// The shapes and types that go together.
struct MmaForm {
  std::string_view inputs, accumulators, shapes;
};

constexpr MmaForm mmaForms[] = {
    {"f16", "f16 f32", "m16n8k8 m16n8k16"},
    {"bf16", "f32", "m16n8k8 m16n8k16"},
    {"tf32", "f32", "m16n8k4 m16n8k8"},
    {"f64", "f64", "m8n8k4"},
    {"e4m3 e5m2", "f16 f32", "m16n8k16 m16n8k32"},
    {"s8 u8", "s32", "m8n8k16 m16n8k16 m16n8k32"},
    {"s4 u4", "s32", "m8n8k32 m16n8k32 m16n8k64"},
};

} // namespace

static void requireWholeWarp(const Warp &warp, LaneMask lanes) {
  if (lanes != allLanes)
    warp.fail(
        Result::IllegalInstruction, lanes, "divergent warp instruction",
        "it needs all 32 lanes, but the others have exited or never existed");
}

static const MmaForm &findForm(Decoder &in) {
  for (const MmaForm &form : mmaForms)
    if (in.hasType(1, form.inputs))
      return form;
  in.refuse("has unknown types");
}

// Products are summed as doubles and rounded once. Tensor cores keep fewer
// bits, in a way that NVIDIA leaves unspecified.
static Action multiplyAccumulate(Decoder &in) {
  gatherAligned(in);
  if (in.acceptOneOf("row col") != "row" || in.acceptOneOf("row col") != "col")
    in.refuse("is known only with the layouts .row.col");
  const MmaForm &form = findForm(in);
  std::string_view shape = in.expectOneOf(form.shapes);
  unsigned m = shape[1] == '8' ? 8 : 16;
  unsigned k = std::stoi(std::string(shape.substr(shape.find('k') + 1)));

  auto input = [&](unsigned index, unsigned rows) {
    Type type = in.type(form.inputs);
    Fragment fragment(type, rows, k, std::max(32 / type.bits, 1));
    fragment.slots =
        in.sources(index, fragment.registerType(), fragment.registerCount());
    return fragment;
  };
  Fragment d(in.type(form.accumulators), m, columns, 2);
  d.slots = in.destinations(0, d.registerType(), d.registerCount());
  Fragment a = input(1, m);
  Fragment b = input(2, columns);
  Fragment c(in.type(form.accumulators), m, columns, 2);
  c.slots = in.sources(3, c.registerType(), c.registerCount());
  bool saturates = form.accumulators == "s32" && in.accept("satfinite");

  return [=](Warp &warp, LaneMask lanes) {
    requireWholeWarp(warp, lanes);
    double left[largestM][largestK], right[largestK][columns],
        sums[largestM][columns];
    a.read(warp, [&](unsigned i, unsigned j, double x) { left[i][j] = x; });
    b.read(warp, [&](unsigned i, unsigned j, double x) { right[j][i] = x; });
    c.read(warp, [&](unsigned i, unsigned j, double x) { sums[i][j] = x; });
    for (unsigned row = 0; row < m; ++row)
      for (unsigned inner = 0; inner < k; ++inner)
        for (unsigned column = 0; column < columns; ++column)
          sums[row][column] += left[row][inner] * right[inner][column];
    d.write(warp, sums, saturates);
  };
}

using HalfTile = uint16_t[tileRows][2 * lanesPerRow];

static void distribute(const HalfTile &tile, bool transposed,
                       Warp::Register &to) {
  for (unsigned lane = 0; lane < warpSize; ++lane) {
    unsigned row = lane / lanesPerRow, column = lane % lanesPerRow * 2;
    auto element = [&](unsigned at) -> uint64_t {
      return transposed ? tile[at][row] : tile[row][at];
    };
    to[lane] = element(column) | element(column + 1) << 16;
  }
}

static void collect(const Warp::Register &from, bool transposed,
                    HalfTile &tile) {
  for (unsigned i = 0; i < 2 * warpSize; ++i) {
    unsigned row = i / tileRows, column = i % tileRows;
    (transposed ? tile[column][row] : tile[row][column]) =
        from[i / 2] >> i % 2 * 16;
  }
}

namespace {

/// The tiles of an `ldmatrix` or `stmatrix`. Lane 8 * i + r gives the address
/// of row r of tile i.
struct SharedTiles {
  SharedTiles(Decoder &in, unsigned addressOperand) {
    gatherAligned(in);
    in.expectOneOf("m8n8");
    in.type("b16");
    count = in.expectOneOf("x1 x2 x4")[1] - '0';
    transposed = in.accept("trans");
    Space space = in.space("shared shared::cta");
    window = space == Space::Generic ? windows::shared : 0;
    rows = in.address(addressOperand, space);
  }

  uint64_t rowOf(const Warp &warp, unsigned lane) const {
    return warp.evaluate(rows, lane) - window;
  }

  unsigned count;
  bool transposed;
  uint64_t window;
  Address rows;
};

} // namespace

static Action loadMatrix(Decoder &in) {
  SharedTiles from(in, 1);
  return [=, to = in.destinations(0, types::b32, from.count)](Warp &warp,
                                                              LaneMask lanes) {
    requireWholeWarp(warp, lanes);
    HalfTile tiles[4];
    MemoryAccess memory(warp, Space::Shared, sizeof tiles[0][0]);
    for (unsigned lane = 0; lane < from.count * tileRows; ++lane)
      memory.load(lane, from.rowOf(warp, lane),
                  tiles[lane / tileRows][lane % tileRows]);
    for (unsigned i = 0; i < from.count; ++i)
      distribute(tiles[i], from.transposed, warp[to[i]]);
  };
}

static Action storeMatrix(Decoder &in) {
  SharedTiles to(in, 0);
  return [=, from = in.sources(1, types::b32, to.count)](Warp &warp,
                                                         LaneMask lanes) {
    requireWholeWarp(warp, lanes);
    HalfTile tiles[4];
    for (unsigned i = 0; i < to.count; ++i)
      collect(warp[from[i]], to.transposed, tiles[i]);
    MemoryAccess memory(warp, Space::Shared, sizeof tiles[0][0]);
    for (unsigned lane = 0; lane < to.count * tileRows; ++lane)
      memory.store(lane, to.rowOf(warp, lane),
                   tiles[lane / tileRows][lane % tileRows]);
  };
}

static Action transposeMatrix(Decoder &in) {
  gatherAligned(in);
  in.expectOneOf("m8n8");
  in.expectOneOf("trans");
  in.type("b16");
  return [to = in.destination(0, types::b32),
          from = in.source(1, types::b32)](Warp &warp, LaneMask lanes) {
    requireWholeWarp(warp, lanes);
    HalfTile tile;
    collect(warp[from], /*transposed=*/false, tile);
    distribute(tile, /*transposed=*/true, warp[to]);
  };
}

void defineMatrixOperations(InstructionSet &set) {
  set.define("mma", multiplyAccumulate);
  set.define("ldmatrix", loadMatrix);
  set.define("stmatrix", storeMatrix);
  set.define("movmatrix", transposeMatrix);
}

} // namespace tile::sim
