// A matrix on the screen: a table of numbers, which is a window on a picture of all that the page holds of it.
"use strict";

const MOST_TOKENS_AT_ONCE = 20; // as rows

/**
 * The size that gets the full colour. A few huge numbers, as trained models have, must not bleach all the others.
 * @param {Iterable<number>} numbers
 */
function colourScaleOf(numbers) {
  let most = 0, squares = 0, count = 0;
  for (const x of numbers) {
    if (x === 0 || !Number.isFinite(x)) continue;
    most = Math.max(most, Math.abs(x));
    squares += x * x;
    count++;
  }
  return Math.min(most, 3 * Math.sqrt(squares / count)) || 0;
}

/**
 * The two ends of the colour scale in the present theme, each as red, green and blue.
 * @param {boolean} ofGradient
 */
function scaleEnds(ofGradient) {
  const style = "color: var(--positive); background-color: var(--negative)";
  const probe = document.body.appendChild(el("i", { class: ofGradient && "gradient", style }));
  const { color, backgroundColor } = getComputedStyle(probe);
  const ends = [color, backgroundColor].map((colour) => (colour.match(/[\d.]+/g) || []).slice(0, 3).map(Number));
  probe.remove();
  return ends;
}

/**
 * A pixel for each number.
 * @param {Matrix} matrix
 * @param {number} head
 * @param {{scale: number, ends: number[][], rows?: number[], columns?: number[]}} look  The last two give an order.
 */
function pictureOf(matrix, head, { scale, ends, rows, columns }) {
  const width = matrix.columns.length, height = matrix.rows.length, numbers = matrix.numbers(head);
  const image = new ImageData(width, height);
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++, at += 4) {
      const value = numbers[(rows ? rows[y] : y) * width + (columns ? columns[x] : x)];
      if (!Number.isFinite(value)) continue;
      image.data.set(ends[Number(value < 0)], at);
      image.data[at + 3] = 255 * Math.abs(value / scale) ** 0.75;
    }
  }
  const canvas = el("canvas", { class: height > 64 || width > 200 ? "picture" : "picture coarse", width, height });
  /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d")).putImageData(image, 0, 0);
  return canvas;
}

/**
 * @typedef {object} Fit
 * @property {number} span  The columns that a table shows, unless they are tokens.
 * @property {boolean} isTight  Columns of tokens are narrow, with fewer digits and upright labels.
 */

/**
 * About how many pixels a panel takes with its gap, as numbers.css lays it out.
 * @param {Matrix} matrix
 * @param {Fit} fit
 */
function panelWidth({ rows, columns }, { span, isTight }) {
  const widthOf = (/** @type {string} */ label) => Math.min(6.2 * label.length + 10, 74);
  const cells = columns.isTokens
    ? columns.labels.map((label) => (isTight ? 29 : Math.max(widthOf(label), 44)))
    : [Math.min(columns.length, span) * (columns.isNamed ? 52 : 44)];
  return rows.labels.reduce((most, label) => Math.max(most, widthOf(label)), 0) + sumOf(cells) + 22;
}

/** The part of an axis that the tables show. All the tables on a board share it, so that a sum's operands line up. */
class AxisWindow {
  /**
   * @param {Axis} axis
   * @param {number} count
   * @param {number[]} first  Positions to put before the others.
   */
  constructor(axis, count, first) {
    this.axis = axis;
    this.order = [...new Set([...first, ...range(0, axis.length)])];
    this.each = axis.length / axis.heads; // it stays within one head
    this.count = Math.min(count, this.each);
    this.start = 0;
    this.moveTo(0);
  }

  get shown() {
    return this.order.slice(this.start, this.start + this.count);
  }

  get isWhole() {
    return this.count === this.axis.length;
  }

  /** @param {number} start */
  moveTo(start) {
    const least = this.axis.headFor(STATE.head) * this.each;
    this.start = Math.max(least, Math.min(start, least + this.each - this.count));
  }

  /** @param {number} direction  1 or -1. */
  canTurn(direction) {
    return direction < 0 ? this.start % this.each > 0 : (this.start % this.each) + this.count < this.each;
  }
}

/**
 * @param {number} x
 * @param {number} unit
 * @param {boolean} isTight
 */
function cellText(x, unit, isTight) {
  const size = Math.abs(x / unit);
  if (x === 0 || !Number.isFinite(x)) return formatNumber(x);
  const decimals = Math.max(0, Math.min(2, (isTight ? 1 : 2) - Math.floor(Math.log10(size * 1.005))));
  const text = (x < 0 && size >= 0.005 ? "−" : "") + size.toFixed(decimals);
  return isTight ? text.replace(/\b0\./, ".") : text;
}

class Panel {
  /**
   * @param {Matrix} matrix
   * @param {Board} board
   */
  constructor(matrix, board) {
    this.matrix = matrix;
    this.board = board;
    // Columns of tokens are all there, to be scrolled. The rows of a square matrix must not move with its columns.
    const { rows, columns } = matrix, shared = board.windowOn(rows);
    this.rows = rows === columns && !rows.isTokens ? new AxisWindow(rows, shared.count, []) : shared;
    this.columns = columns.isTokens ? new AxisWindow(columns, columns.length, []) : board.windowOn(columns);
    // The rows shown first may be the few that are not near 0.
    const scales = [matrix.numbers(STATE.head), this.onShow().map(({ value }) => value)].map(colourScaleOf);
    this.scale = matrix.node.op === "probabilities" ? 1 : Math.max(...scales) || 1;
    this.exponent = this.scale >= 0.1 && this.scale < 1000 ? 0 : Math.floor(Math.log10(this.scale));
    /** @type {Map<string, HTMLTableCellElement>} By "row,column". */
    this.cells = new Map();

    this.frame = el("div", { class: "frame" });
    this.sheet = el("div", { class: "scroll" });
    this.turners = [this.turner(this.columns, -1, "left"), this.turner(this.columns, 1, "right")];
    if (this.rows.count < this.rows.each)
      this.turners.push(this.turner(this.rows, -1, "up"), this.turner(this.rows, 1, "down"));
    const isCut = !this.rows.isWhole || !this.columns.isWhole;
    this.element = el("figure", { class: matrix.isGradient ? "panel gradient" : "panel", "data-symbol": matrix.symbol },
      this.caption(), this.sheet,
      isCut && el("div", { class: "finder" }, this.overview(), this.turners.map(({ button }) => button)),
      this.sliceNote());
    this.draw();
  }

  caption() {
    const { node, symbol, passedBy, isGradient, rows, columns } = this.matrix;
    const shape = [rows, columns].filter((axis) => axis.kind !== "one").map((axis) => axis.size).join(" × ");
    let what = isGradient ? TEXTS.plain("panel.gradient") : contentsOf(node);
    if (passedBy) what = TEXTS.plain("panel.share", { name: nameOf(passedBy) });
    return el("figcaption", { title: node.path },
      el("span", { class: "symbol" }, markup(symbol)),
      columns.size > 1 && el("span", { class: "note" }, `${what}, ${shape}`),
      this.exponent !== 0 && el("span", { class: "unit" }, "× 10", el("sup", {}, formatNumber(this.exponent))));
  }

  sliceNote() {
    const cut = Object.entries({ rows: this.matrix.rows, columns: this.matrix.columns })
      .filter(([, axis]) => axis.length < axis.size)
      .map(([key, axis]) => TEXTS.plain(`panel.${key}`, { kept: axis.length, size: axis.size }));
    return cut.length > 0 && el("div", { class: "note slice" }, TEXTS.plain("panel.slice", { parts: cut.join(", ") }));
  }

  /**
   * @param {AxisWindow} view
   * @param {number} direction
   * @param {"left" | "right" | "up" | "down"} name
   */
  turner(view, direction, name) {
    const onclick = () => {
      view.moveTo(view.start + direction * view.count);
      this.board.redraw();
    };
    const button = el("button", { class: `turn ${name}`, "aria-label": TEXTS.plain(`panel.${name}`), onclick });
    return { view, direction, button };
  }

  overview() {
    const { matrix, rows, columns } = this;
    const look = { scale: this.scale, ends: scaleEnds(matrix.isGradient), rows: rows.order, columns: columns.order };
    const onclick = (/** @type {MouseEvent} */ event) => {
      const box = overview.getBoundingClientRect();
      const within = (/** @type {number} */ share, /** @type {AxisWindow} */ { axis }) =>
        Math.max(0, Math.min(Math.floor(share * axis.length), axis.length - 1));
      this.board.bringIntoView([
        [rows, within((event.clientY - box.top) / box.height, rows)],
        [columns, within((event.clientX - box.left) / box.width, columns)],
      ]);
    };
    const style = `height: ${Math.max(14, Math.min(3 * matrix.rows.length, 48))}px; ` +
      `--across: ${matrix.columns.heads}; --down: ${matrix.rows.heads}`;
    const overview = el("div", { class: "overview", title: TEXTS.plain("panel.overview"), style, onclick },
      pictureOf(matrix, STATE.head, look), el("div", { class: "heads-apart" }), this.frame);
    return overview;
  }

  draw() {
    const { matrix } = this, rows = this.rows.shown, columns = this.columns.shown;
    const isTight = this.board.isTight && matrix.columns.isTokens;
    const labels = (/** @type {Axis} */ axis, /** @type {number[]} */ positions) =>
      positions.map((position) => (axis.kind === "one" ? "" : axis.labels[position]));
    const table = heatMap({
      rows: labels(matrix.rows, rows),
      columns: labels(matrix.columns, columns),
      value: (r, c) => matrix.at(rows[r], columns[c], STATE.head).value,
      scale: this.scale,
      format: (x) => cellText(x, 10 ** this.exponent, isTight),
      upright: isTight,
    });
    this.cells.clear();
    rows.forEach((row, r) => columns.forEach((column, c) => {
      const element = table.tBodies[0].rows[r].cells[c + 1], cell = matrix.at(row, column, STATE.head);
      this.cells.set(`${row},${column}`, element);
      element.classList.toggle("nothing", cell.value === 0 || cell.value === -Infinity);
      element.classList.toggle("answer", matrix.node.op === "probabilities" && column === answerAt(row));
      element.tabIndex = r + c === 0 ? 0 : -1;
      element.onpointermove = () => this.board.point(cell);
      element.onmousedown = (event) => event.preventDefault(); // with no focus here, the arrows go on stepping
      element.onclick = () => this.board.pin(cell);
      element.onfocus = () => this.board.show(cell);
      element.onkeydown = (event) => this.moveFocus(event, rows, columns, r, c);
    }));
    this.sheet.replaceChildren(table);

    const part = (/** @type {number} */ count, /** @type {Axis} */ axis) => `${(100 * count) / axis.length}%`;
    Object.assign(this.frame.style, {
      top: part(this.rows.start, matrix.rows), height: part(this.rows.count, matrix.rows),
      left: part(this.columns.start, matrix.columns), width: part(this.columns.count, matrix.columns),
    });
    for (const { view, direction, button } of this.turners) button.disabled = !view.canTurn(direction);
  }

  /**
   * @param {KeyboardEvent} event
   * @param {number[]} rows
   * @param {number[]} columns
   * @param {number} r
   * @param {number} c
   */
  moveFocus(event, rows, columns, r, c) {
    /** @type {Record<string, number[]>} */
    const moves = { ArrowLeft: [r, c - 1], ArrowRight: [r, c + 1], ArrowUp: [r - 1, c], ArrowDown: [r + 1, c] };
    if (!(event.key in moves)) return;
    event.preventDefault();
    const [row, column] = moves[event.key], next = this.cells.get(`${rows[row]},${columns[column]}`);
    if (next) next.focus();
  }

  /** @param {Cell} cell */
  elementOf({ matrix, row, column, head }) {
    const isHere = matrix === this.matrix && (matrix.node.heads === 0 || head === STATE.head);
    return isHere ? this.cells.get(`${row},${column}`) : undefined;
  }

  onShow() {
    const { rows, columns, matrix } = this;
    return rows.shown.flatMap((row) => columns.shown.map((column) => matrix.at(row, column, STATE.head)));
  }

  /** The largest finite number on show, off the first row if there is a choice: that one often has a single term. */
  largest() {
    const rows = this.rows.shown, all = this.onShow();
    const ofHead = all.filter(({ column }) => this.matrix.columns.kind === "heads" && column === STATE.head);
    const cells = ofHead.length > 0 ? ofHead : all;
    const size = (/** @type {Cell} */ { value, row }) =>
      Number.isFinite(value) ? Math.abs(value) * (row === rows[0] ? 1e-3 : 1) : -1;
    return cells.reduce((a, b) => (size(b) > size(a) ? b : a));
  }
}
