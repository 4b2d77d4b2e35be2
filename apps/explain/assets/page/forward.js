// How one number of the forward pass follows from others. The page only shows this: every number in it is the engine's.
"use strict";

/**
 * @typedef {Cell | number} Operand
 *
 * @typedef {object} Term
 * @property {string} form  Such as "{0} × {1}", with a blank for each operand.
 * @property {Operand[]} operands
 * @property {number} value
 * @property {string} [label]
 * @property {number} [position]  Along the axis that it is summed over.
 *
 * @typedef {object} Series
 * @property {Term} pattern  The general term.
 * @property {Term[]} terms
 * @property {number} omitted  The number of terms that lie outside the page's slice.
 * @property {Axis} [axis]
 *
 * @typedef {object} Working  The sum of a series and of single terms, and what is then done to it.
 * @property {Series} [series]
 * @property {Term[]} [terms]
 * @property {{form: string, operands: Operand[], of: (sum: number) => number}} [finish]  {s} in its form is the sum.
 * @property {number} [total]  The whole sum, where there is a finish and terms may be omitted.
 * @property {string} [note]  The key of a text.
 */

/** The position that a general term has. */
const ANY = -1;

/** @param {Operand} operand */
function numberOf(operand) {
  return typeof operand === "number" ? operand : operand.value;
}

/**
 * @param {string} form
 * @param {Operand[]} operands
 * @param {(...numbers: number[]) => number} compute
 * @returns {Term}
 */
function term(form, operands, compute) {
  return { form, operands, value: compute(...operands.map(numberOf)) };
}

/** @param {Operand[]} factors */
function product(...factors) {
  return term(factors.map((_, i) => `{${i}}`).join(" × "), factors, (...all) => all.reduce((a, b) => a * b));
}

/**
 * @param {Axis} axis
 * @param {(k: number) => Term} termAt
 * @param {number} [head]  Sums over its part of the axis alone.
 * @returns {Series}
 */
function over(axis, termAt, head) {
  const positions = head === undefined ? range(0, axis.length) : axis.ofHead(head);
  const terms = positions.map((k) => ({ ...termAt(k), label: axis.labels[k], position: k }));
  const omitted = (head === undefined ? axis.size : axis.size / axis.heads) - terms.length;
  return { pattern: termAt(ANY), terms, omitted, axis };
}

/**
 * The same, and over some heads too.
 * @param {Axis} axis
 * @param {number[]} heads
 * @param {(k: number, head: number) => Term} termAt
 * @returns {Series}
 */
function overHeads(axis, heads, termAt) {
  const each = heads.map((head) => over(axis, (k) => termAt(k, head)));
  const terms = each.flatMap((series, i) => series.terms.map((one) =>
    ({ ...one, label: heads.length > 1 ? `${one.label} · ${TEXTS.plain("head", { head: heads[i] })}` : one.label })));
  return { ...each[0], terms };
}

/**
 * @param {Series} series
 * @param {number} scale
 * @param {number} result
 * @returns {Working}
 */
function scaled(series, scale, result) {
  if (scale === 1) return { series };
  return { series, total: result / scale, finish: { form: "{s} × {0}", operands: [scale], of: (s) => s * scale } };
}

/**
 * The normal distribution's, by Abramowitz and Stegun 7.1.26: good to 1e-7.
 * @param {number} x
 */
function normalCdf(x) {
  const t = 1 / (1 + (0.3275911 * Math.abs(x)) / Math.SQRT2);
  const series = [1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592].reduce((p, c) => (p + c) * t, 0);
  const tail = (series * Math.exp((-x * x) / 2)) / 2;
  return x < 0 ? tail : 1 - tail;
}

const GELU_SCALE = Math.sqrt(2 / Math.PI), GELU_CUBIC = 0.044715;
const geluTanh = (/** @type {number} */ x) => Math.tanh(GELU_SCALE * (x + GELU_CUBIC * x ** 3));
const sigmoid = (/** @type {number} */ x) => 1 / (1 + Math.exp(-x));

/** @type {Record<string, {name: string, of: (x: number) => number, slope: (x: number) => number}>} */
const ACTIVATIONS = {
  relu: { name: "ReLU", of: (x) => Math.max(x, 0), slope: (x) => Number(x > 0) },
  tanh: { name: "tanh", of: Math.tanh, slope: (x) => 1 - Math.tanh(x) ** 2 },
  silu: { name: "SiLU", of: (x) => x * sigmoid(x), slope: (x) => sigmoid(x) * (1 + x * (1 - sigmoid(x))) },
  gelu: {
    name: "GELU",
    of: (x) => x * normalCdf(x),
    slope: (x) => normalCdf(x) + (x * Math.exp((-x * x) / 2)) / Math.sqrt(2 * Math.PI),
  },
  gelu_tanh: {
    name: "GELU",
    of: (x) => (x * (1 + geluTanh(x))) / 2,
    slope: (x) => (1 + geluTanh(x) + x * (1 - geluTanh(x) ** 2) * GELU_SCALE * (1 + 3 * GELU_CUBIC * x * x)) / 2,
  },
};

/**
 * A norm's input less its mean. RMSNorm has no mean. The form's blanks are the first of a term.
 * @param {GraphNode} norm
 * @param {number} row
 * @param {number} column
 * @returns {Term}
 */
function centred(norm, row, column) {
  const x = norm.inputs[0].value.at(row, column), mean = norm.parts[1];
  return mean ? term("({0} − {1})", [x, mean.value.at(row, 0)], (a, b) => a - b) : product(x);
}

/**
 * `first`, and then more: the blanks {a}, {b} and {c} of `form` are `operands`.
 * @param {Term} first
 * @param {string} form
 * @param {Operand[]} operands
 * @param {(...numbers: number[]) => number} compute  Of first's value and the operands.
 * @returns {Term}
 */
function extended(first, form, operands, compute) {
  const [a, b, c] = range(first.operands.length, first.operands.length + 3).map((i) => `{${i}}`);
  return {
    form: first.form + fillBlanks(form, { a, b, c }),
    operands: [...first.operands, ...operands],
    value: compute(first.value, ...operands.map(numberOf)),
  };
}

/**
 * @param {Cell} y
 * @param {Matrix} x
 * @returns {Working}
 */
function softmaxWorking({ matrix, row, column, head }, x) {
  const all = range(0, x.columns.length).map((k) => x.at(row, k, head));
  const top = all.reduce((a, b) => (b.value > a.value ? b : a));
  // Subtracting one number from all changes nothing, and keeps the powers readable.
  const shift = Math.abs(top.value) > 9 ? [top.value] : [];
  const power = (/** @type {number} */ k) =>
    term(shift.length > 0 ? "exp({0} − {1})" : "exp({0})", [x.at(row, k, head), ...shift], (a, m) =>
      Math.exp(a - (m || 0)));
  const own = power(column);
  return {
    series: over(x.columns, power),
    total: power(top.column).value / matrix.at(row, top.column, head).value,
    finish: { form: `${own.form} ÷ {s}`, operands: own.operands, of: (s) => own.value / s },
    note: shift.length > 0 ? "working.shifted" : undefined,
  };
}

/**
 * One number of a pair in `x`, turned by the angle of its position.
 * @param {Cell} cell
 * @param {GraphNode} rotary
 * @param {Matrix} x
 * @param {boolean} back
 * @returns {Working}
 */
function turnWorking({ row, column }, rotary, x, back) {
  const [, cosine, sine] = rotary.inputs.map((input) => input.value.at(row, column));
  const { isFirst, other } = x.columns.pairOf(column), both = [x.at(row, other), sine];
  const across = isFirst === back ? product(...both) : term("(−1) × {0} × {1}", both, (a, b) => -a * b);
  return { terms: [product(x.at(row, column), cosine), across], note: "working.pair" };
}

/** @type {Record<string, (y: Cell, node: GraphNode, ...inputs: Matrix[]) => Working>} */
const FORWARD = {
  parameter: () => ({ note: "working.parameter" }),
  constant: () => ({ note: "working.constant" }),
  plain: () => ({ note: "working.plain" }),
  lookup: ({ row, column }, node, table) => ({
    terms: [product(table.at(table.rows.positionOf(node.data.ids[row]), column))],
  }),
  rows: (y, node, x) => FORWARD.lookup(y, node, x),
  distances: ({ row, column, head }, node, table) => ({
    terms: [product(table.at(table.rows.positionOf(node.data.ids[row * node.columns.size + column]), head))],
  }),
  linear: ({ row, column }, _, x, w, b) => ({
    series: over(x.columns, (k) => product(x.at(row, k), w.at(column, k))),
    terms: b ? [product(b.at(0, column))] : [],
  }),
  add: ({ row, column, head }, _, ...both) => ({ terms: both.map((x) => product(x.at(row, column, head))) }),
  multiply: ({ row, column }, _, a, b) => ({ terms: [product(a.at(row, column), b.at(row, column))] }),
  subtract: ({ row, column }, _, a, b) => ({
    terms: [term("{0} − {1}", [a.at(row, column), b.at(row, column)], (x, y) => x - y)],
  }),
  square: ({ row, column }, _, x) => ({ terms: [term("{0}²", [x.at(row, column)], (a) => a * a)] }),
  sum: (_, __, x) => ({ series: over(x.columns, (k) => product(x.at(0, k))) }),
  scale: ({ row, column, head }, node, x) => ({ terms: [product(x.at(row, column, head), node.data.constant)] }),
  activation: ({ row, column, head }, node, x) => ({
    terms: [term(`${ACTIVATIONS[node.op].name}({0})`, [x.at(row, column, head)], ACTIVATIONS[node.op].of)],
  }),

  mean: ({ row, value }, _, x) => ({
    series: over(x.columns, (k) => product(x.at(row, k))),
    total: value * x.columns.size,
    finish: { form: "{s} ÷ {0}", operands: [x.columns.size], of: (s) => s / x.columns.size },
  }),
  deviation: ({ row, column: head, value }, { owner }, x) => {
    const n = x.columns.size / x.columns.heads, epsilon = owner.data.constant;
    return {
      series: over(x.columns, (k) => extended(centred(owner, row, k), "²", [], (c) => c * c), head),
      total: (value * value - epsilon) * n,
      finish: { form: "√({s} ÷ {0} + {1})", operands: [n, epsilon], of: (s) => Math.sqrt(s / n + epsilon) },
    };
  },
  norm: ({ row, column }, node, x, gain, bias) => {
    const operands = [node.parts[0].value.at(row, x.columns.headOf(column)), gain.at(0, column % gain.columns.length)];
    const first = extended(centred(node, row, column), " ÷ {a} × {b}", operands, (c, s, g) => (c / s) * g);
    return { terms: bias ? [first, product(bias.at(0, column))] : [first] };
  },

  rotary: (y, node, x) => turnWorking(y, node, x, false),
  scores: ({ row, column, head, value }, node, q, k) => {
    const series = over(q.columns, (i) => product(q.at(row, i), k.at(column, k.columns.channelFor(i, head))), head);
    return scaled(series, node.data.constant, value);
  },
  mask: ({ row, column, head, value }, _, x) =>
    value === -Infinity ? { note: "working.masked" } : { terms: [product(x.at(row, column, head))] },
  softmax: (y, _, x) => softmaxWorking(y, x),
  mix: ({ row, column }, node, a, v) => {
    const head = node.columns.headOf(column), channel = v.columns.channelFor(column, head);
    return { series: over(v.rows, (k) => product(a.at(row, k, head), v.at(k, channel))) };
  },

  probabilities: (y, _, logits) => softmaxWorking(y, logits),
  surprise: ({ row }) => ({
    terms: [term("−ln({0})", [LOSS.parts[0].value.at(row, answerAt(row))], (p) => -Math.log(p))],
  }),
  loss: (_, { parts: [, surprise] }) => ({
    series: over(surprise.rows, (k) => product(surprise.value.at(k, 0))),
    finish: { form: "{s} ÷ {0}", operands: [surprise.rows.size], of: (s) => s / surprise.rows.size },
  }),
};

/**
 * The name of a node's rules. The activations share theirs.
 * @param {GraphNode} node
 */
function ruleOf(node) {
  return node.op in ACTIVATIONS ? "activation" : node.op;
}

/** @param {Cell} cell */
function valueWorking(cell) {
  const node = cell.matrix.node;
  return FORWARD[ruleOf(node)](cell, node, ...node.owner.inputs.map((input) => input.value));
}
