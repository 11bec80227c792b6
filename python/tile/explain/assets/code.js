// The author's code beside what it became. Pointing at a line lights its counterparts.

function describeAccess(access) {
  const unit = access.is_shared ? "wavefronts" : "sectors";
  return `${access.buffer} is ${access.verb}${access.is_bulk ? " by TMA" : ""} in ${access.actual} ${unit}; the ideal is ${access.ideal}`;
}

function makeLines(lines) {
  const box = element("div", { className: "lines" });
  box.rowsByKey = new Map();
  for (const [text, place, number] of lines) {
    const row = element("div", { className: place ? "" : "plain" }, text);
    if (number) row.dataset.number = number;
    if (place) {
      row.place = place;
      if (!box.rowsByKey.has(keyOf(place))) box.rowsByKey.set(keyOf(place), []);
      box.rowsByKey.get(keyOf(place)).push(row);
    }
    box.append(row);
  }
  return box;
}

function makeAuthorLines() {
  const box = makeLines(
    report.sources.flatMap(({ file, name, first, lines }) => [
      ...(report.sources.length > 1 ? [[`# ${name}`, null]] : []),
      ...lines.map((text, index) => [text, [file, first + index], first + index]),
    ]),
  );
  for (const { place, is_slow } of report.remarks)
    for (const row of box.rowsByKey.get(keyOf(place)) ?? [])
      row.classList.add(is_slow ? "slow-line" : "noted");
  return box;
}

function showCode(section) {
  const boxes = [makeAuthorLines(), ...report.listings.map(({ lines }) => makeLines(lines))];
  const [author, tileIR, mappedIR, ...generated] = boxes;
  const detail = element("div", { id: "detail" }, "Point at a line to light its counterparts. Click to hold it.");
  let shown = null;
  let isHeld = false;

  function light(place, origin) {
    for (const box of boxes) {
      for (const row of box.rowsByKey.get(keyOf(shown)) ?? []) row.classList.remove("lit");
      const rows = box.rowsByKey.get(keyOf(place)) ?? [];
      for (const row of rows) row.classList.add("lit");
      if (box === origin || !rows.length) continue;
      // Index arithmetic is hoisted far away, so the longest run of lines is the one to see.
      let best = rows[0], longest = 0, start = rows[0], length = 0;
      rows.forEach((row, index) => {
        if (rows[index - 1] !== row.previousSibling) [start, length] = [row, 0];
        if (++length >= longest) [best, longest] = [start, length];
      });
      box.scrollTop = best.offsetTop - box.clientHeight / 3;
    }
    shown = place;
    const isHere = (item) => keyOf(item.place) === keyOf(place);
    detail.replaceChildren(
      element("b", {}, locate(place) + (isHeld ? " (held; click to let go)" : "")),
      ...report.remarks.filter(isHere).map((r) => element("div", { className: r.is_slow ? "slow" : "" }, r.message)),
      ...report.kernels
        .flatMap(({ schedule }) => schedule)
        .filter(([at]) => isHere({ place: at }))
        .map(([, topic, text]) => element("div", {}, `${topic}: ${text}`)),
      ...report.accesses.filter(isHere).map((access) => element("div", {}, describeAccess(access))),
    );
  }

  for (const box of boxes) {
    box.onmouseover = ({ target }) => {
      if (!isHeld && target.place && keyOf(target.place) !== keyOf(shown)) light(target.place, box);
    };
    box.onclick = ({ target }) => {
      isHeld = Boolean(target.place) && !isHeld;
      if (target.place ?? shown) light(target.place ?? shown, box);
    };
  }

  const pane = (title, ...contents) => element("div", { className: "pane" }, [title, ...contents]);
  const heading = (text) => element("div", { className: "title" }, text);
  const stages = report.listings.slice(0, 2).map(({ title }) => element("option", {}, title));
  const stage = element("select", { className: "title", ariaLabel: "Stage" }, stages);
  mappedIR.hidden = true;
  stage.onchange = () => {
    [tileIR.hidden, mappedIR.hidden] = [stage.selectedIndex === 1, stage.selectedIndex === 0];
    if (shown) light(shown, author);
  };

  const slow = report.remarks.filter((remark) => remark.is_slow);
  const banners = slow.map(({ place, message }) =>
    element("div", { onclick: () => light(place) }, [element("b", {}, `${locate(place)} `), message]),
  );
  section.classList.add("split");
  section.append(
    element("div", { className: "banners" }, banners),
    element("div", { className: "panes" }, [
      pane(heading(report.sources.map(({ name }) => name).join(", ")), author),
      pane(stage, tileIR, mappedIR),
      ...generated.map((box, index) => pane(heading(report.listings[index + 2].title), box)),
    ]),
    detail,
  );
  if (slow[0]?.place) light(slow[0].place);
}

function showRemarks(section) {
  const marked = (text, isSlow) => element("span", { className: isSlow ? "slow" : "" }, text);
  section.append(
    element("h2", {}, "Remarks"),
    table(
      ["Where", "Topic", "What and why"],
      report.remarks.map((r) => [locate(r.place), r.topic, marked(r.message, r.is_slow)]),
    ),
  );
  for (const [isShared, title, unit] of [[false, "Global memory", "Sectors"], [true, "Shared memory", "Wavefronts"]]) {
    const rows = report.accesses
      .filter((access) => access.is_shared === isShared)
      .map(({ place, buffer, verb, is_bulk, width, actual, ideal }) => [
        locate(place), `${buffer} is ${verb}${is_bulk ? " by TMA" : ""}`, is_bulk ? `${width} a row` : width, actual, ideal,
        marked((actual / ideal).toFixed(2), actual > ideal),
      ]);
    if (rows.length)
      section.append(
        element("h2", {}, `${title}, on the simulator`),
        table(["Where", "Access", "Bytes a thread", unit, "Ideal", "Ratio"], rows),
      );
  }
  if (report.kernels.length)
    section.append(
      element("h2", {}, "Resources"),
      table(["Kernel", "Uses"], report.kernels.map(({ symbol, facts }) => [symbol, facts.join(", ")])),
    );
  section.append(...report.notes.map(hint));
}

function showSchedule(section) {
  for (const { symbol, schedule } of report.kernels.filter((kernel) => kernel.schedule.length))
    section.append(
      element("h2", {}, symbol),
      table(["Where", "Topic", "What"], schedule.map(([place, topic, text]) => [locate(place), topic, text])),
    );
  section.append(hint("The remarks say why a feature was not used."));
}
