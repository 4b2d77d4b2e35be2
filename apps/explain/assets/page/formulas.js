// What a stage shows: formulas, and beside each the matrices that it reads and those that it gives.
"use strict";

/**
 * @typedef {object} Equation
 * @property {string[]} formulas  In markup.
 * @property {Matrix[]} given
 * @property {Matrix[]} results
 */

/**
 * In the formulas below, y is the node and a, b and c are its inputs, in order.
 * @param {GraphNode} node
 * @returns {Blanks}
 */
function blanksOf(node) {
  const [a, b, c] = node.inputs.map((input) => input.symbol), source = node.inputs[0], { constant } = node.data;
  const size = source.columns.size / source.columns.heads, isUsual = Math.abs(constant ** 2 * size - 1) < 1e-5;
  return {
    y: node.symbol, a, b, c,
    times: node.rows.size * node.columns.size === 1 ? "×" : "⊙",
    all: node.inputs.map((input) => input.symbol).join(", "),
    f: node.op in ACTIVATIONS ? ACTIVATIONS[node.op].name : "",
    bias: c ? ` + ${c}` : "",
    centred: node.role === "norm" ? `(${a} − μ)` : a,
    n: node.op === "loss" ? source.rows.size : size,
    constant: formatNumber(constant),
    scale: constant === 1 ? "" : isUsual ? ` / √${size}` : ` × ${formatNumber(constant)}`,
    shares: TEXTS.plain("walk.shares"),
    viaMean: node.role === "norm" ? ` + dμ / ${source.columns.size}` : "",
  };
}

const QUARTER_TURN = "turn(a, b) = (−b, a)";

/** @type {Record<string, string>} */
const FORWARD_FORMULAS = {
  plain: "{y} = f({all})",
  lookup: "{y}[i] = {a}[id(i)]",
  rows: "{y}[i] = {a}[id(i)]",
  distances: "{y}[i, j] = {a}[bucket(j − i), head]",
  linear: "{y} = {a} {b}^T^{bias}",
  add: "{y} = {a} + {b}",
  subtract: "{y} = {a} − {b}",
  multiply: "{y} = {a} {times} {b}",
  square: "{y} = {a}²",
  sum: "{y} = Σ {a}",
  scale: "{y} = {a} × {constant}",
  activation: "{y} = {f}({a})",
  norm: "{y} = {centred} / σ ⊙ {b}{bias}",
  rotary: "{y} = {a} ⊙ {b} + turn({a}) ⊙ {c}",
  scores: "{y} = {a} {b}^T^{scale}",
  mask: "{y} = {a} + mask,  mask ∈ {0, −∞}",
  softmax: "{y}[i, j] = exp({a}[i, j]) / Σ~k~ exp({a}[i, k])",
  mix: "{y} = {a} {b}",
};

/**
 * Of the plain steps that the page has words for: the formulas forward, and one backward for each input.
 * @type {Record<string, [string[], string[]]>}
 */
const NAMED_STEPS = {
  binary_cross_entropy: [
    ["p = sigmoid({a})", "L = −Σ (t ln p + (1 − t) ln(1 − p)) / {n}"], ["d{a} = (sigmoid({a}) − t) / {n}"],
  ],
  mean_squared_error: [["L = ({a} − t)²"], ["d{a} = 2 ({a} − t)"]],
  cosine: [
    ["{y} = {a} · {b} / (|{a}| |{b}|)"],
    ["d{a} = d{y} ({b} / |{b}| − {y} {a} / |{a}|) / |{a}|", "d{b} = d{y} ({a} / |{a}| − {y} {b} / |{b}|) / |{b}|"],
  ],
};

/**
 * For each input: what it is passed, and the values that this needs beside dy.
 * @type {Record<string, [string, ...("a" | "b" | "c" | "y")[]][]>}
 */
const GRADIENT_RULES = {
  lookup: [["d{a}[id(i)] += d{y}[i]"]],
  rows: [["d{a}[id(i)] = d{y}[i]"]],
  distances: [["d{a}[bucket(j − i), head] += d{y}[i, j]"]],
  linear: [["d{a} = d{y} {b}", "b"], ["d{b} = d{y}^T^ {a}", "a"], ["d{c} = Σ~i~ d{y}[i]"]],
  add: [["d{a} = d{y}"], ["d{b} = d{y}"]],
  subtract: [["d{a} = d{y}"], ["d{b} = −d{y}"]],
  multiply: [["d{a} = d{y} {times} {b}", "b"], ["d{b} = d{y} {times} {a}", "a"]],
  square: [["d{a} = d{y} {times} 2 {a}", "a"]],
  sum: [["d{a} = d{y}"]],
  scale: [["d{a} = d{y} × {constant}"]],
  activation: [["d{a} = d{y} {times} {f}′({a})", "a"]],
  norm: [
    ["d{a} = d{y} ⊙ {b} / σ + {centred} dσ / ({n} σ){viaMean}"],
    ["d{b} = Σ~i~ d{y}[i] ⊙ {centred}[i] / σ[i]", "a"],
    ["d{c} = Σ~i~ d{y}[i]"],
  ],
  rotary: [["d{a} = d{y} ⊙ {b} − turn(d{y}) ⊙ {c}", "b", "c"]],
  scores: [["d{a} = d{y} {b}{scale}", "b"], ["d{b} = d{y}^T^ {a}{scale}", "a"]],
  mask: [["d{a} = d{y} ⊙ (mask = 0)"]],
  softmax: [["d{a}[i, j] = {y}[i, j] (d{y}[i, j] − Σ~k~ {y}[i, k] d{y}[i, k])", "y"]],
  mix: [["d{a} = d{y} {b}^T^", "b"], ["d{b} = {a}^T^ d{y}", "a"]],
};

/**
 * @param {GraphNode} node
 * @returns {Equation[]}
 */
function forwardEquations(node) {
  const given = node.inputs.map((input) => input.value), parts = node.parts.map((part) => part.value);
  if (node.op === "loss") {
    return [
      { formulas: ["P[i] = softmax({a}[i])"], given, results: [parts[0]] },
      {
        formulas: ["ℓ[i] = −ln P[i, target(i)]", "L = Σ~i~ ℓ[i] / {n}"],
        given: [parts[0]],
        results: [parts[1], node.value],
      },
    ];
  }
  if (node.data.name in NAMED_STEPS)
    return [{ formulas: NAMED_STEPS[node.data.name][0], given, results: [node.value] }];
  const formulas = [FORWARD_FORMULAS[ruleOf(node)]];
  if (node.op === "norm") formulas.unshift("σ = √(Σ {centred}² / {n} + ε)");
  if (node.role === "norm") formulas.unshift("μ = Σ {a} / {n}");
  if (node.op === "rotary") formulas.unshift(QUARTER_TURN);
  return [{ formulas, given, results: [...parts.reverse(), node.value] }];
}

/**
 * @param {GraphNode} node
 * @returns {Equation[]}
 */
function backwardEquations(node) {
  if (node.op === "loss")
    return [{ formulas: ["d{a} = (P − onehot(target)) / {n}"], given: [node.parts[0].value], results: node.passed }];

  if (node.data.name in NAMED_STEPS) {
    const given = [...(node === LOSS ? [] : [node.gradient]), ...node.inputs.map((input) => input.value)];
    const results = node.passed.filter((_, i) => node.inputs[i].hasGradient);
    return [{ formulas: NAMED_STEPS[node.data.name][1], given, results }];
  }

  const [a, b, c] = node.inputs.map((input) => input.value), values = { a, b, c, y: node.value };
  /** @type {Equation[]} */
  const equations = [];
  node.inputs.forEach((input, i) => {
    if (!input.hasGradient) return;
    /** @type {(typeof GRADIENT_RULES)[string][number]} */
    const [rule, ...needs] =
      node.op === "plain" ? [`d${input.symbol} = d{y} ∂{y}/∂${input.symbol}`] : GRADIENT_RULES[ruleOf(node)][i];
    const passed = node.passed[i];
    // A rule that needs nothing more stands with the one before it.
    if (needs.length > 0 || equations.length === 0)
      equations.push({ formulas: [], given: [node.gradient, ...needs.map((name) => values[name])], results: [] });
    const equation = equations[equations.length - 1];
    equation.formulas.push(passed.passedBy ? rule.replace(" = ", " += ") : rule);
    equation.results.push(passed);
  });

  if (node.op === "norm") {
    const [first, second] = equations, parts = node.parts.slice().reverse();
    first.formulas.unshift("dσ = −Σ {centred} ⊙ d{y} ⊙ {b} / σ²");
    if (node.role === "norm") first.formulas.unshift("dμ = −Σ d{y} ⊙ {b} / σ");
    first.given.push(b);
    first.results.unshift(...parts.map((part) => part.gradient));
    second.given.push(...parts.map((part) => part.value));
  }

  if (node.op === "rotary") equations[0].formulas.unshift(QUARTER_TURN);

  // A parameter that serves twice has its whole gradient once its earliest reader has passed a share.
  const table = node.inputs[0];
  if (table.op === "parameter" && table.readers.length > 1 && stageOf(table).node === node)
    equations.push({ formulas: ["d{a} = {shares}"], given: sharesOf(table), results: [table.gradient] });
  return equations;
}

/**
 * @param {GraphNode} node
 * @param {boolean} backward
 */
function equationsOf(node, backward) {
  const blanks = blanksOf(node);
  return (backward ? backwardEquations(node) : forwardEquations(node)).map((equation) => ({
    ...equation,
    formulas: equation.formulas.map((formula) => fillBlanks(formula, blanks)),
  }));
}
