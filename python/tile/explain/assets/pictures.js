// Which thread holds each element of a fragment, and where and when shared tiles lie.

const [WARP, BANKS, BANK_BYTES] = [32, 32, 4];
const MOST_CELLS = 128;
const PICTURE_PIXELS = 576;

const hue = (index) => (215 + index * 137.5) % 360;
const spellTile = ({ shape, dtype, place }) => `${shape.join("×")} ${dtype}, ${locate(place)}`;

// `cell(row, column)` gives a colour, a short label, a description, a group, and whether a
// panel starts there. Pointing at a
// cell describes it and singles out its group.
function drawGrid(tile, caption, rows, columns, cell) {
  const side = Math.max(6, Math.min(24, Math.floor(PICTURE_PIXELS / Math.max(rows, columns))));
  const scale = Math.ceil(devicePixelRatio);
  const size = { width: `${columns * side}px`, height: `${rows * side}px` };
  const canvas = element("canvas", { width: columns * side * scale, height: rows * side * scale, style: size });
  const readout = element("output");
  const pen = canvas.getContext("2d");
  pen.scale(scale, scale);
  Object.assign(pen, { font: "9px monospace", textAlign: "center", textBaseline: "middle" });

  function draw(chosen) {
    pen.clearRect(0, 0, columns * side, rows * side);
    for (let row = 0; row < rows; row++)
      for (let column = 0; column < columns; column++) {
        const { colour, label, group, startsPanel } = cell(row, column);
        pen.globalAlpha = chosen === undefined || chosen === group ? 1 : 0.15;
        pen.fillStyle = colour;
        pen.fillRect(column * side, row * side, side - 1, side - 1);
        pen.fillStyle = "#111";
        if (startsPanel) pen.fillRect(column * side - 1, row * side, 2, side);
        if (side >= 18) pen.fillText(label, (column + 0.5) * side, (row + 0.5) * side);
      }
  }
  canvas.onmousemove = ({ offsetX, offsetY }) => {
    const index = (offset, count) => Math.max(0, Math.min(count - 1, Math.floor(offset / side)));
    const [row, column] = [index(offsetY, rows), index(offsetX, columns)];
    const { description, group } = cell(row, column);
    const indices = [...tile.shape.map(() => 0), row, column].slice(-tile.shape.length);
    readout.textContent = `${tile.name}[${indices.join(", ")}]: ${description}`;
    draw(group);
  };
  canvas.onmouseleave = () => draw();
  draw();

  const isWhole = rows * columns === tile.shape.reduce((a, b) => a * b, 1);
  const extent = isWhole ? "" : `; its first ${rows}×${columns}`;
  const heading = [element("h3", {}, tile.name), element("p", {}, spellTile(tile) + extent), element("p", {}, caption)];
  return element("figure", {}, [element("figcaption", {}, heading), canvas, readout]);
}

function drawFragment(tile) {
  const rank = tile.shape.length;
  const [rows, columns] = [1, 1, ...tile.shape].slice(-2).map((extent) => Math.min(extent, MOST_CELLS));
  const offsets = (table, dim) => (dim < 0 ? null : table[dim]);
  const holders = Array.from({ length: rows * columns }, () => []);
  for (let thread = 0; thread < (tile.by_thread[0]?.length ?? 1); thread++) {
    if (tile.by_thread.slice(0, -2).some((along) => along[thread] !== 0)) continue;
    const [down, across] = [rank - 2, rank - 1].map((dim) =>
      (offsets(tile.by_register, dim) ?? [0]).map((own) => own + (offsets(tile.by_thread, dim)?.[thread] ?? 0)),
    );
    down.forEach((row, i) =>
      across.forEach((column, j) => {
        if (row < rows && column < columns) holders[row * columns + column].push([thread, i * across.length + j]);
      }),
    );
  }
  return drawGrid(tile, tile.layout, rows, columns, (row, column) => {
    const [[thread, register], ...others] = holders[row * columns + column];
    const [warp, lane] = [Math.floor(thread / WARP), thread % WARP];
    const copies = others.length ? `, and ${others.length} more threads` : "";
    return {
      colour: `hsl(${hue(warp)} 65% ${52 + (lane % 4) * 8 + (Math.floor(lane / 4) % 2) * 5}%)`,
      label: thread,
      description: `thread ${thread} (warp ${warp}, lane ${lane}), register ${register}${copies}`,
      group: thread,
    };
  });
}

function drawBanks(tile) {
  const { addresses, panel } = tile;
  const caption = (tile.swizzle ?? "no swizzle") + (panel ? `, in panels of ${panel} columns` : "");
  return drawGrid(tile, caption, addresses.length, addresses[0].length, (row, column) => {
    const address = addresses[row][column];
    const bank = Math.floor(address / BANK_BYTES) % BANKS;
    const colour = `hsl(${(bank * 360) / BANKS} 65% 68%)`;
    const description = `byte ${address}, bank ${bank}` + (panel ? `, panel ${Math.floor(column / panel)}` : "");
    return { colour, label: bank, description, group: bank, startsPanel: panel && column && column % panel === 0 };
  });
}

function drawTimeline({ shared, steps }) {
  const total = Math.max(...shared.map(({ offset, bytes }) => offset + bytes));
  const percent = (part, whole) => `${(100 * part) / whole}%`;
  const bars = shared.map(({ name, offset, bytes, first, last }, index) => {
    const style = {
      left: percent(first, steps.length), width: percent(last - first + 1, steps.length),
      bottom: percent(offset, total), height: percent(bytes, total),
      background: `hsl(${hue(index)} 65% 75%)`,
    };
    const label = `${name}, ${bytes.toLocaleString("en")} bytes`;
    return element("div", { style, title: `${label} from byte ${offset}` }, label);
  });
  const ticks = [0, 1, 2, 3, 4, 5, 6, 7].map((eighth) => {
    const place = steps[Math.floor((eighth * steps.length) / 8)];
    return element("span", { style: { left: percent(eighth, 8), top: "101%" } }, locate(place));
  });
  const top = element("span", { style: { right: "100.5%", top: "-8px" } }, `${total.toLocaleString("en")} B`);
  return element("div", { className: "timeline" }, [...bars, ...ticks, top]);
}

const figures = (drawn) => element("div", { className: "figures" }, drawn);

function showFragments(section) {
  section.append(hint("Each warp has a hue, and its lanes are shades. Point at an element to see all that its thread holds."));
  for (const { symbol, fragments } of report.kernels.filter((kernel) => kernel.fragments.length))
    section.append(element("h2", {}, symbol), figures(fragments.map(drawFragment)));
}

function showShared(section) {
  for (const kernel of report.kernels.filter(({ shared }) => shared.length))
    section.append(
      element("h2", {}, `${kernel.symbol}: bytes over time`),
      hint("A tile holds its bytes from its first use to its last."),
      drawTimeline(kernel),
      element("h2", {}, `${kernel.symbol}: banks`),
      hint("Each of the 32 banks has a colour. A column of one colour conflicts when a warp walks down it."),
      figures(kernel.shared.filter(({ addresses }) => addresses).map(drawBanks)),
    );
}
