// Which heads look from one token to another.
"use strict";

const HEADS_RANKED = 6;

/**
 * Every head of the attentions whose rows and columns are those of this one, by the weight that it puts there.
 * @param {Stage} stage
 * @param {number} from
 * @param {number} to
 */
function rankedHeads({ node: { rows, columns } }, from, to) {
  return ATTENTIONS
    .flatMap(({ node }, attention) => (node.rows !== rows || node.columns !== columns ? [] :
      range(0, node.heads).map((head) => ({ attention, head, weight: node.value.at(from, to, head).value }))))
    .sort((a, b) => b.weight - a.weight);
}

/**
 * The word that gets the most weight in any one head. Some head always looks at a neighbour or at a special token, so
 * those come last.
 * @param {Stage} stage
 * @param {number} from
 */
function likeliestTarget(stage, from) {
  const { rows, columns } = stage.node;
  const interest = (/** @type {number} */ to) => {
    const isNear = rows === columns && Math.abs(to - from) < 2, isWord = /^[^[<]*\p{L}/u.test(columns.labels[to]);
    const { weight } = rankedHeads(stage, from, to)[0];
    return weight + (isWord && !isNear && weight > 0 ? 1 : 0);
  };
  return range(0, columns.length).reduce((a, b) => (interest(b) > interest(a) ? b : a));
}

/** @param {Stage} stage */
function isPairChosen({ node: { rows, columns } }) {
  return STATE.from >= 0 && STATE.from < rows.length && STATE.to < columns.length;
}

/** @param {Stage} stage */
function rankingCard(stage) {
  const { rows, columns, heads } = stage.node, { from, to } = STATE;
  if (ATTENTIONS.length * heads === 1) return null;
  const isChosen = isPairChosen(stage);
  const choose = (/** @type {number} */ query, /** @type {number} */ key) => {
    const { attention, head } = rankedHeads(stage, query, key)[0];
    go({ from: query, to: key, attention, head });
  };
  const chips = (/** @type {"from" | "to"} */ side, /** @type {Axis} */ axis) =>
    el("div", { class: "tokens" }, el("span", { class: "note" }, TEXTS.plain(`ranking.${side}`)),
      axis.labels.map((label, i) => el("button", {
        id: `${side}-${i}`,
        "aria-pressed": String(isChosen && STATE[side] === i),
        onclick: () => (side === "from" ? choose(i, likeliestTarget(stage, i)) : choose(from, i)),
      }, label)));
  const entry = (/** @type {{attention: number, head: number, weight: number}} */ { attention, head, weight }) =>
    el("li", {}, el("button", {
      "aria-current": attention === STATE.attention && head === STATE.head && "true",
      "data-weight": weight,
      onclick: () => go({ attention, head }),
    },
    `${attentionName(ATTENTIONS[attention])} · ${TEXTS.plain("head", { head })} `,
    el("strong", {}, `${Math.round(100 * weight)}%`), bar(weight)));
  return el("section", { class: "card", id: "ranking" },
    chips("from", rows),
    isChosen ? [chips("to", columns), el("ol", {}, rankedHeads(stage, from, to).slice(0, HEADS_RANKED).map(entry))]
      : el("p", { class: "note" }, TEXTS.plain("ranking.hint")));
}
