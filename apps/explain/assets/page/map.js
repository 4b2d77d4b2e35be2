// The architecture, as a map of the walk. The layer that the walk is in is open.
"use strict";

/**
 * A button for each head.
 * @param {string} id  Lets the focus find its button again.
 * @param {number} count
 * @param {(head: number) => void} choose
 * @param {boolean} isChosen  Whether the present head counts as chosen here.
 */
function headButtons(id, count, choose, isChosen = true) {
  return el("div", { class: "heads" }, el("span", { class: "note" }, TEXTS.plain("map.head")),
    range(0, count).map((head) => el("button", {
      id: `${id}-${head}`,
      "aria-pressed": String(isChosen && head === STATE.head),
      "aria-label": TEXTS.plain("head", { head }),
      onclick: () => choose(head),
    }, String(head))));
}

/**
 * Whether the present pass has been through a stage.
 * @param {Stage} stage
 */
function isPassed(stage) {
  return stepOf(stage, isBackward()) < STATE.step;
}

/** @param {Stage} stage */
function stageButton(stage) {
  return el("button", {
    id: `map-${stage.index}`,
    class: isPassed(stage) ? "stage passed" : "stage",
    "aria-current": stage === currentStage() && "step",
    "data-role": stage.node.role,
    onclick: () => go({ step: stepOf(stage, isBackward()), isMapOpen: false }),
  }, nameOf(stage.node));
}

/**
 * An attention or a feed-forward network.
 * @param {Stage[]} stages
 */
function sublayerMap(stages) {
  const title = el("div", { class: "note" }, blockName(stages[0].block));
  const weights = stages.find(({ node }) => node.op === "softmax");
  if (!weights) return el("div", { class: "sublayer" }, title, stages.map(stageButton));

  const own = stages.filter((_, i) => stages.slice(i).some(({ node }) => HEAD_ROLES.includes(node.role)));
  const rows = ["linear", "norm", "rotary"].map((op) => own.filter(({ node }) => node.op === op));
  const isInside = own.some((stage) => stage === currentStage());
  const choose = (/** @type {number} */ head) =>
    go({ head, step: isInside ? STATE.step : stepOf(own[isBackward() ? own.length - 1 : 0], isBackward()) });
  return el("div", { class: "sublayer" }, title,
    el("div", { class: "head" },
      headButtons(`map-${stages[0].block}`, weights.node.heads, choose, isInside),
      rows.filter((row) => row.length > 0).map((row) => el("div", { class: "abreast" }, row.map(stageButton))),
      own.filter((stage) => !rows.flat().includes(stage)).map(stageButton)),
    stages.filter((stage) => !own.includes(stage)).map(stageButton));
}

/**
 * A sublayer with its norm, and the residual connection drawn around all that it skips.
 * @param {Stage[]} stages
 */
function blockMap(stages) {
  const end = stages.findIndex(({ node }) => node.role === "residual");
  const start = stages.findIndex(({ node }) => node.op !== "norm");
  if (end <= start) return stages.map(stageButton);
  return [
    el("div", { class: "bypass" },
      stages.slice(0, start).map(stageButton), sublayerMap(stages.slice(start, end)), stageButton(stages[end])),
    ...stages.slice(end + 1).map(stageButton),
  ];
}

/** @param {Section} section */
function sectionMap(section) {
  const { stages } = section, isOpen = stages.some((stage) => stage === currentStage());
  const onclick = () => go({ step: stepOf(stages[isBackward() ? stages.length - 1 : 0], isBackward()) });
  const blocks = [...new Set(stages.map(({ block }) => block))];
  return el("div", { class: `section${isOpen ? " open" : ""}${stages.every(isPassed) ? " passed" : ""}` },
    el("button", { id: `section-${stages[0].index}`, "aria-expanded": String(isOpen), onclick }, section.name),
    isOpen && blocks.flatMap((name) => blockMap(stages.filter(({ block }) => block === name))));
}

function modelMap() {
  const stacks = [...new Set(SECTIONS.map(({ stack }) => stack))];
  return el("nav", { id: "map", class: isBackward() && "gradient", "aria-label": TEXTS.plain("map.title") },
    stacks.flatMap((name) => [
      el("h2", {}, ownWords(name ? `stack.${name}` : "map.title")),
      el("div", { class: "stack" }, SECTIONS.filter(({ stack }) => stack === name).map(sectionMap)),
    ]));
}
