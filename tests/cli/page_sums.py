"""Checks the arithmetic that a page of `heed explain` holds, and that it writes out."""

import math
import re

import pytest


def number(text):
    return float(text.strip("()").replace("−", "-").replace("∞", "inf"))


# Works out every number that the page holds from its operands. Gives their count, and those that differ.
CHECK_EVERY_NUMBER = """
const matrices = new Set(NODES.flatMap((node) => [node.value, node.gradient, ...node.passed]));
const wrong = [];
let count = 0;
for (const matrix of matrices) {
  if (matrix.stored < 0 || matrix === LOSS.gradient || matrix === LOSS.parts[1]?.gradient) continue;
  if (!matrix.isGradient && ["parameter", "constant"].includes(matrix.node.op)) continue;
  for (const head of range(0, matrix.node.heads || 1)) {
    const scale = colourScaleOf(matrix.numbers(head));
    for (const row of range(0, matrix.rows.length)) for (const column of range(0, matrix.columns.length)) {
      const cell = matrix.at(row, column, head), { series, terms = [], finish, note } = workingOf(cell);
      const values = [...(series ? series.terms : []), ...terms].map((term) => term.value);
      const sum = note === "working.masked" ? -Infinity : sumOf(values), ours = finish ? finish.of(sum) : sum;
      const allowed = 1e-4 * scale + 1e-5 * (finish ? Math.abs(ours) : 0) + 1e-5 * cancelled(values, finish, sum);
      count++;
      if (ours !== cell.value && !(Math.abs(ours - cell.value) <= allowed))
        wrong.push([matrix.node.path, matrix.symbol, head, row, column, ours, cell.value].join(" "));
    }
  }
}
function cancelled(values, finish, sum) {
  const size = sumOf(values.map(Math.abs));
  return finish ? Math.abs(finish.of(sum + size) - finish.of(sum)) : size;
}
return [count, wrong.slice(0, 10)];
"""


# Takes every step but those whose module matches; points at a number in each panel; reads the inspector.
READ_EVERY_STAGE = """
const read = [], text = (within, selector) => (within.querySelector(selector) || {}).textContent || "";
for (let step = 1; step < LAST_STEP; step++) {
  if (RegExp(arguments[0]).test(STAGES[Math.min(step, LAST_STEP - step) - 1].id)) continue;
  go({ step, head: step % 2 });
  for (const panel of document.querySelectorAll(".panel")) {
    const cells = panel.querySelectorAll("td"), cell = cells[(7 * step) % cells.length];
    cell.dispatchEvent(new PointerEvent("pointermove"));
    read.push({
      where: `${stage.dataset.stage} ${panel.dataset.symbol}`, cell: cell.textContent, unit: text(panel, ".unit sup"),
      result: text(inspector, ".result"), finish: text(inspector, ".finish"), sum: text(inspector, ".sum"),
      terms: [...inspector.querySelectorAll(".term")].map((term) =>
        [term.matches(".folded, .omitted") ? "" : text(term, ".expression"), text(term, ".amount")]),
    });
  }
  if (/[{}~^]|undefined|NaN/.test(stage.textContent.replace(/\\{0, −∞\\}/g, ""))) throw new Error(stage.textContent);
  if (stage.scrollWidth > stage.clientWidth) throw new Error(`${stage.dataset.stage} is too wide`);
}
return read;
"""
FUNCTIONS = {
    "exp": math.exp,
    "ln": math.log,
    "sqrt": math.sqrt,
    "tanh": math.tanh,
    "ReLU": lambda x: max(x, 0),
    "SiLU": lambda x: x / (1 + math.exp(-x)),
    "GELU": lambda x: x * (1 + math.erf(x / math.sqrt(2))) / 2,
}
FUNCTIONS |= {f"{name}_slope": lambda x, f=f: (f(x + 1e-9) - f(x - 1e-9)) / 2e-9 for name, f in FUNCTIONS.items()}


def assert_written_equal(expression, result, where):
    """As far as three digits can tell."""
    code = expression.translate(str.maketrans({"−": "-", "×": "*", "÷": "/", "²": "**2", "√": "sqrt", "′": "_slope"}))
    pieces = re.split(r"(?<![*\d])(\d[\d.]*(?:e-?\d+)?)", code.replace("∞", "inf"))

    def value(nudged=None):
        text = "".join(f"({piece}*1.005)" if i == nudged else piece for i, piece in enumerate(pieces))
        return eval(text, FUNCTIONS | {"inf": math.inf})

    if value() != number(result):
        slack = sum(abs(value(i) - value()) for i in range(1, len(pieces), 2))
        assert number(result) == pytest.approx(value(), abs=2 * slack + 0.01 * abs(value()) + 1e-6), (where, expression)


def assert_every_sum_adds_up(browser, left_out="layers.1"):
    readings = browser.execute_script(READ_EVERY_STAGE, left_out)
    for each in readings:
        where, unit = each["where"], 10 ** number(each["unit"] or "0")
        last_digit = 10 ** -len(each["cell"].partition(".")[2])
        assert number(each["cell"]) == pytest.approx(number(each["result"]) / unit, abs=0.6 * last_digit, rel=1e-3), (
            where
        )
        for expression, amount in each["terms"]:
            assert_written_equal(expression or amount, amount, where)
        if each["terms"]:
            added = " + ".join(f"({amount})" for _, amount in each["terms"])
            assert_written_equal(added, each["sum"] or each["result"], where)
        if each["finish"]:
            assert_written_equal(each["finish"], each["result"], where)
    assert sum(len(each["terms"]) > 1 for each in readings) > 15
