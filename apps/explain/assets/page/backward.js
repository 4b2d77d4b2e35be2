// How one number of the backward pass follows from others: the chain rule, an element at a time.
"use strict";

/**
 * The gradient of a row of a table: the sum over all that read it.
 * @param {Cell} general
 * @param {(Cell & {label: string})[]} readings
 * @returns {Working}
 */
function gathered(general, readings) {
  if (readings.length === 0) return { note: "working.unread" };
  const terms = readings.map((cell) => ({ ...product(cell), label: cell.label }));
  return { series: { pattern: product(general), terms, omitted: 0 }, note: "working.gathered" };
}

/**
 * What a node passes to each of its inputs. `dy` is the node's own gradient, and `inputs` are their values.
 * @type {Record<string, ((dx: Cell, node: GraphNode, dy: Matrix, ...inputs: Matrix[]) => Working)[]>}
 */
const BACKWARD = {
  lookup: [
    ({ row, column }, { data: { ids, learns } }, dy, table) => {
      const readers = range(0, ids.length).filter((i) => ids[i] === table.rows.kept[row]);
      if (readers.some((i) => learns[i] === 0)) return { note: "working.padding" };
      return gathered(dy.at(ANY, column), readers.map((i) => ({ ...dy.at(i, column), label: dy.rows.labels[i] })));
    },
  ],
  rows: [(dx, node, dy, x) => BACKWARD.lookup[0](dx, node, dy, x)],
  distances: [
    ({ row, column: head }, { data: { ids } }, dy, table) => {
      const { size, labels } = dy.columns;
      const pairs = range(0, ids.length).filter((i) => ids[i] === table.rows.kept[row]);
      const readings = pairs.map((i) => dy.at(Math.floor(i / size), i % size, head));
      return gathered(
        dy.at(ANY, ANY, head),
        readings.map((cell) => ({ ...cell, label: `${labels[cell.row]} → ${labels[cell.column]}` })));
    },
  ],
  linear: [
    ({ row, column }, _, dy, x, w) => ({ series: over(dy.columns, (k) => product(dy.at(row, k), w.at(k, column))) }),
    ({ row, column }, _, dy, x) => ({ series: over(dy.rows, (k) => product(dy.at(k, row), x.at(k, column))) }),
    ({ column }, _, dy) => ({ series: over(dy.rows, (k) => product(dy.at(k, column))) }),
  ],
  add: [0, 1].map(() => ({ row, column, head }, _, dy) => ({ terms: [product(dy.at(row, column, head))] })),
  multiply: [1, 0].map((other) => ({ row, column }, _, dy, ...both) => ({
    terms: [product(dy.at(row, column), both[other].at(row, column))],
  })),
  subtract: [1, -1].map((sign) => ({ row, column }, _, dy) => ({ terms: [product(dy.at(row, column), sign)] })),
  square: [({ row, column }, _, dy, x) => ({ terms: [product(dy.at(row, column), 2, x.at(row, column))] })],
  sum: [(_, __, dy) => ({ terms: [product(dy.at(0, 0))] })],
  scale: [({ row, column, head }, node, dy) => ({ terms: [product(dy.at(row, column, head), node.data.constant)] })],
  activation: [
    ({ row, column, head }, node, dy, x) => {
      const { name, slope } = ACTIVATIONS[node.op], both = [dy.at(row, column, head), x.at(row, column, head)];
      return { terms: [term(`{0} × ${name}′({1})`, both, (d, a) => d * slope(a))] };
    },
  ],

  norm: [
    ({ row, column }, node, dy, x, gain) => {
      const [deviation, mean] = node.parts, head = x.columns.headOf(column), sigma = deviation.value.at(row, head);
      const n = gain.columns.size, own = gain.at(0, column % gain.columns.length);
      const terms = [
        term("{0} × {1} ÷ {2}", [dy.at(row, column), own, sigma], (d, g, s) => (d * g) / s),
        extended(centred(node, row, column), " × {a} ÷ ({b} × {c})", [deviation.gradient.at(row, head), n, sigma],
          (c, ds, count, s) => (c * ds) / (count * s)),
      ];
      if (mean) terms.push(term("{0} ÷ {1}", [mean.gradient.at(row, 0), n], (dm, count) => dm / count));
      return { terms };
    },
    ({ column }, node, dy) => ({
      series: overHeads(dy.rows, range(0, dy.columns.heads), (k, head) => {
        const channel = dy.columns.ofHead(head)[column], both = [node.parts[0].value.at(k, head), dy.at(k, channel)];
        return extended(centred(node, k, channel), " ÷ {a} × {b}", both, (c, s, d) => (c / s) * d);
      }),
    }),
    ({ column }, _, dy) => ({ series: over(dy.rows, (k) => product(dy.at(k, column))) }),
  ],

  rotary: [(dx, node, dy) => turnWorking(dx, node, dy, true)],
  scores: [
    ({ row, column, value }, node, dy, q, keys) => {
      const head = q.columns.headOf(column), channel = keys.columns.channelFor(column, head);
      const series = over(keys.rows, (k) => product(dy.at(row, k, head), keys.at(k, channel)));
      return scaled(series, node.data.constant, value);
    },
    ({ row, column, value }, node, dy, q, keys) => {
      const series = overHeads(q.rows, keys.columns.groupOf(column), (k, head) =>
        product(dy.at(k, row, head), q.at(k, q.columns.channelFor(column, head))));
      return scaled(series, node.data.constant, value);
    },
  ],
  mask: [
    ({ row, column, head }, node, dy) =>
      node.value.at(row, column, head).value === -Infinity
        ? { note: "working.masked_gradient" }
        : { terms: [product(dy.at(row, column, head))] },
  ],
  softmax: [
    ({ row, column, head }, { value: y }, dy) => {
      const own = y.at(row, column, head), wish = dy.at(row, column, head);
      return {
        series: over(y.columns, (k) => product(y.at(row, k, head), dy.at(row, k, head))),
        finish: { form: "{0} × ({1} − {s})", operands: [own, wish], of: (s) => own.value * (wish.value - s) },
      };
    },
  ],
  mix: [
    ({ row, column, head }, _, dy, a, v) => ({
      series: over(dy.columns, (k) => product(dy.at(row, k), v.at(column, v.columns.channelFor(k, head))), head),
    }),
    ({ row, column }, _, dy, a, v) => ({
      series: overHeads(a.rows, v.columns.groupOf(column), (k, head) =>
        product(a.at(k, row, head), dy.at(k, dy.columns.channelFor(column, head)))),
    }),
  ],

  loss: [
    ({ row, column }, { parts: [{ value: p }] }) => {
      const wanted = Number(column === answerAt(row));
      return {
        terms: [term("({0} − {1}) ÷ {2}", [p.at(row, column), wanted, p.rows.size], (a, t, n) => (a - t) / n)],
        note: wanted ? "working.answer" : "working.not_answer",
      };
    },
  ],
};

/**
 * The gradient of a norm's deviation or mean.
 * @param {Cell} cell
 * @returns {Working}
 */
function statisticWorking({ matrix: { node }, row, column: head, value }) {
  const norm = node.owner, dy = norm.gradient, gain = norm.inputs[1].value, sigma = norm.parts[0].value.at(row, head);
  const isMean = node.op === "mean", divisor = isMean ? sigma.value : sigma.value ** 2;
  const series = over(dy.columns, (k) => {
    const both = [dy.at(row, k), gain.at(0, k === ANY ? k : k % gain.columns.length)];
    return isMean ? product(...both) : extended(centred(norm, row, k), " × {a} × {b}", both, (c, d, g) => c * d * g);
  }, head);
  const form = isMean ? "−{s} ÷ {0}" : "−{s} ÷ {0}²";
  return { series, total: -value * divisor, finish: { form, operands: [sigma], of: (s) => -s / divisor } };
}

/**
 * What each reader passed to a node.
 * @param {GraphNode} node
 */
function sharesOf(node) {
  return node.readers.map((reader) => reader.passed[reader.inputs.indexOf(node)]);
}

/**
 * @param {Cell} cell
 * @returns {Working}
 */
function gradientWorking(cell) {
  const { matrix: { node, passedBy }, row, column, head } = cell;
  if (node === LOSS) return { note: "working.loss" };
  if (node.owner !== node) return statisticWorking(cell);
  if (!passedBy && node.readers.length > 1) {
    const terms = sharesOf(node).map((share, i) =>
      ({ ...product(share.at(row, column, head)), label: nameWithPlace(node.readers[i], node) }));
    return { series: { pattern: product(cell), terms, omitted: 0 }, note: "working.shares" };
  }
  const reader = passedBy || node.readers[0];
  if (reader.op === "plain") return { note: "working.plain" };
  const rule = BACKWARD[ruleOf(reader)][reader.inputs.indexOf(node)];
  return rule(cell, reader, reader.gradient, ...reader.inputs.map((input) => input.value));
}

/** @param {Cell} cell */
function workingOf(cell) {
  return cell.matrix.isGradient ? gradientWorking(cell) : valueWorking(cell);
}
