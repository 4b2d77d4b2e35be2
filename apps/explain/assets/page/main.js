// The page's state, its frame and its keys. Every change of state draws the page anew.
"use strict";

const MAP_WIDTH = 256, GRID_WIDTH = 340, PHONE_WIDTH = 820; // as the styles have them

/**
 * @typedef {object} View
 * @property {HTMLElement} content
 * @property {HTMLElement} [aside]
 * @property {Board} [board]
 * @property {HTMLElement} [controls]
 */

/** @type {Record<string, (width: number) => View>} */
const VIEWS = { walk: walkView, attention: attentionView, gradients: gradientsView, prediction: predictionView };
/** @type {Record<string, () => boolean>} Whether a view suits the pass on show. Any other always does. */
const SUITS = {
  attention: () => ATTENTIONS.length > 0,
  gradients: () => !DATA.isFormula,
  prediction: () => DATA.questions.length > 0,
};

/**
 * Where the lab adds to the page.
 * @type {{
 *   bars: () => HTMLElement[], welcome: () => Child,
 *   editor: (cell: Cell, isPinned: boolean) => HTMLElement[], workingOf: (cell: Cell) => Working | undefined,
 * }}
 */
const PLUGINS = { bars: () => [], welcome: () => null, editor: () => [], workingOf: () => undefined };

const STATE = {
  view: "walk", step: 0, head: 0, attention: 0, showsGradient: false, isMapOpen: false,
  from: -1, to: -1, // the two tokens by which heads are ranked
};
const DARK_SYSTEM = matchMedia("(prefers-color-scheme: dark)");

/** @type {View | undefined} */
let onScreen;
let drawnWidth = 0, addressTimer = 0;

function suitedViews() {
  return Object.keys(VIEWS).filter((view) => !SUITS[view] || SUITS[view]());
}

function headCount() {
  return ATTENTIONS.length > 0 ? ATTENTIONS[STATE.attention].node.heads : 1;
}

function switchTheme() {
  const { dataset } = document.documentElement;
  dataset.theme = (dataset.theme ? dataset.theme === "dark" : DARK_SYSTEM.matches) ? "light" : "dark";
  go({});
}

function header() {
  const tabs = suitedViews().map((view) =>
    el("button", { id: `view-${view}`, "aria-current": view === STATE.view && "page", onclick: () => go({ view }) },
      TEXTS.plain(`view.${view}`)));
  return el("header", {},
    el("span", { class: "brand" }, "heed"),
    el("span", { class: "subject" }, el("code", {}, DATA.title), el("span", {}, DATA.text || TOKENS.labels.join(" "))),
    el("nav", {}, tabs),
    el("button", { id: "theme", title: TEXTS.plain("theme"), onclick: switchTheme }));
}

/**
 * Keeps the map where it was, unless that hides the present place in it.
 * @param {HTMLElement} aside
 * @param {number} top
 */
function restoreScroll(aside, top) {
  aside.scrollTop = top;
  const current = aside.querySelector("[aria-current]");
  if (!current) return;
  const box = current.getBoundingClientRect(), frame = aside.getBoundingClientRect();
  if (box.top < frame.top + 40 || box.bottom > frame.bottom - 40)
    aside.scrollTop += box.top - frame.top - frame.height / 2;
}

/** @param {Partial<typeof STATE>} change */
function go(change) {
  const { view, step } = STATE, before = onScreen, focused = document.activeElement && document.activeElement.id;
  const asideTop = before && before.aside ? before.aside.scrollTop : 0;
  const contentTop = before ? before.content.scrollTop : 0;
  Object.assign(STATE, change);
  STATE.step = Math.max(0, Math.min(STATE.step, LAST_STEP));
  if (!suitedViews().includes(STATE.view)) STATE.view = "walk";
  STATE.attention = Math.max(0, Math.min(STATE.attention, ATTENTIONS.length - 1));
  STATE.head = Math.min(STATE.head, headCount() - 1);

  drawnWidth = document.documentElement.clientWidth;
  const { aside, content, board, controls } = (onScreen = VIEWS[STATE.view](drawnWidth));
  const main = el("main", { class: STATE.view + (STATE.isMapOpen ? " map-open" : "") },
    aside, content, board && board.inspector, controls);
  document.body.replaceChildren(header(), ...PLUGINS.bars(), main);
  if (board && board.shown) board.show(board.shown);
  if (aside) restoreScroll(aside, view === STATE.view ? asideTop : 0);
  if (view === STATE.view && step === STATE.step) content.scrollTop = contentTop;
  const again = focused && document.getElementById(focused);
  if (again) again.focus({ preventScroll: true });
  clearTimeout(addressTimer);
  addressTimer = setTimeout(writeAddress, 400); // browsers limit how often an address may change
}

function writeAddress() {
  const stage = STATE.view === "walk" && currentStage();
  const place = stage ? `${isBackward() ? "backward" : "forward"}/${stage.id}/${STATE.head}` : STATE.view;
  history.replaceState(null, "", `#${place}`);
}

/** The address may name a place: #attention, or #backward/layers.0.attention/softmax/1, where 1 is the head. */
function followAddress() {
  const [first, path, role, head] = location.hash.slice(1).split("/");
  const stage = STAGES.find(({ id }) => id === `${path}/${role}`);
  if (stage) go({ view: "walk", step: stepOf(stage, first === "backward"), head: Math.max(0, parseInt(head) || 0) });
  else go({ view: Object.keys(VIEWS).includes(first) ? first : "walk" });
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey) return;
  const isTyping = event.target instanceof Element && event.target.matches("textarea, select, input:not(#progress)");
  if (event.key === "Escape") {
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
    if (onScreen && onScreen.board) onScreen.board.pin(undefined);
  }
  /** @type {Record<string, () => void>} */
  const actions = {
    ArrowRight: () => go({ step: STATE.step + 1 }),
    ArrowLeft: () => go({ step: STATE.step - 1 }),
    Home: () => go({ step: 0 }),
    End: () => go({ step: LAST_STEP }),
    b: turnAround,
    h: () => go({ head: (STATE.head + 1) % headCount() }),
  };
  if (isTyping || STATE.view !== "walk" || !(event.key in actions)) return;
  event.preventDefault();
  actions[event.key]();
}

/** @param {PageData} first */
function startPage(first) {
  readPass(first);
  addEventListener("keydown", onKey);
  addEventListener("hashchange", followAddress);
  addEventListener("resize", () => document.documentElement.clientWidth !== drawnWidth && go({}));
  DARK_SYSTEM.addEventListener("change", () => go({})); // the pictures do not follow the theme by themselves
  followAddress();
}

if (PAGE.pass) startPage(PAGE.pass);
