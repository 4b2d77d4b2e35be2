"""Adapters train as PEFT's do, and each opens the other's."""

import json

import peft
import pytest
import torch
import transformers
from safetensors.torch import load_file
from tiny_models import DECODERS, greedy_reply, opened, reply_loss, save_decoder, write_chats

F32 = ["--precision", "f32"]
GREEDY = ["--temperature", 0, "--max-tokens", 16, *F32]
CHATS = [
    ["Who lost the kite?", "Mia did.", "Where?", "In the forest."],
    ["Who lost the drum?", "Tom lost his drum."],
    ["Ai làm mất con diều?", "Lan."],
]
MODULES = {
    "attention.query": "self_attn.q_proj",
    "attention.key": "self_attn.k_proj",
    "attention.value": "self_attn.v_proj",
    "attention.output": "self_attn.o_proj",
    "feed_forward.gate": "mlp.gate_proj",
    "feed_forward.up": "mlp.up_proj",
    "feed_forward.down": "mlp.down_proj",
}


@pytest.fixture(scope="module", params=DECODERS)
def base(request, heed, tmp_path_factory):
    return save_decoder(heed, request.param, tmp_path_factory.mktemp(request.param), torch.bfloat16)


def momenta(run):
    """SGD's, by PEFT's names."""
    found = {}
    for name, values in load_file(run / "resume.safetensors").items():
        for ours, theirs in MODULES.items():
            if name.startswith("optimizer/") and f".{ours}.adapter." in name:
                layer, factor = name.split("layers.")[1].split(".")[0], name.split(".adapter.")[1][0].upper()
                found[f"base_model.model.model.layers.{layer}.{theirs}.lora_{factor}.default.weight"] = values
    return found


def test_same_loss_gradients_and_replies(heed, base, tmp_path):
    run, file = tmp_path / "run", write_chats(tmp_path / "chats.jsonl", CHATS)
    train = ["train", "gpt", file, "--valid", file, "--from", base, "--out", run, "--lora", 4, "--batch", 3]
    train += ["--optimizer", "sgd", "--lr", 0.1, "--resume", *F32]
    assert heed.json(*train, "--steps", 5)["best_step"] == 5
    tokenizer = transformers.AutoTokenizer.from_pretrained(run)
    model = peft.PeftModel.from_pretrained(opened(base), run / "adapter", is_trainable=True)
    reply = greedy_reply(model, tokenizer, CHATS[0][:1])
    assert (
        reply
        == greedy_reply(opened(run), tokenizer, CHATS[0][:1])
        != greedy_reply(opened(base), tokenizer, CHATS[0][:1])
    )
    assert [heed.json("chat", folder, CHATS[0][0], *GREEDY)["ids"] for folder in (run, run / "adapter")] == [reply] * 2

    loss = reply_loss(model, tokenizer, CHATS)
    assert heed.json("eval", run, file, *F32)["loss"] == pytest.approx(loss.item(), rel=1e-5)
    loss.backward()
    trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    torch.nn.utils.clip_grad_norm_(trained.values(), 1)
    before = {name: values.clone() for name, values in momenta(run).items()}
    heed(*train, "--steps", 6)
    after = momenta(run)
    assert after.keys() == trained.keys()
    for name, weight in trained.items():
        assert (after[name] - 0.9 * before[name] - weight.grad).norm() <= 1e-4 * weight.grad.norm(), name


@pytest.mark.filterwarnings("ignore:.*tie_word_embeddings", "ignore:.*save_embedding_layers")
@pytest.mark.parametrize(
    "options",
    [
        {"target_modules": "all-linear", "use_rslora": True},
        {
            "target_modules": ["q_proj", "v_proj", "lm_head"],
            "rank_pattern": {"v_proj": 2},
            "alpha_pattern": {"v_proj": 3},
        },
        {"target_modules": ["up_proj"], "modules_to_save": ["model.norm"]},
    ],
)
def test_an_adapter_of_pefts_opens(heed, base, options, tmp_path):
    model = peft.get_peft_model(opened(base), peft.LoraConfig(r=4, lora_alpha=6, task_type="CAUSAL_LM", **options))
    for weight in model.parameters():
        weight.data += torch.randn_like(weight) * 0.1 * weight.requires_grad
    model.save_pretrained(tmp_path)
    loss = reply_loss(model, transformers.AutoTokenizer.from_pretrained(base), CHATS).item()
    file = write_chats(tmp_path / "chats.jsonl", CHATS)
    assert heed.json("eval", tmp_path, file, *F32)["loss"] == pytest.approx(loss, rel=1e-5)

    config = tmp_path / "adapter_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"use_dora": True}))
    assert "use_dora" in heed.error("chat", tmp_path, "hello")


SMALL = ["--layers", 2, "--heads", 2, "--width", 32, "--steps", 2]


@pytest.mark.parametrize(
    ("first", "recipe", "kind", "corpus", "head"),
    [
        ("gpt", "classic", "gpt", "toy:stories", "CausalLM"),
        ("t5", "classic", "t5", "toy:translate-test", "Seq2SeqLM"),
        ("bert", "classic", "bert", "toy:sentences-test", "MaskedLM"),
        ("bert", "classic", "classifier", "toy:reviews-test", "SequenceClassification"),
        ("bert", "modern", "classifier", "toy:reviews-test", "SequenceClassification"),
        ("bert", "classic", "tagger", "toy:names-test", "TokenClassification"),
        ("bert", "modern", "embedder", "toy:reviews-test", ""),
    ],
)
def test_any_family_takes_adapters_that_peft_opens(heed, first, recipe, kind, corpus, head, tmp_path):
    start, run = tmp_path / "start", tmp_path / "run"
    heed("train", first, corpus if first == kind else "toy:sentences-test", "--recipe", recipe, "--out", start, *SMALL)
    valid = ["--valid", corpus] * (kind == "classifier")  # or its linear start might be kept
    heed("train", kind, corpus, "--from", start, "--lora", 4, "--out", run, "--steps", 400, "--lr", 0.01, *valid)
    whole = opened(run, head)
    assert (
        max(
            values.abs().max()
            for name, values in load_file(run / "adapter/adapter_model.safetensors").items()
            if "lora_B" in name
        )
        > 0
    )
    auto = getattr(transformers, f"AutoModel{head and 'For'}{head}")
    adapted = peft.PeftModel.from_pretrained(auto.from_pretrained(start, config=whole.config), run / "adapter").eval()
    inputs = {name: torch.arange(5, 17)[None] for name in ["input_ids", *(["decoder_input_ids"] * (kind == "t5"))]}
    assert torch.allclose(adapted(**inputs)[0], whole(**inputs)[0], atol=1e-4)
    ours = [heed.json("eval", folder, corpus, *F32) for folder in (run, run / "adapter")]
    assert ours[1].get("loss", ours[1].get("accuracy")) == pytest.approx(
        ours[0].get("loss", ours[0].get("accuracy")), rel=1e-4
    )
