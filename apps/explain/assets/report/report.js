// Draws the charts and the time-lapse that apps/report/page.cpp has left room for.
"use strict";

/** @type {{charts: Record<string, Chart>, watch?: {texts: Record<string, string>, frames: Frame[]}}} */
const REPORT = pageData();
const placeFor = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));

for (const [id, chart] of Object.entries(REPORT.charts)) placeFor(id).append(drawChart(chart));
if (REPORT.watch) {
  const lapse = new TimeLapse(new Texts(REPORT.watch.texts));
  lapse.add(REPORT.watch.frames);
  placeFor("watch").append(lapse.element);
}
