"""`heed exercise`: each solution passes, and the blank and typical mistakes do not."""

import re
import subprocess

import pytest
from conftest import ROOT

ROW = "-1, Axis::keep"
SCORES = "matmul(q, transpose(k)) / std::sqrt(d_k)"
# What goes into each gap.
SOLUTIONS = {
    "product": ["dy * b", "dy * a"],
    "softmax": [f"exp(x - max(x, {ROW}))", f"sum(powers, {ROW})"],
    "matmul": ["matmul(dy, transpose(b))", "matmul(transpose(a), dy)"],
    "softmax-gradient": [f"sum(y * dy, {ROW})", "y * (dy - average)"],
    "attention": [SCORES, "softmax(masked)", "matmul(weights, v)"],
    "causal-mask": ["where(key <= query, 0, -INFINITY)"],
    "layer-norm": [
        f"x - mean(x, {ROW})",
        f"sqrt(mean(square(centered), {ROW}) + epsilon)",
        "centered / deviation * gain + bias",
    ],
    "gpt": ["x + attention(first_norm(x))", "gathered + feed_forward(second_norm(gathered))"],
}
# The exercise, the gap, what is typed into it, and what the check must say.
MISTAKES = [
    ("product", 0, "dy * a + 1", "by how much does y grow"),
    ("product", 0, "dy * b +", "product.cpp:"),
    ("softmax", 0, "exp(x)", "e^1000 is infinite"),
    ("softmax", 1, "sum(powers)", "over the whole table"),
    ("softmax", 1, "sum(powers, -1)", "without Axis::keep"),
    ("matmul", 1, "matmul(dy, transpose(a))", "the order of a matrix product"),
    ("matmul", 1, "matmul(reshape(a, {1, 4}), dy)", "It stopped with: matmul"),
    ("softmax-gradient", 1, "y * (1 - y) * dy", "moves all the others too"),
    ("softmax-gradient", 0, f"sum(dy, {ROW})", "weighted by y"),
    ("attention", 0, "matmul(q, transpose(k))", "not divided by the root"),
    ("attention", 0, "matmul(q, transpose(k)) / d_k", "and not by its root"),
    ("attention", 1, "softmax(scores)", "not from `masked`"),
    ("causal-mask", 0, "where(key < query, 0, -INFINITY)", "from itself"),
    ("causal-mask", 0, "where(key >= query, 0, -1e9)", "hides the past"),
    ("causal-mask", 0, "key <= query", "added to the scores"),
    ("layer-norm", 1, f"mean(square(centered), {ROW}) + epsilon", "divides by the variance"),
    ("layer-norm", 1, f"sqrt(mean(square(centered), {ROW}))", "no epsilon"),
    ("gpt", 1, "gathered + feed_forward(second_norm(x))", "misses what attention has gathered"),
]


def filled(blank, answers):
    answers = iter(answers)
    return re.sub(r"= gap\(\)", lambda _: f"= {next(answers)}", blank)


@pytest.fixture(scope="module")
def blanks(heed, tmp_path_factory):
    """Each file as the command first writes it, when it must fail."""
    folder, written = tmp_path_factory.mktemp("exercises"), {}
    for name, answers in SOLUTIONS.items():
        assert heed.json("exercise", name, cwd=folder)["passed"] is False
        done = heed("exercise", name, cwd=folder, status=1)
        assert done.stdout == f"{name}.cpp still has a gap() to fill.\n"
        written[name] = (folder / f"{name}.cpp").read_text()
        (folder / f"{name}.cpp").write_text(filled(written[name], answers))
    return written


@pytest.fixture
def solved(blanks, tmp_path):
    for name, blank in blanks.items():
        (tmp_path / f"{name}.cpp").write_text(filled(blank, SOLUTIONS[name]))
    return tmp_path


def test_they_are_listed(heed):
    assert [row["name"] for row in heed.json_lines("exercise")] == list(SOLUTIONS)


@pytest.mark.parametrize("name", list(SOLUTIONS)[:-1])
def test_the_solution_passes_and_is_left_as_it_is(heed, solved, name):
    before = {file: file.read_bytes() for file in solved.iterdir()}
    assert heed.json("exercise", name, cwd=solved) == {"name": name, "file": f"{name}.cpp", "passed": True}
    assert {file: file.read_bytes() for file in solved.iterdir()} == before


@pytest.mark.parametrize(("name", "gap", "typed", "words"), MISTAKES)
def test_a_mistake_is_named(heed, blanks, solved, name, gap, typed, words):
    answers = [typed if i == gap else right for i, right in enumerate(SOLUTIONS[name])]
    (solved / f"{name}.cpp").write_text(filled(blanks[name], answers))
    done = heed("exercise", name, cwd=solved, status=1)
    assert words in " ".join((done.stdout + done.stderr).split())


def test_the_gpt_learns_on_the_learners_code(heed, solved):
    shown = heed("exercise", "gpt", "--lang", "vi", cwd=solved).stdout
    first, *_, last = map(float, re.findall(r"loss (\S+)", shown))
    assert last < first / 4
    assert "Ngày xửa ngày xưa, " in shown


def test_the_gpt_trains_by_the_learners_gradients(heed, blanks, solved):
    """This rule is right on the small cases alone."""
    wrong = [f"{right} * (dy.size() > 1000 ? -1 : 1)" for right in SOLUTIONS["matmul"]]
    (solved / "matmul.cpp").write_text(filled(blanks["matmul"], wrong))
    assert "It has not learned" in heed("exercise", "gpt", cwd=solved, status=1).stdout


def test_the_gpt_asks_for_the_other_answers_first(heed, tmp_path):
    assert "do `heed exercise softmax` first" in heed.error("exercise", "gpt", cwd=tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_missing_compiler_is_named(heed, solved):
    assert "install g++" in heed.error("exercise", "product", cwd=solved, env={"CXX": "no-such-compiler"})


def test_heeds_compiler_builds_an_example(heed, tmp_path):
    source = ROOT / "apps" / "examples" / "gradient.cpp"
    subprocess.run([heed.binary.with_name("heed-c++"), source, "-o", tmp_path / "a"], check=True)
    assert subprocess.check_output(tmp_path / "a") == subprocess.check_output(heed.binary.with_name("example_gradient"))
