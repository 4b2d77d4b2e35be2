// What every page shares. A page's scripts have one global scope. Strings reach the document only as text.
"use strict";

/** @typedef {Node | string | false | null | undefined} Child  All but nodes and strings are left out. */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => void)>} Attributes */
/** @typedef {Record<string, string | number>} Blanks */

/** @returns {any} What the program wrote into the page. */
function pageData() {
  return JSON.parse(/** @type {HTMLElement} */ (document.getElementById("data")).textContent || "");
}

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === undefined) continue;
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (name === "style") element.style.cssText = String(value);
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * An HTML element, as in el("button", { class: "wide", onclick: next }, "Next"). A false attribute is left out.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {...(Child | Child[])} children
 */
function el(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

/**
 * The same for SVG.
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {...(Child | Child[])} children
 */
function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} text
 * @param {Blanks} blanks
 */
function fillBlanks(text, blanks) {
  return text.replace(/\{(\w+)\}/g, (whole, name) => (name in blanks ? String(blanks[name]) : whole));
}

/**
 * Reads **bold**, `code`, x~sub~ and x^sup^. The blanks are filled in afterwards, so they hold no markup.
 * @param {string} text
 * @param {Blanks} blanks
 * @returns {(Node | string)[]}
 */
function markup(text, blanks = {}) {
  return text.split(/(\*\*.+?\*\*|`.+?`|~\S+?~|\^\S+?\^)/s).map((part, i) => {
    if (i % 2 === 0) return fillBlanks(part, blanks);
    if (part[0] === "*") return el("strong", {}, markup(part.slice(2, -2), blanks));
    return el(part[0] === "`" ? "code" : part[0] === "~" ? "sub" : "sup", {}, fillBlanks(part.slice(1, -1), blanks));
  });
}

/** The entries of a file in texts/. An unknown key is an error. */
class Texts {
  /** @param {Record<string, string>} entries */
  constructor(entries) {
    this.entries = new Map(Object.entries(entries));
  }

  /** @param {string} key */
  has(key) {
    return this.entries.has(key);
  }

  /**
   * @param {string} key
   * @param {Blanks} blanks
   */
  plain(key, blanks = {}) {
    const text = this.entries.get(key);
    if (text === undefined) throw new Error(`no text has the key ${key}`);
    return fillBlanks(text, blanks);
  }

  /**
   * @param {string} key
   * @param {Blanks} blanks
   */
  rich(key, blanks = {}) {
    return markup(this.plain(key), blanks);
  }

  /**
   * @param {string} key
   * @param {Blanks} blanks
   */
  paragraphs(key, blanks = {}) {
    return prose(this.plain(key), blanks);
  }
}

/**
 * Empty lines part the paragraphs.
 * @param {string} text
 * @param {Blanks} blanks
 */
function prose(text, blanks = {}) {
  return text ? text.split(/\n\s*\n/).map((paragraph) => el("p", {}, markup(paragraph, blanks))) : [];
}

/**
 * To so many significant digits, with a true minus sign: 0.0312, −41.0, 2.50e−7. Whole numbers stay whole.
 * @param {number} x
 */
function formatNumber(x, digits = 3) {
  const size = Math.abs(x);
  let text = String(x);
  if (size >= 1e6 || (size < 1e-3 && size > 0)) text = x.toExponential(digits - 1).replace("+", "");
  else if (!Number.isInteger(x)) text = size >= 10 ** (digits - 1) ? x.toFixed(0) : x.toPrecision(digits);
  return text.replace("Infinity", "∞").replace(/-/g, "−");
}

/**
 * A comma is the decimal mark in Vietnamese, so thousands are parted there by a space.
 * @param {number} count
 */
function formatCount(count) {
  return count.toLocaleString("en").replace(/,/g, document.documentElement.lang === "vi" ? "\u00a0" : ",");
}

/**
 * The colour of a share from −1 to 1, on the scale of the element that it is given to. It follows the theme.
 * @param {number} share
 */
function divergingColour(share) {
  const strength = Math.round(100 * Math.min(Math.abs(share) || 0, 1) ** 0.75);
  return `color-mix(in srgb, var(${share < 0 ? "--negative" : "--positive"}) ${strength}%, var(--zero))`;
}

/**
 * @typedef {object} HeatMap
 * @property {string[]} rows  Their labels.
 * @property {string[]} columns
 * @property {(row: number, column: number) => number} value
 * @property {number} [scale]  The size that gets the full colour. Default: the largest finite one.
 * @property {(value: number) => string} [format]  Default: two decimals. Give () => "" for colours alone.
 * @property {boolean} [upright]  Turns the columns' longer labels. Default: if one has more than four characters.
 */

/**
 * A labelled table of coloured numbers. Cell (r, c) is table.tBodies[0].rows[r].cells[c + 1].
 * @param {HeatMap} map
 */
function heatMap({ rows, columns, value, scale, format = (x) => x.toFixed(2).replace("-", "−"), upright }) {
  const values = rows.map((_, r) => columns.map((_, c) => value(r, c)));
  const full = scale || values.flat().reduce((most, x) => (Number.isFinite(x) ? Math.max(most, Math.abs(x)) : most), 0);
  const cell = (/** @type {number} */ x) => {
    const text = format(x);
    const colour = divergingColour(Number.isFinite(x) ? x / full : 0);
    return el("td", { style: `background-color: ${colour}`, title: !text && formatNumber(x) }, text);
  };
  const turned = upright === undefined ? columns.some((label) => label.length > 4) : upright;
  const head = columns.map((label) =>
    el("th", { scope: "col", title: label }, el("span", { class: label.length <= 2 && "short" }, label)));
  const row = (/** @type {string} */ label, /** @type {number} */ r) =>
    el("tr", {}, el("th", { scope: "row", title: label }, label), values[r].map(cell));
  return el("table", { class: turned ? "heat upright" : "heat" },
    el("thead", {}, el("tr", {}, el("th"), head)),
    el("tbody", {}, rows.map(row)));
}
