// Curves on a grid. The SVG stretches to any width, while its text and its dots keep their size.
"use strict";

/**
 * @typedef {object} Curve
 * @property {string} style  A CSS class, which gives it a colour.
 * @property {number[][]} points  Each is [x, y], or [x, y, low, high] for a band around the line.
 * @property {string[]} [titles]  Of the dots, under the pointer. Default: the step and the value.
 * @property {number} [radius]  Of the dots.
 *
 * @typedef {object} Chart
 * @property {string} name
 * @property {Curve[]} curves
 * @property {string[]} [columns]  Names for x = 0, 1 and so on. Without them, x counts steps.
 * @property {"plain" | "share" | "magnitude"} [unit]  The first two keep 0 in view; the last is logarithmic.
 */

const MOST_DOTS = 30; // a curve of more points is a line alone

/**
 * 1, 2 or 5 times a power of ten, so that there are up to five gaps.
 * @param {number} span
 */
function roundGap(span) {
  const least = span / 5, power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) || 10);
}

/**
 * The labels of round numbers that span the values, and the height from 0 to 1 of a value.
 * @param {number[]} values
 * @param {Chart["unit"]} unit
 */
function verticalAxis(values, unit) {
  const logarithmic = unit === "magnitude";
  const scaled = logarithmic ? values.filter((y) => y > 0).map(Math.log10) : unit ? [0, ...values] : values;
  let low = Math.min(...scaled), high = Math.max(...scaled);
  if (!(high - low > 0.01 * Math.abs(high))) [low, high] = high > 0 ? [0, high] : high > -Infinity ? [high, 1] : [0, 1];
  const gap = Math.max(roundGap(high - low), Number(logarithmic));
  const first = Math.floor(low / gap), count = Math.max(1, Math.ceil(high / gap - 1e-4) - first);
  const label = (/** @type {number} */ y) => {
    if (logarithmic) return Math.abs(y) > 6 ? `1e${y}` : (10 ** y).toFixed(Math.max(0, -y));
    if (Math.abs(y) >= 1e6) return y.toExponential(1);
    return unit === "share" ? `${Number((100 * y).toPrecision(4))}%` : String(Number(y.toPrecision(4)));
  };
  return {
    labels: Array.from({ length: count + 1 }, (_, i) => label((first + i) * gap).replace(/-/g, "−")),
    height: (/** @type {number} */ y) => Math.max(0, ((logarithmic ? Math.log10(y) : y) / gap - first) / count),
  };
}

/** @param {Chart} chart */
function drawChart({ name, curves, columns, unit }) {
  const all = curves.flatMap(({ points }) => points), last = Math.max(1, ...all.map(([at]) => at));
  const { labels, height } = verticalAxis(all.flatMap((point) => point.slice(1)), unit);
  const x = (/** @type {number} */ at) => ((100 * at) / last).toFixed(2);
  const y = (/** @type {number} */ value) => (100 - 100 * height(value)).toFixed(2);

  const levels = labels.flatMap((label, i) => {
    const at = `${100 - (100 * i) / (labels.length - 1)}%`;
    return [svg("line", { x2: "100%", y1: at, y2: at }), svg("text", { class: "y", x: -8, y: at }, label)];
  });
  const gap = columns ? Math.ceil(columns.join("").length / 28) : Math.max(1, Math.round(roundGap(last)));
  const ticks = Array.from({ length: Math.floor(last / gap) + 1 }, (_, i) =>
    svg("text", { x: `${x(i * gap)}%`, y: "100%", dy: 20 }, columns ? columns[i * gap] : formatCount(i * gap)));
  const draw = (/** @type {Curve} */ { style, points, titles, radius = 3 }) => {
    const corners = (/** @type {number} */ i) => points.filter((p) => i < p.length).map((p) => `${x(p[0])},${y(p[i])}`);
    return svg("g", { class: style },
      svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
        svg("polygon", { points: [...corners(2), ...corners(3).reverse()].join(" ") }),
        svg("polyline", { points: corners(1).join(" ") })),
      points.length <= MOST_DOTS && points.map(([at, value], i) =>
        svg("circle", { cx: `${x(at)}%`, cy: `${y(value)}%`, r: radius },
          svg("title", { class: "value" }, titles ? titles[i] : `${at}: ${formatNumber(value, 4)}`))));
  };
  const style = `padding-left: ${Math.max(51, 12 + 7 * Math.max(...labels.map((label) => label.length)))}px`;
  return el("div", { class: "curves", style },
    svg("svg", { role: "img", "aria-label": name }, levels, ticks, curves.map(draw)));
}
