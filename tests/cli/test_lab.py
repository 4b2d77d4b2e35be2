"""`heed lab`: its page in a browser, and its server's guards."""

import http.client
import json
import math
import re
import socket
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from chromium import LAPTOP, PHONE
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

EXAMPLES = ["product", "reuse", "neuron", "softmax", "attention", "layer"]
GIVEN = len(EXAMPLES)  # the number of the first model
TRAINING = {"kind": "gpt", "text": "", "watch": "", "layers": 1, "heads": 2, "width": 16, "steps": 20}
MARKUP = "<img src=x onerror=alert(1)>"


class Lab:
    def __init__(self, process):
        self.process = process
        self.url = json.loads(process.stdout.readline())["url"]
        self.address = urlsplit(self.url)

    def request(self, path, body=None, headers=None, method=None):
        connection = http.client.HTTPConnection(self.address.hostname, self.address.port, timeout=120)
        connection.request(method or ("GET" if body is None else "POST"), path, body, headers or {})
        return connection.getresponse()

    def ask(self, what, **request):
        with self.request(self.address.path + what, json.dumps(request)) as response:
            return [json.loads(line) for line in response.read().splitlines()]


@contextmanager
def running_lab(heed, *args):
    with heed.start("lab", *args, "--json") as process:
        try:
            yield Lab(process)
        finally:
            process.kill()


@pytest.fixture(scope="module")
def lab(heed, char_model, byte_model):
    with running_lab(heed, char_model, byte_model, "--no-browser") as lab:
        yield lab


def settled(browser):
    WebDriverWait(browser, 120, 0.02).until(lambda _: browser.all("body:not([aria-busy]) main"))
    return browser


@pytest.fixture
def page(browser, lab):
    yield settled(browser.open(lab.url))
    browser.get("about:blank")


def click(page, selector):
    page.one(selector).click()
    settled(page)


def choose(page, model):
    Select(page.one("#model")).select_by_value(str(model))
    settled(page)


def type_text(page, text, field="#text"):
    page.one(field).send_keys(Keys.CONTROL, "a")
    page.one(field).send_keys(text, Keys.ENTER)
    settled(page)


def effect(page):
    return [float(page.one("#effect").get_attribute(f"data-{name}")) for name in ("loss", "predicted", "real")]


def in_the_debugger(heed, *args, commands):
    """The predicted and the real change of the last command."""
    shown = heed("step", *args, stdin="\n".join(["digits 9", *commands, "quit"])).stdout
    return [float(number) for number in re.findall(r"Change in loss, [a-z ]+ (\S+)", shown)[-2:]]


def test_a_changed_number_gives_what_the_formula_gives(page):
    """The neuron: loss = (tanh(2 w1 + 3 w2 + b) - 1)^2, where that sum is 0.5."""
    choose(page, EXAMPLES.index("neuron"))
    click(page, "#view-walk")
    click(page, "#next")
    click(page, "[data-symbol=w1] td")
    type_text(page, "0,75", "#number")
    before, after = (math.tanh(0.5) - 1) ** 2, (math.tanh(1) - 1) ** 2
    gradient = 2 * (math.tanh(0.5) - 1) * (1 - math.tanh(0.5) ** 2) * 2
    assert effect(page) == pytest.approx([after, 0.25 * gradient, after - before], rel=1e-5)
    assert f"{after:.4}" in page.one("#effect").text
    assert page.one("[data-symbol=first] td").text == "1.50"

    click(page, "[data-symbol=first] td")  # a result, and no parameter
    type_text(page, "0.5", "#number")
    assert effect(page)[0] == pytest.approx(1)
    assert "You have changed" in page.one("#inspector").text
    click(page, "#reset")
    assert f"{before:.4}" in page.one("#effect").text


def test_a_step_of_descent(page):
    choose(page, EXAMPLES.index("product"))
    page.one("#rate").send_keys("0.1")
    click(page, "#descend")
    a, b, c = 2 + 0.3, -3 - 0.2, 10 - 0.1
    assert effect(page) == pytest.approx([a * b + c, -0.1 * (9 + 4 + 1), a * b + c - 4], rel=1e-5)


def test_a_head_and_the_mask_go_off_as_in_the_debugger(heed, page, char_model):
    type_text(page, "time flies")
    loss = heed.json_lines("step", char_model, "time flies")[-1]["loss"]
    click(page, "#head-1-1")
    click(page, "#head_off")
    theirs = in_the_debugger(heed, char_model, "time flies", commands=["off layers.1 1"])
    assert effect(page) == pytest.approx([loss + theirs[1], *theirs], rel=1e-4)
    assert {cell.text for cell in page.all("[data-symbol=A] td")} == {"0"}

    click(page, "#undo")
    click(page, "#mask_off")
    assert effect(page)[1:] == pytest.approx(in_the_debugger(heed, char_model, "time flies", commands=["off mask"]))
    assert page.execute_script("return ATTENTIONS[0].node.value.at(0, 1).value") > 0
    assert not page.all("#mask_off")


def test_changes_leave_the_model_as_it_was(lab):
    asked = {"model": GIVEN, "text": "time flies"}
    (first,) = lab.ask("pass", **asked)
    changes = [{"kind": "descent", "rate": 1}, {"kind": "number", "place": 0, "at": 3, "numbers": [9]}]
    assert lab.ask("pass", **asked, changes=changes)[0]["pass"]["loss"] != first["pass"]["loss"]
    assert "error" in lab.ask("pass", **asked, changes=[*changes, {"kind": "head", "place": 0}])[0]
    assert lab.ask("pass", **asked) == [first]


def test_dragging_a_query_steers_attention(page):
    choose(page, EXAMPLES.index("attention"))
    click(page, "#view-drag")
    unit = page.one("#plane").size["width"] / 7
    drag = ActionChains(page, duration=0).move_to_element(page.one("#query-1")).click_and_hold()
    drag.move_by_offset(unit, 3 * unit).release().perform()  # from (1, 1) to (2, -2)
    moved = "return document.querySelectorAll('[data-symbol=Q] td')[3].textContent"  # the page is being redrawn
    WebDriverWait(page, 60).until(lambda _: page.execute_script(moved) == "−2.00")
    powers = [math.exp(score / math.sqrt(2)) for score in (0, -2, 4)]
    weights = [power / sum(powers) for power in powers]
    assert [cell.text for cell in settled(page).all("[data-symbol=A] td")[3:6]] == [f"{w:.2f}" for w in weights]
    result = (2 * weights[0] + weights[1], weights[1] + 2 * weights[2])
    assert effect(page)[0] == pytest.approx(result[0] ** 2 + (result[1] - 2) ** 2, rel=1e-4)


def test_a_token_ranks_the_heads(page):
    type_text(page, "time flies")
    click(page, "#from-7")
    click(page, "#to-2")
    shown = [float(entry.get_attribute("data-weight")) for entry in page.all("#ranking li button")]
    weights = "return ATTENTIONS.flatMap(({ node }) => [0, 1].map((head) => node.value.at(7, 2, head).value))"
    assert shown == sorted(page.execute_script(weights), reverse=True)


def test_markup_in_a_sentence_stays_text_on_both_sides(heed, page, byte_model):
    choose(page, GIVEN + 1)
    type_text(page, MARKUP)
    click(page, "#view-compare")
    type_text(page, "<b>tiếng</b>", "#other-text")
    WebDriverWait(page, 60).until(lambda _: len(page.all(".side")) == 2)
    assert [title.text for title in page.all(".side h2")] == [MARKUP, "<b>tiếng</b>"]
    assert not page.all("img, .side b")
    loss = heed.json_lines("step", byte_model, "<b>tiếng</b>")[-1]["loss"]
    assert float(page.all(".side > .note")[1].text.split()[-1]) == pytest.approx(loss, rel=1e-3)


def test_a_refused_sentence_keeps_the_pass_before_it(page):
    type_text(page, "time")
    type_text(page, "time flies " * 10)
    assert "shorten it" in page.one(".message").text
    assert page.one("#text").get_attribute("value").startswith("time flies time")
    assert page.one(".subject span").text == "time"


@pytest.mark.parametrize("kind", ["gpt", "bert", "t5"])
def test_training_shows_the_engines_attention_and_goes_back_in_time(page, kind):
    click(page, "#view-train")
    for field, value in {"kind": kind, "layers": 1, "width": 32, "steps": 300}.items():
        Select(page.one(f"#train-{field}")).select_by_value(str(value))
    click(page, "#train")
    WebDriverWait(page, 300).until(lambda _: page.one("#look").is_displayed())
    assert page.one("#train-status").get_attribute("class") == "note"

    def moment():
        cells = "return [...document.querySelectorAll('.lapse td')].map((cell) => Number(cell.textContent) || 0)"
        return page.one(".moment").text.split(), page.execute_script(cells)

    (_, step, _, _, loss), last = moment()
    page.one(".lapse input").send_keys(Keys.HOME, Keys.RIGHT)
    (_, early_step, _, _, early_loss), early = moment()
    assert (step, early_step) == ("300", "1")
    assert float(loss) < 0.8 * float(early_loss)
    assert early != last

    click(page, "#look")
    engine = page.execute_script("return [...ATTENTIONS[0].node.value.numbers(0)]")
    assert last == pytest.approx([100 * weight for weight in engine], abs=0.51)


def test_typed_pairs_train_a_t5_that_outlasts_a_reload(heed, browser):
    with running_lab(heed, "--no-browser") as lab:
        page = settled(browser.open(lab.url))
        click(page, "#view-train")
        for field, value in {"kind": "t5", "data": "own", "steps": 100}.items():
            Select(page.one(f"#train-{field}")).select_by_value(str(value))
        page.one("#train-text").send_keys("no pairs here")
        click(page, "#train")
        assert "a | and its translation" in page.one("#train-status").text
        pairs = "".join(f"cat {i} | mèo {i}\n" for i in range(40))
        page.execute_script("document.getElementById('train-text').value = arguments[0]", pairs)
        click(page, "#train")
        WebDriverWait(page, 300).until(lambda _: page.one("#look").is_displayed())
        watched = page.one("#train-watch").get_attribute("placeholder")
        assert re.fullmatch(r"cat \d+", watched)
        assert settled(browser.open(lab.url)).one(".subject span").text == watched
        kinds = "return ATTENTIONS.map(maskKindOf)"
        assert "causal" in page.execute_script(kinds)
        click(page, "#mask_off")
        assert set(page.execute_script(kinds)) == {"open", "cross"}
        page.get("about:blank")


def test_training_on_ones_own_text(lab):
    heading, *frames = lab.ask("train", **TRAINING | {"text": "con mèo trèo cây cau\n" * 200, "steps": 300})
    assert heading["watch"].startswith("con mèo")
    assert "trèo cây cau" in frames[-1]["frame"]["output"]
    assert lab.ask("train", **TRAINING | {"text": " "})[0]["error"].startswith("your text holds only white space")


@pytest.mark.parametrize("size", [LAPTOP, PHONE])
def test_no_view_is_wider_than_the_screen(browser, lab, size):
    page = settled(browser.open(lab.url, size))
    for model in (GIVEN, EXAMPLES.index("attention")):
        click(page, "#view-walk")
        choose(page, model)
        for view in [tab.get_attribute("id") for tab in page.all("header nav button")]:
            page.execute_script(f"document.getElementById('{view}').click()")
            widths = "return [document.body, stage].map((part) => part.scrollWidth - part.clientWidth)"
            assert page.execute_script(widths) == [0, 0], view
        page.execute_script("go({ view: 'walk' })")
    page.get("about:blank")


def test_a_lesson_is_served_and_leads_to_the_next(browser, lab):
    browser.open(lab.url + "learn/gradient")
    for _ in browser.all(".predict"):
        browser.one(".predict:not(:has([aria-pressed])) button").click()
    assert browser.one(".following a").get_attribute("href") == lab.url + "learn/flies"


def test_only_its_own_page_with_the_secret_is_answered(lab):
    path, port, body = lab.address.path, lab.address.port, json.dumps({"model": 0})
    assert lab.request(path).status == 200
    assert lab.request(path + "pass", body, {"Origin": f"http://127.0.0.1:{port}"}).status == 200
    assert lab.request(path, headers={"Host": f"localhost:{port}"}).status == 200
    for wrong in ("/", "/pass", path[:-2] + "x/", path[:-1], "/x/.." + path):
        assert lab.request(wrong).status == lab.request(wrong + "pass", body).status == 403
    hosts = [{"Host": host} for host in (f"example.test:{port}", f"127.0.0.1.example.test:{port}", "127.0.0.1")]
    origins = [{"Origin": origin} for origin in ("http://example.test", "null", f"http://127.0.0.1:{port + 1}")]
    for headers in hosts + origins:
        for response in (lab.request(path, headers=headers), lab.request(path + "pass", body, headers)):
            assert response.status == 403
            assert path.encode() not in response.read()


def test_it_listens_on_loopback_alone_and_shares_no_port(heed, lab):
    tables = Path("/proc/net/tcp").read_text().splitlines()[1:]
    listening = [
        row[1] for row in map(str.split, tables) if row[3] == "0A" and row[1].endswith(f":{lab.address.port:04X}")
    ]
    assert listening == [f"0100007F:{lab.address.port:04X}"]
    assert "choose another --port" in heed.error("lab", "--port", lab.address.port, "--no-browser")


@pytest.mark.parametrize(
    ("what", "asked", "words"),
    [
        ("pass", {"model": 99}, "no such model"),
        ("pass", {"model": "/etc"}, "whole number"),
        ("pass", {"model": GIVEN, "text": "t" * 5000}, "4096 bytes"),
        ("pass", {"model": 0, "changes": [{"kind": "descent"}] * 33}, "32 changes"),
        ("pass", {"model": 0, "changes": [{"kind": "number", "place": 10**9, "numbers": [1]}]}, "has a gradient"),
        ("pass", {"model": 0, "changes": [{"kind": "number", "at": 2**63, "numbers": [1]}]}, "no such element"),
        ("pass", {"model": 0, "changes": [{"kind": "number", "numbers": [1e300]}]}, "expected a number from"),
        ("train", TRAINING | {"steps": 10**9}, "from 1 to 10000"),
        ("train", TRAINING | {"width": 4096}, "from 8 to 128"),
        ("train", TRAINING | {"kind": "classifier"}, "classifier"),
        ("train", TRAINING | {"watch": "a " * 100}, "shorten it"),
    ],
)
def test_a_request_past_a_bound_is_refused(lab, what, asked, words):
    assert words in lab.ask(what, **asked)[0]["error"]


def test_a_body_is_bounded(lab):
    path = lab.address.path + "pass"
    assert lab.request(path, b" " * (600 << 10)).status == 413
    for header in ("Content-Encoding", "Transfer-Encoding"):
        assert lab.request(path, headers={header: "gzip", "Content-Length": "0"}, method="POST").status == 400


def test_a_closed_connection_stops_the_training(lab):
    body = json.dumps(TRAINING | {"layers": 4, "width": 128, "steps": 10000})
    head = f"POST {lab.address.path}train HTTP/1.1\r\nHost: {lab.address.netloc}\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.create_connection((lab.address.hostname, lab.address.port)) as connection:
        connection.sendall((head + body).encode())
        with connection.makefile("rb") as answer:
            assert any(b'"step":1,' in line for line in answer)
    assert "pass" in lab.ask("pass", model=GIVEN + 2, text="Once upon")[0]  # it would be refused while that trains


def test_the_browser_gets_an_address_that_works_once(heed, tmp_path):
    opener = tmp_path / "browser"
    opener.write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/part && mv {tmp_path}/part {tmp_path}/opened\n')
    opener.chmod(0o755)
    opening = type(heed)(heed.binary)
    opening.env["BROWSER"] = str(opener)
    with running_lab(opening) as lab:
        WebDriverWait(None, 60, 0.02).until(lambda _: (tmp_path / "opened").exists())
        once = urlsplit((tmp_path / "opened").read_text().strip()).path
        assert once != lab.address.path
        assert lab.request(once).getheader("Location") == lab.address.path
        assert lab.request(once).status == 403


def test_training_warns_in_the_language_of_the_lab(heed):
    with running_lab(heed, "--no-browser", "--lang", "vi") as lab:
        [warning] = lab.ask("train", **TRAINING | {"kind": "bert", "steps": 1, "watch": "the " + "a" * 120})[0][
            "warnings"
        ]
    assert "không ghép được" in warning
