// Every head of every layer at a glance, and one of them in numbers.
"use strict";

/** @param {Stage} stage */
function attentionName(stage) {
  const place = DATA.isFormula ? TEXTS.plain("view.attention") : placeOf(stage.section);
  return stage.section.stack === "decoder" ? `${place} · ${blockName(stage.block)}` : place;
}

function headGrid() {
  const ofGradient = STATE.showsGradient, ends = scaleEnds(ofGradient);
  const choice = (/** @type {boolean} */ showsGradient) => el("button", {
    id: showsGradient ? "show-gradients" : "show-weights",
    class: showsGradient && "gradient",
    "aria-pressed": String(showsGradient === ofGradient),
    onclick: () => go({ showsGradient }),
  }, TEXTS.plain(showsGradient ? "attention.gradients" : "attention.weights"));

  const rows = ATTENTIONS.flatMap((stage, attention) => {
    const { heads } = stage.node, matrix = ofGradient ? stage.node.gradient : stage.node.value;
    // The heads of a layer share a scale, so that they can be compared.
    const scale = Math.max(...range(0, heads).map((head) => colourScaleOf(matrix.numbers(head))));
    const buttons = range(0, heads).map((head) => el("button", {
      id: `head-${attention}-${head}`,
      title: `${attentionName(stage)} · ${TEXTS.plain("head", { head })}`,
      "aria-current": attention === STATE.attention && head === STATE.head && "true",
      onclick: () => go({ attention, head }),
    }, pictureOf(matrix, head, { scale, ends })));
    return [
      el("div", { class: "note" }, attentionName(stage)),
      el("div", { class: "thumbnails", style: `--across: ${heads % 6 === 0 ? 6 : 4}` }, buttons),
    ];
  });
  return el("nav", { id: "grid", "aria-label": TEXTS.plain("attention.all") },
    el("h2", {}, TEXTS.plain("attention.all")), el("div", { class: "switch" }, choice(false), choice(true)), rows);
}

/**
 * A line from each query to each key, as strong as the weight.
 * @param {Matrix} weights
 */
function attentionLines(weights) {
  const pitch = 24, left = 92, right = 208, { rows, columns } = weights;
  const y = (/** @type {number} */ position) => pitch * (position + 1.5);
  const label = (/** @type {string} */ text, /** @type {number} */ position, /** @type {boolean} */ isQuery) =>
    svg("text", { x: isQuery ? left - 6 : right + 6, y: y(position), "text-anchor": isQuery ? "end" : "start" }, text);
  const queries = rows.labels.map((text, row) => svg("g", { class: "query" },
    svg("rect", { x: 0, y: y(row) - pitch / 2, width: left, height: pitch }), label(text, row, true),
    range(0, columns.length).map((column) => {
      const weight = weights.at(row, column, STATE.head).value, middle = (left + right) / 2;
      const d = `M${left} ${y(row)}C${middle} ${y(row)} ${middle} ${y(column)} ${right} ${y(column)}`;
      return weight > 0.01 && svg("path", { d, opacity: Math.sqrt(weight), "stroke-width": 0.5 + 4 * weight });
    })));
  const size = { width: left + right, height: y(Math.max(rows.length, columns.length) - 0.5) };
  return svg("svg", { class: "lines", ...size, role: "img", "aria-label": TEXTS.plain("attention.lines") },
    svg("g", { class: "titles" },
      label(TEXTS.plain("name.query"), -1, true), label(TEXTS.plain("name.key"), -1, false)),
    queries, columns.labels.map((text, column) => label(text, column, false)));
}

/**
 * @param {number} width  Of the screen.
 * @returns {View}
 */
function attentionView(width) {
  const stage = ATTENTIONS[STATE.attention], { value, gradient } = stage.node;
  const room = width > PHONE_WIDTH ? width - GRID_WIDTH - 90 : width - 20;
  const isTight = panelWidth(value, { span: 0, isTight: false }) > room;
  const board = new Board([value, gradient], { span: 0, isTight }), panels = [board.add(value), board.add(gradient)];
  const first = panels[Number(STATE.showsGradient)];
  board.shown = isPairChosen(stage) ? first.matrix.at(STATE.from, STATE.to, STATE.head) : first.largest();
  const follow = () => go({ view: "walk", step: stepOf(stage, STATE.showsGradient) });
  const cards = [
    el("section", { class: "card equation" },
      el("h2", {}, TEXTS.plain("attention.weights")),
      el("p", { class: "words" }, TEXTS.rich("attention.about_weights"), " ",
        TEXTS.rich(`forward.mask.${maskKindOf(stage)}`)),
      el("div", { class: "panels" }, panels[0].element, attentionLines(value))),
    el("section", { class: "card equation" },
      el("h2", {}, TEXTS.plain("attention.gradients")),
      el("p", { class: "words" }, TEXTS.rich("attention.about_gradients")), panels[1].element),
  ];
  const content = el("article", { id: "stage" },
    el("div", { class: "row title" },
      el("h1", {}, `${attentionName(stage)} · ${TEXTS.plain("head", { head: STATE.head })}`),
      el("button", { id: "follow", onclick: follow }, TEXTS.plain("attention.follow"))),
    rankingCard(stage), STATE.showsGradient ? cards.reverse() : cards);
  return { aside: headGrid(), content, board };
}
