// What if: the lab's ways to change a pass, and what came of the last one.
"use strict";

let typedRate = "";

/** @param {Change} change */
function makeChange(change) {
  return load({ ...SHOWN.asked, changes: [...SHOWN.asked.changes, change] });
}

/**
 * As people type it, with a decimal comma or a true minus sign too. NaN if it is none.
 * @param {string} text
 */
function typedNumber(text) {
  return text.trim() === "" ? NaN : Number(text.replace(",", ".").replace("−", "-"));
}

/** @param {string} key */
function refuse(key) {
  SHOWN.messages = [LAB_TEXTS.plain(key)];
  go({});
}

/**
 * Its place in the whole tensor, of which the page may hold a slice.
 * @param {Cell} cell
 */
function elementOf({ matrix: { node, rows, columns }, row, column, head }) {
  return ((node.heads > 0 ? head : 0) * rows.size + rows.kept[row]) * columns.size + columns.kept[column];
}

/**
 * @param {GraphNode} node
 * @param {number} head
 */
function isOff(node, head) {
  return SHOWN.asked.changes.some(({ kind, place, at }) => kind === "head" && place === node.data.order && at === head);
}

/**
 * @param {Cell} cell
 * @returns {Working | undefined}
 */
function workingIfChanged(cell) {
  const { node, isGradient } = cell.matrix, element = elementOf(cell);
  if (isGradient) return undefined;
  if (isOff(node, cell.head)) return { note: "working.off" };
  const isChanged = SHOWN.asked.changes.some(({ place, at = 0, numbers = [] }) =>
    place === node.data.order && element >= at && element < at + numbers.length);
  return isChanged ? { note: "working.changed" } : undefined;
}

/**
 * @param {Cell} cell
 * @param {boolean} isPinned
 */
function numberEditor(cell, isPinned) {
  const { node, isGradient } = cell.matrix;
  if (isGradient || !node.hasGradient || node === LOSS || !Number.isFinite(cell.value)) return [];
  if (!isPinned) return [el("span", { class: "note editor" }, LAB_TEXTS.plain("click"))];
  const field = el("input", { id: "number", value: Number(cell.value.toPrecision(4)), inputmode: "text" });
  const onsubmit = async (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const number = typedNumber(field.value);
    if (!Number.isFinite(number)) return refuse("no_number");
    await makeChange({ kind: "number", place: node.data.order, at: elementOf(cell), numbers: [number] });
    const board = onScreen && onScreen.board;
    const panel = board && board.panels.find(({ matrix }) =>
      !matrix.isGradient && matrix.node.data.order === node.data.order);
    if (board && panel) board.pin(panel.matrix.at(cell.row, cell.column, cell.head));
  };
  field.onfocus = () => field.select();
  if (matchMedia("(hover: hover)").matches) queueMicrotask(() => field.focus({ preventScroll: true }));
  return [el("form", { class: "editor", onsubmit },
    el("label", {}, LAB_TEXTS.plain("set_to"), " ", field), el("button", { class: "main" }, LAB_TEXTS.plain("set")))];
}

/** The attention that the page is at, if any. */
function attentionOnShow() {
  if (["attention", "compare"].includes(STATE.view)) return ATTENTIONS[STATE.attention];
  const stage = STATE.view === "walk" && currentStage();
  return ATTENTIONS.find(({ section, block }) => stage && section === stage.section && block === stage.block);
}

function effectWords() {
  const { effect, asked: { changes } } = SHOWN, loss = formatNumber(DATA.loss, 4);
  if (!effect) return el("span", { id: "effect" }, LAB_TEXTS.rich("effect.none", { loss }));
  const real = DATA.loss - effect.before, { predicted } = effect;
  const signed = (/** @type {number} */ x) => (x > 0 ? "+" : "") + formatNumber(x);
  const isClose = Math.abs(real - predicted) <= 0.2 * Math.abs(real) + 1e-6;
  const remark = predicted === 0 ? (isClose ? "same" : "blind") : isClose ? "close" : "far";
  const blanks = { loss, before: formatNumber(effect.before, 4), predicted: signed(predicted), real: signed(real) };
  const data = { "data-loss": DATA.loss, "data-predicted": predicted, "data-real": real };
  return el("span", { id: "effect", role: "status", ...data },
    LAB_TEXTS.plain(`effect.${changes[changes.length - 1].kind}`, { rate: formatNumber(effect.rate) }), " ",
    LAB_TEXTS.rich("effect", blanks), " ",
    el("span", { class: "note" }, LAB_TEXTS.plain(`effect.${remark}`)));
}

function changesBar() {
  const { changes } = SHOWN.asked, attention = attentionOnShow(), { head } = STATE;
  const button = (/** @type {string} */ id, /** @type {() => void} */ onclick, disabled = false, blanks = {}) =>
    el("button", { id, disabled, onclick }, LAB_TEXTS.plain(id, blanks));
  const keep = (/** @type {number} */ count) => () => load({ ...SHOWN.asked, changes: changes.slice(0, count) });
  const isMasked = NODES.some(({ op, value }) => op === "mask" && value.numbers(0).includes(-Infinity));
  const rate = el("input", {
    id: "rate", value: typedRate, placeholder: LAB_TEXTS.plain("rate"), title: LAB_TEXTS.plain("rate.words"),
    oninput: ({ target }) => (typedRate = target.value),
  });
  const descend = () => {
    if (typedRate.trim() === "") return makeChange({ kind: "descent" });
    const number = typedNumber(typedRate);
    return Number.isFinite(number) ? makeChange({ kind: "descent", rate: number }) : refuse("no_number");
  };
  return el("div", { class: "lab-bar changes" },
    el("div", { class: "buttons" },
      attention && button("head_off", () => makeChange({ kind: "head", place: attention.node.data.order, at: head }),
        isOff(attention.node, head), { head }),
      isMasked && button("mask_off", () => makeChange({ kind: "mask" })),
      button("descend", descend), rate,
      button("undo", keep(changes.length - 1), changes.length === 0),
      button("reset", keep(0), changes.length === 0)),
    effectWords(),
    SHOWN.messages.map((message) => el("div", { class: "wrong message", role: "alert" }, message)));
}
