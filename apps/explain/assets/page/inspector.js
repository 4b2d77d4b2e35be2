// Pointing at a number: a board of panels marks its operands, and the inspector writes its working out.
"use strict";

const MOST_TERMS_AT_ONCE = 10, FEWEST_TERMS_AT_ONCE = 3;

/**
 * As in Q[cat, 3].
 * @param {Operand} operand
 * @returns {Child[]}
 */
function operandName(operand, enclosed = false) {
  if (typeof operand === "number") return operandNumber(operand, enclosed);
  const { matrix, row, column } = operand;
  const labels = /** @type {[Axis, number][]} */ ([[matrix.rows, row], [matrix.columns, column]])
    .filter(([axis]) => axis.kind !== "one")
    .map(([axis, position]) => (position === ANY ? "k" : axis.labels[position]));
  const text = row === ANY && column === ANY ? "k" : labels.join(", ");
  const index = labels.length > 0 && el("span", { class: "index" }, `[${text}]`);
  return [el("span", { class: matrix.isGradient ? "symbol gradient" : "symbol" }, markup(matrix.symbol), index)];
}

/**
 * @param {Operand} operand
 * @param {boolean} enclosed  Whether a negative number needs brackets.
 * @returns {Child[]}
 */
function operandNumber(operand, enclosed) {
  const x = numberOf(operand), text = x < 0 && enclosed ? `(${formatNumber(x)})` : formatNumber(x);
  if (typeof operand === "number") return [text];
  return [el("span", { class: operand.matrix.isGradient ? "operand gradient" : "operand" }, text)];
}

/**
 * @param {{form: string, operands: Operand[]}} expression
 * @param {(operand: Operand, enclosed: boolean) => Child[]} write
 * @param {(enclosed: boolean) => Child[]} writeSum
 */
function written({ form, operands }, write, writeSum = () => []) {
  const pieces = form.split(/\{(\w+)\}/);
  return pieces.flatMap((piece, i) => {
    if (i % 2 === 0) return [piece];
    const enclosed = /[^(]$/.test(pieces[i - 1]) || pieces[i + 1].startsWith("²");
    return piece === "s" ? writeSum(enclosed) : write(operands[Number(piece)], enclosed);
  });
}

/**
 * @param {Child[][]} items
 * @param {() => Child} between
 */
function joined(items, between) {
  return items.flatMap((item, i) => (i > 0 ? [between(), ...item] : item));
}

/**
 * The working in symbols.
 * @param {Cell} cell
 * @param {Working} working
 */
function headline(cell, { series, terms = [], finish, note }) {
  const parts = terms.map((single) => written(single, operandName));
  if (series && note !== "working.shares")
    parts.unshift(["Σ", el("sub", {}, "k"), " ", ...written(series.pattern, operandName)]);
  const sum = joined(parts, () => " + ");
  const right = finish ? written(finish, operandName, () => ["(", ...sum, ")"]) : sum;
  return el("div", { class: "headline" },
    el("span", { class: "formula" }, operandName(cell), right.length > 0 && " = ", right),
    note ? el("span", { class: "note" }, TEXTS.rich(note)) : null);
}

/**
 * @param {string} kind
 * @param {Child | Child[]} label
 * @param {Child[]} expression
 * @param {number} value
 */
function termBox(kind, label, expression, value) {
  return el("span", { class: `term ${kind}` },
    el("span", { class: "label" }, label), el("span", { class: "expression" }, expression),
    el("span", { class: "amount" }, formatNumber(value)));
}

/** @param {Term} shown */
function boxOf(shown) {
  if (shown.form !== "{0}") return termBox("", shown.label, written(shown, operandNumber), shown.value);
  return termBox("", shown.label || operandName(shown.operands[0]), [], shown.value);
}

/**
 * The working in numbers. Of a long series, the largest terms that the tables show are written out, the rest folded.
 * @param {Cell} cell
 * @param {Working} working
 * @param {number[] | undefined} inView  Positions along the series' axis.
 * @param {number} most  Of the series' terms, to write out.
 * @param {() => void} unfold
 */
function arithmetic(cell, { series, terms = [], finish, total }, inView, most, unfold) {
  const all = series ? series.terms : [], sign = (/** @type {string} */ text) => el("span", { class: "sign" }, text);
  const result = el("span", { class: "result", "data-value": cell.value }, formatNumber(cell.value, 4));
  if (all.length + terms.length === 0) return el("div", { class: "arithmetic" }, result);

  let open = all;
  if (all.length > most) {
    const near = inView ? inView.flatMap((k) => all.filter(({ position }) => position === k)) : all;
    const largest = near.slice().sort((a, b) => Math.abs(b.value) - Math.abs(a.value)).slice(0, most);
    open = near.filter((each) => largest.includes(each));
  }
  const valueOf = (/** @type {Term[]} */ some) => sumOf(some.map((each) => each.value));
  const boxes = open.map(boxOf);
  if (open.length < all.length) {
    const label = TEXTS.plain("working.more", { count: all.length - open.length });
    const button = el("button", { onclick: unfold }, TEXTS.plain("working.unfold"));
    boxes.push(termBox("folded", label, [button], valueOf(all) - valueOf(open)));
  }
  let sum = valueOf(all) + valueOf(terms);
  if (series && series.omitted > 0) {
    const rest = (total === undefined ? cell.value : total) - sum;
    const label = TEXTS.plain("working.more", { count: series.omitted });
    boxes.push(termBox("omitted", label, [TEXTS.plain("working.omitted")], rest));
    sum += rest;
  }
  boxes.push(...terms.map(boxOf));

  const added = joined(boxes.map((box) => [box]), () => sign("+"));
  if (!finish) return el("div", { class: "arithmetic" }, result, sign("="), added);
  const sumText = (/** @type {boolean} */ enclosed) => [el("span", { class: "sum" }, operandNumber(sum, enclosed))];
  return el("div", { class: "arithmetic" },
    result, sign("="), el("span", { class: "finish" }, written(finish, operandNumber, sumText)),
    el("span", { class: "sign where" }, TEXTS.plain("working.where")), sumText(false), sign("="), added);
}

/** The panels on the screen, and the one number among them that is being looked at. */
class Board {
  /**
   * @param {Matrix[]} matrices  All that it will show.
   * @param {Fit} fit
   * @param {Map<Axis, number[]>} firsts  The positions that matter most, of some axes.
   */
  constructor(matrices, { span, isTight }, firsts = new Map()) {
    this.isTight = isTight;
    /** @type {Map<Axis, AxisWindow>} */
    this.windows = new Map();
    for (const axis of new Set(matrices.flatMap(({ rows, columns }) => [rows, columns]))) {
      const first = firsts.get(axis) || [];
      const isNarrow = !axis.isTokens && matrices.some(({ columns }) => columns === axis);
      const tall = axis.isTokens ? MOST_TOKENS_AT_ONCE : Math.min(Math.max(new Set(first).size + 1, span), 14);
      this.windows.set(axis, new AxisWindow(axis, isNarrow ? span : tall, first));
    }
    /** @type {Panel[]} */
    this.panels = [];
    /** @type {Cell | undefined} */
    this.shown = undefined;
    this.isPinned = false;
    this.inspector = el("section", { id: "inspector", "aria-label": TEXTS.plain("working.title") });
  }

  /** @param {Axis} axis */
  windowOn(axis) {
    return /** @type {AxisWindow} */ (this.windows.get(axis));
  }

  /** @param {Matrix} matrix */
  add(matrix) {
    const panel = new Panel(matrix, this);
    this.panels.push(panel);
    return panel;
  }

  redraw() {
    for (const panel of this.panels) panel.draw();
    const { shown } = this, panel = shown && this.panels.find(({ matrix }) => matrix === shown.matrix);
    if (!shown || !panel) return;
    if (!panel.elementOf(shown)) this.isPinned = false;
    this.show(panel.elementOf(shown) ? shown : panel.largest());
  }

  /** @param {[AxisWindow, number][]} places  Each along its window's order. */
  bringIntoView(places) {
    for (const [{ axis }, place] of places) {
      if (axis.heads > 1 && !axis.groupOf(place).includes(STATE.head)) return go({ head: axis.groupOf(place)[0] });
    }
    for (const [view, place] of places) view.moveTo(place - Math.floor(view.count / 2));
    this.redraw();
  }

  /** @param {Cell} cell */
  point(cell) {
    if (!this.isPinned && cell !== this.shown) this.show(cell);
  }

  /**
   * Holds a number while the pointer moves on; asked again, lets it go.
   * @param {Cell | undefined} cell
   */
  pin(cell) {
    this.isPinned = cell !== undefined && !(this.isPinned && cell === this.shown);
    const next = cell || this.shown;
    if (next) this.show(next);
  }

  /** @param {Cell} cell */
  show(cell, unfolded = false) {
    this.shown = cell;
    const working = PLUGINS.workingOf(cell) || workingOf(cell);
    const { series, terms = [], finish } = working;
    const operands = [...(series ? series.terms : []), ...terms].flatMap((each) => each.operands);
    if (finish) operands.push(...finish.operands);
    for (const panel of this.panels) {
      for (const element of panel.cells.values()) element.classList.remove("used", "shown", "pinned");
      const mark = (/** @type {Operand} */ operand, /** @type {string} */ name) => {
        const element = typeof operand !== "number" && panel.elementOf(operand);
        if (element) element.classList.add(name);
      };
      for (const operand of operands) mark(operand, "used");
      mark(cell, "shown");
      if (this.isPinned) mark(cell, "pinned");
    }
    const view = series && series.axis && !series.axis.isTokens && this.windows.get(series.axis);
    this.inspector.classList.toggle("gradient", cell.matrix.isGradient);
    this.inspector.classList.toggle("unfolded", unfolded);
    // As many terms as fit in the line.
    for (let most = unfolded ? Infinity : Math.min(MOST_TERMS_AT_ONCE, series ? series.terms.length : 0); ;) {
      const line = arithmetic(cell, working, view ? view.shown : undefined, most, () => this.show(cell, true));
      const top = headline(cell, working);
      top.prepend(...PLUGINS.editor(cell, this.isPinned));
      this.inspector.replaceChildren(top, line);
      if (unfolded || most <= FEWEST_TERMS_AT_ONCE || line.scrollWidth <= line.clientWidth) break;
      most = Math.max(FEWEST_TERMS_AT_ONCE, Math.floor((most * line.clientWidth) / line.scrollWidth));
    }
  }
}
