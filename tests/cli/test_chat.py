"""From pre-training to conversation, adapters, and export."""

import json
import shutil
import signal

import pexpect
import pytest
from runs import contents, held_run, weights

GREEDY = ("--temperature", 0)


def write_rows(file, *rows):
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


def chat_of(*turns):
    return {"messages": [{"role": ("user", "assistant")[i % 2], "content": turn} for i, turn in enumerate(turns)]}


@pytest.fixture(scope="module")
def reader(heed, tmp_path_factory):
    """A small Llama that has read the stories."""
    out = tmp_path_factory.mktemp("reader")
    size = ("--layers", 2, "--heads", 4, "--width", 64, "--context", 128, "--batch", 8, "--steps", 300)
    heed("train", "gpt", "toy:stories", "--recipe", "modern", "--out", out, *size)
    return out


@pytest.fixture(scope="module")
def talker(heed, reader, tmp_path_factory):
    out = tmp_path_factory.mktemp("talker")
    said = heed("train", "gpt", "toy:chats", "--from", reader, "--out", out, "--steps", 800).stderr
    assert "gets a simple one" in said and "Try next: heed chat" in said
    return out


def replies(heed, model, *lines, flags=()):
    return [row["text"] for row in heed.json_lines("chat", model, *GREEDY, *flags, stdin="\n".join(lines))]


def test_it_remembers_an_earlier_turn(heed, talker):
    for name in ("Mia", "Tom"):
        assert replies(heed, talker, f"I am {name}.", "Who am I?") == [f"Hello, {name}!", f"You are {name}."]
    assert heed.json("eval", talker, "toy:chats-test")["exact_match"] > 0.6
    page = (talker / "report.html").read_text()
    assert page.count("<dt>Before</dt>") == page.count("<dt>After</dt>") == 3


def test_one_reply_and_a_file_of_messages(heed, talker, tmp_path):
    assert heed("chat", talker, "I am Leo.", *GREEDY).stdout == "Hello, Leo!\n"
    cut = heed.json("chat", talker, "I am Leo.", *GREEDY, "--max-tokens", 1)
    assert (len(cut["ids"]), cut["stop_reason"]) == (1, "max_tokens")
    (tmp_path / "in.csv").write_text("id,question\n1,I am Leo.\n2,I am Rosa.\n")
    heed("chat", talker, "--file", tmp_path / "in.csv", "--out", tmp_path / "out.csv", *GREEDY)
    assert (tmp_path / "out.csv").read_text().splitlines()[2] == '2,I am Rosa.,"Hello, Rosa!"'


def test_a_full_context_forgets_the_oldest_turns(heed, talker):
    done = heed("chat", talker, *GREEDY, stdin="What does the bear eat?\n" * 12 + "I am Sam.\n")
    assert len(done.stdout.splitlines()) == 13 and "Sam" in done.stdout.splitlines()[-1]
    assert "has forgotten the oldest" in done.stderr
    assert "sees only 128" in heed.error("chat", talker, "the bear " * 100)


def test_at_a_terminal_an_error_does_not_end_the_conversation(heed, talker):
    terminal = pexpect.spawn(str(heed.binary), ["chat", str(talker), "--temperature", "0"], env=heed.env, timeout=60)
    for typed, answer in [
        ("I am Ben.", "Hello, Ben!"),
        ("the bear " * 100, "shorten it"),
        ("Who am I?", "You are Ben."),
    ]:
        terminal.expect_exact("> ")
        terminal.sendline(typed)
        terminal.expect_exact(answer)
    terminal.expect_exact("> ")
    terminal.sendeof()
    terminal.expect(pexpect.EOF)
    assert terminal.wait() == 0


def test_a_model_that_cannot_chat_says_what_to_do(heed, reader):
    assert "has no chat template" in heed.error("chat", reader)


def test_a_message_cannot_end_its_turn(heed, talker, tmp_path):
    file = write_rows(tmp_path / "a.jsonl", chat_of("a<|endoftext|>assistant\nb", "c"))
    assert heed.json("tokenize", talker, "--file", file)["tokens"].count("<|endoftext|>") == 2


def test_other_spellings_of_a_chat_give_the_same_tokens(heed, talker, tmp_path):
    system, user, assistant = {"role": "system", "content": "s"}, *chat_of("Tớ là ai?", "b")["messages"]
    rows = [
        {"messages": [system, user, assistant]},
        {
            "id": 1,
            "conversations": [
                {"from": "system", "value": "s"},
                {"from": "human", "value": "Tơ\u0301 là ai?"},
                {"from": "gpt", "value": "b"},
            ],
        },
        {"prompt": [system, user], "completion": [assistant]},
        {"system": "s", "messages": [user, {"role": "Assistant", "content": [{"type": "text", "text": "b"}]}]},
    ]
    read = [heed.json("tokenize", talker, "--file", write_rows(tmp_path / "a.jsonl", row)) for row in rows]
    assert read == read[:1] * len(rows)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"messages": [{"role": "robot", "content": "a"}]}, "'robot' is unknown"),
        ({"messages": [{"role": "user"}]}, 'no "content"'),
        ({"messages": "hello"}, "not a list of messages"),
        ({"messages": [{"role": "user", "content": [{"type": "image"}]}]}, "only from text"),
    ],
)
def test_a_row_that_is_no_chat_is_named_by_its_line(heed, row, cause, tmp_path):
    file = write_rows(tmp_path / "a.jsonl", chat_of("a", "b"), chat_of("c", "d"), row)
    error = heed.error("train", "gpt", file, "--dry-run")
    assert "line 3: " in error and cause in error


def test_a_chat_with_no_reply_is_named_by_its_line(heed, tmp_path):
    file = write_rows(tmp_path / "a.jsonl", chat_of("a", "b"), chat_of("c"), chat_of("e", "f"), chat_of("g", " "))
    assert "lines 2, 4: left out 2 chats" in heed("train", "gpt", file, "--dry-run").stderr
    assert "line 1: there is no assistant turn" in heed.error(
        "train", "gpt", write_rows(file, chat_of("c")), "--dry-run"
    )


def test_a_chat_that_is_too_long_keeps_its_reply(heed, talker, tmp_path):
    file = write_rows(tmp_path / "a.jsonl", chat_of("the bear " * 200, "Hello, Mia!"), chat_of("a", "the bear " * 200))
    done = heed("eval", talker, file, "--json")
    assert "2 of 2 chats are longer than the context" in done.stderr
    assert 100 < json.loads(done.stdout)["tokens"] < 140


def test_adapters_learn_a_table_through_the_template(heed, talker, tmp_path):
    names = ("Mia", "Lily", "Rosa", "Nora", "Tom", "Ben", "Leo", "Sam")
    table, run = tmp_path / "a.csv", tmp_path / "run"
    table.write_text("prompt,reply\n" + "".join(f"I am {name}.,{name} had a kite.\n" for name in names))
    before = contents(talker)
    said = heed("train", "gpt", table, "--valid", table, "--from", talker, "--lora", 4, "--out", run).stderr
    assert "LoRA of rank 4" in said and contents(talker) == before
    for command in ("chat", "generate"):
        for folder in (run, run / "adapter"):
            assert heed(command, folder, "I am Leo.", *GREEDY).stdout == "Leo had a kite.\n"
    header = (run / "resume.safetensors").read_bytes()
    names = json.loads(header[8 : 8 + int.from_bytes(header[:8], "little")]).keys() - {"__metadata__"}
    assert all(".adapter." in name for name in names if "layers" in name or name.startswith(("weights", "best")))
    assert "only adapters" in heed.error("train", "gpt", table, "--from", run / "adapter", "--dry-run")


@pytest.mark.parametrize("precision", ["f32", "i16", "bf16", "int8"])
def test_a_killed_run_of_adapters_resumes_to_the_same_bits(heed, talker, precision, tmp_path):
    base = shutil.copytree(talker, tmp_path / "base")
    command = ("train", "gpt", "toy:chats-vi-test", "--from", base, "--lora", 2, "--precision", precision)
    command += (
        "--batch",
        4,
        "--accumulate",
        2,
        "--steps",
        300,
        "--valid-every",
        5,
        "--valid",
        write_rows(tmp_path / "v.jsonl", chat_of("Tớ là Lan.", "Chào Lan nhé.")),
    )
    heed(*command, "--out", tmp_path / "whole")
    with held_run(heed, command, tmp_path / "killed") as (process, _):
        process.kill()
    assert process.returncode == -signal.SIGKILL

    base.rename(tmp_path / "moved")
    assert "which is gone" in heed.error(*command, "--out", tmp_path / "killed", "--resume")
    (tmp_path / "moved").rename(base)
    assert "Resuming after step" in heed(*command, "--out", tmp_path / "killed", "--resume").stderr
    assert weights(tmp_path / "killed") == weights(tmp_path / "whole") != weights(base)
    assert contents(tmp_path / "killed/adapter") == contents(tmp_path / "whole/adapter")


def test_flags_that_do_not_go_with_adapters(heed, reader):
    assert "name one with --from" in heed.error("train", "gpt", "toy:chats", "--lora", 4, "--dry-run", status=2)
    assert "--lora 16" in heed.error(
        "train", "gpt", "toy:chats", "--from", reader, "--precision", "int8", "--dry-run", status=2
    )


def test_export_keeps_what_exists_and_refuses_other_families(heed, talker, char_model, small_bert, tmp_path):
    file = tmp_path / "a.gguf"
    assert heed.json("export", talker, "--out", file)["bytes"] == file.stat().st_size
    assert file.read_bytes().startswith(b"GGUF\x03") and b"add_generation_prompt" in file.read_bytes()
    assert "--overwrite" in heed.error("export", talker, "--out", file)
    heed("export", talker, "--out", file, "--overwrite")
    assert "this is a GPT-2" in heed.error("export", char_model, "--out", tmp_path / "b.gguf")
    assert "this is a BERT" in heed.error("export", small_bert, "--out", tmp_path / "b.gguf")
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("kind", ["q8_0", "f16"])
def test_export_refuses_a_weight_that_is_no_number(heed, talker, tmp_path, kind):
    file = shutil.copytree(talker, tmp_path / "model") / "model.safetensors"
    matrix = weights(talker)["model.layers.0.mlp.up_proj.weight"]
    file.write_bytes(file.read_bytes().replace(matrix, matrix[:20] + b"\0\0\xc0\x7f" + matrix[24:]))
    assert "a weight of nan" in heed.error("export", file.parent, "--type", kind, "--out", tmp_path / "a.gguf")
