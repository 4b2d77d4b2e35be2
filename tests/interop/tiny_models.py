"""Tiny random models of today's families, with tokenizers that are put together as the published ones are."""

import json

import pytest
import torch
import transformers
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|DIGITS| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
TEMPLATE = (
    "{{ '<|im_start|>system\nYou are the helper of the forest.<|im_end|>\n' }}"
    "{% for m in messages %}{{ '<|im_start|>' + m.role + '\n' + m.content + '<|im_end|>\n' }}{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
)
SIZES = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2, "num_attention_heads": 4}
SHARED = SIZES | {"num_key_value_heads": 2, "max_position_embeddings": 256, "eos_token_id": 2, "bos_token_id": 0}
LLAMA3 = {
    "rope_type": "llama3",
    "rope_theta": 500.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
}
DECODERS = {
    "llama": SHARED | {"head_dim": 32, "rope_parameters": LLAMA3, "eos_token_id": [0, 2], "tie_word_embeddings": True},
    "qwen2": SHARED,
    "qwen3": SHARED | {"head_dim": 32, "tie_word_embeddings": True},
}


def make_tokenizer(family, text):
    tokenizer = Tokenizer(models.BPE(ignore_merges=family == "llama"))
    pattern = WORDS.replace("DIGITS", r"\p{N}{1,3}" if family == "llama" else r"\p{N}")
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Split(Regex(pattern), "isolated"), to_bytes])
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(vocab_size=600, special_tokens=SPECIAL, initial_alphabet=to_bytes.alphabet())
    tokenizer.train_from_iterator([text, "1234567 " * 99], trainer)
    if family != "llama":
        tokenizer.normalizer = normalizers.NFC()
        return transformers.Qwen2Tokenizer(tokenizer_object=tokenizer, eos_token=SPECIAL[2], chat_template=TEMPLATE)
    stored = json.loads(tokenizer.to_str())
    stored["model"]["vocab"]["Ġzebra"] = len(stored["model"]["vocab"])  # no merge leads to it
    tokenizer = Tokenizer.from_str(json.dumps(stored))
    begin = processors.TemplateProcessing(f"{SPECIAL[0]} $A", special_tokens=[(SPECIAL[0], 0)])
    tokenizer.post_processor = processors.Sequence([processors.ByteLevel(trim_offsets=False), begin])
    roles = {"bos_token": SPECIAL[0], "eos_token": SPECIAL[2]}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, chat_template=TEMPLATE, **roles)


def randomized(model):
    """Norms and biases too, which would otherwise hide being left out."""
    torch.manual_seed(0)
    for parameter in model.parameters():
        parameter.data += torch.randn_like(parameter) * 0.1
    return model


def save_decoder(heed, family, folder, dtype=torch.float32):
    tokenizer = make_tokenizer(family, heed("toy", "stories").stdout[:50_000] + heed("toy", "stories-vi").stdout[:9999])
    config = transformers.AutoConfig.for_model(family, vocab_size=640, **DECODERS[family])
    randomized(transformers.AutoModelForCausalLM.from_config(config)).to(dtype).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def opened(folder, head="CausalLM", **options):
    auto = getattr(transformers, f"AutoModel{head and 'For'}{head}")
    model, loading = auto.from_pretrained(folder, dtype=torch.float32, output_loading_info=True, **options)
    assert not any(loading.values()), loading
    return model.eval()


def write_chats(file, chats):
    """Each chat is its turns, the user's and the assistant's in turn, or its messages."""
    file.write_text("".join(json.dumps({"messages": messages(chat)}) + "\n" for chat in chats))
    return file


def messages(chat):
    roles = ["user", "assistant"] * len(chat)
    return [turn if isinstance(turn, dict) else {"role": roles[i], "content": turn} for i, turn in enumerate(chat)]


@torch.no_grad()
def greedy_reply(model, tokenizer, chat, most=16):
    inputs = tokenizer.apply_chat_template(messages(chat), add_generation_prompt=True, return_tensors="pt")
    spare_rows = list(range(len(tokenizer), model.config.vocab_size))
    ids = model.generate(**inputs, do_sample=False, max_new_tokens=most, suppress_tokens=spare_rows or None)[0]
    ids = ids[inputs.input_ids.shape[1] :].tolist()
    return ids[:-1] if ids[-1] in tokenizer.all_special_ids and len(ids) < most else ids


def reply_loss(model, tokenizer, chats):
    """The mean over the assistant's tokens, in a template whose prompts are prefixes of the whole chat."""
    total, count = 0, 0
    for chat in map(messages, chats):
        ids = tokenizer.apply_chat_template(chat, return_tensors="pt").input_ids[0]
        losses = torch.nn.functional.cross_entropy(model(ids[None]).logits[0, :-1], ids[1:], reduction="none")
        for turn in (turn for turn, message in enumerate(chat) if message["role"] == "assistant"):
            first = len(tokenizer.apply_chat_template(chat[:turn], add_generation_prompt=True).input_ids)
            last = ids.tolist().index(tokenizer.eos_token_id, first)
            total, count = total + losses[first - 1 : last].sum(), count + last - first + 1
    return total / count


def assert_same_gradients(heed, model, loss, *arguments):
    """Holds the loss of `heed step ARGUMENTS`, and the norm of each gradient, to PyTorch's."""
    loss.backward()
    theirs = {name: value.grad.norm().item() for name, value in model.named_parameters() if value.grad is not None}
    ours = heed.json_lines("step", *arguments)[-1]
    assert ours["loss"] == pytest.approx(loss.item(), rel=1e-4)
    slack = 1e-6 * torch.tensor(list(theirs.values())).norm().item()
    assert ours["parameters"] == pytest.approx(theirs, rel=1e-4, abs=slack)
