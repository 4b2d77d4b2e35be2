"""`heed explain`, and its page in a browser.

docs/explain.png is made by:

    ./run train t5 toy:translate --layers 2 --heads 4 --width 32 --lr 0.005 --steps 300 --out t5
    ./run explain t5 "I like your red hat" --out page.html
    chromium --headless --hide-scrollbars --force-device-scale-factor=1.5 --blink-settings=preferredColorScheme=0 \\
      --window-size=1360,750 --screenshot=shot.png "file://$PWD/page.html#backward/decoder.layers.1.cross_attention/mix/2"
    pngquant --nofs --force --output docs/explain.png shot.png
"""

import json
import math
import re
from pathlib import Path

import pytest
from answers import multi_table, pair_table, price_table
from chromium import PHONE
from page_sums import CHECK_EVERY_NUMBER, READ_EVERY_STAGE, assert_every_sum_adds_up, number
from selenium.webdriver import Keys

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
SIZE = ("--layers", 2, "--heads", 2, "--width", 16, "--steps", 30)
WORDS = ("--tokenizer", "wordpiece", "--vocab", 260)
# How each is trained, then the text and any further flags.
MODELS = {
    "gpt": (("gpt", "toy:sentences", "--tokenizer", "char"), "the cat"),
    "gpt-post": (
        ("gpt", "toy:sentences", "--norm", "post", "--positions", "sinusoidal", "--activation", "silu"),
        "a cat",
    ),
    "bert": (("bert", "toy:sentences", *WORDS), "the [MASK] sat on the [MASK] [PAD]"),
    "classifier": (("classifier", "toy:reviews", *WORDS, "--norm", "pre"), "not bad\tat all", "--target", "negative"),
    "tagger": (("tagger", "toy:names", *WORDS), "Anna lives in Paris"),
    "t5": (("t5", "toy:translate"), "my cat", "--target", "con mèo"),
    "llama": (("gpt", "toy:sentences", "--recipe", "modern", "--tokenizer", "char"), "the cat"),
    "modernbert": (("classifier", "toy:reviews", "--recipe", "modern", *WORDS), "the film is not bad at all"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("explain")


@pytest.fixture(scope="module")
def model(heed, folder):
    def trained(name):
        if not (folder / name).exists():
            heed("train", *MODELS[name][0], *SIZE, "--out", folder / name, "--threads", 1)
        return folder / name

    return trained


@pytest.fixture
def explain(heed, model, tmp_path):
    def page_and_summary(name, *flags):
        page = tmp_path / "page.html"
        return page, heed.json("explain", model(name), *MODELS[name][1:], *flags, "--out", page)

    return page_and_summary


def place(browser):
    stage = browser.one("#stage")
    return stage.get_attribute("data-stage"), "backward" in stage.get_attribute("class")


def stages_of(browser, prefix):
    ids = browser.execute_script("return STAGES.map((stage) => stage.id)")
    return [each.partition("/")[2] for each in ids if each.startswith(prefix)]


def test_keys_and_buttons_step_both_ways(browser, explain):
    browser.open(explain("gpt")[0])
    assert not browser.one("#previous").is_enabled()
    browser.press(Keys.RIGHT)
    assert place(browser) == ("tokens/tokens", False)
    browser.one("#next").click()
    assert place(browser) == ("positions/positions", False)
    browser.one("#previous").click()
    browser.press("b")
    assert place(browser) == ("tokens/tokens", True)
    browser.press(Keys.LEFT)
    assert place(browser) == ("positions/positions", True)

    browser.press(Keys.HOME, "b")
    assert place(browser) == ("loss/loss", True)
    browser.press(Keys.LEFT)
    assert place(browser) == ("loss/loss", False)
    browser.press(Keys.END)
    assert not browser.one("#next").is_enabled()
    assert [row.text for row in browser.all(".bars th")] == list("the␣cat")


def test_the_map_opens_a_layer_and_then_a_head(browser, explain):
    browser.open(explain("gpt")[0])
    browser.all("#map .section > button")[2].click()
    assert place(browser) == ("layers.1.attend.norm/norm", False)
    browser.all("#map .heads button")[1].click()
    assert place(browser) == ("layers.1.attention.query/query", False)
    assert browser.one("[data-symbol=Q] thead").text.split()[0] == "8"  # the second head's first channel
    browser.one("[data-role=softmax]").click()
    browser.one("#backward").click()
    assert place(browser) == ("layers.1.attention/softmax", True)


def test_a_sum_speaks_of_positions_only_if_it_adds_them(browser, explain):
    browser.open(explain("bert")[0])
    read = "return STAGES.filter((s) => s.node.role === 'sum').map((s) => stageWords(s).textContent)"
    assert ["where it stands" in words for words in browser.execute_script(read)] == [True, False]


def test_stages_come_in_the_models_own_order(browser, explain):
    attention = ["query", "key", "value", "scores", "mask", "softmax", "mix", "output"]
    feed_forward = ["up", "activation", "down"]
    pre = stages_of(browser.open(explain("gpt")[0]), "layers.0")
    assert pre == ["norm", *attention, "residual", "norm", *feed_forward, "residual"]
    post = stages_of(browser.open(explain("bert")[0]), "bert.layers.0")
    assert post == [*attention, "residual", "norm", *feed_forward, "residual", "norm"]
    rotary = [*attention[:3], "query_rotary", "key_rotary", *attention[3:], "residual"]
    gated = ["up", "gate", "activation", "gating", "down", "residual"]
    assert stages_of(browser.open(explain("llama")[0]), "layers.0") == ["rms", *rotary, "rms", *gated]
    assert stages_of(browser.open(explain("modernbert")[0]), "bert.layers.0") == [*rotary, "norm", *gated]
    browser.open(explain("t5")[0])
    assert stages_of(browser, "decoder.layers.0.attention") == [*attention[:4], "bias", *attention[4:]]
    assert stages_of(browser, "decoder.layers.0.cross_attention") == attention


@pytest.mark.parametrize("name", MODELS)
def test_the_table_shows_the_engines_loss_and_gradients(browser, explain, name):
    page, summary = explain(name)
    assert summary["bytes"] == page.stat().st_size
    browser.open(page).one("#view-gradients").click()
    assert number(browser.one("#loss").text) == pytest.approx(summary["loss"], rel=1e-6)
    shown = browser.execute_script(
        "return [...arguments[0].rows].map((row) => [...row.cells].map((cell) => cell.textContent))",
        browser.one(".parameters tbody"),
    )
    assert {tensor: number(norm) for tensor, _, norm in shown} == pytest.approx(summary["parameters"], rel=1e-5)


@pytest.mark.parametrize(
    ("kind", "table", "text", "target", "words"),
    [
        ("classifier", multi_table, "rice w1 rain", "food,sky", "The target is [food, sky]"),
        ("classifier", price_table, "rice w1 rain", "40000", "The target is 40000"),
        ("embedder", pair_table, "rice w1\tw2 w3 soup", "0.9", "whose cosine is 0.9"),
    ],
)
def test_losses_with_no_softmax(heed, browser, tmp_path, kind, table, text, target, words):
    heed("train", kind, table(tmp_path / "a.tsv"), *SIZE, "--out", tmp_path / "run")
    summary = heed.json("explain", tmp_path / "run", text, "--target", target, "--out", tmp_path / "page.html")
    browser.open(tmp_path / "page.html")
    assert words in browser.one("#stage").text
    assert browser.execute_script("for (let step = 0; step <= LAST_STEP; ++step) go({ step }); return LAST_STEP") > 50
    for view in ("attention", "gradients"):
        browser.one(f"#view-{view}").click()
    assert number(browser.one("#loss").text) == pytest.approx(summary["loss"], rel=1e-5)
    assert browser.complaints() == []


def test_the_prediction_is_that_of_classify(heed, browser, explain, model):
    page, summary = explain("classifier")
    chances = heed.json("classify", model("classifier"), MODELS["classifier"][1], "--precision", "f32")["probabilities"]
    browser.open(page).one("#view-prediction").click()
    shown = {row.text.split()[0]: number(row.text.split()[-1][:-1]) / 100 for row in browser.all(".bars tr")}
    assert shown == pytest.approx(chances, abs=6e-4)
    assert browser.one(".marked th").text == "negative"
    assert summary["loss"] == pytest.approx(-math.log(chances["negative"]), rel=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_every_number_follows_from_its_operands(browser, explain, name):
    browser.open(explain(name)[0])
    assert browser.execute_script("return AXES.every((axis) => axis.length === axis.size)")
    count, wrong = browser.execute_script(CHECK_EVERY_NUMBER)
    assert count > 20_000
    assert wrong == []


@pytest.mark.parametrize("name", [name for name in MODELS if name != "t5"])  # that one is walked on a phone
def test_every_stage_writes_out_sums_that_add_up(browser, explain, name):
    """Layers are alike, so each kind is walked once."""
    left_out = dict.fromkeys(("classifier", "tagger", "modernbert"), "layers") | {"gpt-post": "layers.1|attention"}
    assert_every_sum_adds_up(browser.open(explain(name)[0]), left_out.get(name, "layers.1"))


@pytest.mark.parametrize(
    ("name", "module", "stages"),
    [
        ("flan", "decoder.layers.0.feed_forward", ["gate", "activation", "up", "gating", "down"]),
        ("bart", "encoder.", ["positions", "sum", "norm"]),
        (
            "qwen3",
            "layers.0.attention",
            ["query", "key", "value", "query_norm", "query_rotary", "key_norm", "key_rotary"],
        ),
    ],
)
def test_the_stages_that_only_published_models_have(heed, browser, tmp_path, name, module, stages):
    example = ["abca"] if name == "qwen3" else ["ab", "--target", "c"]
    heed("explain", FIXTURES / name, *example, "--out", tmp_path / "page.html")
    browser.open(tmp_path / "page.html")
    assert sorted(stages_of(browser, module)[: len(stages)]) == sorted(stages)
    count, wrong = browser.execute_script(CHECK_EVERY_NUMBER)
    assert count > 5_000
    assert wrong == []
    assert_every_sum_adds_up(
        browser, rf"encoder.layers|layers.1|layers.0.(?!{module.split('.')[-1] or 'feed_forward'})"
    )


def test_a_step_that_the_page_has_no_rules_for_shows_its_formula_and_numbers(browser, explain):
    """The command's models have none, so the norms are passed off as a program's own."""
    page = explain("gpt")[0]
    before, data, after = re.split(r'(?<=id="data">)(.*?)(?=</script>)', page.read_text(), maxsplit=1, flags=re.DOTALL)
    graph, formula = json.loads(data), "y = e^x^ * {a} ** 2 ** <b>"
    for node in graph["pass"]["nodes"]:
        if node["op"] == "norm":
            node |= {"op": "plain", "name": "my_norm", "formula": formula, "gradientRule": "dx = mine", "parts": []}
    page.write_text(before + json.dumps(graph).replace("<", "\\u003c") + after)
    browser.open(page).execute_script("location.hash = '#forward/layers.0.attend.norm/plain/0'")
    assert [browser.one(part).text for part in ("h1", ".formulas code")] == ["my_norm", formula]
    assert len(browser.all(".panel")) == 4
    browser.press("b")
    assert browser.one(".formulas code").text == "dx = mine"
    assert len(browser.all(".gives .panel")) == 3


def test_a_character_split_into_bytes_is_explained_and_whole_in_the_header(heed, browser, model, tmp_path):
    heed("explain", model("gpt-post"), "a cat 😀 đ", "--out", tmp_path / "page.html")
    browser.open(tmp_path / "page.html")
    assert r"\xF0" in [token.text for token in browser.all(".token")]
    assert "reads bytes" in browser.one("#stage").text
    assert browser.one(".subject span").text == "a cat 😀 đ"


def test_a_phone_in_vietnamese(browser, explain):
    browser.open(explain("t5", "--lang", "vi")[0], PHONE, "dark")
    assert "mô hình ngôn ngữ viết" in browser.one("#stage").text
    assert not browser.one("#map").is_displayed()
    browser.one("#open-map").click()
    browser.all("#map .section > button")[1].click()
    browser.one("[data-role=mix]").click()
    assert browser.one("h1").text == "Tổng có trọng số của các value"
    assert_every_sum_adds_up(browser, "layers.1|encoder.layers")
    for view in ("attention", "gradients", "prediction"):
        browser.one(f"#view-{view}").click()
        assert browser.execute_script("return [stage, document.body].every((e) => e.scrollWidth <= e.clientWidth)")


def test_pointing_clicking_and_focusing_mark_the_operands(browser, explain):
    browser.open(explain("gpt")[0]).execute_script("location.hash = '#forward/layers.0.attention/mix/1'")
    rows = browser.all("[data-symbol=Z] tbody tr")
    third, fourth = (row.find_elements("tag name", "td")[1] for row in rows[2:4])
    browser.point_at(third)
    assert browser.one(".headline").text == "Z[e, 9] = Σk A[e, k] × V[k, 9]"
    assert browser.all("[data-symbol=A] .used") == browser.all("[data-symbol=A] tr:nth-child(3) td")
    assert browser.all("[data-symbol=V] .used") == browser.all("[data-symbol=V] td:nth-child(3)")

    third.click()
    browser.point_at(fourth)
    assert browser.one(".headline").text.startswith("Z[e, 9]")
    browser.press(Keys.ESCAPE)
    browser.execute_script("arguments[0].focus()", fourth)
    browser.press(Keys.RIGHT)
    assert browser.one(".headline").text.startswith("Z[␣, 10]")
    assert place(browser) == ("layers.0.attention/mix", False)


def test_the_attention_view_has_all_three_kinds(browser, explain):
    browser.open(explain("t5")[0]).one("#view-attention").click()
    assert len(browser.all("#grid canvas")) == 3 * 2 * 2
    browser.one("#head-3-1").click()
    assert browser.one("h1").text == "Decoder · Layer 0 · Cross-attention · Head 1"
    for row in browser.all("[data-symbol=A] tbody tr"):
        assert sum(number(cell.text) for cell in row.find_elements("tag name", "td")) == pytest.approx(1, abs=0.06)
    browser.one("#show-gradients").click()
    browser.one("#follow").click()
    assert place(browser) == ("decoder.layers.0.cross_attention/softmax", True)


def test_a_wide_model_shows_a_slice_and_says_what_the_rest_adds(heed, browser, tmp_path):
    size = ("--layers", 1, "--heads", 4, "--width", 384, "--steps", 1, "--batch", 2, "--context", 16)
    (tmp_path / "text.txt").write_text("time flies like an arrow\n" * 20)
    heed("train", "gpt", tmp_path / "text.txt", *size, "--tokenizer", "char", "--out", tmp_path / "wide")
    assert heed.json("explain", tmp_path / "wide", "time", "--out", tmp_path / "page.html")["bytes"] < 10**7
    browser.open(tmp_path / "page.html").execute_script("location.hash = '#forward/layers.0.feed_forward.down/down'")
    kept = int(re.fullmatch(r"A slice: (\d+) of 1536 columns", browser.one("[data-symbol=H] .slice").text)[1])
    assert browser.one(".omitted .label").text == f"{1536 - kept} more"
    assert_every_sum_adds_up(browser, "query|key|value|attend|transform")


def test_markup_in_a_text_a_token_a_label_or_a_name_stays_text(heed, browser, tmp_path):
    label = "</script><img src=x>**{a}**"
    rows = [f"</script> <!-- good {i}\t{label}\nbad {i}\tplain\n" for i in range(20)]
    (tmp_path / "rows.tsv").write_text("text\tlabel\n" + "".join(rows))
    folder = tmp_path / "<" / "title><b>"
    heed("train", "classifier", tmp_path / "rows.tsv", *SIZE, "--out", folder)
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    tokenizer["model"]["vocab"]["</script>"] = place_of_good = tokenizer["model"]["vocab"].pop("good")
    tokenizer["added_tokens"].append(tokenizer["added_tokens"][0] | {"id": place_of_good, "content": "</script>"})
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))

    heed("explain", folder, "</script> <!-- bad", "--target", label, "--out", tmp_path / "page.html")
    browser.open(tmp_path / "page.html")
    assert browser.title.startswith(str(folder))
    assert browser.all(".token")[1].text == "</script>"
    for keys in ([Keys.RIGHT], [Keys.HOME, "b"], [Keys.END]):  # the tables of tokens, of labels, and the bars
        browser.press(*keys)
        assert "</script>" in browser.one("#stage").get_attribute("textContent")
        assert browser.all("img, b, body script") == []
    for view in ("attention", "gradients", "prediction"):
        browser.one(f"#view-{view}").click()
        assert browser.all("img, b, body script") == []
    assert browser.one(".marked th").get_attribute("textContent") == label


def test_the_longest_text_gives_a_page_and_a_longer_one_is_refused(heed, browser, tmp_path):
    heed("train", *MODELS["gpt"][0], *SIZE[:-1], 1, "--context", 128, "--out", tmp_path / "gpt")
    page, text = tmp_path / "page.html", "the cat " * 8
    heed("explain", tmp_path / "gpt", text, "--out", page)
    before = page.read_bytes()
    assert re.search("65 tokens.* at most 64", heed.error("explain", tmp_path / "gpt", text + "a", "--out", page))
    assert page.read_bytes() == before

    browser.open(page).one("#view-attention").click()
    browser.one("[data-symbol=A] .turn.down").click()
    assert browser.one("[data-symbol=A] tbody th").text == text[20]
    assert len(browser.all("[data-symbol=A] tbody tr:first-child td")) == 64


def test_out_is_checked_before_the_model_is_opened(heed, tmp_path):
    assert "not a plain file" in heed.error("explain", tmp_path / "none", "a", "--out", tmp_path)
    assert "no such folder; make it" in heed.error("explain", tmp_path / "none", "a", "--out", tmp_path / "a/page.html")
    assert "--out" in heed.error("explain", tmp_path / "none", "a", status=2)
    assert list(tmp_path.iterdir()) == []


def test_out_replaces_only_a_page(heed, tmp_path):
    out = tmp_path / "kept.html"
    for command in (("explain", FIXTURES / "bart", "ab"), ("learn", "scale")):
        out.write_text("<!DOCTYPE html> by hand")
        assert "no page of" in heed.error(*command, "--out", out)
        assert out.read_text() == "<!DOCTYPE html> by hand"
    out.write_text("")
    for text in ("ab", "abc"):
        before = out.read_text()
        heed("explain", FIXTURES / "bart", text, "--target", "c", "--out", out)
        assert out.read_text() != before


@pytest.mark.parametrize("language", ["en", "vi"])
@pytest.mark.parametrize("example", ["product", "reuse", "neuron", "softmax", "attention", "layer"])
def test_the_examples_of_the_debugger_have_pages(heed, browser, tmp_path, example, language):
    summary = heed.json("explain", example, "--lang", language, "--out", tmp_path / "page.html")
    assert summary["loss"] == heed.json_lines("step", example)[-1]["loss"]
    count, wrong = browser.open(tmp_path / "page.html").execute_script(CHECK_EVERY_NUMBER)
    assert count > 0
    assert wrong == []
    assert browser.execute_script(READ_EVERY_STAGE, "^$")
    browser.press(Keys.END)
    assert not re.search(r"undefined|NaN", browser.one("#stage").text)


def test_a_bert_reads_a_sentence_with_no_mask(heed, browser, model, tmp_path):
    heed("explain", model("bert"), "time flies", "--out", tmp_path / "page.html")
    asked = browser.open(tmp_path / "page.html").execute_script("return DATA.questions")
    ids = heed.json("tokenize", model("bert"), "time flies")["ids"]
    assert [(each["token"], each["answer"]) for each in asked] == list(enumerate(ids))[1:-1]
