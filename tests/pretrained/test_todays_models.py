"""The real SmolLM2, ModernBERT and MPNet."""

import sys
from pathlib import Path

import torch
import transformers

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "interop"))

from tiny_models import greedy_reply, messages, opened, reply_loss, write_chats

F32 = ["--precision", "f32"]
SMOL, MODERN = "HuggingFaceTB/SmolLM2-135M-Instruct", "answerdotai/ModernBERT-base"
MPNET = "sentence-transformers/all-mpnet-base-v2"
ARTICLE = " ".join(Path(__file__).with_name("article.txt").read_text().split())
CHATS = [["What is the capital of France?", "Paris.", "And of Việt Nam?", "It is Hà Nội."], ["2 + 2?", "4"]]


def test_smollm2(heed, snapshot, agree, agree_in_gradients, tmp_path):
    folder = snapshot(SMOL)
    model, tokenizer = opened(folder), transformers.AutoTokenizer.from_pretrained(folder)
    file = write_chats(tmp_path / "chats.jsonl", CHATS)
    rendered = [tokenizer.apply_chat_template(messages(chat)).input_ids for chat in CHATS]
    assert [row["ids"] for row in heed.json_lines("tokenize", folder, "--file", file)] == rendered
    agree(
        f"{SMOL}: loss on replies", heed.json("eval", folder, file, *F32)["loss"], reply_loss(model, tokenizer, CHATS)
    )

    questions, chat = CHATS[0][::2], []
    replies = heed.json_lines("chat", folder, "--temperature", 0, "--max-tokens", 30, *F32, stdin="\n".join(questions))
    for question, ours in zip(questions, replies, strict=True):
        assert ours["ids"] == greedy_reply(model, tokenizer, [*chat, question], 30)
        chat += [question, ours["text"]]

    ids = tokenizer(ARTICLE[:100], return_tensors="pt").input_ids
    logits = model.double()(ids).logits[0]
    loss = torch.nn.functional.cross_entropy(logits[:-1], ids[0, 1:])
    agree(f"{SMOL}: logits", agree_in_gradients(SMOL, folder, ARTICLE[:100], "", model, loss), logits)


def test_modernbert_past_its_window(heed, snapshot, agree, agree_in_gradients):
    folder = snapshot(MODERN)
    model, tokenizer = opened(folder, "MaskedLM").double(), transformers.AutoTokenizer.from_pretrained(folder)
    inputs = tokenizer(ARTICLE, return_tensors="pt")
    assert inputs.input_ids.shape[1] > model.config.local_attention
    vector = model.base_model(**inputs).last_hidden_state[0].mean(0)
    agree(f"{MODERN}: embed", heed.json("embed", folder, ARTICLE, *F32)["vector"], vector)

    text = ARTICLE[:400] + " the [MASK] was open."
    inputs = tokenizer(text, return_tensors="pt")
    assert inputs.input_ids.shape[1] > model.config.local_attention // 2 + 1
    logits = model(**inputs).logits[inputs.input_ids == tokenizer.mask_token_id]
    answer = tokenizer(" road", add_special_tokens=False, return_tensors="pt").input_ids[0]
    loss = torch.nn.functional.cross_entropy(logits, answer)
    agree(f"{MODERN}: logits", agree_in_gradients(MODERN, folder, text, "road", model, loss), logits)


def test_mpnet(heed, snapshot, agree, agree_in_gradients, tmp_path):
    folder = snapshot(MPNET)
    model, tokenizer = opened(folder, "").double(), transformers.AutoTokenizer.from_pretrained(folder)
    for text in ("Hà Nội là thủ đô.", ARTICLE):
        mean = model(**tokenizer(text, truncation=True, max_length=384, return_tensors="pt"))[0][0].mean(0)
        agree(f"{MPNET}: embed", heed.json("embed", folder, text, *F32)["vector"], mean / mean.norm())

    heed("train", "classifier", "toy:reviews-test", "--from", folder, "--out", tmp_path / "run", "--steps", 1)
    model = opened(tmp_path / "run", "SequenceClassification").double()
    loss = model(**tokenizer(ARTICLE[:200], return_tensors="pt"), labels=torch.tensor([0])).loss
    agree_in_gradients(MPNET, tmp_path / "run", ARTICLE[:200], "negative", model, loss)
