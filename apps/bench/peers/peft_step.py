"""Times one training step of PEFT's adapters on SmolLM2-135M, the workload lora-135m. Prints one line of JSON."""

import argparse
import json
import time

import torch
from peft import LoraConfig, get_peft_model
from torch_step import parse_with_common_flags, time_steps
from transformers import AutoModelForCausalLM

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
RANK, BATCH, LENGTH = 16, 4, 256


def main() -> None:
    args = parse_with_common_flags(argparse.ArgumentParser(description=__doc__))
    is_narrow = args.precision == "bf16"
    frozen = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.bfloat16 if is_narrow else torch.float32)
    config, frozen_count = frozen.config, frozen.num_parameters()
    model = get_peft_model(frozen, LoraConfig(r=RANK, lora_alpha=2 * RANK, target_modules="all-linear"))
    model.train()
    adapters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(adapters, 3e-4, fused=True)

    def step() -> float:
        ids = torch.randint(config.vocab_size, (BATCH, LENGTH))
        start = time.perf_counter()
        with torch.autocast("cpu", torch.bfloat16, is_narrow):
            loss = model(ids, labels=ids, use_cache=False).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(adapters, 1.0, foreach=True)
        optimizer.step()
        optimizer.zero_grad()
        return time.perf_counter() - start

    # A frozen weight meets a token twice, and an adapter's three times. Causal attention counts half.
    attention = 6 * config.num_hidden_layers * LENGTH * config.hidden_size
    per_token = 4 * frozen_count + 6 * sum(parameter.numel() for parameter in adapters) + attention
    print(json.dumps({"workload": "lora-135m"} | time_steps(step, model, BATCH * LENGTH * per_token, args)))


if __name__ == "__main__":
    main()
