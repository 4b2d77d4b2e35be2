// A model's attention on one text as it learns, with a slider that goes back in time.
"use strict";

/**
 * @typedef {object} Frame  As apps/explain/time_lapse.h has it.
 * @property {number} step
 * @property {number | null} loss
 * @property {string[]} tokens
 * @property {string[]} written
 * @property {string} output
 * @property {{module: string, heads: number, weights: number[]}[]} maps
 */

class TimeLapse {
  /** @param {Texts} texts */
  constructor(texts) {
    this.texts = texts;
    /** @type {Frame[]} */
    this.frames = [];
    this.chosen = { map: 0, head: 0 };
    this.timer = 0;
    const oninput = () => {
      clearInterval(this.timer);
      this.draw();
    };
    this.slider = el("input", { type: "range", max: 0, value: 0, "aria-label": texts.plain("time"), oninput });
    this.caption = el("span", { class: "moment" });
    this.picture = el("div", { class: "frame-shown" });
    const play = el("button", { class: "play", onclick: () => this.play() }, texts.plain("play"));
    this.element = el("div", { class: "lapse" },
      el("div", { class: "time" }, play, this.slider, this.caption), this.picture);
  }

  /**
   * The slider moves on with them, unless it has been taken back.
   * @param {Frame[]} frames
   */
  add(frames) {
    const follows = this.slider.value === this.slider.max;
    this.frames.push(...frames);
    this.slider.max = String(this.frames.length - 1);
    if (follows) this.slider.value = this.slider.max;
    this.draw();
  }

  play() {
    clearInterval(this.timer);
    if (this.slider.value === this.slider.max) this.slider.value = "0";
    this.draw();
    this.timer = setInterval(() => {
      this.slider.stepUp();
      if (this.slider.value === this.slider.max) clearInterval(this.timer);
      this.draw();
    }, 150);
  }

  /**
   * @param {Frame} frame
   * @param {number} index  Of the map.
   */
  mapOf({ maps, tokens, written }, index) {
    const { module, heads, weights } = maps[index], labels = (/** @type {string[]} */ some) =>
      some.map((token) => token.trim() || "␣");
    const isSecondText = maps.findIndex((map) => map.module === module) < index;
    const rows = labels(module.startsWith("decoder") || isSecondText ? written : tokens);
    const columns = module.includes("cross") ? labels(tokens) : rows;
    const part = module.includes("cross") ? "cross" : /^(en|de)coder/.test(module) ? module.slice(0, 7) : "layer";
    const name = this.texts.plain(`map.${part}`, { layer: (/\d+/.exec(module) || [""])[0] });
    const weight = (/** @type {number} */ head, /** @type {number} */ row, /** @type {number} */ column) =>
      weights[(head * rows.length + row) * columns.length + column] / 100;
    return { name, heads, rows, columns, weight };
  }

  /**
   * @param {Frame} frame
   * @param {number} index
   */
  thumbnails(frame, index) {
    const { name, heads, rows, columns, weight } = this.mapOf(frame, index);
    const thumbnail = (/** @type {number} */ head) => {
      const image = new ImageData(columns.length, rows.length);
      rows.forEach((_, r) => columns.forEach((_, c) =>
        image.data.set([58, 134, 232, 255 * weight(head, r, c) ** 0.6], 4 * (r * columns.length + c))));
      const canvas = el("canvas", { width: columns.length, height: rows.length });
      /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d")).putImageData(image, 0, 0);
      // While frames arrive, a button may be drawn anew between the press and the release.
      const choose = () => {
        this.chosen = { map: index, head };
        this.draw();
      };
      const isChosen = index === this.chosen.map && head === this.chosen.head;
      const title = this.texts.plain("head", { name, head });
      return el("button", { title, "aria-current": isChosen && "true", onpointerdown: choose, onclick: choose },
        canvas);
    };
    return el("div", {}, el("small", {}, name),
      el("div", { class: "heads-now" }, Array.from({ length: heads }, (_, head) => thumbnail(head))));
  }

  /** @param {Frame} frame */
  lossChart(frame) {
    const pointsOf = (/** @type {Frame[]} */ some) =>
      some.flatMap(({ step, loss }) => (loss === null ? [] : [[step, loss]]));
    const points = pointsOf(this.frames);
    return points.length > 0 && drawChart({
      name: this.texts.plain("loss"),
      unit: "plain",
      curves: [{ style: "all", points, radius: 0 }, { style: "now", points: pointsOf([frame]), radius: 5 }],
    });
  }

  draw() {
    const frame = this.frames[this.slider.valueAsNumber], { texts, chosen } = this;
    const { name, rows, columns, weight } = this.mapOf(frame, chosen.map);
    const loss = frame.loss === null ? "" : ` · loss ${formatNumber(frame.loss)}`;
    this.caption.textContent = texts.plain("step", { step: frame.step }) + loss;
    const table = heatMap({
      rows, columns, scale: 1, upright: true,
      value: (r, c) => weight(chosen.head, r, c),
      format: (x) => (x > 0 ? String(Math.round(100 * x)) : "·"),
    });
    this.picture.replaceChildren(
      el("div", {},
        el("small", {}, texts.plain("output")), el("div", { class: "output" }, frame.output),
        el("small", {}, texts.plain("loss")), this.lossChart(frame),
        frame.maps.map((_, index) => this.thumbnails(frame, index))),
      el("div", {},
        el("b", {}, texts.plain("head", { name, head: chosen.head })), el("div", { class: "wide" }, table),
        el("small", {}, texts.plain("reading"))));
  }
}
