// The nodes as stages of the walk: what part each plays, told by its operation and its module's path, and where it is.
"use strict";

/**
 * @typedef {object} Section  A layer, or what comes before or after the layers of a stack.
 * @property {string} name
 * @property {string} stack  "encoder", "decoder", or "" in a model that has only one.
 * @property {"input" | "layer" | "output"} kind
 * @property {Stage[]} stages
 *
 * @typedef {object} Stage
 * @property {GraphNode} node
 * @property {string} id  For the address bar: "layers.0.attention/softmax".
 * @property {number} index
 * @property {Section} section
 * @property {string} block  In a layer: "attention", "cross_attention" or "feed_forward".
 */

// The residual connections of a layer, and what they wrap.
/** @type {Record<string, string>} */
const BLOCKS = { attend: "attention", consult: "cross_attention", transform: "feed_forward" };

/** The stages that one head does on its own. */
const HEAD_ROLES = [
  "query", "key", "value", "query_norm", "key_norm", "query_rotary", "key_rotary", "scores", "bias", "mask", "softmax",
  "mix",
];

/** The steps of a formula that is no model. */
const ARITHMETIC = ["add", "subtract", "multiply", "square", "tanh", "sum"];

// Of a role's value. Any other is the stream of vectors: X~0~, X~1~ and so on.
/** @type {Record<string, string>} */
const SYMBOLS = {
  tokens: "E~tok~", positions: "E~pos~", segments: "E~seg~", distances: "B", norm: "N", rms: "N", query: "Q", key: "K",
  value: "V", scores: "S", bias: "S′", mask: "M", softmax: "A", mix: "Z", output: "O", up: "U", gate: "G",
  activation: "H", gating: "C", down: "F", dense: "D", logits: "Y", loss: "L", mean: "μ", deviation: "σ",
  probabilities: "P", surprise: "ℓ", query_rotary: "Q′", key_rotary: "K′", query_norm: "N~Q~", key_norm: "N~K~",
};
/** @type {Record<string, string>} */
const TABLE_SYMBOLS = { tokens: "W~tok~", positions: "W~pos~", segments: "W~seg~", distances: "W~rel~" };

/** @param {GraphNode} node */
function layerOf(node) {
  return /(?:^|\.)layers\.(\d+)\.(\w+)/.exec(node.path);
}

/** @param {GraphNode} node */
function roleOf(node) {
  const module = node.path.slice(node.path.lastIndexOf(".") + 1), rule = ruleOf(node);
  if (DATA.isFormula && ARITHMETIC.includes(node.op) && node.heads === 0) return `op_${node.op}`;
  if (rule === "lookup") return module in TABLE_SYMBOLS ? module : "positions";
  if (rule === "norm" && HEAD_ROLES.includes(module)) return module;
  if (rule === "norm") return node.parts.length > 1 ? "norm" : "rms";
  if (rule === "add") return node.heads > 0 ? "bias" : layerOf(node) ? "residual" : "sum";
  if (rule === "rotary") return module;
  if (rule === "multiply") return "gating";
  if (rule !== "linear") return rule;
  if (node.columns.isNamed) return "logits";
  return layerOf(node) && module in SYMBOLS ? module : "dense";
}

/**
 * @param {GraphNode} node
 * @param {Section[]} sections  So far.
 * @returns {Section}
 */
function sectionFor(node, sections) {
  const last = sections[sections.length - 1], layer = layerOf(node);
  const inDecoder = node.rows.kind === "written" || (last && last.stack === "decoder");
  const stack = !WRITTEN ? "" : inDecoder ? "decoder" : "encoder";
  const kind = layer ? "layer" : sections.some((s) => s.stack === stack && s.kind === "layer") ? "output" : "input";
  const key = kind === "output" && stack === "encoder" ? "memory" : kind;
  const name = ownWords(`section.${key}`, { layer: layer ? layer[1] : "" });
  if (last && last.stack === stack && last.name === name) return last;
  sections.push({ name, stack, kind, stages: [] });
  return sections[sections.length - 1];
}

/** A formula's values have the names of their modules, and a constant stands for itself. */
function nameAsInFormula() {
  for (const node of NODES) {
    const isNumber = node.rows.size * node.columns.size === 1;
    if (node.op === "constant") node.symbol = isNumber ? formatNumber(node.value.at(0, 0).value) : "t";
    else if (node.op === "parameter") node.symbol = SYMBOLS[node.path] || node.path;
    else if (node === LOSS) node.symbol = "L";
    else if (node.role.startsWith("op_") || node.op === "rows") node.symbol = node.path;
  }
}

/** @param {GraphNode[]} ordered  The stages' nodes. */
function giveSymbols(ordered) {
  let stream = 0;
  if (DATA.isFormula) nameAsInFormula();
  for (const node of ordered) {
    node.symbol = node.symbol || SYMBOLS[node.role] ||
      (node.columns.isNamed && !node.columns.isTokens ? "Y" : `X~${stream++}~`);
    if (node === LOSS && node.op === "plain") [node.symbol, node.inputs[1].symbol] = ["L", "t"];
    if (node.inputs.some((input) => input.symbol === node.symbol)) node.symbol += "′";
    for (const part of node.parts) part.symbol = SYMBOLS[part.role];
    node.inputs.forEach((input, i) => {
      if (input.symbol) return;
      if (node.op === "norm") input.symbol = i === 1 ? "γ" : "β";
      else if (node.op === "rotary") input.symbol = i === 1 ? "cos θ" : "sin θ";
      else if (node.op === "plain") input.symbol = `${input.op === "parameter" ? "w" : "c"}~${i}~`;
      else if (node.op === "linear") input.symbol = `${i === 1 ? "W" : "b"}~${node.symbol}~`;
      else input.symbol = TABLE_SYMBOLS[node.role] || SYMBOLS.positions;
    });
  }
}

function findStages() {
  for (const node of NODES) node.role = roleOf(node);
  const order = (/** @type {GraphNode} */ node) => node.data.order;
  const ordered = NODES.filter((node) => node.inputs.length > 0).sort((a, b) => order(a) - order(b));
  // The relative positions are looked up before the tokens, but belong after them.
  for (const node of ordered.filter(({ op }) => op === "distances")) {
    ordered.splice(ordered.indexOf(node), 1);
    ordered.splice(ordered.findIndex((next) => layerOf(next) && order(next) > order(node)), 0, node);
  }
  giveSymbols(ordered);

  /** @type {Section[]} */
  const sections = [];
  const ids = new Set();
  const stages = ordered.map((node, index) => {
    let id = `${node.path}/${node.role}`;
    while (ids.has(id)) id += "+";
    ids.add(id);
    const layer = layerOf(node), section = sectionFor(node, sections);
    /** @type {Stage} */
    const stage = { node, id, index, section, block: layer ? BLOCKS[layer[2]] || layer[2] : "" };
    section.stages.push(stage);
    return stage;
  });
  return { stages, sections };
}

// Of the pass on show. readPass() sets these.
let /** @type {Stage[]} */ STAGES, /** @type {Section[]} */ SECTIONS, /** @type {Stage[]} */ ATTENTIONS, LAST_STEP = 0;

/** @param {PageData} data */
function readPass(data) {
  readGraph(data);
  ({ stages: STAGES, sections: SECTIONS } = findStages());
  ATTENTIONS = STAGES.filter(({ node }) => node.op === "softmax");
  LAST_STEP = 2 * STAGES.length + 1;
}

/**
 * The stage that computes a node; for a parameter, the first that reads it.
 * @param {GraphNode} node
 */
function stageOf(node) {
  return /** @type {Stage} */ (STAGES.find((stage) => stage.node === node.owner || stage.node.inputs.includes(node)));
}

/** @param {GraphNode} node */
function nameOf(node) {
  if (node.op === "plain") return node === LOSS ? TEXTS.plain("name.loss") : node.data.name;
  return node.op in ACTIVATIONS ? ACTIVATIONS[node.op].name : TEXTS.plain(`name.${node.role}`);
}

/**
 * What a node's value is, as opposed to the step that made it.
 * @param {GraphNode} node
 */
function contentsOf(node) {
  if (DATA.isFormula && node.op === "parameter" && node.path in SYMBOLS) return TEXTS.plain(`name.${node.path}`);
  if (node.role === "rows" && node.columns.isNamed) return TEXTS.plain("name.logits");
  if (["sum", "residual", "scale", "rows"].includes(node.role)) return TEXTS.plain("holds.stream");
  return TEXTS.has(`holds.${node.role}`) ? TEXTS.plain(`holds.${node.role}`) : nameOf(node);
}

/** @param {string} block  A program's own keeps the name of its module. */
function blockName(block) {
  return TEXTS.has(`block.${block}`) ? TEXTS.plain(`block.${block}`) : block;
}

/** @param {Section} section */
function placeOf({ stack, name }) {
  return stack ? `${ownWords(`stack.${stack}`)} · ${name}` : name;
}

/**
 * Says where a node is too, if that is not where `from` is.
 * @param {GraphNode} node
 * @param {GraphNode} from
 */
function nameWithPlace(node, from) {
  const { section } = stageOf(node);
  if (node.role.startsWith("op_")) return node.symbol;
  return section === stageOf(from).section ? nameOf(node) : `${placeOf(section)} · ${nameOf(node)}`;
}

/**
 * Of an attention's stage: which tokens its queries may look at.
 * @param {Stage} stage
 */
function maskKindOf({ section, block }) {
  if (block === "cross_attention") return "cross";
  const masks = section.stages.filter(({ node }) => node.op === "mask").map(({ node }) => node.value.numbers(0));
  // A decoder's mask hides nothing of a single token.
  const isLone = section.stack === "decoder" && DATA.kind !== "embedder" && WRITTEN?.size === 1;
  if (isLone || masks.some((mask) => mask[1] === -Infinity)) return "causal";
  return masks.some((mask) => mask.includes(-Infinity)) ? "window" : "open";
}
