// The views that sum a pass up: where the gradient was large, and what the model predicted.
"use strict";

/**
 * @param {number} share  Of the full length.
 * @param {string} kind
 */
function bar(share, kind = "") {
  return el("span", { class: `bar ${kind}`, style: `width: ${100 * (share || 0)}%` });
}

/**
 * @param {{label: string, bars: Child[], text: string, isMarked?: boolean}[]} rows
 */
function barChart(rows) {
  return el("table", { class: "bars" }, rows.map(({ label, bars, text, isMarked }) =>
    el("tr", { class: isMarked && "marked" },
      el("th", { scope: "row", title: label }, label), el("td", {}, el("div", {}, bars)), el("td", {}, text))));
}

/**
 * @param {string} key  Of the heading. The words under it are key_words.
 * @param {...(Child | Child[])} content
 */
function summaryCard(key, ...content) {
  return el("section", { class: "card", id: key.replace(".", "-") },
    el("h2", {}, TEXTS.plain(key)), TEXTS.paragraphs(`${key}_words`), ...content);
}

/** @param {string} stack */
function stackTitle(stack) {
  return stack !== "" && el("h3", {}, ownWords(`stack.${stack}`));
}

/** What the loss asks of the model, and what it came to. */
function taskWords() {
  const key = DATA.isFormula && TEXTS.has(`task.formula.${DATA.title}`) ? `formula.${DATA.title}` : DATA.kind;
  return el("p", {}, TEXTS.rich(`task.${key}`, { wanted: DATA.wanted }), " ",
    DATA.predicted && [...TEXTS.rich("task.predicted"), " "],
    TEXTS.rich("task.loss", { loss: formatNumber(DATA.loss, 4) }));
}

function tokensThatMattered() {
  const lookups = STAGES.filter(({ node }) => node.role === "tokens");
  const most = Math.max(...lookups.flatMap(({ node }) => node.data.rowNorms));
  return summaryCard("gradients.tokens", lookups.flatMap(({ node, section }) => [
    stackTitle(section.stack),
    barChart(node.data.rowNorms.map((norm, row) =>
      ({ label: node.rows.labels[row], bars: [bar(norm / most, "gradient")], text: formatNumber(norm) }))),
  ]));
}

/** The size of each token's gradient as it leaves each layer. */
function gradientByDepth() {
  const stacks = [...new Set(SECTIONS.map(({ stack }) => stack))];
  return summaryCard("gradients.depth", stacks.flatMap((name) => {
    const isStream = (/** @type {Stage} */ { node }) =>
      [TOKENS, WRITTEN].includes(node.rows) && node.data.rowNorms.length > 0;
    const sections = SECTIONS.filter((s) => s.stack === name && s.kind !== "output" && s.stages.some(isStream));
    const ends = sections.map(({ stages }) => stages.filter(isStream).slice(-1)[0].node);
    if (ends.length === 0) return [];
    const table = heatMap({
      rows: sections.map((section) => section.name),
      columns: ends[0].rows.labels,
      value: (row, column) => ends[row].data.rowNorms[column],
      format: (x) => formatNumber(x, 2),
      upright: false,
    });
    return [stackTitle(name), el("div", { class: "scroll gradient" }, table)];
  }));
}

function gradientByLayer() {
  const kinds = ["attention", "feed_forward", "other"];
  const squares = new Map(SECTIONS.map((section) => [section, kinds.map(() => 0)]));
  for (const node of NODES.filter(({ op }) => op === "parameter")) {
    const { section, block, node: reader } = stageOf(node);
    const kind = !block || reader.op === "norm" ? 2 : Number(block === "feed_forward");
    /** @type {number[]} */ (squares.get(section))[kind] += node.data.norm ** 2;
  }
  const most = Math.sqrt(Math.max(...[...squares.values()].map(sumOf)));
  const rows = [...squares].filter(([, parts]) => sumOf(parts) > 0).map(([section, parts]) => {
    const norm = Math.sqrt(sumOf(parts));
    const bars = parts.map((part, i) => bar(part / norm / most, kinds[i]));
    return { label: placeOf(section), bars, text: formatNumber(norm) };
  });
  const legend = kinds.map((kind) =>
    el("span", {}, el("span", { class: `bar ${kind}` }), TEXTS.plain(`legend.${kind}`)));
  return summaryCard("gradients.layers", el("p", { class: "row legend note" }, legend), barChart(rows));
}

function parameterTable() {
  const most = Math.max(...DATA.parameters.map(({ norm }) => norm));
  const rows = DATA.parameters.map(({ name, shape, norm }) => el("tr", {},
    el("th", { scope: "row" }, el("code", {}, name)),
    el("td", { class: "note" }, shape.join(" × ")),
    el("td", { "data-value": norm }, formatNumber(norm, 6), el("div", {}, bar(norm / most, "gradient")))));
  const heads = ["name", "shape", "norm"].map((key) => el("th", { scope: "col" }, TEXTS.plain(`gradients.${key}`)));
  return summaryCard("gradients.parameters",
    el("p", {}, `${TEXTS.plain("name.loss")}: `, el("strong", { id: "loss" }, formatNumber(DATA.loss, 7))),
    el("table", { class: "parameters" }, el("thead", {}, el("tr", {}, heads)), el("tbody", {}, rows)));
}

/** @returns {View} */
function gradientsView() {
  return {
    content: el("article", { id: "stage", class: "summary" },
      tokensThatMattered(), gradientByLayer(), gradientByDepth(), parameterTable()),
  };
}

/**
 * @param {{token: number, answer: number, likeliest: number[]}} question
 * @param {number} row
 */
function predictionCard({ token, answer, likeliest }, row) {
  const [{ value: chances }, { value: surprise }] = LOSS.parts, { columns } = chances;
  const rows = [...new Set([...likeliest, answer])].map((id) => {
    const column = columns.positionOf(id), chance = chances.at(row, column).value, isMarked = id === answer;
    const text = `${chance < 1e-5 ? formatNumber(100 * chance, 2) : (100 * chance).toFixed(chance < 0.01 ? 3 : 1)}%`;
    return { label: columns.labels[column], bars: [bar(chance, isMarked ? "target" : "")], text, isMarked };
  });
  const { labels } = WRITTEN || TOKENS;
  const earlier = labels.slice(Math.max(0, token - 3), token), verdict = likeliest[0] === answer ? "right" : "wrong";
  return el("section", { class: "card question" },
    el("div", { class: "tokens" },
      token > 3 && "…", earlier.map((label) => el("span", { class: "note" }, label)),
      el("span", { class: "token" }, labels[token]), "→", el("strong", {}, columns.labels[answerAt(row)])),
    barChart(rows),
    el("div", { class: "note" },
      el("span", { class: verdict }, TEXTS.plain(`prediction.${verdict}`)),
      ` · ℓ = ${formatNumber(surprise.at(row, 0).value)}`));
}

/** @returns {View} */
function predictionView() {
  return {
    content: el("article", { id: "stage", class: "summary" },
      el("h1", {}, TEXTS.plain("prediction.title")), taskWords(), TEXTS.paragraphs("prediction.words"),
      el("div", { class: "questions" }, DATA.questions.map(predictionCard))),
  };
}
