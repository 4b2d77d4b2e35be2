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
 * @property {"bars" | "lines" | "heat" | "sentences" | "table" | "plane"} picture
 * @property {"plain" | "share" | "magnitude"} unit
 * @property {string} lead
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
 * Round numbers that span the values, with their labels, and the height from 0 to 1 of a value.
 * @param {number[]} values
 * @param {Figure["unit"]} unit
 */
function verticalAxis(values, unit) {
  const logarithmic = unit === "magnitude";
  const scaled = logarithmic ? values.filter((x) => x > 0).map(Math.log10) : [0, ...values];
  const least = Math.min(...scaled), most = Math.max(...scaled);
  const steps = logarithmic ? [1, 2, 5, 10] : [0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2, 5];
  const step = steps.find((size) => (most - least) / size <= 6) || most - least;
  const first = Math.floor(least / step), count = Math.max(1, Math.ceil(most / step - 1e-4) - first);
  const label = (/** @type {number} */ x) => {
    if (logarithmic) return x < -6 ? `1e−${-x}` : (10 ** x).toFixed(Math.max(0, -x));
    return unit === "share" ? `${Math.round(100 * x)}%` : String(Number(x.toFixed(2))).replace("-", "−");
  };
  return {
    labels: Array.from({ length: count + 1 }, (_, i) => label((first + i) * step)),
    height: (/** @type {number} */ x) => Math.max(0, ((logarithmic ? Math.log10(x) : x) / step - first) / count),
  };
}

/**
 * @param {Figure} figure
 * @param {Texts} texts
 */
function drawLines({ rows, columns, cells, unit, columnAxis }, texts) {
  const width = Math.min(700, document.documentElement.clientWidth - 60), top = 10, bottom = 220;
  const axis = verticalAxis(cells.flat().flatMap((cell) => cell.seeds), unit);
  const left = 10 + 7 * Math.max(...axis.labels.map((label) => label.length));
  const x = (/** @type {number} */ c) => left + 8 + (c / (columns.length - 1)) * (width - left - 24);
  const y = (/** @type {number} */ height) => bottom - height * (bottom - top);
  const points = (/** @type {number[]} */ values) => values.map((value, c) => `${x(c)},${y(axis.height(value))}`);
  const series = (/** @type {Cell[]} */ row, /** @type {number} */ r) => {
    const lows = points(row.map((cell) => Math.min(...cell.seeds)));
    const highs = points(row.map((cell) => Math.max(...cell.seeds)));
    return svg("g", { class: `series${r}` },
      svg("polygon", { class: "band", points: [...lows, ...highs.reverse()].join(" ") }),
      svg("polyline", { class: "line", points: points(row.map(meanOf)).join(" ") }),
      row.map((cell, c) => svg("circle", { cx: x(c), cy: y(axis.height(meanOf(cell))), r: 3.5 },
        svg("title", { class: "value" }, cell.text))));
  };
  const level = (/** @type {string} */ label, /** @type {number} */ i) => {
    const at = y(i / (axis.labels.length - 1));
    return [svg("line", { class: "rule", x1: left, x2: width, y1: at, y2: at }),
      svg("text", { x: left - 6, y: at + 4, "text-anchor": "end" }, label)];
  };
  const sample = (/** @type {number} */ r) => svg("svg", { class: `series${r}`, width: 26, height: 10 },
    svg("line", { class: "line", x1: 0, x2: 26, y1: 5, y2: 5 }));
  return el("div", {},
    el("div", { class: "legend" }, rows.map((row, r) => el("span", {}, sample(r), row))),
    svg("svg", { class: "chart", viewBox: `0 0 ${width} ${bottom + 24}`, width, role: "img" },
      axis.labels.flatMap(level),
      columns.map((label, c) => svg("text", { x: x(c), y: bottom + 18, "text-anchor": "middle" }, label)),
      cells.map(series)),
    el("div", { class: "axis note" }, markup(columnAxis)),
    el("div", { class: "legend note" },
      el("span", {}, el("i", { class: "swatch" }), texts.plain("legend.band")),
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
    rows.map((label, r) => el("tr", {},
      el("th", { scope: "row" }, label), cells[r].map((cell) => el("td", { class: "value" }, cell.text))))));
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
  return svg("svg", { class: "chart plane", viewBox: "0 0 380 322", width: 420, role: "img" },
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
  bars: drawBars, lines: drawLines, heat: drawHeat, sentences: drawSentences, table: drawTable, plane: drawPlane,
};
