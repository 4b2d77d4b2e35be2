"""`heed step`, through a pipe and through a terminal."""

import json
import math
import re
import subprocess
import unicodedata
from pathlib import Path

import pexpect
import pytest

EXAMPLES = ["product", "reuse", "neuron", "softmax", "attention", "layer"]
PROMPT = "(step) "
NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?"
UP, LEFT, BACKSPACE = "\x1b[A", "\x1b[D", "\x7f"


def replies(heed, *args, commands):
    """What each command printed, with its errors."""
    with heed.start("step", *args, stderr=subprocess.STDOUT) as process:
        output, _ = process.communicate("".join(f"{line}\n" for line in [*commands, "quit"]).encode())
    assert process.returncode == 0, output
    parts = output.decode().split(PROMPT)[1:-1]
    assert len(parts) == len(commands)
    return [part.split("\n", 1)[1].strip("\n") for part in parts]


def flat(text):
    return " ".join(text.split())


def last_number(text):
    return float(re.findall(NUMBER, text)[-1])


def cells(line):
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line)


def test_the_first_example_shows_its_arithmetic(heed):
    first, second, end = replies(heed, commands=["", "next", "n"])
    assert "loss = product + c = (-6) + 10 = 4" in first
    assert "da = dproduct * b = 1 * (-3) = -3" in second
    assert re.findall(r"(?m)^ +([abc]) +(\S+) +(\S+)$", end) == [("a", "2", "-3"), ("b", "-3", "2"), ("c", "10", "1")]


def test_alone_it_lists_the_examples_and_runs_the_first_to_its_update(heed):
    output = heed("step").stdout
    assert ", ".join(EXAMPLES) in flat(output)
    assert "w = 2 - 0.02 * (-3) = 2.06" in output
    assert "the loss fell from 4 to" in output
    assert "\x1b" not in output


def test_a_gradient_is_what_it_was_at_the_step(heed):
    # loss = (a + b) * a, with a = 3 and b = 2: the product gives a 5, and the sum 3 more.
    shown = replies(heed, "reuse", commands=["n", "grad a", "n", "grad a", "back", "grad a", "grad b", "b", "grad a"])
    assert "gradient of a = 5\n" in shown[1]
    assert "da = 5 + 3 = 8" in shown[2]
    assert shown[3] == "gradient of a = 8"
    assert (shown[4], shown[5]) == (shown[0], shown[1])
    assert "has not reached b" in shown[6]
    assert "has not reached a" in shown[8]


@pytest.mark.parametrize("example", EXAMPLES)
def test_each_worked_sum_comes_to_what_the_engine_gave(heed, example):
    count = len(heed.json_lines("step", example)) - 1
    shown = replies(heed, example, commands=["digits 9", *["step"] * count])
    worked = re.findall(rf"= ([-+*/^()\de. ]*[-+*/^] ?[-+*/^()\de. ]+) = ({NUMBER})", flat(" ".join(shown)))
    assert worked
    for arithmetic, result in worked:
        value = eval(arithmetic.replace("e^", f"{math.e}^").replace("^", "**"))
        assert value == pytest.approx(float(result), rel=1e-4, abs=1e-6), arithmetic


@pytest.mark.parametrize("example", EXAMPLES)
def test_each_step_agrees_with_a_finite_difference(heed, example):
    count = len(heed.json_lines("step", example)) - 1
    for reply in replies(heed, example, commands=["step", "check"] * count)[1::2]:
        measured, engine = (last_number(line) for line in reply.splitlines() if line.startswith("  "))
        assert engine == pytest.approx(measured, rel=1e-3, abs=1e-6), reply
        assert "differ" not in reply


@pytest.mark.parametrize(("language", "words"), [("en", "Rotary positions pair"), ("vi", "phép xoay (RoPE)")])
def test_each_step_of_rotary_positions_has_words_of_its_own_and_the_right_gradient(heed, language, words):
    llama = Path(__file__).resolve().parents[1] / "fixtures/llama"
    shown = replies(heed, llama, "abc", "--lang", language, commands=["to key_rotary", "check", *["next", "check"] * 4])
    assert words in flat(shown[0])
    operations = [re.search(r": (\w+) \w+ layers.1.attention.key_rotary\n", step)[1] for step in shown[::2]]
    assert operations == ["add", "multiply", "multiply", "concat", "negate"]
    assert "(-v, u) sin" in flat(shown[2])
    assert "(u, v) cos" in flat(shown[4])
    for reply in shown[1::2]:
        measured, engine = (last_number(line) for line in reply.splitlines() if line.startswith("  "))
        assert engine == pytest.approx(measured, rel=1e-3)


@pytest.mark.parametrize("language", ["en", "vi"])
@pytest.mark.parametrize("example", EXAMPLES)
def test_enter_alone_leads_to_a_lower_loss_within_the_width(heed, example, language):
    shown = heed("step", example, "--lang", language, stdin="help\nwhere\nlist\nparams\n" + "\n" * 60)
    assert shown.stderr == ""
    falls = r"loss fell from (\S+) to (\S+)\. " if language == "en" else r"loss giảm từ (\S+) xuống (\S+)\. "
    before, after = re.search(falls, flat(shown.stdout)).groups()
    assert float(after) < float(before)
    assert not re.search(r"\{\w+\}", shown.stdout)
    assert max(map(cells, shown.stdout.splitlines())) < 80


@pytest.mark.parametrize("language", ["en", "vi"])
@pytest.mark.parametrize("example", EXAMPLES)
def test_every_screen_fits_80_by_24(heed, example, language):
    count = len(heed.json_lines("step", example)) - 1
    commands = [
        *[""] * (count + 2),
        "to start",
        *["step"] * count,
        "to softmax",
        "help",
        "where",
        "list",
        "adam",
        "end",
    ]
    screens = heed("step", example, "--lang", language, stdin="\n".join([*commands, "quit"])).stdout.split(PROMPT)
    for index, screen in enumerate(screens):
        lines = screen.splitlines()[2 * bool(index) :]  # less the echo of the command
        assert len(lines) < 24, screen
        assert max(map(cells, lines), default=0) < 80, screen


def test_attention_is_told_in_q_k_and_v_and_names_the_winner(heed):
    mixed, weights, scores, values = replies(heed, "attention", commands=["to mixed", "next", "to scores", "print V"])
    assert "dA = dZ V^T, dV = A^T dZ" in mixed
    assert '"chase" attends most to "cats", with a weight of 0.576' in weights
    assert "S = Q K^T" in scores
    assert re.search(r"2:mice +0 +2$", values)
    assert 'the model chooses "cats"' in replies(heed, "softmax", commands=["to log_softmax"])[0]


def changes_in(reply):
    return [float(number) for number in re.findall(r"Change in loss, [a-z ]+ (\S+)", reply)]


def test_a_changed_number_is_set_beside_the_gradients_forecast(heed):
    # loss = (a + b) * a, with a = 3 and b = 2, so da = 8 and dtotal = 3.
    shown = replies(heed, "reuse", commands=["set a 4", "undo", "set total = 7", "set a 4", "print loss", "undo"])
    assert changes_in(shown[0]) == [8, 24 - 15]
    assert changes_in(shown[2]) == [6, 6]
    assert last_number(shown[4]) == (4 + 2 + 2) * 4
    assert last_number(shown[1]) == last_number(shown[5]) == 15


def test_a_head_and_the_mask_go_off_and_the_gradients_stay_right(heed):
    head, weight = replies(heed, "attention", commands=["off 0", "print loss"])
    assert last_number(weight) == 4  # the result is [0, 0]
    assert changes_in(head)[0] != 0
    commands = ["off mask", "off 1", "set Q[cat, 0] 2", "print weights[0, the, on]", "print weights[1, on, the]"]
    checks = [f"check {name}" for name in ("query.weight", "Q", "weights", "tokens.weight")]
    mask, _, _, future, silent, *checked = replies(heed, "layer", commands=commands + checks)
    assert changes_in(mask)[0] == 0 != changes_in(mask)[1]
    assert last_number(future) > 0 == last_number(silent)
    assert all("They agree" in reply for reply in checked)


def test_adam_carries_its_moments_on(heed):
    shown = replies(heed, "product", commands=["rate 0.5", "adam b", "adam"])
    a, b, m, v = 2.0, -3.0, {"a": 0, "b": 0}, {"a": 0, "b": 0}
    for t, reply in enumerate(shown[1:], 1):
        gradients, steps = {"a": b, "b": a}, {}
        for name, g in gradients.items():
            m[name], v[name] = 0.9 * m[name] + 0.1 * g, 0.999 * v[name] + 0.001 * g * g
            steps[name] = 0.5 * m[name] / (1 - 0.9**t) / math.sqrt(v[name] / (1 - 0.999**t))
        a, b = a - steps["a"], b - steps["b"]
        lines = re.findall(r"(?m)^    (\w+) = (.*(?:\n    =.*)?)", reply)
        results = {name: last_number(line) for name, line in lines}
        expected = {"g": gradients["b"], "m": m["b"], "v": v["b"], "step": steps["b"], "w": b}
        assert {name: results[name] for name in expected} == pytest.approx(expected, rel=1e-3)
        assert float(re.search(r" to (\S+)\.\n", reply)[1]) == pytest.approx(a * b + 10 - 0.5 * t, rel=1e-4)


def test_a_rate_is_the_one_that_was_typed_and_outlasts_undo(heed):
    shown = replies(heed, "neuron", commands=["adam", "rate", "rate 0.25", "undo", "rate"])
    assert "No learning rate is set" in shown[1] and "is 0.25" in shown[4]


def test_it_says_so_when_the_loss_does_not_fall(heed):
    assert "the loss did not fall" in flat(replies(heed, "layer", commands=["rate 50", "adam"])[1])


def test_the_examples_learn_what_their_hints_promise(heed):
    assert last_number(replies(heed, "attention", commands=["adam 30", "print weights[0, chase, mice]"])[1]) > 0.5
    assert last_number(replies(heed, "layer", commands=["adam 200", "print loss"])[1]) < 0.1


def test_moving_by_names(heed, char_model):
    commands = ["to softmax", "to softmax", "to layers.1 softmax", "to layers.0", "over layers.0", "to 1", "over"]
    headings = [
        re.search(r"Step \d+ of \d+: (.*)", reply)[1] for reply in replies(heed, char_model, "time", commands=commands)
    ]
    assert headings == [
        "softmax in layers.1.attention",
        "softmax in layers.0.attention",
        "softmax in layers.1.attention",
        "add in layers.0.transform",
        "add in positions",
        "divide in loss",
        "matmul in tokens",
    ]


def test_next_passes_over_reshapes_and_back_retraces_it(heed):
    shown = replies(heed, "attention", commands=["to 4", "next", "back", "step", "to 4", "next 2", "back 2"])
    assert "reshape, pack, transpose" in flat(shown[1])
    assert "Step 8 of 22: matmul" in shown[1]
    assert "Step 5 of 22: reshape" in shown[3]
    assert "Step 9 of 22: softmax" in shown[5]
    assert shown[0] == shown[2] == shown[6]


@pytest.mark.parametrize(
    ("mistake", "hint"),
    [
        ("nxet", "`next`?"),
        ("to sofmax", "`softmax`?"),
        ("print wieghts", "`weights`?"),
        ("over atention", "`attention`?"),
        ("next two", "whole number"),
        ("back -1", "whole number"),
        ("to 99", "from 1 to 22"),
        ("print y[0, dogs]", "from 0 to 2"),
        ("print y[0, 0, 0, 0, 0]", "more positions"),
        ("print y[0, 2:1]", "empty"),
        ("print y[0", "ends with ]"),
        ("rate 0;1", "such as 0.001"),
        ("rate nan", "such as 0.001"),
        ("adam y", "no parameter"),
        ("set y 1", "changes one number"),
        ("set y[0, 0, 0]", "`set a 3`"),
        ("set y[0, 0, 0] nan", "`set a 3`"),
        ("set y[0, 0, 0] 1e30", "expected a number"),
        ("set dy[0, 0, 0] 1", "follows from the values"),
        ("off 1", "from 0 to 0"),
        ("off mask", "no mask hides"),
        ("graph notes.txt", ".dot"),
        ("graph no/such/folder.dot", "no/such/folder.dot"),
        ("print \x1b[2J", "ends with ]"),
        pytest.param("next " + "1" * 2000, "1000 bytes", id="long"),
    ],
)
def test_a_mistake_loses_nothing(heed, mistake, hint):
    before, error, after = replies(heed, "attention", commands=["to softmax", mistake, "show"])
    assert hint in flat(error)
    assert after == before


def test_commands_as_windows_saves_them(heed):
    done = heed("step", "reuse", stdin="\ufeffNext\r\n# a comment\r\n  grad \t a \r\n".encode() + b"\xff\r\nquit")
    assert "gradient of a = 5\n" in done.stdout
    assert "UTF-8" in done.stderr.upper()


@pytest.mark.parametrize(("encoding", "flags"), [("utf-16", ()), ("utf-16le", ("--encoding", "utf-16le"))])
def test_commands_in_utf_16_give_the_same_dialogue(heed, encoding, flags):
    commands, args = "to softmax\nprint weights[0, đuổi]\nquit\nnext\n", ("step", "attention", "--lang", "vi")
    done = heed(*args, *flags, stdin=commands.replace("\n", "\r\n").encode(encoding))
    assert (done.stdout, done.stderr) == (heed(*args, stdin=commands).stdout, "")


def test_the_warning_names_the_targets_unknown_characters_and_not_a_masks(heed, tmp_path):
    size = ("--layers", 1, "--heads", 1, "--width", 8, "--tokenizer", "char", "--steps", 1)
    heed("train", "bert", "toy:sentences", "--out", tmp_path / "bert", *size)
    done = heed("step", tmp_path / "bert", "a[MASK]ệ[SEP]<mask>", "--target", "tơ", stdin="quit")
    assert done.stderr.endswith('read as unknown: "ệ" "ơ"\n')


def test_where_explains_the_names_of_a_layers_parts(heed):
    assert "`attend` is the norm" in flat(replies(heed, "layer", commands=["where"])[0])
    assert "attend" not in replies(heed, "attention", commands=["where"])[0]


def test_of_many_logits_the_highest_are_shown(heed, char_model):
    (shown,) = replies(heed, char_model, "time fl", commands=["print logits[4]"])
    assert re.search(r"of \d+ columns.*\n.*\d:f\b", shown)


def test_rows_line_up_under_wide_and_accented_tokens(heed, tmp_path):
    (tmp_path / "text.txt").write_text("漢ệ字 a\n" * 50, encoding="utf-8")
    size = ("--layers", 1, "--heads", 1, "--width", 8, "--context", 8, "--tokenizer", "char", "--steps", 1)
    heed("train", "gpt", tmp_path / "text.txt", "--out", tmp_path / "model", *size)
    decomposed = unicodedata.normalize("NFD", "print weights[0, ệ, 漢]")
    table, one = replies(heed, tmp_path / "model", "漢ệ字 a", commands=["print weights", decomposed])
    heading, *rows = table.splitlines()[-6:]
    assert heading.split() == [row.split()[0] for row in rows] == ["0:漢", "1:ệ", "2:字", "3:␣", "4:a"]
    assert {cells(row) for row in rows} == {cells(heading)}
    assert last_number(one) == pytest.approx(float(rows[1].split()[1]), rel=1e-2)


def test_json_has_every_step_once_whatever_the_commands(heed, char_model):
    *steps, last = plain = heed.json_lines("step", char_model, "time flies")
    assert [step["step"] for step in steps] == list(range(1, len(steps) + 1))
    assert {"reshape", "softmax", "lookup"} <= {step["op"] for step in steps}
    assert (steps[0]["module"], steps[0]["grad_norm"]) == ("loss", 1)
    assert last["loss"] > 0
    assert last["parameters"]["transformer.h.1.attn.c_attn.weight"] > 0
    assert (
        heed.json_lines("step", char_model, "time flies", stdin="n 9\nb 4\ncheck tokens.weight\nover\nx\nq\n") == plain
    )
    assert heed.json_lines("step", char_model, "time flies", stdin="adam\n")[-1]["loss"] < last["loss"]


def test_the_end_of_input_does_not_flood_and_leaves_the_model_alone(heed, char_model):
    weights = (char_model / "model.safetensors").read_bytes()
    output = heed("step", char_model, "an arrow flies").stdout
    assert "loss fell" in flat(output)
    assert len(output.splitlines()) < 100
    assert (char_model / "model.safetensors").read_bytes() == weights


def test_dot_reads_the_graph_and_a_token_stays_text(heed, byte_model, tmp_path):
    text = '"\\N&lt;}'
    replies(heed, byte_model, text, commands=["to softmax", f"graph {tmp_path}/a graph.dot"])
    drawn = subprocess.run(["dot", "-Tjson", tmp_path / "a graph.dot"], capture_output=True, check=True)
    graph = json.loads(drawn.stdout)
    (title,) = [part["text"] for part in graph["_ldraw_"] if "text" in part]
    assert title.split(" · ") == heed.json("tokenize", byte_model, text)["tokens"]
    labels = [item["label"].split("\\n")[0] for item in graph["objects"]]
    assert (labels.count("softmax"), labels.count("attention"), labels.count("layers.1")) == (2, 2, 1)


def test_bad_usage(heed, char_model):
    assert "product, reuse" in heed.error("step", "nueron", status=2)
    assert "TEXT" in heed.error("step", char_model, status=2)
    assert "--target" in heed.error("step", "neuron", "--target", "x", status=2)


class Terminal:
    def __init__(self, heed, *args, prompt=PROMPT, columns=100, **env):
        env = {name: value for name, value in heed.env.items() if name != "NO_COLOR"} | {"TERM": "xterm"} | env
        options = {"env": env, "encoding": "utf-8", "dimensions": (40, columns), "timeout": 60}
        self.child, self.prompt = pexpect.spawn(str(heed.binary), list(map(str, args)), **options), prompt
        self.greeting = self.type("")

    def type(self, keys):
        """What is shown up to the next prompt, once that waits for keys."""
        self.child.send(keys)
        self.child.expect_exact("\n" + self.prompt)
        assert self.child.waitnoecho()
        return self.child.before.replace("\r", "")

    def status_after(self, keys):
        self.child.send(keys)
        self.child.expect(pexpect.EOF)
        return self.child.wait()


def test_a_terminal_steps_both_ways_with_history_and_editing(heed):
    terminal = Terminal(heed, "step", "attention", NO_COLOR="1")
    assert "Step 1 of 22" in terminal.type("\r")
    assert "Step 3 of 22" in terminal.type("next 2\r")
    assert "Step 8 of 22" in terminal.type(UP + "\r")
    assert "Step 4 of 22" in terminal.type("bck" + LEFT * 2 + "a\r")
    assert "Step 9 of 22: softmax" in terminal.type("to softm\t\r")
    norm = float(re.search(r"norm (\S+)", terminal.type("grad y\r"))[1])
    assert norm == pytest.approx(heed.json_lines("step", "attention")[8]["grad_norm"], rel=1e-4)
    assert "Step 8 of 22" in terminal.type(UP * 3 + "\r")
    assert terminal.status_after("\x04") == 0
    assert "loss fell" in terminal.child.before


def test_a_terminal_takes_vietnamese_in_any_locale(heed):
    terminal = Terminal(heed, "step", "attention", "--lang", "vi", NO_COLOR="1", LC_ALL="C")
    assert "value[2:chuột, 1] = 2" in terminal.type("print value[chuộệ" + BACKSPACE + "t, 1]\r")
    assert terminal.status_after("quit\r") == 0


def test_ctrl_c_clears_the_line_and_keeps_the_position(heed):
    terminal = Terminal(heed, "step", "neuron", NO_COLOR="1")
    terminal.type("next 3\r")
    terminal.child.send("quit")
    terminal.child.expect_exact("quit")
    terminal.type("\x03")
    assert "Step 4 of 7" in terminal.type("\r")
    assert terminal.status_after("q\r") == 0


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)])
def test_a_terminal_gets_colour_unless_it_declines_and_its_own_width(heed, env, coloured):
    terminal = Terminal(heed, "step", "layer", columns=60, **env)
    shown = terminal.type("to scores\r")
    assert ("\x1b[1m" in shown) == coloured
    assert 50 < max(map(cells, re.sub(r"\x1b\[\d*m", "", shown).splitlines())) < 60
    assert terminal.status_after("q\r") == 0


def test_the_prompt_for_texts_has_history_too(heed, byte_model):
    terminal = Terminal(heed, "tokenize", byte_model, "--json", prompt="> ")
    assert '"tokens": ["a", "b"]' in terminal.type("ab\r")
    assert '"tokens": ["a", "c", "b"]' in terminal.type(UP + LEFT + "c\r")
    assert terminal.status_after("\x03") == 130
