// Training a tiny model in the lab, and watching it learn.
"use strict";

class Trainer {
  constructor() {
    const choice = (/** @type {string} */ name, /** @type {(string | number)[]} */ values, chosen = values[0]) =>
      el("select", { id: `train-${name}` }, values.map((value) => el("option", { value, selected: value === chosen },
        typeof value === "string" ? LAB_TEXTS.plain(`train.${name}.${value}`) : String(value))));
    this.fields = {
      kind: choice("kind", ["gpt", "bert", "t5"]),
      data: choice("data", ["toy", "own"]),
      layers: choice("layers", [1, 2, 3, 4], 2),
      heads: choice("heads", [1, 2, 4, 8], 4),
      width: choice("width", [16, 32, 64, 128], 64),
      steps: choice("steps", [100, 300, 1000, 3000, 10000], 1000),
      rate: el("input", { id: "train-rate", placeholder: LAB_TEXTS.plain("train.rate.default") }),
      positions: choice("positions", ["learned", "none"]),
      watch: el("input", { id: "train-watch" }),
    };
    this.text = el("textarea", { id: "train-text", rows: 5, "aria-label": LAB_TEXTS.plain("train.data.own") });
    this.fields.kind.onchange = this.fields.data.onchange = () => this.suggest();
    /** @type {AbortController | undefined} */
    this.running = undefined;
    this.start = el("button", { id: "train", class: "main" });
    this.look = el("button", { id: "look", type: "button", hidden: !CHOICES[TRAINED], onclick: lookInside },
      LAB_TEXTS.plain("train.look"));
    this.status = el("span", { id: "train-status", role: "status" });
    this.place = el("div", { class: "card", hidden: true });
    const onsubmit = (/** @type {SubmitEvent} */ event) => {
      event.preventDefault();
      if (this.running) this.running.abort();
      else this.train();
    };
    const labelled = Object.entries(this.fields).map(([name, field]) =>
      el("label", { class: `for-${name}` }, el("span", { class: "note" }, LAB_TEXTS.plain(`train.${name}`)), field));
    this.element = el("article", { id: "stage", class: "summary training" },
      el("p", { class: "words" }, LAB_TEXTS.rich("train.words")),
      el("form", { onsubmit }, el("div", { class: "fields" }, labelled), this.text,
        el("p", { class: "row" }, this.start, this.look, this.status)),
      this.place);
    this.start.textContent = LAB_TEXTS.plain("train.start");
    this.suggest();
  }

  suggest() {
    const { kind, data, watch } = this.fields, isOwn = data.value === "own";
    this.text.hidden = !isOwn;
    this.text.placeholder = LAB_TEXTS.plain(kind.value === "t5" ? "train.paste_pairs" : "train.paste");
    watch.value = isOwn ? "" : LAB_TEXTS.plain(`train.watch.${kind.value}`);
    watch.placeholder = LAB_TEXTS.plain("train.watch.default");
  }

  /** @param {string} message */
  say(message, isWrong = false) {
    this.status.textContent = message;
    this.status.className = isWrong ? "wrong" : "note";
  }

  request() {
    const { kind, data, layers, heads, width, steps, rate, positions, watch } = this.fields;
    if (rate.value.trim() && !Number.isFinite(typedNumber(rate.value))) throw new Error(LAB_TEXTS.plain("no_number"));
    const typed = data.value === "own" ? this.text.value : "", isPairs = kind.value === "t5";
    const text = isPairs && !typed.includes("\t") ? typed.replace(/ *\| */g, "\t") : typed; // Tab leaves the field
    if (data.value === "own" && (!text.trim() || (isPairs && !text.includes("\t"))))
      throw new Error(this.text.placeholder);
    return {
      kind: kind.value, text, watch: watch.value,
      layers: Number(layers.value), heads: Number(heads.value), width: Number(width.value), steps: Number(steps.value),
      rate: rate.value.trim() ? typedNumber(rate.value) : undefined, positions: positions.value !== "none",
    };
  }

  async train() {
    const running = (this.running = new AbortController()), lapse = new TimeLapse(new Texts(LAB.watchTexts));
    this.start.textContent = LAB_TEXTS.plain("train.stop");
    this.look.hidden = this.place.hidden = true;
    this.say("");
    try {
      await ask("train", this.request(), running.signal, (line) => {
        if (line.frame) {
          lapse.add([line.frame]);
          if (lapse.frames.length === 1) this.start.scrollIntoView();
          return;
        }
        CHOICES[TRAINED] = { name: LAB_TEXTS.plain("train.name"), sentence: line.watch };
        this.fields.watch.placeholder = line.watch;
        const count = formatCount(line.parameters);
        const size = LAB_TEXTS.plain("train.size", { count, rate: formatNumber(line.rate) });
        this.say([size, ...line.warnings].join(" "), line.warnings.length > 0);
        this.place.hidden = false;
        this.place.replaceChildren(lapse.element);
      });
    } catch (error) {
      if (!running.signal.aborted) this.say(/** @type {Error} */ (error).message, true);
    }
    this.running = undefined;
    this.start.textContent = LAB_TEXTS.plain("train.start");
    this.look.hidden = !CHOICES[TRAINED];
    if (SHOWN.asked.model === TRAINED && lapse.frames.length > 0) chooseModel(TRAINED); // its pass is out of date
    else fillFields(SHOWN.asked);
  }
}

function lookInside() {
  chooseModel(TRAINED, { view: "attention" });
}

/** @type {Trainer | undefined} It goes on while other views are shown. */
let trainer;

/** @returns {View} */
function trainView() {
  trainer = trainer || new Trainer();
  return { content: trainer.element };
}
