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
 * @property {[file: string, lines: string][]} code
 * @property {string} nextNote
 * @property {string[]} next
 */

/**
 * Asks for a prediction, and then uncovers what follows.
 * @param {Figure} figure
 * @param {HTMLElement} rest
 * @param {Texts} texts
 */
function predictionCard({ ask, choices, cameTrue }, rest, texts) {
  const outcome = el("p", { class: "outcome", role: "status" });
  const onclick = (/** @type {{currentTarget: HTMLButtonElement}} */ { currentTarget }) => {
    const chosen = buttons.indexOf(currentTarget), choice = cameTrue < 0 ? "" : choices[cameTrue].trim();
    const mark = chosen === cameTrue ? "guessed" : chosen < choices.length ? "missed" : "came_true";
    const key = cameTrue < 0 ? "open" : mark;
    outcome.replaceChildren(...texts.rich(key, { choice }));
    outcome.classList.add(key);
    for (const button of buttons) button.disabled = button !== currentTarget;
    currentTarget.setAttribute("aria-pressed", "true");
    rest.hidden = false;
  };
  const buttons = [...choices, texts.plain("unsure")].map((choice) => el("button", { onclick }, markup(choice.trim())));
  return el("div", { class: "card predict" },
    el("p", {}, el("strong", {}, `${texts.plain("predict")}: `), markup(ask)), el("div", { class: "row" }, buttons),
    outcome);
}

/**
 * Figures with no text between them stand side by side where there is room. All that comes after a question waits for
 * its answer.
 * @param {HTMLElement} article
 * @param {Figure[]} figures
 * @param {Texts} texts
 * @returns {HTMLElement} Where the lesson goes on.
 */
function addFigures(article, figures, texts) {
  let place = article, row = el("div");
  for (const figure of figures) {
    place.append(...prose(figure.lead));
    if (figure.ask) {
      const rest = el("div", { class: "rest", hidden: true });
      place.append(predictionCard(figure, rest, texts), rest);
      place = rest;
    }
    if (place.lastChild !== row) row = place.appendChild(el("div", { class: "figures" }));
    const kind = `card of-${figure.picture}${figure.columns.length > 6 ? " wide" : ""}`;
    row.append(el("figure", { class: kind, "data-key": figure.key },
      el("figcaption", {}, markup(figure.title)),
      PICTURES[figure.picture](figure, texts),
      figure.note && el("p", { class: "note" }, markup(figure.note))));
  }
  return place;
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
  const article = el("article", { id: lesson.name },
    el("div", { class: "kicker" }, texts.plain("lesson", { number: lesson.number }),
      !alone && el("a", { href: "#contents" }, texts.plain("contents"))),
    el(alone ? "h1" : "h2", { class: "question" }, markup(lesson.question)),
    lesson.model && el("p", { class: "note model" }, texts.plain("run_on", { model: lesson.model })),
    prose(lesson.idea));
  furnish(addFigures(article, lesson.figures, texts), {}, [
    heading("findings"),
    el("p", { class: "note" }, markup(lesson.spread)),
    el("ul", { class: "findings" }, lesson.findings.map((finding) => findingItem(finding, texts))),
    el("div", { class: `card answer ${lesson.verdict}` }, heading("answer"), prose(lesson.answer)),
    heading("limits"), prose(lesson.limits),
    heading("code"), prose(lesson.codeNote),
    lesson.code.flatMap(([file, lines]) => [el("code", { class: "note" }, file), el("pre", { class: "code" }, lines)]),
    heading("next"), prose(lesson.nextNote),
    lesson.next.map((command) => el("pre", {}, command)),
  ]);
  return article;
}

function showLessons() {
  /** @type {{texts: Record<string, string>, lessons: Lesson[], following: {name: string, question: string} | null}} */
  const { texts: entries, lessons, following } = pageData();
  const texts = new Texts(entries), alone = lessons.length === 1;
  const entry = (/** @type {Lesson} */ lesson) =>
    el("li", {}, el("a", { href: `#${lesson.name}` }, markup(lesson.question)));
  const uncover = () => document.querySelectorAll(".rest").forEach((rest) => rest.removeAttribute("hidden"));
  document.body.append(el("main", { class: "column" },
    !alone && el("header", { id: "contents" },
      el("h1", {}, texts.plain("title")), texts.paragraphs("welcome"),
      el("nav", { class: "card" }, el("ol", {}, lessons.map(entry))),
      el("p", { class: "following" }, el("button", { id: "uncover", onclick: uncover }, texts.plain("uncover")))),
    lessons.map((lesson) => lessonArticle(lesson, texts, alone)),
    following && el("p", { class: "following" },
      el("a", { href: following.name }, `${texts.plain("following.link")} → ${following.question}`)),
    el("footer", { class: "note" }, texts.rich("made", { seed: lessons[0].seed }), " ", texts.plain("credit"))));
}

showLessons();
