"""What `export` writes, as the format's own Python reader and llama.cpp read it."""

import gguf
import numpy as np
import pytest
import transformers
from tiny_models import DECODERS, TEMPLATE, messages, opened, save_decoder


@pytest.fixture(scope="module", params=[*DECODERS, "heed"])
def folder(request, heed, tmp_path_factory):
    out = tmp_path_factory.mktemp(request.param)
    if request.param != "heed":
        return save_decoder(heed, request.param, out)
    size = ("--layers", 2, "--heads", 2, "--width", 64, "--context", 128, "--steps", 50)
    heed("train", "gpt", "toy:stories", "--recipe", "modern", "--out", out / "text", *size)
    heed("train", "gpt", "toy:chats", "--from", out / "text", "--out", out / "chat", "--steps", 50)
    return out / "chat"


@pytest.mark.parametrize("kind", ["f32", "f16", "q8_0"])
def test_each_tensor_is_rounded_as_the_format_says(heed, folder, kind, tmp_path):
    heed("export", folder, "--out", tmp_path / "a.gguf", "--type", kind)
    model, reader = opened(folder), gguf.GGUFReader(tmp_path / "a.gguf")
    family = model.config.model_type
    assert reader.fields["general.architecture"].contents() == family
    assert reader.fields["tokenizer.chat_template"].contents() == TEMPLATE or folder.name == "chat"
    names = gguf.get_tensor_name_map(getattr(gguf.MODEL_ARCH, family.upper()), 2)
    stored = {tensor.name: tensor for tensor in reader.tensors if tensor.name != "rope_freqs.weight"}
    for name, weight in model.named_parameters():
        tensor, values = stored.pop(names.get_name(name, (".weight", ".bias"))), weight.detach().numpy()
        if family == "llama" and ("q_proj" in name or "k_proj" in name):
            halves = values.reshape(-1, 2, model.config.head_dim // 2, *values.shape[1:])
            values = halves.swapaxes(1, 2).reshape(values.shape)
        assert tensor.tensor_type.name == (kind.upper() if values.ndim == 2 else "F32")
        assert np.array_equal(tensor.data, gguf.quantize(values, tensor.tensor_type)), name
    assert not stored


def test_llama_cpp_writes_the_same_reply(heed, folder, tmp_path):
    llama_cpp = pytest.importorskip("llama_cpp", reason="llama.cpp is not installed; ./run peer builds it")
    heed("export", folder, "--out", tmp_path / "a.gguf", "--type", "f32")
    text = "Where does the rabbit live, and what did 1234 bears eat there?"
    ours = heed.json("chat", folder, text, "--temperature", 0, "--max-tokens", 12, "--precision", "f32")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    prompt = tokenizer.apply_chat_template(messages([text]), add_generation_prompt=True, tokenize=False)
    model = llama_cpp.Llama(str(tmp_path / "a.gguf"), verbose=False, logits_all=True, type_k=0, type_v=0)
    ids = model.tokenize(prompt.encode(), add_bos=False, special=True)
    assert ids == tokenizer(prompt, add_special_tokens=False).input_ids
    model.eval(ids + ours["ids"])
    logits = model.scores[len(ids) - 1 : model.n_tokens - 1, : len(tokenizer)]
    assert logits.argmax(1).tolist() == ours["ids"] != []
