"""One real download, into a cache that Python's client then reads."""

import pytest
import torch
from huggingface_hub import hf_hub_download, scan_cache_dir
from transformers import AutoModel, AutoTokenizer

NAME = "sentence-transformers/all-MiniLM-L6-v2"
TEXT = "Time flies like an arrow."


def test_python_opens_what_heed_downloaded(heed, tmp_path):
    cache = {"HF_HUB_CACHE": str(tmp_path)}
    vector = heed.json("embed", NAME, TEXT, "--precision", "f32", env=cache | {"HF_HUB_OFFLINE": "0"})["vector"]
    assert heed.json("embed", NAME, TEXT, "--precision", "f32", env=cache)["vector"] == vector

    scanned = scan_cache_dir(tmp_path)
    assert scanned.warnings == []
    assert scanned.size_on_disk < 100e6  # the weights once, in one format
    offline = {"cache_dir": tmp_path, "local_files_only": True}
    hf_hub_download(NAME, "1_Pooling/config.json", **offline)
    inputs = AutoTokenizer.from_pretrained(NAME, **offline)(TEXT, return_tensors="pt")
    with torch.no_grad():
        mean = AutoModel.from_pretrained(NAME, **offline)(**inputs).last_hidden_state[0].mean(0)
    assert vector == pytest.approx((mean / mean.norm()).tolist(), abs=1e-3)
