// The three-token example as arrows in a plane: drag a query or a key, and the engine runs again.
"use strict";

const REACH = 3, UNIT = 60; // the plane goes from −REACH to REACH, in so many pixels to 1

/** @type {{place: number, row: number, before: Change[], next?: number[]} | undefined} The arrow in the hand. */
let dragged;

/**
 * @param {number} place
 * @param {number} row
 */
function takeArrow(place, row) {
  // An arrow that is moved again has one change, so the forecast is from where it first lay.
  const before = SHOWN.asked.changes.slice(), last = before[before.length - 1];
  if (last && last.place === place && last.at === 2 * row && last.numbers && last.numbers.length === 2) before.pop();
  return (dragged = { place, row, before, next: undefined });
}

/**
 * One request at a time. Of the moves made meanwhile, the latest follows.
 * @param {NonNullable<typeof dragged>} arrow
 * @param {number[]} point
 */
async function moveArrow(arrow, point) {
  arrow.next = point.map((x) => Math.round(10 * Math.max(-REACH, Math.min(REACH, x))) / 10);
  while (arrow.next && !SHOWN.waiting) {
    const change = { kind: "number", place: arrow.place, at: 2 * arrow.row, numbers: arrow.next };
    arrow.next = undefined;
    await load({ ...SHOWN.asked, changes: [...arrow.before, change] });
  }
}

addEventListener("pointermove", ({ clientX, clientY }) => {
  const plane = document.getElementById("plane");
  if (!dragged || !plane) return;
  const { left, top, width, height } = plane.getBoundingClientRect(), span = 2 * REACH + 1;
  moveArrow(dragged, [((clientX - left) / width - 0.5) * span, (0.5 - (clientY - top) / height) * span]);
});
for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (dragged = undefined));

/**
 * @param {GraphNode} node  The queries or the keys.
 * @param {number} row
 */
function arrowOf(node, row) {
  const [x, y] = [0, 1].map((column) => node.value.at(row, column).value), isQuery = node.path === "query";
  const [dx, dy] = [0, 1].map((column) => node.gradient.at(row, column).value), steepness = Math.hypot(dx, dy);
  const place = node.data.order, tip = { x2: UNIT * x, y2: -UNIT * y }, pull = (0.7 * UNIT) / Math.max(steepness, 1);
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    /** @type {Record<string, number[]>} */
    const moves = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
    if (!(event.key in moves)) return;
    event.preventDefault();
    moveArrow(takeArrow(place, row), [x + moves[event.key][0] / 10, y + moves[event.key][1] / 10]);
    dragged = undefined;
  };
  const onpointerdown = (/** @type {PointerEvent} */ event) => {
    event.preventDefault();
    takeArrow(place, row);
  };
  // A query is a ring and a key a square within it, so that both can be taken where they meet.
  const name = `${node.symbol} ${node.rows.labels[row]}`;
  const handle = { id: `${node.path}-${row}`, class: "handle", tabindex: 0, onpointerdown, onkeydown };
  return svg("g", { class: node.path },
    svg("line", { x1: 0, y1: 0, ...tip }),
    steepness > 0 && svg("line", {
      class: "pull", x1: tip.x2, y1: tip.y2, x2: tip.x2 - pull * dx, y2: tip.y2 + pull * dy,
    }),
    isQuery ? svg("circle", { ...handle, cx: tip.x2, cy: tip.y2, r: 16 }, svg("title", {}, name))
      : svg("rect", { ...handle, x: tip.x2 - 7, y: tip.y2 - 7, width: 14, height: 14 }, svg("title", {}, name)),
    svg("text", { x: tip.x2 + (x > 0.5 ? 20 : -20), y: tip.y2 + (isQuery ? -6 : 12), "text-anchor": x <= 0.5 && "end" },
      name));
}

/** @returns {View} */
function dragView() {
  const { node: weights } = ATTENTIONS[0], scores = STAGES[0].node, mix = weights.readers[0];
  const half = UNIT * (REACH + 0.5), end = UNIT * REACH;
  const rules = range(-REACH, REACH + 1).flatMap((i) => [
    svg("line", { class: i === 0 ? "axis" : "rule", x1: UNIT * i, x2: UNIT * i, y1: -end, y2: end }),
    svg("line", { class: i === 0 ? "axis" : "rule", y1: UNIT * i, y2: UNIT * i, x1: -end, x2: end }),
  ]);
  const arrows = scores.inputs.flatMap((node) => range(0, node.rows.size).map((row) => arrowOf(node, row)));
  arrows.push(...arrows.splice(1, 1)); // the query that the learner is asked to drag lies on top
  const plane = svg("svg", { id: "plane", viewBox: `${-half} ${-half} ${2 * half} ${2 * half}` }, rules, arrows);
  const matrices = [...scores.inputs, scores, weights, mix.inputs[1], mix].map(({ value }) => value);
  const board = new Board(matrices, { span: 4, isTight: false }), panels = matrices.map((each) => board.add(each));
  board.shown = weights.value.at(1, 2);
  const [first, second, third] = TOKENS.labels;
  const content = el("article", { id: "stage" },
    el("p", { class: "words" }, LAB_TEXTS.rich("drag.words", { first, second, third })),
    el("div", { class: "card drag" }, plane,
      el("div", {}, el("div", { class: "panels" }, panels.map(({ element }) => element)),
        el("p", { class: "note" }, LAB_TEXTS.rich("drag.key")))));
  return { content, board };
}
