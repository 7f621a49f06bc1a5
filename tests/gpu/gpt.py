"""A model of the size of GPT-2 small: gpt.py train STEPS, or gpt.py decode [timed]."""

import statistics
import sys
import time

import torch
import triton
import triton.language as tl
from torch import nn
from torch.nn import functional

VOCABULARY, CONTEXT, WIDTH, HEADS, LAYERS = 50304, 1024, 768, 12, 12
HEAD_WIDTH = WIDTH // HEADS
BATCH = 8


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.first_norm, self.second_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.qkv, self.project = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.widen, self.narrow = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)

    def feed_forward(self, x):
        return self.narrow(functional.gelu(self.widen(x), approximate="tanh"))

    def forward(self, x, mask):
        parts = self.qkv(self.first_norm(x)).split(WIDTH, dim=2)
        q, k, v = (part.unflatten(2, (HEADS, HEAD_WIDTH)).transpose(1, 2) for part in parts)
        attended = functional.scaled_dot_product_attention(q, k, v, attn_mask=mask)
        x = x + self.project(attended.transpose(1, 2).flatten(2))
        return x + self.feed_forward(self.second_norm(x))


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens, self.positions = nn.Embedding(VOCABULARY, WIDTH), nn.Embedding(CONTEXT, WIDTH)
        self.blocks = nn.ModuleList(Block() for _ in range(LAYERS))
        self.last_norm = nn.LayerNorm(WIDTH)
        nn.init.normal_(self.tokens.weight, std=0.02)
        nn.init.normal_(self.positions.weight, std=0.02)

    def forward(self, ids, mask):
        x = self.tokens(ids) + self.positions(torch.arange(ids.shape[1], device=ids.device))
        for block in self.blocks:
            x = block(x, mask)
        return functional.linear(self.last_norm(x), self.tokens.weight)


def train(steps):
    """Prints the bytes of GPU memory that PyTorch has reserved."""
    with torch.device("cuda"):
        model = Model()
        mask = torch.ones(CONTEXT, CONTEXT, dtype=torch.bool).tril()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    for _ in range(int(steps)):
        text = torch.randint(VOCABULARY, (BATCH, CONTEXT + 1)).cuda()
        with torch.autocast("cuda", torch.bfloat16):
            logits = model(text[:, :-1], mask)
            loss = functional.cross_entropy(logits.flatten(0, 1), text[:, 1:].flatten())
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        loss.item()
    print("reserved", torch.cuda.max_memory_reserved())


@triton.jit
def norm_kernel(source, weight, bias, target, N: tl.constexpr, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    inside = column < N
    x = tl.load(source + column, mask=inside, other=0.0).to(tl.float32)
    centred = tl.where(inside, x - tl.sum(x, 0) / N, 0.0)
    y = centred / tl.sqrt(tl.sum(centred * centred, 0) / N + 1e-5)
    y = y * tl.load(weight + column, mask=inside) + tl.load(bias + column, mask=inside)
    tl.store(target + column, y, mask=inside)


@triton.jit
def argmax_kernel(source, target, count, BLOCK: tl.constexpr):
    best = tl.full([BLOCK], float("-inf"), tl.float32)
    places = tl.zeros([BLOCK], tl.int32)
    for first in range(0, count, BLOCK):
        column = first + tl.arange(0, BLOCK)
        value = tl.load(source + column, mask=column < count, other=float("-inf")).to(tl.float32)
        places = tl.where(value > best, column, places)
        best = tl.maximum(value, best)
    tl.store(target, tl.max(tl.where(best == tl.max(best, 0), places, 0), 0).to(tl.int64))


def norm(layer, x):
    y = torch.empty_like(x)
    norm_kernel[(1,)](x, layer.weight, layer.bias, y, N=WIDTH, BLOCK=1024, num_warps=1)
    return y


class Decoder:
    """Makes one token a step, greedily, with a cache of fixed size so that a step can be a graph."""

    def __init__(self):
        with torch.device("cuda"):
            self.model = Model().to(torch.bfloat16)
            self.keys = torch.zeros(LAYERS, 1, HEADS, CONTEXT, HEAD_WIDTH, dtype=torch.bfloat16)
            self.values = torch.zeros_like(self.keys)
            self.token, self.position = torch.zeros(1, dtype=torch.long), torch.zeros(1, dtype=torch.long)
            self.slots = torch.arange(CONTEXT)

    def step(self):
        model = self.model
        x = model.tokens(self.token) + model.positions(self.position)
        hidden = (self.slots > self.position).view(1, 1, 1, CONTEXT)
        for block, keys, values in zip(model.blocks, self.keys, self.values, strict=True):
            parts = block.qkv(norm(block.first_norm, x)).split(WIDTH, dim=1)
            q, k, v = (part.reshape(1, HEADS, 1, HEAD_WIDTH) for part in parts)
            keys.index_copy_(2, self.position, k)
            values.index_copy_(2, self.position, v)
            scores = (q @ keys.transpose(2, 3) * HEAD_WIDTH**-0.5).masked_fill(hidden, float("-inf"))
            x = x + block.project((scores.softmax(-1) @ values).reshape(1, WIDTH))
            x = x + block.feed_forward(norm(block.second_norm, x))
        logits = functional.linear(norm(model.last_norm, x), model.tokens.weight)
        argmax_kernel[(1,)](logits, self.token, VOCABULARY, BLOCK=128, num_warps=4)
        self.position.add_(1)


@torch.no_grad()
def decode(timed=""):
    """If timed, it prints the median nanoseconds of a token and of its graph's launch."""
    decoder, side, graph = Decoder(), torch.cuda.Stream(), torch.cuda.CUDAGraph()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            decoder.step()
    torch.cuda.current_stream().wait_stream(side)
    with torch.cuda.graph(graph):
        decoder.step()
    tokens, token_times, launch_times = [], [], []
    for _ in range(100):
        start = time.perf_counter_ns()
        graph.replay()
        launch_times.append(time.perf_counter_ns() - start)
        tokens.append(decoder.token.item())
        token_times.append(time.perf_counter_ns() - start)
    print("tokens", *tokens)
    if timed:
        print("result", statistics.median(token_times), statistics.median(launch_times), flush=True)


if __name__ == "__main__":
    torch.manual_seed(0)
    globals()[sys.argv[1]](*sys.argv[2:])
