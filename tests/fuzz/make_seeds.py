"""Writes each fuzzer's seeds to OUT/NAME/ and its dictionary to OUT/NAME.dict.

    make_seeds.py OUT

The seeds are the fixtures of the other tests and the samples below. The dictionaries are the parsers' own strings.
"""

import bz2
import gzip
import io
import json
import lzma
import re
import shutil
import struct
import sys
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TEXT = "The cat  sat, it's 12 [MASK] </s><|endoftext|> tiếng Vie\u0323\u0302t 中文 ﬁ İ\t😀\r\n" + "thecat" * 10

PARSERS = {
    "safetensors": ["autograd/io/safetensors.cpp", "apps/train/**/checkpoint.cpp", "apps/train/setting_table.cpp"],
    "config": [
        "nn/families/*",
        "nn/generation/generation_config.cpp",
        "nn/models/checkpoint.cpp",
        "nn/models/sentence_recipe.cpp",
    ],
    "tokenizer": ["data/tokenizers/*"],
    "lab": ["apps/explain/lab/lab.cpp"],
    "adapter": ["nn/models/adapter_files.cpp", "nn/families/llama.cpp"],
    "template": ["data/jinja/*", "data/chat.cpp"],
    "table": ["data/tables/*.cpp", "tests/data/table_test.cpp"],
    "conll": ["data/conll.cpp", "data/tables/word_*.cpp"],
    "workbook": ["data/tables/workbook.cpp"],
    "archive": ["data/text/source.cpp", "data/tables/formats.cpp"],
    "debugger": ["apps/explain/**/debugger/*", "apps/explain/examples.cpp"],
}


def compact(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def sections(first: str, files: dict[str, object]) -> bytes:
    return (first + "".join(f"\n=== {name}\n{compact(content)}" for name, content in files.items())).encode()


def json_files(folder: Path, pattern: str) -> dict[str, object]:
    return {file.name: json.loads(file.read_bytes()) for file in sorted(folder.glob(pattern))}


def header_of(file: Path) -> bytes:
    content = file.read_bytes()
    return content[8 : 8 + int.from_bytes(content[:8], "little")]


def safetensors_seeds() -> Iterator[bytes]:
    for dtype, size in {"F64": 8, "F32": 4, "F16": 2, "BF16": 2, "I32": 4}.items():
        header = {
            "__metadata__": {"format": "pt"},
            "w": {"dtype": dtype, "shape": [2, 2], "data_offsets": [0, 4 * size]},
            "none": {"dtype": dtype, "shape": [0, 3], "data_offsets": [0, 0]},
            "x": {"dtype": "I64", "shape": [], "data_offsets": [4 * size, 4 * size + 8]},
        }
        data = "7" * (4 * size + 8)
        yield sections(compact(header), {"data": data})
        yield struct.pack("<Q", len(compact(header))) + (compact(header) + data).encode()
    for file in sorted(ROOT.glob("tests/releases/*/*/resume.safetensors")):
        metadata = json.loads(header_of(file))["__metadata__"]
        short = {key: value for key, value in metadata.items() if len(value) < 100}
        yield compact({"__metadata__": short, "weights/w": header["none"]}).encode()


def config_seeds() -> Iterator[bytes]:
    writing = {"num_beams": 2, "max_length": 6, "min_length": 2, "no_repeat_ngram_size": 2, "bad_words_ids": [[3, 4]]}
    sampling = {"do_sample": True, "temperature": 0.7, "top_k": 5, "top_p": 0.9, "repetition_penalty": 1.2}
    tokens = {"forced_bos_token_id": 0, "forced_eos_token_id": 2, "eos_token_id": [2], "suppress_tokens": [5]}
    modules = [("Transformer", ""), ("Pooling", "pooling"), ("Normalize", "2")]
    recipe = {
        "modules.json": [{"type": f"sentence_transformers.models.{kind}", "path": path} for kind, path in modules],
        "pooling/config.json": {"pooling_mode_cls_token": True},
        "sentence_bert_config.json": {"max_seq_length": 8, "do_lower_case": False},
        "tokenizer_config.json": {"model_max_length": 1e30},
        "config_sentence_transformers.json": {"truncate_dim": None},
    }
    for file in sorted(ROOT.glob("tests/fixtures/*/config.json")):
        name, config = file.parent.name, json.loads(file.read_bytes())
        yield sections(name, {"config.json": config})
        if name in ("gpt2", "llama", "t5", "bart"):
            for settings in (writing | tokens, sampling | tokens):
                yield sections(name, {"config.json": config, "generation_config.json": settings})
        if name in ("gpt2", "bert", "t5", "bart"):
            own = {"model_type": "heed-" + name.replace("gpt2", "gpt"), "norm": "pre", "positions": "rotary"}
            yield sections(name, {"config.json": config | own})
        if name == "distilbert":
            names = json.loads(header_of(file.parent / "model.safetensors")).keys() - {"__metadata__"}
            index = {"weight_map": dict.fromkeys(sorted(names), "shard.safetensors")}
            yield sections(name, {"config.json": config, "model.safetensors.index.json": index})
            yield sections(name, {"config.json": config | {"architectures": ["DistilBertModel"]}} | recipe)


def tokenizer_seeds() -> Iterator[bytes]:
    for file in sorted(ROOT.glob("tests/data/fixtures/*/tokenizer.json")):
        yield sections(TEXT, json_files(file.parent, "*.json"))
    stored = json.loads((ROOT / "tests/data/fixtures/bpe/tokenizer.json").read_bytes())
    split = {"type": "Split", "pattern": {"Regex": r"\p{L}+|\p{N}{1,3}|\s+(?!\S)"}, "behavior": "Isolated"}
    steps = [split, stored["pre_tokenizer"] | {"use_regex": False}]
    stored |= {"pre_tokenizer": {"type": "Sequence", "pretokenizers": steps}}
    stored["model"]["ignore_merges"] = True
    yield sections(TEXT, {"tokenizer.json": stored})
    for line in (ROOT / "tests/data/fixtures/folders.jsonl").read_bytes().splitlines():
        yield sections(TEXT, json.loads(line)["files"])
        yield b"a\x80 \xe1\xbb\xcc\x81\xff e\xcc" + sections("", json.loads(line)["files"])


def adapter_seeds() -> Iterator[bytes]:
    """The weights have 512 bytes."""
    config = {"peft_type": "LORA", "base_model_name_or_path": "a", "lora_alpha": 8, "alpha_pattern": {"q_proj": 2}}
    for name, task, shapes in [
        (
            "llama",
            "CAUSAL_LM",
            {"model.layers.0.self_attn.q_proj.lora_A": [4, 16], "model.layers.0.self_attn.q_proj.lora_B": [16, 4]},
        ),
        (
            "gpt2_untied",
            None,
            {"transformer.h.1.attn.c_attn.lora_A": [2, 16], "transformer.h.1.attn.c_attn.lora_B": [48, 2]},
        ),
        ("qwen3", "SEQ_CLS", {"score": [8, 16]}),
    ]:
        header, end = {}, 0
        for module, shape in shapes.items():
            offsets = [end, end := end + 4 * shape[0] * shape[1]]
            header[f"base_model.model.{module}.weight"] = {"dtype": "F32", "shape": shape, "data_offsets": offsets}
        yield sections(name, {"adapter_config.json": config | {"task_type": task}, "header": header})


def template_seeds() -> Iterator[bytes]:
    turns = "{% for m in messages %}{{ m.role + '\\n' + m['content']|trim + eos_token }}{% endfor %}"
    for source in [
        turns + "{%- if add_generation_prompt -%} a {# note #}\n{% elif tools is not none %}b{% else %}c{% endif %}",
        "{% set n = namespace(a=[]) %}{% for i in range(3, 0, -1) if i != 2 %}{% set n.a = n.a + [loop.index] %}"
        "{% break %}{% else %}{% endfor %}{{ n.a|join(',') ~ 7 // 2 % 3 }}" + turns,
        "{{ messages[::-1]|selectattr('role', 'eq', 'user')|list|tojson }}{{ {'a': 1}.get('b', '\\u00e9' * 2) }}",
        "{% set s %}{{ messages[-1].content.split('</think>')[-1].lstrip('\\n')[1:] }}{% endset %}{{ s|default(1) }}"
        "{{ strftime_now('%d %b') if 'a' not in s else raise_exception('no') }}{{ eos_token }}",
    ]:
        yield sections(source, {"user": TEXT, "assistant": " <think>a</think>\nxin chào "})


def starts_of_cases(*patterns: str) -> Iterator[bytes]:
    for pattern in patterns:
        for file in sorted((ROOT / "tests/cases").glob(pattern)):
            yield b"".join(file.read_bytes().splitlines(keepends=True)[:9])[:900]


def table_seeds() -> Iterator[bytes]:
    rows = [("Phim này hay quá.", "good", 4.5), ("It was slow, and long", "bad", 1), ('a "fine" film', "good", 3)]
    for separator in ",;\t|":
        body = "".join(separator.join(map(str, row)) + "\n" for row in rows * 2)
        yield body.encode()
        yield (separator.join(["Text", "Label", "score"]) + "\r\n" + body).encode("utf-16")
        yield sections("Films\n\n" + separator.join("abc") + "\n" + body, {"text": "a,2", "label": "c"})
    yield b'"","source","target"\n"1","one\ntwo","m\xe1\xbb\x99t ""hai"""\n"2","three","ba"\n'
    yield sections("0,1\nx y,z\nu v,w\n", {"source": "1", "target": "2", "as_written": ""})
    objects = [
        {"text": text, "label": label, "translation": {"en": text, "vi": [score]}} for text, label, score in rows
    ]
    yield "\n".join(map(compact, objects)).encode()
    yield sections(compact({"sentence1": "a b", "sentence2": "c\u0301", "score": 1.5}), {"jsonl": ""})
    for whole in (objects, {"data": objects}, {"text": {"0": "a", "1": "b"}, "label": [1, 0]}, [["a b", 1], ["c", 0]]):
        yield sections(compact(whole), {"json": ""})
    chat = [{"from": "human", "value": "a"}, {"role": "assistant", "content": [{"type": "text", "text": "b"}]}]
    yield sections(compact({"system": "s", "messages": chat}), {"jsonl": ""})
    yield from starts_of_cases("*.csv", "*.tsv", "*.jsonl", "fasttext.txt", "pairs-*")


def conll_seeds() -> Iterator[bytes]:
    yield b"-DOCSTART- -X- O\n\nAnna NNP B-PER\nsings VBZ O\n\n# # O\n#tag NN O\n"
    yield "# id = 1\n1\tHà Nội\tB-LOC\n2\tđẹp\tO\n\n1\tvâng\tO\n".encode()
    yield "word\ttag\r\nHuế\tB-LOC\r\n.\tO\tO\r\n".encode("utf-16")
    yield b"tokens,tags\n\"['a', 'it\\'s']\",['O' 'B-X']\n"
    yield from starts_of_cases("*.conll*", "*.iob2", "*.bmes", "word-rows.csv", "token-lists.jsonl")


def workbook_seeds() -> Iterator[bytes]:
    for file in sorted(ROOT.glob("tests/cases/workbooks/*.xlsx")):
        with zipfile.ZipFile(file) as book:
            parts = [name for name in book.namelist() if name.startswith("xl/") and "theme" not in name]
            yield sections("", {name: book.read(name).decode() for name in parts})


def archive_seeds() -> Iterator[bytes]:
    for compress in (gzip.compress, bz2.compress, lzma.compress):
        yield compress(b"text,label\na b,1\nc d,0\n")
    zipped, tarred = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as first, tarfile.open(fileobj=tarred, mode="w") as second:
        for name in ("all/tốt/1.txt", "all/bad/2.txt", "README"):
            first.writestr(name, "some words")
            entry = tarfile.TarInfo(name)
            entry.size = 4
            second.addfile(entry, io.BytesIO(b"more"))
    yield from (zipped.getvalue(), tarred.getvalue(), (ROOT / "tests/cases/workbooks/plain.xlsx").read_bytes())


def debugger_seeds() -> Iterator[bytes]:
    sessions = [
        "\nnext 2\nback\nstep 3\nwhere\nlist 4\nshow\nhelp to",
        "to 3\nprint\ngrad\nprint #2\ngrad 1[0, 1]\ndigits 9\ngraph a.dot\nquit",
        "over\nto softmax\ncheck\nto start\nprint x[0:2]\nprint w\nto #1\nover attention",
        "end\nparams\nrate 0.5\nadam 2\nadam w\ncheck a",
        "set a 3\nset Q[1, 0] = -2\noff 0\noff layers.0 1\noff mask\ndescend\nshow all\nundo",
    ]
    for example in range(6):
        for look, session in enumerate(sessions):
            yield bytes([(example + 72 * look) % 256]) + session.encode()


def lab_seeds() -> Iterator[bytes]:
    for model in range(6):
        for change in (
            {"kind": "number", "place": 1, "at": 0, "numbers": [2]},
            {"kind": "number", "place": 4, "at": 0, "numbers": [-0.5]},
            {"kind": "head", "place": 20, "at": 0},
            {"kind": "mask"},
        ):
            changes = [change, {"kind": "descent", "rate": 0.1}]
            yield json.dumps({"model": model, "text": "", "target": "", "changes": changes}).encode()


def dictionary(patterns: list[str]) -> str:
    """The short strings of these sources. Each line suits libFuzzer and JSON alike."""
    files = [file for pattern in patterns for file in ROOT.glob(pattern)]
    words = {word for file in files for word in re.findall(r'"[\w<>|/\[\]#.:+-]{1,40}"', file.read_text(), re.ASCII)}
    return "".join(f"{word}\n" for word in sorted(words))


def main(out: Path) -> None:
    seeds: dict[str, Iterable[bytes]] = {
        "safetensors": safetensors_seeds(),
        "config": config_seeds(),
        "tokenizer": tokenizer_seeds(),
        "adapter": adapter_seeds(),
        "template": template_seeds(),
        "table": table_seeds(),
        "conll": conll_seeds(),
        "workbook": workbook_seeds(),
        "archive": archive_seeds(),
        "debugger": debugger_seeds(),
        "lab": lab_seeds(),
    }
    for name, inputs in seeds.items():
        shutil.rmtree(out / name, ignore_errors=True)
        (out / name).mkdir(parents=True)
        for number, seed in enumerate(inputs):
            (out / name / str(number)).write_bytes(seed)
        (out / f"{name}.dict").write_text(dictionary(PARSERS[name]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
