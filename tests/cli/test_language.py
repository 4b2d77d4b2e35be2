"""--lang vi, or a Vietnamese locale, holds for every command."""

import json
import re

import pytest
from conftest import ROOT

TEXTS = ROOT / "apps" / "explain" / "assets" / "texts"
MESSAGES = json.loads((TEXTS / "messages.vi.json").read_text(encoding="utf-8"))
VI = ("--lang", "vi")
TINY = ("--layers", 1, "--heads", 1, "--width", 16, "--steps", 20)
ENGLISH = re.compile(r"\b(the|of|and|with|from|is|are|for|step|on|in all|rows?|examples?)\b")


def strings_in_the_source():
    literal = r'"(?:[^"\\\n]|\\.)*"'
    files = [file for part in ("apps", "data", "nn", "autograd") for file in (ROOT / part).rglob("*.[ch]*")]
    sources = (file.read_text(encoding="utf-8") for file in files if file.suffix in (".cpp", ".h"))
    sources = (re.sub(r'R"\((.*?)\)"', lambda raw: json.dumps(raw[1], ensure_ascii=False), text) for text in sources)
    runs = (run for text in sources for run in re.findall(rf"//.*|'(?:\\.|.)'|((?:{literal}\s*)+)", text))
    joined = ("".join(part[1:-1] for part in re.findall(literal, run)) for run in runs)
    return {text.replace('\\"', '"').replace("\\n", "\n") for text in joined}


def test_each_translation_is_of_a_message_that_exists_and_has_its_blanks():
    def blanks(text):
        return re.findall(r"\{[^{}]*\}", text)

    assert set(MESSAGES) - strings_in_the_source() == set()
    for english, vietnamese in MESSAGES.items():
        in_order = sorted if "{0}" in english else list
        assert in_order(blanks(english)) == in_order(blanks(vietnamese)), english


def test_the_backward_pass_has_one_name():
    for file in TEXTS.glob("*.vi.*"):
        text = re.sub(r"(?m)^\[.*?\]|^#.*|^\".*?\": |\(backward\)", "", file.read_text(encoding="utf-8"))
        assert not re.search(r"(lượt|chiều) (ngược|xuôi)|backward", " ".join(text.split()).lower()), file.name


def test_all_help_is_translated(heed):
    def descriptions(*args):
        return {
            line[30:] for line in heed(*args).stdout.rpartition("\n\n")[0].splitlines() if re.match(r" .{27}  \S", line)
        }

    commands = re.findall(r"(?m)^  ([a-z]+)  ", heed("--help").stdout)
    assert len(commands) > 20
    for words in [[], *([command] for command in commands)]:
        english = descriptions(*words, "--help")
        assert english
        assert english & descriptions(*VI, *words, "--help") == set()


@pytest.mark.parametrize(
    ("env", "flags", "language"),
    [
        ({"LANG": "vi_VN.UTF-8"}, (), "vi"),
        ({"LANGUAGE": "vi:en", "LANG": "en_US.UTF-8"}, (), "vi"),
        ({"LC_ALL": "C", "LANG": "vi_VN"}, (), "en"),
        ({"LANG": "vi_VN"}, ("--lang=en",), "en"),
    ],
)
def test_the_locale_chooses_unless_a_flag_does(heed, env, flags, language):
    expected = {"vi": "lỗi: còn thiếu MODEL", "en": "error: MODEL is required"}[language]
    assert heed("generate", *flags, env=env, status=2).stderr.startswith(expected)


@pytest.mark.parametrize(
    ("kind", "corpus"), [("gpt", "stories-vi"), ("classifier", "reviews-vi-test"), ("tagger", "names-vi-test")]
)
def test_training_speaks_vietnamese_and_learns_the_same(heed, browser, tmp_path, kind, corpus):
    done = heed("train", kind, f"toy:{corpus}", "--out", "vi", *TINY, *VI, cwd=tmp_path)
    report = browser.open(tmp_path / "vi" / "report.html")
    assert report.one("html").get_attribute("lang") == "vi"
    for text in (done.stdout, done.stderr, report.one("body").text):
        assert not ENGLISH.search(re.sub(r"--\S+", "", text)), text
    heed("train", kind, f"toy:{corpus}", "--out", "en", *TINY, cwd=tmp_path)
    for name in ("model.safetensors", "config.json", "metrics.jsonl"):
        assert (tmp_path / "vi" / name).read_bytes() == (tmp_path / "en" / name).read_bytes()
    heed("train", kind, f"toy:{corpus}", "--out", "vi", "--resume", cwd=tmp_path)


def test_the_errors_that_a_learner_meets(heed, char_model, tmp_path):
    (tmp_path / "one.csv").write_text("text\nmột\nhai\n")
    for args in [
        ("train", "gpt", "missing.txt", "--out", "run"),
        ("train", "gpt", "toy:stories"),
        ("train", "gpt", "toy:stories", "--out", char_model),
        ("train", "gpt", "toy:stories", "--out", "run", "--heads", 3, "--width", 16),
        ("train", "classifier", "one.csv", "--out", "run"),
        ("generate", "./missing", "a"),
        ("generate", char_model, "một", "hai"),
        ("step", char_model, "t"),
    ]:
        with heed.start(*args, *VI, cwd=tmp_path) as process:
            message = process.communicate()[1].decode().splitlines()[-1]
        assert message.startswith("lỗi: ")
        assert not ENGLISH.search(message.replace(str(char_model), "")), message


def test_the_language_may_come_before_the_command(heed):
    assert heed("--lang=vi", "toy").stdout == heed(*VI, "toy").stdout != heed("toy").stdout
