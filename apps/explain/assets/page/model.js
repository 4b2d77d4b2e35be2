// The graph and its numbers, as apps/explain/page/page.cpp wrote them.
"use strict";

/**
 * @typedef {object} AxisData
 * @property {string} kind
 * @property {number} size
 * @property {number} heads  That it is divided among.
 * @property {number[]} kept  The slice that the page holds.
 * @property {string[]} labels  Of those, or none.
 *
 * @typedef {object} NodeData
 * @property {string} op
 * @property {string} path  Of its module, or of the parameter.
 * @property {number} order  In the forward pass.
 * @property {string} name  These three are the engine's text for a "plain" node, which the page has no rules for.
 * @property {string} formula
 * @property {string} gradientRule
 * @property {number[]} inputs
 * @property {number[]} parts  Nodes that it computes on the way.
 * @property {number} rows  An axis.
 * @property {number} columns
 * @property {number} heads  0 for a single matrix.
 * @property {number} constant  A scale, or a norm's epsilon.
 * @property {number[]} ids  The rows that a lookup reads.
 * @property {number[]} learns  If given, 0 for each of those that passes no gradient.
 * @property {number} value  A place in `numbers`.
 * @property {number} gradient  The same, or -1.
 * @property {number[]} shares  What it passed to each input that has other readers too, or -1.
 * @property {number} norm  Of the whole gradient.
 * @property {number[]} rowNorms  Of each whole row of it.
 *
 * @typedef {object} PageData
 * @property {string} title
 * @property {string} text  Empty for a formula.
 * @property {string} kind
 * @property {boolean} isFormula  It is no model, but a few steps such as a * b + c.
 * @property {boolean} predicted  No target was given.
 * @property {number} loss
 * @property {string} wanted  The target of a loss that has no softmax, and so no questions.
 * @property {{token: number, answer: number, likeliest: number[]}[]} questions  The terms of the loss.
 * @property {{name: string, shape: number[], norm: number}[]} parameters  As the checkpoint has them.
 * @property {AxisData[]} axes
 * @property {NodeData[]} nodes
 * @property {string[]} numbers  Each is f32, little-endian, in base64: [head, row, column].
 */

/** @type {{texts: Record<string, string>, pass?: PageData, lab?: any}} The lab asks for its passes later. */
const PAGE = pageData();
const TEXTS = new Texts(PAGE.texts);

// The pass on show. readGraph() sets these.
let /** @type {PageData} */ DATA, /** @type {Axis[]} */ AXES, /** @type {GraphNode[]} */ NODES, QUERY_HEADS = 1;
let /** @type {GraphNode} */ LOSS, /** @type {Axis} */ TOKENS;
/** @type {Axis | undefined} What a decoder reads, or an embedder's second text. */
let WRITTEN;

/** How tokens spell the bytes of a character that is split among them. */
const BYTES = /\\x[89A-F][0-9A-F]/;

/**
 * @param {number} begin
 * @param {number} end
 */
function range(begin, end) {
  return Array.from({ length: end - begin }, (_, i) => begin + i);
}

/** @param {number[]} numbers */
function sumOf(numbers) {
  return numbers.reduce((sum, x) => sum + x, 0);
}

/** What rows or columns count. Everywhere, a position is one within the slice, and an id is one within the whole. */
class Axis {
  /** @param {AxisData} data */
  constructor({ kind, size, heads, kept, labels }) {
    this.kind = kind;
    this.size = size;
    this.heads = heads;
    this.kept = kept;
    this.length = kept.length;
    this.isNamed = labels.length > 0;
    this.isTokens = ["tokens", "written", "questions"].includes(kind);
    this.spellings = kind === "classes" ? labels : labels.map((label) => label.replace(/ /g, "␣") || "∅");
    // In a text, the space before a word goes without saying. In a vocabulary it tells two tokens apart.
    const short = this.spellings.map((label) => (this.isTokens ? label.replace(/^␣(?=[^␣])/, "") : label));
    this.labels = this.isNamed ? short : kept.map(String);
    this.positions = new Map(kept.map((id, position) => [id, position]));
  }

  /** @param {number} id */
  positionOf(id) {
    return /** @type {number} */ (this.positions.get(id));
  }

  /** @param {number} position */
  headOf(position) {
    return Math.floor((position * this.heads) / this.length);
  }

  /**
   * Its head that serves a head of queries. Keys and values may have fewer, each shared by a group.
   * @param {number} head
   */
  headFor(head) {
    return Math.floor((head * this.heads) / QUERY_HEADS);
  }

  /**
   * The heads of queries that the head at this position serves.
   * @param {number} position
   */
  groupOf(position) {
    return range(0, QUERY_HEADS).filter((head) => this.headFor(head) === this.headOf(position));
  }

  /**
   * In the head that serves `head`, the channel that another axis has at `position` within its own head.
   * @param {number} position
   * @param {number} head
   */
  channelFor(position, head) {
    const each = this.length / this.heads;
    return position === ANY ? ANY : this.headFor(head) * each + (position % each);
  }

  /**
   * Rotary positions pair a channel in the first half of a head with its like in the second.
   * @param {number} position
   */
  pairOf(position) {
    const half = this.length / this.heads / 2, isFirst = position % (2 * half) < half;
    return { isFirst, other: position + (isFirst ? half : -half) };
  }

  /**
   * The positions that a head reads: all of them, if the axis is not divided.
   * @param {number} head
   */
  ofHead(head) {
    const each = this.length / this.heads, first = this.heads > 1 ? head * each : 0;
    return range(first, first + each);
  }
}

/** A node's value or gradient, or the share of that gradient which one reader passed. */
class Matrix {
  /**
   * @param {GraphNode} node
   * @param {number} stored  Its place in DATA.numbers.
   * @param {boolean} isGradient
   * @param {GraphNode} [passedBy]
   */
  constructor(node, stored, isGradient, passedBy) {
    this.node = node;
    this.stored = stored;
    this.encoded = DATA.numbers[stored];
    this.isGradient = isGradient;
    this.passedBy = passedBy;
    this.rows = node.rows;
    this.columns = node.columns;
    /** @type {Float32Array | undefined} */
    this.decoded = undefined;
  }

  get symbol() {
    return (this.isGradient ? "d" : "") + this.node.symbol;
  }

  /**
   * Row by row. A single matrix is the same for every head.
   * @param {number} head
   */
  numbers(head) {
    if (!this.decoded) {
      const text = atob(this.encoded), bytes = new Uint8Array(text.length);
      for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
      this.decoded = new Float32Array(bytes.buffer);
    }
    const size = this.rows.length * this.columns.length;
    return this.node.heads > 0 ? this.decoded.subarray(head * size, (head + 1) * size) : this.decoded;
  }

  /**
   * @param {number} row
   * @param {number} column
   * @returns {Cell}
   */
  at(row, column, head = 0) {
    return { matrix: this, row, column, head, value: this.numbers(head)[row * this.columns.length + column] };
  }
}

/** @typedef {{matrix: Matrix, row: number, column: number, head: number, value: number}} Cell */

class GraphNode {
  /**
   * @param {NodeData} data
   * @param {GraphNode[]} earlier
   */
  constructor(data, earlier) {
    this.data = data;
    this.op = data.op;
    this.path = data.path;
    this.heads = data.heads;
    this.rows = AXES[data.rows];
    this.columns = AXES[data.columns];
    /** @type {GraphNode[]} */
    this.inputs = data.inputs.map((node) => earlier[node]);
    /** @type {GraphNode[]} */
    this.parts = data.parts.map((node) => earlier[node]);
    /** @type {GraphNode[]} */
    this.readers = [];
    /** @type {GraphNode} The node that it is a part of, or itself. */
    this.owner = this;
    this.role = ""; // stages.js gives these two
    this.symbol = "";

    /** @type {Matrix} */
    this.value = new Matrix(this, data.value, false);
    /** @type {Matrix} */
    this.gradient = new Matrix(this, data.gradient, true);
    /** @type {Matrix[]} What it passed to each input. */
    this.passed = this.inputs.map((input, i) =>
      data.shares[i] < 0 ? input.gradient : new Matrix(input, data.shares[i], true, this));
    for (const input of this.inputs) input.readers.push(this);
    for (const part of this.parts) part.owner = this;
  }

  get hasGradient() {
    return this.data.gradient >= 0;
  }
}

/** @param {PageData} data */
function readGraph(data) {
  DATA = data;
  AXES = data.axes.map((axis) => new Axis(axis));
  QUERY_HEADS = Math.max(...AXES.map((axis) => axis.heads));
  NODES = [];
  for (const node of data.nodes) NODES.push(new GraphNode(node, NODES));
  LOSS = NODES[NODES.length - 1];
  TOKENS = AXES.filter(({ kind }) => kind === "tokens")[0];
  WRITTEN = AXES.find(({ kind }) => kind === "written");
}

/**
 * The words under a key, or those that this kind of model has in their place.
 * @param {string} key
 * @param {Record<string, string | number>} blanks
 */
function ownWords(key, blanks = {}) {
  return TEXTS.plain(TEXTS.has(`${key}.${DATA.kind}`) ? `${key}.${DATA.kind}` : key, blanks);
}

/**
 * The column of the logits that should win in a row.
 * @param {number} row
 */
function answerAt(row) {
  return LOSS.inputs[0].columns.positionOf(DATA.questions[row].answer);
}
