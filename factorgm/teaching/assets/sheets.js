// Tables, and the link from a cell to the cells that it came from.

const origins = new WeakMap();

function drawSheet(sheet, number) {
  const align = (column) => (column < sheet.keys ? "name" : "");
  const drawCell = (cell, row, column) => {
    const element = make("td", { className: align(column) }, cell.text ?? cell);
    element.dataset.address = `${number}.${row}.${column}`;
    if (cell.working) {
      element.classList.add("derived");
      element.tabIndex = row === (sheet.marked[0] ?? 0) ? 0 : -1;
      origins.set(element, cell);
    }
    return element;
  };
  const headers = sheet.headers.map((text, column) =>
    make("th", { className: align(column) }, text),
  );
  const rows = sheet.rows.map((cells, row) => {
    const className = sheet.marked.includes(row) ? "marked" : "";
    return make("tr", { className }, ...cells.map((cell, column) => drawCell(cell, row, column)));
  });
  const table = make(
    "table",
    {},
    make("thead", {}, make("tr", {}, ...headers)),
    make("tbody", {}, ...rows),
  );
  const note = sheet.note ? [make("p", { className: "note" }, sheet.note)] : [];
  const scroller = make("div", { className: "rows" }, table);
  return make("div", { className: "sheet" }, make("h3", {}, sheet.title), scroller, ...note);
}

/** Text in which no line breaks at the minus of an exponent. */
function unbroken(text) {
  return text
    .split(/([\d.]+e-\d+)/)
    .map((piece, k) => (k % 2 ? make("span", { className: "number" }, piece) : piece));
}

function drawAlgebra(step) {
  const lines = (texts, className) =>
    make(
      "div",
      { className: "lines" },
      ...texts.map((text) => make("p", { className }, ...unbroken(text))),
    );
  return step.equations.length
    ? [lines(step.equations, "equation"), lines(step.worked, "worked")]
    : [];
}

function revealRows(container, selector, except) {
  for (const rows of findAll(".rows", container)) {
    if (rows.contains(except ?? null)) continue;
    reveal(rows, findAll(selector, rows).slice(0, 1), find("thead", rows).offsetHeight);
  }
}

function lightCells(container, { sources = [], winners = [] }) {
  for (const cell of findAll("td", container)) {
    cell.classList.toggle("source", sources.includes(cell.dataset.address));
    cell.classList.toggle("winner", winners.includes(cell.dataset.address));
  }
}

function pointAt(container, cell) {
  const origin = origins.get(cell);
  lightCells(container, origin ?? {});
  find("td.pointed", container)?.classList.remove("pointed");
  const line = find("#pointed");
  if (!line) return;
  line.replaceChildren(...(origin ? unbroken(origin.working) : []));
  if (origin) {
    cell.classList.add("pointed");
    revealRows(container, origin.winners.length ? ".winner" : ".source", cell);
  }
}

function watchCells(container) {
  for (const type of ["pointerover", "focusin"]) {
    container.addEventListener(type, (event) => pointAt(container, event.target));
  }
  container.addEventListener("mouseleave", () => pointAt(container, document.activeElement));
  container.addEventListener("keydown", (event) => {
    const way = { ArrowUp: "previousSibling", ArrowDown: "nextSibling" }[event.key];
    if (!way || !origins.has(event.target)) return;
    event.preventDefault();
    event.target.parentNode[way]?.cells[event.target.cellIndex].focus();
  });
}
