// The lab: the same page, but it asks the engine for each pass. This file has the asking, and the choice of a text.
"use strict";

/**
 * @typedef {{kind: string, place?: number, at?: number, numbers?: number[], rate?: number}} Change  See what_if.h.
 * @typedef {{model: number, text: string, target: string, changes: Change[]}} Asked
 * @typedef {{before: number, predicted: number, rate: number}} Effect  Of the last change.
 * @typedef {{pass: PageData, effect: Effect | null, warnings: string[]}} Answer
 */

/**
 * @type {{
 *   texts: Record<string, string>, watchTexts: Record<string, string>, program: string, examples: string[],
 *   models: {name: string, sentence: string}[], lessons: {name: string, question: string}[],
 *   trained: string | null,
 * }} `trained` is the sentence of a model that was trained before this page was loaded.
 */
const LAB = PAGE.lab;
const LAB_TEXTS = new Texts(LAB.texts);
for (const [key, text] of LAB_TEXTS.entries) if (/^(view|working)\./.test(key)) TEXTS.entries.set(key, text);

/** What can be chosen, by the server's numbers. An example has no sentence. The model that is trained here is last. */
const CHOICES = [...LAB.examples.map((name) => ({ name: LAB_TEXTS.plain(`example.${name}`), sentence: "" })),
  ...LAB.models];
const TRAINED = CHOICES.length;
if (LAB.trained) CHOICES.push({ name: LAB_TEXTS.plain("train.name"), sentence: LAB.trained });
const FIRST_CHOICE = LAB.trained ? TRAINED : LAB.examples.length * Number(LAB.models.length > 0);

const SHOWN = {
  /** @type {Asked} */
  asked: { model: FIRST_CHOICE, text: "", target: "", changes: [] },
  /** @type {Effect | null} */
  effect: null,
  /** @type {string[]} */
  messages: [],
  /** @type {AbortController | undefined} Of the request that is under way. */
  waiting: undefined,
  /** @type {Asked | undefined} What the text's fields hold, if it was refused. */
  refused: undefined,
};

/**
 * Posts a request, and hands over each line of the answer as it comes. A refusal is thrown.
 * @param {"pass" | "train"} what
 * @param {object} request
 * @param {AbortSignal | undefined} signal
 * @param {(line: any) => void} take
 */
async function ask(what, request, signal, take) {
  const body = new Blob([JSON.stringify(request)], { type: "application/json" });
  if (body.size > 500000) throw new Error(LAB_TEXTS.plain("too_long"));
  const gone = (/** @type {Error} */ error) => {
    throw error.name === "AbortError" ? error : new Error(LAB_TEXTS.plain("gone"));
  };
  const response = await fetch(what, { method: "POST", body, signal }).catch(gone);
  if (!response.ok || !response.body) throw new Error(LAB_TEXTS.plain("gone"));
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ;) {
    const { value, done } = await reader.read().catch(gone);
    if (done) return;
    const lines = value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() || "";
    for (const line of lines.map((text) => JSON.parse(text))) {
      if (line.error) throw new Error(line.error);
      take(line);
    }
  }
}

/** @param {AbortController | undefined} request */
function waitFor(request) {
  SHOWN.waiting = request;
  if (request) document.body.setAttribute("aria-busy", "true");
  else document.body.removeAttribute("aria-busy");
}

/**
 * Shows the pass that is asked for. If that is refused, the one before stays, with the reason.
 * @param {Asked} asked
 * @param {Partial<typeof STATE>} change  Of the place on the page.
 */
async function load(asked, change = {}) {
  if (SHOWN.waiting) SHOWN.waiting.abort();
  const waiting = new AbortController();
  waitFor(waiting);
  try {
    await ask("pass", asked, waiting.signal, (/** @type {Answer} */ { pass, effect, warnings }) => {
      Object.assign(SHOWN, { asked, effect, messages: warnings, refused: undefined });
      if (onScreen) readPass(pass);
      else startPage(pass);
      Object.assign(STATE, change);
    });
  } catch (error) {
    if (waiting.signal.aborted) return;
    const message = /** @type {Error} */ (error).message;
    if (!onScreen && asked.model > 0) await load({ model: 0, text: "", target: "", changes: [] });
    Object.assign(SHOWN, { messages: [message], refused: asked });
  }
  waitFor(undefined);
  fillFields(SHOWN.refused || SHOWN.asked);
  if (onScreen) go({});
}

/**
 * @param {number} model
 * @param {Partial<typeof STATE>} change
 */
function chooseModel(model, change = {}) {
  const text = CHOICES[model].sentence;
  return load({ model, text, target: "", changes: [] }, { step: 0, attention: 0, head: 0, from: -1, ...change });
}

/** @param {HTMLSelectElement} select */
function listChoices(select) {
  const { value } = select;
  select.replaceChildren(...CHOICES.map(({ name }, model) => el("option", { value: model }, name)));
  select.value = value;
}

const FIELDS = {
  model: el("select", {
    id: "model", "aria-label": LAB_TEXTS.plain("model"), onchange: ({ target }) => chooseModel(Number(target.value)),
  }),
  text: el("input", { id: "text", "aria-label": LAB_TEXTS.plain("text"), placeholder: LAB_TEXTS.plain("text") }),
  target: el("input", {
    id: "target", "aria-label": LAB_TEXTS.plain("target"), placeholder: LAB_TEXTS.plain("target"),
  }),
  run: el("button", { id: "run", class: "main" }, LAB_TEXTS.plain("run")),
  hint: el("span", { class: "note" }),
};

/** @param {Asked} asked */
function fillFields({ model, text, target }) {
  listChoices(FIELDS.model);
  FIELDS.model.value = String(model);
  FIELDS.text.value = text;
  FIELDS.target.value = target;
  const isExample = model < LAB.examples.length;
  FIELDS.text.hidden = FIELDS.run.hidden = isExample;
  FIELDS.target.hidden = isExample || (!target && model === SHOWN.asked.model && DATA.kind === "gpt");
  FIELDS.hint.hidden = !isExample;
  FIELDS.hint.textContent = LAB_TEXTS.plain(CHOICES.length > LAB.examples.length ? "choose_model" : "no_model");
}

/** @param {SubmitEvent} event */
function runTyped(event) {
  event.preventDefault();
  const model = Number(FIELDS.model.value), text = FIELDS.text.value;
  CHOICES[model].sentence = text;
  load({ model, text, target: FIELDS.target.value.trim(), changes: [] }, { from: -1 });
}

const TEXT_BAR = el("form", { class: "lab-bar", onsubmit: runTyped }, Object.values(FIELDS));

function welcomeCard() {
  if (SHOWN.asked.model !== 0 && SHOWN.asked.model !== LAB.examples.length) return null;
  const way = (/** @type {string} */ key, /** @type {() => void} */ onclick) =>
    el("button", { id: `way-${key}`, onclick },
      el("strong", {}, LAB_TEXTS.plain(`way.${key}`)), LAB_TEXTS.plain(`way.${key}.words`));
  return el("section", { id: "ways" },
    way("course", () => go({ view: "course" })),
    way("change", () => chooseModel(0, { view: "walk", step: 1 })),
    way("drag", () => chooseModel(LAB.examples.indexOf("attention"), { view: "drag" })),
    way("train", () => go({ view: "train" })));
}

/** @returns {View} */
function courseView() {
  const link = (/** @type {{name: string, question: string}} */ { name, question }) =>
    el("li", {}, el("a", { href: `learn/${name}`, target: "_blank" }, question));
  return {
    content: el("article", { id: "stage", class: "summary" },
      el("h1", {}, LAB_TEXTS.plain("course.title")), LAB_TEXTS.paragraphs("course.words"),
      el("ol", { class: "card course" }, LAB.lessons.map(link)),
      LAB_TEXTS.paragraphs("course.then", { program: LAB.program })),
  };
}

Object.assign(VIEWS, { drag: dragView, compare: compareView, train: trainView, course: courseView });
SUITS.drag = () => LAB.examples[SHOWN.asked.model] === "attention";
SUITS.compare = () => ATTENTIONS.length > 0 && SHOWN.asked.model >= LAB.examples.length;
Object.assign(PLUGINS, {
  bars: () => (["train", "course"].includes(STATE.view) ? [] : [TEXT_BAR, changesBar()]),
  welcome: welcomeCard,
  editor: numberEditor,
  workingOf: workingIfChanged,
});
chooseModel(FIRST_CHOICE, FIRST_CHOICE > 0 && !location.hash ? { view: "attention" } : {});
