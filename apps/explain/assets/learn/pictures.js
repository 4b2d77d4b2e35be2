// The kinds of picture that a lesson's figure can be.
"use strict";

/**
 * @typedef {object} Cell
 * @property {number[]} seeds  What each seed measured.
 * @property {string} text  Their mean, as it is to be shown.
 */

/**
 * @typedef {object} Figure
 * @property {string} key
 * @property {"bars" | "lines" | "heat" | "sentences" | "table" | "flows" | "plane"} picture
 * @property {"plain" | "share" | "magnitude"} unit
 * @property {string} lead
 * @property {string} ask  For a prediction, or empty.
 * @property {string[]} choices
 * @property {number} cameTrue  One of those, or -1 if the run leaves it open.
 * @property {string} title
 * @property {string} note
 * @property {string} rowAxis
 * @property {string} columnAxis
 * @property {string[]} rows
 * @property {string[]} columns
 * @property {number} chance  What guessing would score, or 0.
 * @property {string} chanceName  Empty for the usual one.
 * @property {number} origin  Of a plane: the row where the arrows start.
 * @property {Cell[][]} cells
 */

/** @param {Cell} cell */
function meanOf({ seeds }) {
  return seeds.reduce((sum, x) => sum + x, 0) / seeds.length;
}

/**
 * @param {Figure} figure
 * @param {Texts} texts
 */
function drawBars({ rows, columns, cells, chance, chanceName }, texts) {
  const place = (/** @type {number} */ share) => `${100 * share}%`;
  const bar = (/** @type {string} */ label, /** @type {Cell} */ cell, /** @type {number} */ series) => [
    el("div", { class: "name" }, label),
    el("div", { class: `track series${series}` },
      el("div", { class: "bar", style: `width: ${place(meanOf(cell))}` }),
      chance > 0 && el("div", { class: "chance", style: `left: ${place(chance)}` }),
      cell.seeds.length > 1 && cell.seeds.map((x, i) =>
        el("i", { style: `left: ${place(x)}; top: ${place((i + 1) / (cell.seeds.length + 1))}` }))),
    el("div", { class: "value" }, cell.text),
  ];
  const group = (/** @type {string} */ row, /** @type {number} */ r) => columns.length === 1
    ? bar(row, cells[r][0], 0)
    : [el("div", { class: "group" }, row), ...columns.flatMap((column, c) => bar(column, cells[r][c], c))];
  return el("div", {},
    el("div", { class: "bars" }, rows.flatMap(group)),
    el("div", { class: "legend note" },
      cells[0][0].seeds.length > 1 && el("span", {}, el("i", { class: "dot" }), texts.plain("legend.seed")),
      chance > 0 && el("span", {}, el("i", { class: "dashes" }), chanceName || texts.plain("legend.chance"))));
}

/**
 * @param {Figure} figure
 * @param {Texts} texts
 */
function drawLines({ title, rows, columns, cells, unit, columnAxis }, texts) {
  const curves = cells.map((row, r) => ({
    style: `series${r}`,
    points: row.map((cell, c) => [c, meanOf(cell), Math.min(...cell.seeds), Math.max(...cell.seeds)]),
    titles: row.map((cell) => cell.text),
  }));
  const sample = (/** @type {number} */ r) => svg("svg", { class: `series${r}`, width: 26, height: 10 },
    svg("line", { class: "line", x1: 0, x2: 26, y1: 5, y2: 5 }));
  return el("div", {},
    el("div", { class: "legend" }, rows.map((row, r) => el("span", {}, sample(r), row))),
    drawChart({ name: title, curves, columns, unit }),
    el("div", { class: "axis note" }, markup(columnAxis)),
    el("div", { class: "legend note" },
      cells[0][0].seeds.length > 1 && el("span", {}, el("i", { class: "swatch" }), texts.plain("legend.band")),
      unit === "magnitude" && el("span", {}, texts.plain("legend.logarithmic"))));
}

/** @param {Figure} figure */
function drawHeat({ rows, columns, cells, rowAxis, columnAxis }) {
  const upright = columns.length > 8 && columns.some((label) => label.length > 4) && window.innerWidth < 600;
  const table = heatMap({ rows, columns, value: (r, c) => meanOf(cells[r][c]), scale: 1, upright });
  cells.forEach((row, r) => row.forEach((cell, c) => {
    const shown = table.tBodies[0].rows[r].cells[c + 1];
    shown.textContent = cell.text;
    shown.className = meanOf(cell) === 0 ? "value zero" : meanOf(cell) < 0.005 ? "value slight" : "value";
  }));
  return el("div", {},
    el("div", { class: "note" }, `↓ ${rowAxis}`, el("span", { class: "across" }, `→ ${columnAxis}`)),
    el("div", { class: "scroll" }, table));
}

/** @param {Figure} figure */
function drawSentences({ rows, cells }) {
  const word = (/** @type {string} */ token, /** @type {Cell} */ cell) =>
    el("span", { style: `background: ${divergingColour(2 * meanOf(cell))}` },
      token, el("small", { class: "value" }, cell.text));
  return el("div", {}, rows.map((sentence, r) =>
    el("div", { class: "sentence" }, sentence.split(" ").map((token, c) => word(token, cells[r][c])))));
}

/** @param {Figure} figure */
function drawTable({ rows, columns, cells }) {
  return el("div", { class: "scroll" }, el("table", { class: "numbers" },
    el("tr", {}, el("th"), columns.map((label) => el("th", { scope: "col" }, label))),
    rows.map((label, r) => el("tr", { class: cells[r][0].seeds.length === 0 && "total" },
      el("th", { scope: "row" }, label), cells[r].map((cell) => el("td", { class: "value" }, cell.text))))));
}

/** @param {Figure} figure */
function drawFlows({ rows }) {
  const box = (/** @type {string} */ step) => el("li", { class: /norm/i.test(step) && "norm" }, step);
  const steps = (/** @type {string} */ part) => part.split("→").map((step) => step.trim()).filter(Boolean).map(box);
  return el("div", { class: "flows" }, rows.map((row) => {
    const [name, before, repeated, after] = row.split(/[:[\]]/);
    return el("div", {}, el("b", {}, name),
      el("ol", {}, steps(before)), el("ol", { class: "repeated" }, steps(repeated)), el("ol", {}, steps(after)));
  }));
}

/** @param {Figure} figure */
function drawPlane({ rows, columns, cells, origin }) {
  const unit = 120, x = (/** @type {number} */ at) => 40 + unit * at, y = (/** @type {number} */ at) => 280 - unit * at;
  const places = cells.map((row) => ({ cx: x(meanOf(row[0])), cy: y(meanOf(row[1])) }));
  const point = (/** @type {string} */ label, /** @type {number} */ r) => {
    const { cx, cy } = places[r], from = places[origin];
    const angle = (Math.atan2(cy - from.cy, cx - from.cx) * 180) / Math.PI;
    return svg("g", { class: r > origin ? `moved series${r - origin - 1}` : "point" },
      r > origin && svg("line", { class: "shaft", x1: from.cx, y1: from.cy, x2: cx, y2: cy }),
      r > origin
        ? svg("path", { d: "M2,0 L-12,6 L-12,-6 Z", transform: `translate(${cx} ${cy}) rotate(${angle})` })
        : svg("circle", { cx, cy, r: 4.5 }),
      svg("text", { x: cx + 9, y: cy - 7 }, label));
  };
  return svg("svg", { class: "plane", viewBox: "0 0 380 322", width: 420, role: "img" },
    [0, 1, 2].flatMap((at) => [
      svg("line", { class: "rule", x1: x(at), x2: x(at), y1: y(0), y2: y(2.1) }),
      svg("line", { class: "rule", x1: x(0), x2: x(2.1), y1: y(at), y2: y(at) }),
      svg("text", { x: x(at), y: y(0) + 20, "text-anchor": "middle" }, String(at)),
      svg("text", { x: x(0) - 12, y: y(at) + 4, "text-anchor": "end" }, String(at)),
    ]),
    svg("text", { x: x(1), y: 317, "text-anchor": "middle" }, `${columns[0]} →`),
    svg("text", { x: 4, y: 13 }, `↑ ${columns[1]}`),
    rows.map(point));
}

/** @type {Record<Figure["picture"], (figure: Figure, texts: Texts) => Element>} */
const PICTURES = {
  bars: drawBars, lines: drawLines, heat: drawHeat, sentences: drawSentences, table: drawTable, flows: drawFlows,
  plane: drawPlane,
};
