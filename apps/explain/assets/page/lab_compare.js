// Two texts, or two models, side by side: the same head of each, and what each predicts.
"use strict";

/**
 * @typedef {object} Side
 * @property {string} title
 * @property {string} text
 * @property {number} loss
 * @property {Matrix[]} weights  Of each attention.
 * @property {HTMLElement[]} predictions
 */

/** @type {{side?: Side, message: string, form?: HTMLFormElement}} */
const OTHER = { message: "" };

/** @returns {Side} Of the pass that has been read. */
function sideOnShow() {
  return {
    title: DATA.title,
    text: DATA.text,
    loss: DATA.loss,
    weights: ATTENTIONS.map(({ node }) => node.value),
    // Of a GPT, the last one is of most interest.
    predictions: DATA.questions.map(predictionCard).slice(DATA.kind === "gpt" ? -1 : 0).slice(0, 4),
  };
}

function otherForm() {
  const model = el("select", { id: "other-model", "aria-label": LAB_TEXTS.plain("model") });
  const text = el("input", { id: "other-text", value: SHOWN.asked.text, "aria-label": LAB_TEXTS.plain("text") });
  const onsubmit = async (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const asked = { model: Number(model.value), text: text.value, target: "", changes: [] };
    OTHER.message = "";
    await ask("pass", asked, undefined, (/** @type {Answer} */ { pass, warnings }) => {
      const own = DATA;
      readPass(pass);
      Object.assign(OTHER, { side: sideOnShow(), message: warnings.join(" ") });
      readPass(own);
    }).catch((error) => (OTHER.message = error.message));
    go({});
  };
  return el("form", { class: "row", onsubmit }, model, text,
    el("button", { id: "compare", class: "main" }, LAB_TEXTS.plain("compare")));
}

/** @param {Side} side */
function sideCard({ title, text, loss, weights, predictions }) {
  const matrix = weights[STATE.attention], hasHead = matrix && STATE.head < matrix.node.heads;
  return el("section", { class: "card side" },
    el("h2", {}, text), el("p", { class: "note" }, `${title} · loss ${formatNumber(loss, 4)}`),
    el("div", { class: "scroll" }, !hasHead ? LAB_TEXTS.plain("compare.no_head") : heatMap({
      rows: matrix.rows.labels, columns: matrix.columns.labels, scale: 1, upright: true,
      value: (row, column) => matrix.at(row, column, STATE.head).value,
      format: (x) => cellText(x, 1, true),
    })),
    predictions);
}

/** @returns {View} */
function compareView() {
  const form = (OTHER.form = OTHER.form || otherForm());
  const model = /** @type {HTMLSelectElement} */ (form.elements[0]);
  const chosen = model.value || String(Math.max(SHOWN.asked.model, TRAINED - 1)); // the second that was given, if any
  listChoices(model);
  for (const option of [...model.options].slice(0, LAB.examples.length)) option.remove();
  model.value = chosen;
  const content = el("article", { id: "stage" },
    el("p", { class: "words" }, LAB_TEXTS.rich("compare.words")), form,
    OTHER.message && el("p", { class: "wrong", role: "alert" }, OTHER.message),
    el("h2", { class: "compared" },
      `${attentionName(ATTENTIONS[STATE.attention])} · ${TEXTS.plain("head", { head: STATE.head })}`),
    el("div", { class: "sides" }, sideCard(sideOnShow()), OTHER.side && sideCard(OTHER.side)));
  return { aside: headGrid(), content };
}
