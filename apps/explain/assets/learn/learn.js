// Lays out the lessons. Every sentence about a result comes chosen and filled in.
"use strict";

/**
 * @typedef {object} Finding
 * @property {"agrees" | "unclear" | "contradicts"} verdict
 * @property {boolean} aside
 * @property {string} claim
 * @property {string} measured
 * @property {string} remark
 */

/**
 * @typedef {object} Lesson
 * @property {number} number
 * @property {string} name
 * @property {string} seed
 * @property {string} model  Empty if it ran on toys.
 * @property {string} question
 * @property {string} idea
 * @property {Figure[]} figures
 * @property {string} spread
 * @property {Finding[]} findings
 * @property {Finding["verdict"]} verdict
 * @property {string} answer
 * @property {string} limits
 * @property {string} codeNote
 * @property {[file: string, name: string][]} code
 * @property {string} nextNote
 * @property {string[]} next
 */

/** @param {string} text */
function prose(text) {
  return text ? text.split(/\n\s*\n/).map((paragraph) => el("p", {}, markup(paragraph))) : [];
}

/**
 * Figures with no text between them stand side by side where there is room.
 * @param {Figure[]} figures
 * @param {Texts} texts
 */
function figureRows(figures, texts) {
  /** @type {HTMLElement[]} */
  const parts = [];
  for (const figure of figures) {
    if (figure.lead || parts.length === 0) parts.push(...prose(figure.lead), el("div", { class: "figures" }));
    const kind = `card of-${figure.picture}${figure.columns.length > 6 ? " wide" : ""}`;
    parts[parts.length - 1].append(el("figure", { class: kind, "data-key": figure.key },
      el("figcaption", {}, markup(figure.title)),
      PICTURES[figure.picture](figure, texts),
      figure.note && el("p", { class: "note" }, markup(figure.note))));
  }
  return parts;
}

/**
 * @param {Finding} finding
 * @param {Texts} texts
 */
function findingItem({ verdict, aside, claim, measured, remark }, texts) {
  return el("li", { class: verdict },
    el("div", { class: "verdict" }, texts.plain(`verdict.${verdict}`),
      aside && el("span", { class: "note" }, ` · ${texts.plain("aside")}`)),
    el("div", { class: "claim" }, markup(claim)),
    el("div", { class: "measured" }, markup(measured), " ", markup(remark)));
}

/**
 * @param {Lesson} lesson
 * @param {Texts} texts
 * @param {boolean} alone  It is the page's only one.
 */
function lessonArticle(lesson, texts, alone) {
  const heading = (/** @type {string} */ key) => el(alone ? "h2" : "h3", {}, texts.plain(`heading.${key}`));
  return el("article", { id: lesson.name },
    el("div", { class: "kicker" }, texts.plain("lesson", { number: lesson.number }),
      !alone && el("a", { href: "#contents" }, texts.plain("contents"))),
    el(alone ? "h1" : "h2", { class: "question" }, markup(lesson.question)),
    lesson.model && el("p", { class: "note model" }, texts.plain("run_on", { model: lesson.model })),
    prose(lesson.idea),
    figureRows(lesson.figures, texts),
    heading("findings"),
    el("p", { class: "note" }, markup(lesson.spread)),
    el("ul", { class: "findings" }, lesson.findings.map((finding) => findingItem(finding, texts))),
    el("div", { class: `card answer ${lesson.verdict}` }, heading("answer"), prose(lesson.answer)),
    heading("limits"), prose(lesson.limits),
    heading("code"), prose(lesson.codeNote),
    el("ul", { class: "code" }, lesson.code.map(([file, name]) =>
      el("li", {}, el("code", {}, file), " → ", el("code", {}, name)))),
    heading("next"), prose(lesson.nextNote),
    lesson.next.map((command) => el("pre", {}, command)));
}

function showLessons() {
  /** @type {{texts: Record<string, string>, lessons: Lesson[]}} */
  const { texts: entries, lessons } = pageData();
  const texts = new Texts(entries), alone = lessons.length === 1;
  const entry = (/** @type {Lesson} */ lesson) =>
    el("li", {}, el("a", { href: `#${lesson.name}` }, markup(lesson.question)));
  document.body.append(el("main", { class: "column" },
    !alone && el("header", { id: "contents" },
      el("h1", {}, texts.plain("title")), texts.paragraphs("welcome"),
      el("nav", { class: "card" }, el("ol", {}, lessons.map(entry)))),
    lessons.map((lesson) => lessonArticle(lesson, texts, alone)),
    el("footer", { class: "note" }, texts.rich("made", { seed: lessons[0].seed }), " ", texts.plain("credit"))));
}

showLessons();
