"""Times one whole PyTorch training step, on the workloads of `heed bench`. Prints one line of JSON.

The models are the lean forms that a speed-minded user would write: one projection for queries, keys and values,
scaled_dot_product_attention, fused AdamW, and the masked-LM head on masked positions only.
"""

import argparse
import json
import resource
import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

WARM_UP_STEPS = 3
FEWEST_STEPS = 5
MASKED_SHARE = 0.15


class Workload(NamedTuple):
    kind: str
    layers: int
    heads: int
    width: int
    vocabulary: int
    length: int
    batch: int
    dropout: float


WORKLOADS = {
    "gpt-tiny": Workload("gpt", 4, 4, 128, 65, 64, 12, 0.0),
    "gpt-baby": Workload("gpt", 6, 6, 384, 65, 256, 8, 0.2),
    "bert-mini": Workload("mlm", 4, 4, 256, 8192, 128, 16, 0.1),
    "t5-tiny": Workload("t5", 3, 4, 256, 8192, 32, 32, 0.1),
    "cls-base": Workload("cls", 6, 12, 768, 30522, 64, 16, 0.1),
    "gpt2": Workload("gpt", 12, 12, 768, 50257, 64, 4, 0.0),
}


class Attention(nn.Module):
    def __init__(self, work: Workload, cross: bool = False) -> None:
        super().__init__()
        width, bias = work.width, work.kind != "t5"
        self.heads, self.dropout = work.heads, work.dropout
        self.query = nn.Linear(width, width, bias) if cross else None
        self.project = nn.Linear(width, (2 if cross else 3) * width, bias)
        self.out = nn.Linear(width, width, bias)

    def forward(
        self, x: Tensor, memory: Tensor | None = None, mask: Tensor | None = None, causal: bool = False
    ) -> Tensor:
        parts = (self.query(x), *self.project(memory).chunk(2, -1)) if self.query else self.project(x).chunk(3, -1)
        q, k, v = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in parts)
        y = F.scaled_dot_product_attention(q, k, v, mask, self.dropout, causal)
        return self.out(y.transpose(1, 2).flatten(2))


class Block(nn.Module):
    def __init__(self, work: Workload, cross: bool = False) -> None:
        super().__init__()
        width, t5 = work.width, work.kind == "t5"
        norm = nn.RMSNorm if t5 else nn.LayerNorm
        self.post_norm = work.kind in ("mlm", "cls")
        self.drop = nn.Dropout(work.dropout)
        self.attention = Attention(work)
        self.cross = Attention(work, cross=True) if cross else None
        self.norms = nn.ModuleList(norm(width) for _ in range(3 if cross else 2))
        self.feed_forward = nn.Sequential(
            nn.Linear(width, 4 * width, not t5),
            nn.ReLU() if t5 else nn.GELU("tanh" if work.kind == "gpt" else "none"),
            nn.Dropout(work.dropout if t5 else 0),
            nn.Linear(4 * width, width, not t5),
        )

    def residual(self, x: Tensor, norm: nn.Module, sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        return norm(x + self.drop(sublayer(x))) if self.post_norm else x + self.drop(sublayer(norm(x)))

    def forward(
        self, x: Tensor, memory: Tensor | None = None, mask: Tensor | None = None, causal: bool = False
    ) -> Tensor:
        x = self.residual(x, self.norms[0], lambda h: self.attention(h, None, mask, causal))
        if cross := self.cross:
            x = self.residual(x, self.norms[2], lambda h: cross(h, memory))
        return self.residual(x, self.norms[1], self.feed_forward)


class Model(nn.Module):
    def __init__(self, work: Workload) -> None:
        super().__init__()
        kind, width, length = work.kind, work.width, work.length
        self.kind, self.drop = kind, nn.Dropout(work.dropout)
        self.tokens = nn.Embedding(work.vocabulary, width)
        nn.init.normal_(self.tokens.weight, std=0.02)
        self.blocks = nn.ModuleList(Block(work) for _ in range(work.layers))
        self.norm = (nn.RMSNorm if kind == "t5" else nn.LayerNorm)(width)
        if kind == "t5":
            self.decoder = nn.ModuleList(Block(work, cross=True) for _ in range(work.layers))
            self.decoder_norm = nn.RMSNorm(width)
            self.relative = nn.Parameter(torch.zeros(2, work.heads, 32))
            offset = torch.arange(length)[None] - torch.arange(length)[:, None]
            self.register_buffer("bucket", offset.clamp(-16, 15) + 16)
            self.register_buffer("future", torch.full((length, length), -torch.inf).triu(1))
        else:
            self.positions = nn.Parameter(torch.randn(length, width) * 0.02)
        if kind in ("mlm", "cls"):
            self.segments = nn.Parameter(torch.zeros(2, width))
        self.output_bias = nn.Parameter(torch.zeros(work.vocabulary)) if kind == "mlm" else None
        if kind == "mlm":
            self.head = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.LayerNorm(width))
        if kind == "cls":
            self.head = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Dropout(work.dropout), nn.Linear(width, 2))

    def encode_and_decode(self, x: Tensor, labels: Tensor) -> Tensor:
        bias = self.relative[:, None, :, self.bucket]
        x, y = self.drop(x), self.drop(self.tokens(labels.roll(1, 1)))
        for block in self.blocks:
            x = block(x, mask=bias[0])
        x = self.drop(self.norm(x))
        for block in self.decoder:
            y = block(y, x, bias[1] + self.future)
        return self.drop(self.decoder_norm(y))

    def forward(self, ids: Tensor, labels: Tensor, masked: Tensor) -> Tensor:
        x = self.tokens(ids)
        if self.kind == "t5":
            x = self.encode_and_decode(x, labels)
        else:
            x = x + (self.positions if self.kind == "gpt" else self.positions + self.segments[0])
            x = self.drop(x if self.kind == "gpt" else self.norm(x))
            for block in self.blocks:
                x = block(x, causal=self.kind == "gpt")
            if self.kind == "cls":
                return F.cross_entropy(self.head(x[:, 0]), labels[:, 0] % 2)
            if self.kind == "mlm":
                x, labels = self.head(x.flatten(0, 1)[masked]), labels.flatten()[masked]
            else:
                x = self.norm(x)
        return F.cross_entropy(F.linear(x, self.tokens.weight, self.output_bias).flatten(0, -2), labels.flatten())


def step_flop(work: Workload) -> float:
    """In matrix products. Forward and backward are three times forward; causal attention counts half."""
    layers, width, vocabulary = work.layers, work.width, work.vocabulary
    dense, attend = 24 * width**2, 4 * work.length * width
    per_token = {
        "gpt": layers * (dense + attend / 2) + 2 * width * vocabulary,
        "mlm": layers * (dense + attend) + MASKED_SHARE * 2 * width * (vocabulary + width),
        "cls": layers * (dense + attend),
        "t5": layers * (2 * dense + 8 * width**2 + 2.5 * attend) + 2 * width * vocabulary,
    }[work.kind]
    return 3 * work.length * work.batch * per_token


def time_steps(
    step: Callable[[], float], model: nn.Module, flop: float, args: argparse.Namespace
) -> dict[str, float | str]:
    """`step` takes one step, and gives its seconds."""
    for _ in range(WARM_UP_STEPS):
        step()
    times: list[float] = []
    while sum(times) < args.seconds or len(times) < FEWEST_STEPS:
        times.append(step())
    median = statistics.median(times)
    return {
        "torch": torch.__version__,
        "precision": args.precision,
        "threads": torch.get_num_threads(),
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
        "step_ms": median * 1e3,
        "gflops": flop / median / 1e9,
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }


def parse_with_common_flags(parser: argparse.ArgumentParser) -> argparse.Namespace:
    parser.add_argument("--precision", choices=["f32", "bf16"], default="f32")
    parser.add_argument("--seconds", type=float, default=6)
    parser.add_argument("--threads", type=int, help="default: PyTorch's choice")
    args = parser.parse_args()
    if args.threads:
        torch.set_num_threads(args.threads)
    return args


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=WORKLOADS)
    args = parse_with_common_flags(parser)
    work = WORKLOADS[args.workload]
    model = Model(work)
    optimizer = torch.optim.AdamW(model.parameters(), 3e-4, fused=True)
    tokens = work.length * work.batch

    def step() -> float:
        ids, labels = torch.randint(work.vocabulary, (2, work.batch, work.length))
        masked = torch.randperm(tokens)[: int(MASKED_SHARE * tokens)]
        start = time.perf_counter()
        with torch.autocast("cpu", torch.bfloat16, args.precision == "bf16"):
            loss = model(ids, labels, masked)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        optimizer.step()
        optimizer.zero_grad()
        return time.perf_counter() - start

    print(json.dumps({"workload": args.workload} | time_steps(step, model, step_flop(work), args)))


if __name__ == "__main__":
    main()
