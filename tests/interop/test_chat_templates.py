"""Chats come out as in `transformers`, in the published templates that the package trl ships."""

import importlib.util
import re
from pathlib import Path

import pytest
import transformers
from tiny_models import make_tokenizer, messages, write_chats

PUBLISHED = Path(importlib.util.find_spec("trl").origin).with_name("chat_templates")
NEEDED = ["qwen2_5", "qwen3", "llama3", "llama3_1", "llama3_2", "gemma", "gemma3", "phi3", "phi3_5"]
SYSTEM = {"role": "system", "content": " Be brief.\n"}
CHATS = [
    messages(["Xin chào"]),
    messages(["  What is 2 + 2?\n", 'It is "4" {{ really }}. ']),
    messages(["a", "<think>\nhm\n</think>\n\nb", "c", "<think>\nso\n</think>\n\nd"]),
    [SYSTEM, *messages(["a\n\nb", "c", "d"])],
    messages(["a"]) * 2,
]


@pytest.fixture(scope="module")
def folder(heed, tmp_path_factory):
    """A tokenizer in which the marks of all the templates are special tokens."""
    tokenizer = make_tokenizer("llama", heed("toy", "stories").stdout[:9999])
    sources = "".join(file.read_text() for file in PUBLISHED.glob("*.jinja"))
    marks = set(re.findall(r"<\|\w+\|>|<\w+_of_turn>", sources)) - {"<|user|>", "<|system|>", "<|assistant|>"}
    tokenizer.add_special_tokens({"additional_special_tokens": sorted(marks)})
    tokenizer.save_pretrained(out := tmp_path_factory.mktemp("tokenizer"))
    return out


def compare(heed, folder, source, file):
    """Gives heed's refusal of what it lacks, if there is one."""
    (folder / "chat_template.jinja").write_text(source)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    for chat in CHATS:
        process = heed.start("tokenize", folder, "--file", write_chats(file, [chat]), "--json", text=True)
        ours, said = process.communicate()
        if "heed does not implement" in said:
            return said
        try:
            theirs = tokenizer.apply_chat_template(chat).input_ids
        except Exception as error:  # a template may raise anything
            assert process.returncode == 1 and "line 1: the model's chat template" in said, error
        else:
            assert ours.startswith(f'{{"ids": {theirs}'), said
    return None


@pytest.mark.parametrize("name", NEEDED)
def test_the_common_templates(heed, folder, name, tmp_path):
    assert compare(heed, folder, (PUBLISHED / f"{name}.jinja").read_text(), tmp_path / "chats.jsonl") is None


def test_any_other_is_right_or_refused_by_name(heed, folder, tmp_path):
    others = [file for file in sorted(PUBLISHED.glob("*.jinja")) if not re.search(r"_training|_v\d+$", file.stem)]
    refusals = {file.stem: compare(heed, folder, file.read_text(), tmp_path / "chats.jsonl") for file in others}
    assert list(refusals.values()).count(None) > len(NEEDED)


@pytest.mark.parametrize(
    "source",
    [
        "  {% if true %}\n  a\n  {%+ endif +%}\n{# note #}\n b {#- note -#} c {{- 'd' -}} \n e\n\n",
        "{% for m in messages if m.role != 'system' %}{{ loop.index }}/{{ loop.length }}{{ loop.revindex0 }}"
        "{{ loop.previtem is defined }}{% set x = 1 %}{% if loop.last %}{% break %}{% endif %}"
        "{% else %}none{% endfor %}{{ x }}",
        "{{ -7 // 2 }} {{ -7 % 3 }} {{ 1 + 2 * 3 - 4 }} {{ 'ab' * 2 ~ 1 }} "
        "{{ not 1 in [1] or none }} {{ 'a' if false }}",
        "{{ messages[-1].content[::-1] }}{{ messages[0]['content'][1:-1] }}{{ (messages[9:] + [1, 2])|join('-') }}",
        "{{ messages|tojson }} {{ {'a': {'b': none}}|tojson }} "
        "{% for k, v in messages[0].items() %}{{ k }}{% endfor %}",
        "{% set n = namespace(a=0) %}{% for i in range(5, 0, -2) %}{% set n.a = n.a + i %}{% endfor %}{{ n.a }}",
        "{% set s %} x\\y {% endset %}{{ s|trim|upper }}{{ 'a,b,,c'.split(',', 2)|last }}"
        "{{ '\\u00e9\\n'.rstrip('\\n') }}",
        "{{ messages|selectattr('role', 'equalto', 'user')|list|length }}"
        "{{ nothing|default('d') }}{{ messages[0].get('x', 3) }}",
    ],
)
def test_the_language(heed, folder, source, tmp_path):
    (folder / "chat_template.jinja").write_text(source)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    ours = heed.json_lines("tokenize", folder, "--file", write_chats(tmp_path / "chats.jsonl", CHATS))
    expected = [tokenizer.apply_chat_template(chat, tokenize=False) for chat in CHATS]
    assert [tokenizer.decode(row["ids"]) for row in ours] == expected
