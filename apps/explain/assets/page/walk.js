// The walk: a start, each stage forward, each stage backward, and an end.
"use strict";

/**
 * @param {Stage} stage
 * @param {boolean} backward
 */
function stepOf(stage, backward) {
  return backward ? LAST_STEP - 1 - stage.index : stage.index + 1;
}

function isBackward() {
  return STATE.step > STAGES.length;
}

/** @returns {Stage | undefined} None at the start and at the end. */
function currentStage() {
  return STAGES[isBackward() ? LAST_STEP - 1 - STATE.step : STATE.step - 1];
}

/** To the same stage in the other pass. From the start, to the first step backward. */
function turnAround() {
  go({ step: STATE.step === 0 ? STAGES.length + 1 : LAST_STEP - STATE.step });
}

/**
 * A stage's words: those of its role, then any for this case of it.
 * @param {Stage} stage
 */
function stageWords(stage) {
  const { node } = stage, source = node.inputs[0].columns, pass = isBackward() ? "backward" : "forward";
  const blanks = { in: source.size, out: node.columns.size, size: source.size / source.heads, heads: source.heads };
  const cases = [DATA.kind];
  if (HEAD_ROLES.includes(node.role)) cases.push(maskKindOf(stage));
  if (node.op === "scores") cases.push(node.data.constant === 1 ? "unscaled" : "scaled");
  if (node.role === "key" && node.readers[0].op === "scores") cases.splice(1, 0, "unturned");
  if (node.role === "norm" && node.inputs.length < 3) cases.push("unshifted");
  if (node.inputs.some((input) => input.op === "parameter" && input.readers.length > 1)) cases.push("tied");
  if (node.inputs.some((input) => input.role === "positions" || input.op === "constant")) cases.push("placed");
  if (node.inputs.some((input) => input.op === "constant")) cases.push("fixed");

  const key = `${pass}.${node.role}`;
  const own = `${key}.${node.data.name}`; // of a plain step
  const keys = [TEXTS.has(own) ? own : key, ...cases.map((name) => `${key}.${name}`).filter((each) => TEXTS.has(each))];
  const rowsFrom = node.op === "softmax" ? node.readers[0] : node; // the heads' own matrices have no norms
  if (isBackward() && !DATA.isFormula && rowsFrom.data.rowNorms.includes(0)) keys.push("backward.idle");
  return el("p", { class: "words" }, joined(keys.map((each) => TEXTS.rich(each, blanks)), () => " "));
}

/**
 * Of a long table, the rows that are read come first; of the classes, the targets and the model's own choices.
 * @param {GraphNode} node
 */
function positionsThatMatter(node) {
  const { rows } = node.inputs[0], classes = LOSS.inputs[0].columns, { questions } = DATA;
  const ids = new Map([[classes, [...questions.map((q) => q.answer), ...questions.flatMap((q) => q.likeliest)]]]);
  if (classes.kind === "classes") ids.clear();
  if (node.op === "lookup") ids.set(rows, node.data.ids);
  if (node.op === "distances") ids.set(rows, node.data.ids.slice().sort((a, b) => a - b));
  return new Map([...ids].map(([axis, some]) => [axis, some.map((id) => axis.positionOf(id))]));
}

/**
 * The roomiest fit that lets each equation stand in one line, or else each panel.
 * @param {Equation[]} equations
 * @param {number} width
 * @returns {Fit}
 */
function fitFor(equations, width) {
  const lines = equations.map(({ given, results }) => [...stacked(given), ...stacked(results)].map(([top]) => top));
  const fits = [false, true].flatMap((isTight) => range(4, 13).reverse().map((span) => ({ span, isTight })));
  const best = (/** @type {Matrix[][]} */ some) =>
    fits.find((fit) => some.every((line) => sumOf(line.map((matrix) => panelWidth(matrix, fit))) <= width));
  const alone = best(lines.flat().filter(({ columns }) => !columns.isTokens).map((matrix) => [matrix]));
  return best(lines) || { span: alone ? Math.min(alone.span, 6) : 4, isTight: true };
}

/**
 * A vector stands under the matrix before it.
 * @param {Matrix[]} matrices
 */
function stacked(matrices) {
  /** @type {Matrix[][]} */
  const stacks = [];
  for (const matrix of matrices) {
    const isVector = matrix.rows.kind === "one" && matrix.columns.size > 1;
    if (isVector && stacks.length > 0) stacks[stacks.length - 1].push(matrix);
    else stacks.push([matrix]);
  }
  return stacks;
}

/**
 * Says which columns of Q, K, V and Z a formula of one head means.
 * @param {GraphNode} node
 */
function headNote({ op, inputs }) {
  if (op !== "scores" && op !== "mix") return undefined;
  const { columns } = inputs[1], size = columns.size / columns.heads, { head } = STATE, shared = columns.headFor(head);
  const blanks = { head, first: head * size, last: (head + 1) * size - 1 };
  const ofKeys = { from: shared * size, to: (shared + 1) * size - 1, group: QUERY_HEADS / columns.heads };
  const key = ofKeys.group > 1 ? "walk.shared_columns" : "walk.columns";
  return el("span", { class: "note" }, TEXTS.plain(key, { ...blanks, ...ofKeys }));
}

/**
 * @param {Stage} stage
 * @param {number} width  That the tables may take.
 */
function stageView(stage, width) {
  const { node } = stage, equations = equationsOf(node, isBackward());
  const matrices = equations.flatMap(({ given, results }) => [...given, ...results]);
  const board = new Board(matrices, fitFor(equations, width), positionsThatMatter(node));
  const side = (/** @type {Matrix[]} */ some) =>
    stacked(some).map((stack) => el("div", { class: "pile" }, stack.map((matrix) => board.add(matrix).element)));
  const ownRule = !(node.data.name in NAMED_STEPS) && (isBackward() ? node.data.gradientRule : node.data.formula);
  const cards = equations.map(({ formulas, given, results }) => el("section", { class: "card equation" },
    el("div", { class: "formulas" },
      formulas.map((formula) => el("span", { class: "formula" }, markup(formula))),
      ownRule && el("code", {}, ownRule), headNote(node)),
    el("div", { class: "panels" }, side(given), el("div", { class: "gives" }, side(results)))));

  const { results } = equations[0], wide = results.find(({ columns }) => columns.size > 1) || results[0];
  board.shown = board.panels.filter(({ matrix }) => matrix === wide)[0].largest();

  const heads = Math.max(...matrices.map((matrix) => Math.max(matrix.node.heads, matrix.columns.heads)));
  const place = [placeOf(stage.section), blockName(stage.block)].filter(Boolean);
  const content = el("article", { id: "stage", class: isBackward() && "backward", "data-stage": stage.id },
    el("div", { class: "row place" },
      el("span", { class: "pass" }, TEXTS.plain(isBackward() ? "pass.backward" : "pass.forward")),
      el("span", {}, place.join(" › ")), el("code", { class: "note" }, node.path)),
    el("div", { class: "row title" },
      el("h1", {}, TEXTS.has(`title.${node.role}`) ? TEXTS.plain(`title.${node.role}`) : nameOf(node)),
      heads > 1 && headButtons("stage-head", heads, (head) => go({ head }))),
    isBackward() && el("p", { class: "recall" }, el("span", { class: "note" }, TEXTS.plain("walk.recall")),
      equationsOf(node, false).map(({ formulas }) => el("span", { class: "formula" }, markup(formulas.slice(-1)[0])))),
    stageWords(stage), cards);
  return { content, board };
}

/**
 * @param {string} key
 * @param {Axis | undefined} axis
 */
function tokenChips(key, axis) {
  return axis && axis.size > 0 && el("div", { class: "tokens" }, el("span", { class: "note" }, ownWords(key)),
    axis.spellings.map((label) => el("span", { class: "token" }, label)));
}

function startView() {
  const key = (/** @type {string} */ name) => el("div", { class: `scale-key ${name}` },
    "−", el("span", { class: "ramp" }), "+", el("span", {}, TEXTS.rich(`start.key_${name}`)));
  return el("article", { id: "stage", class: "prose" },
    PLUGINS.welcome(),
    el("h1", {}, ownWords("start.title")),
    TEXTS.paragraphs(DATA.isFormula ? "start.intro.formula" : "start.intro"),
    el("section", { class: "card" },
      tokenChips("start.tokens", TOKENS), tokenChips("start.written", WRITTEN), taskWords()),
    el("p", { class: "row" },
      el("button", { class: "main", onclick: () => go({ step: 1 }) }, TEXTS.plain("start.forward")),
      el("button", { class: "main gradient", onclick: turnAround }, TEXTS.plain("start.backward"))),
    el("h2", {}, TEXTS.plain("start.reading")),
    key("value"), key("gradient"), TEXTS.paragraphs("start.how"),
    AXES.some((axis) => axis.isTokens && axis.spellings.join("").match(BYTES)) && TEXTS.paragraphs("start.bytes"),
    AXES.some((axis) => axis.length < axis.size) && TEXTS.paragraphs("start.sliced"),
    el("p", { class: "note" }, TEXTS.plain("start.credit")));
}

/** Of a formula, whose parameters are few. */
function parameterGradients() {
  const labels = (/** @type {Axis} */ axis) => (axis.kind === "one" ? [""] : axis.labels);
  const table = (/** @type {GraphNode} */ { gradient, rows, columns }) => el("figure", { class: "panel gradient" },
    el("span", { class: "symbol" }, markup(gradient.symbol)),
    heatMap({ rows: labels(rows), columns: labels(columns), value: (r, c) => gradient.at(r, c).value }));
  return el("section", { class: "card panels" }, NODES.filter(({ op }) => op === "parameter").map(table));
}

function endView() {
  if (DATA.isFormula) {
    return el("article", { id: "stage", class: "prose" },
      el("h1", {}, TEXTS.plain("end.title.formula")), TEXTS.paragraphs("end.words.formula"), parameterGradients());
  }
  return el("article", { id: "stage", class: "prose" },
    el("h1", {}, TEXTS.plain("end.title")), TEXTS.paragraphs("end.words"), tokensThatMattered(),
    el("p", {}, el("button", { class: "main gradient", onclick: () => go({ view: "gradients" }) },
      TEXTS.plain("end.more"))));
}

function walkControls() {
  const pass = (/** @type {boolean} */ backward) => el("button", {
    id: backward ? "backward" : "forward",
    class: backward && "gradient",
    "aria-pressed": String(isBackward() === backward),
    onclick: () => isBackward() !== backward && turnAround(),
  }, TEXTS.plain(backward ? "switch.backward" : "switch.forward"));
  const move = (/** @type {string} */ id, /** @type {number} */ step) =>
    el("button", { id, disabled: step < 0 || step > LAST_STEP, onclick: () => go({ step }) },
      TEXTS.plain(`walk.${id}`));
  const onchange = (/** @type {{target: HTMLInputElement}} */ { target }) => go({ step: target.valueAsNumber });
  const toggleMap = () => go({ isMapOpen: !STATE.isMapOpen });
  return el("div", { id: "controls", class: isBackward() && "backward" },
    el("button", { id: "open-map", "aria-pressed": String(STATE.isMapOpen), onclick: toggleMap },
      TEXTS.plain("map.open")),
    el("span", { class: "switch" }, pass(false), pass(true)),
    el("input", {
      id: "progress", type: "range", max: LAST_STEP, value: STATE.step, onchange,
      "aria-label": TEXTS.plain("walk.step"),
    }),
    el("span", { class: "note count" }, `${STATE.step} / ${LAST_STEP}`),
    move("previous", STATE.step - 1), move("next", STATE.step + 1));
}

/**
 * @param {number} width  Of the screen.
 * @returns {View}
 */
function walkView(width) {
  const stage = currentStage(), room = width > PHONE_WIDTH ? width - MAP_WIDTH - 90 : width - 20;
  const shown = stage ? stageView(stage, room) : { content: STATE.step === 0 ? startView() : endView() };
  return { ...shown, aside: modelMap(), controls: walkControls() };
}
