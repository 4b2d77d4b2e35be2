"""heed learn. All lessons are run twice: in English, and with another seed in Vietnamese."""

import json
import math
import re
import shlex
from statistics import mean

import pexpect
import pytest
from chromium import LAPTOP, PHONE
from conftest import ROOT

NAMES = [
    "gradient",
    "flies",
    "projections",
    "scale",
    "heads",
    "masks",
    "positions",
    "feed-forward",
    "residual",
    "cls",
    "families",
]
SHOWN = """
return [...document.querySelectorAll("article")].map((lesson) => Object.fromEntries(
  [...lesson.querySelectorAll("figure:not(.of-plane)")].map((figure) =>
    [figure.dataset.key, [...figure.querySelectorAll(".value")].map((cell) => cell.textContent)])));
"""


@pytest.fixture(scope="module", params=[("en", 1337), ("vi", 1)], ids=["en", "vi"])
def course(heed, tmp_path_factory, request):
    language, seed = request.param
    page = tmp_path_factory.mktemp("learn") / "lessons.html"
    lessons = heed.json_lines("learn", "--out", page, "--lang", language, "--seed", seed, "--threads", 1)
    return language, page, lessons


@pytest.fixture(scope="module")
def tiny_bert(heed, tmp_path_factory):
    """It has a token for each word that the lessons use. Its path holds markup."""
    folder = tmp_path_factory.mktemp("bert")
    words = (
        "time summer life fruit house black flies like an arrow by so fast when we laugh play a banana\n"
        "buzz around us bite the horses land on food . The cat sat mat because it was tired\n"
    )
    (folder / "text.txt").write_text(words * 50)
    model = folder / "<" / "script>**b**"
    size = ("--layers", 2, "--heads", 4, "--width", 32, "--context", 32)
    heed("train", "bert", folder / "text.txt", "--out", model, *size, "--steps", 2)
    return model


def shows(text, value):
    """Whether the text is the value, rounded."""
    if text == "<1%":
        return 0 < value < 0.005
    digits = text.removesuffix("%").replace("\N{MINUS SIGN}", "-")
    last_place = 10 ** -len(digits.partition(".")[2])
    return abs(float(digits) - value * (100 if text.endswith("%") else 1)) <= 0.5001 * last_place


def named(course, name):
    return course[2][NAMES.index(name)]


def check_page(browser, lessons):
    browser.execute_script("document.querySelectorAll('.predict button:last-child').forEach((each) => each.click())")
    assert [article.get_attribute("id") for article in browser.all("article")] == [each["name"] for each in lessons]
    for lesson, shown in zip(lessons, browser.execute_script(SHOWN), strict=True):
        assert set(shown) == set(lesson["figures"]) - {"plane"}
        for key, texts in shown.items():
            cells = [seeds for row in lesson["figures"][key]["values"] for seeds in row]
            for text, seeds in zip(texts, cells, strict=True):
                assert shows(text, mean(seeds)) if seeds else text == "", (lesson["name"], key, text, seeds)
        verdicts = [item.get_attribute("class") for item in browser.all(f"#{lesson['name']} .findings li")]
        assert verdicts == [finding["verdict"] for finding in lesson["findings"].values()]
        answer = browser.one(f"#{lesson['name']} .answer.{lesson['verdict']}").get_attribute("textContent")
        assert re.sub(r"[\s_]", "", lesson["answer"]) in re.sub(r"\s", "", answer)
    browser.execute_script("document.querySelectorAll('pre.code').forEach((each) => each.remove())")
    assert not re.search(r"[{}~`]|NaN|undefined", browser.one("main").text)


@pytest.mark.parametrize(("size", "theme"), [(LAPTOP, "light"), (PHONE, "dark")])
def test_the_page_shows_what_was_measured(browser, course, size, theme):
    language, page, lessons = course
    browser.open(page, size, theme)
    check_page(browser, lessons)
    assert browser.one("html").get_attribute("lang") == language
    assert [link.get_attribute("hash") for link in browser.all("nav a")] == [f"#{name}" for name in NAMES]
    assert browser.execute_script("return document.documentElement.scrollWidth") <= size[0]
    assert ("mô hình ngôn ngữ viết" in browser.one("footer").text) == (language == "vi")


def test_thinned_labels_of_an_axis_stay_at_their_own_points(browser, course):
    browser.open(course[1]).one("#uncover").click()
    ticks = browser.all("#heads [data-key=right] svg text[dy]")
    steps = named(course, "heads")["figures"]["right"]["columns"]
    assert 2 < len(ticks) < len(steps)
    for tick in ticks:
        assert tick.text == steps[round(float(tick.get_attribute("x")[:-1]) / 100 * (len(steps) - 1))]


def test_a_prediction_is_marked(browser, course):
    browser.open(course[1])
    browser.one("#gradient .predict button:nth-child(3)").click()  # "It rises", of a loss that falls
    browser.one("#gradient .rest .predict button:nth-child(3)").click()
    outcomes = browser.all("#gradient .outcome")
    assert [each.get_attribute("class") for each in outcomes] == ["outcome missed", "outcome guessed", "outcome"]
    assert browser.one("#gradient .predict button").text in outcomes[0].text
    browser.execute_script("document.querySelectorAll('.predict button:last-child').forEach((each) => each.click())")
    assert len(browser.all(".outcome.open")) <= 3 < len(browser.all(".outcome.came_true"))


def test_the_experiments_find_their_effects(course):
    """Training differs a little from processor to processor, so a lesson or two may be left within the noise."""
    verdicts = {lesson["name"]: lesson["verdict"] for lesson in course[2]}
    assert "contradicts" not in verdicts.values()
    assert list(verdicts.values()).count("agrees") >= 9, verdicts


def test_a_causal_model_without_positions_is_reported_against_the_textbook(course):
    causal = named(course, "positions")["findings"]["causal"]
    assert (causal["verdict"], causal["aside"], len(causal["first"])) == ("contradicts", True, 3)


def test_the_three_tokens_are_a_weighted_average(course):
    time, _, _, total = named(course, "flies")["figures"]["time"]["values"]
    weight = math.exp(2) / (2 * math.exp(2) + math.exp(1))
    assert time[3] == pytest.approx([weight])
    assert total[4:] == [pytest.approx([3 * weight + (1 - 2 * weight)]), pytest.approx([weight])]


def test_only_the_later_words_are_masked(course):
    weights = named(course, "masks")["figures"]["decoder"]["values"]
    assert [[cell == [0] for cell in row] for row in weights] == [[k > q for k in range(5)] for q in range(5)]


def test_the_code_and_the_commands_that_a_lesson_names_exist(heed, course):
    data = json.loads(re.search(r'id="data">(.*?)</script>', course[1].read_text(), re.S)[1])
    for lesson in data["lessons"]:
        for file, lines in lesson["code"]:
            assert " ".join(lines.split()) in " ".join((ROOT / file).read_text().split())
            assert 0 < lines.count("\n") < 15
        for command in lesson["next"]:
            _, name, *words = shlex.split(command)
            usage = heed(name, "--help").stdout
            assert all(word in usage for word in words if word.startswith("--")), command
            assert all(word in heed("toy").stdout.split() for word in words if word.startswith("toy:")), command


@pytest.mark.parametrize(
    ("lesson", "claim"),
    [
        ("families", "understands"),
        ("families", "writes"),
        ("heads", "never"),
        ("heads", "deep"),
        ("feed-forward", "only"),
        ("projections", "never"),
        ("masks", "needs_cross"),
    ],
)
def test_a_fair_control_overturns_the_strong_claim(course, lesson, claim):
    assert named(course, lesson)["findings"][claim]["verdict"] != "agrees"
    assert max(named(course, lesson)["findings"][claim]["second"]) > 0.9


def test_the_first_lesson_has_the_gradient_of_its_formula(course):
    (before, after, _, gradient), _ = named(course, "gradient")["figures"]["nudge"]["values"]
    assert [*before, *after, *gradient] == pytest.approx([4, (2.02 + 1 - 5) ** 2, 2 * (3 - 5) * 2])


def test_each_result_waits_for_a_prediction(browser, course):
    browser.open(course[1])
    assert [figure.get_attribute("data-key") for figure in browser.all("figure") if figure.is_displayed()] == ["orders"]
    browser.one("#gradient .predict button").click()
    assert [figure.is_displayed() for figure in browser.all("#gradient figure")] == [True, False, False]
    browser.one("#uncover").click()
    assert all(answer.is_displayed() for answer in browser.all(".answer"))


def test_at_a_terminal_too(heed):
    child = pexpect.spawn(str(heed.binary), ["learn", "gradient"], env=heed.env, encoding="utf-8")
    child.expect("press Enter for the result")
    assert "It rises" in child.before
    assert child.expect(["-- Adding 0.01", pexpect.TIMEOUT], timeout=0.3) == 1
    child.send("\r\r\r")
    child.expect("The next lesson is")


def test_without_a_lesson_they_are_listed(heed):
    assert [lesson["name"] for lesson in heed.json_lines("learn")] == NAMES
    assert " 4  scale         Vì sao phải chia điểm attention cho √d_k?" in heed("learn", "--lang", "vi").stdout


def test_the_terminal_gives_the_question_the_figures_and_the_answer(heed):
    text, result = heed("learn", "flies").stdout, heed.json("learn", 2)
    assert text.startswith("Lesson 2. What is attention")
    assert re.search(r"^  time +2.00 +0.00 +2.00 +0.42 +0.84 +0.00$", text, re.M)
    assert " ".join(result["answer"].split()) in " ".join(text.split())
    other = heed.json("learn", 2, "--seed", 1338)
    assert set(other["findings"]["senses"]["second"]).isdisjoint(result["findings"]["senses"]["second"])


@pytest.mark.parametrize(("name", "language"), [("flies", "en"), ("heads", "vi")])
def test_a_model_that_has_learned_nothing_is_not_said_to_agree(heed, browser, tiny_bert, tmp_path, name, language):
    lesson = heed.json("learn", name, "--model", tiny_bert, "--lang", language, "--out", tmp_path / "page.html")
    assert (lesson["model"], lesson["verdict"]) == (str(tiny_bert), "unclear")
    check_page(browser.open(tmp_path / "page.html"), [lesson])
    assert browser.one(".model").text.endswith("</script>**b**")


def test_mistakes_are_refused_before_any_experiment(heed, char_model, tmp_path):
    assert "give 1 to 11, or one of gradient, flies" in heed.error("learn", 12, status=2)
    assert "flies and heads" in heed.error("learn", "scale", "--model", char_model, status=2)
    assert "needs a lesson" in heed.error("learn", "--model", char_model, status=2)
    assert "GPT" in heed.error("learn", 2, "--model", char_model)
    for out in (tmp_path, tmp_path / "missing" / "page.html"):
        (line,) = heed("learn", "--out", out, status=1).stderr.splitlines()
        assert str(out) in line
