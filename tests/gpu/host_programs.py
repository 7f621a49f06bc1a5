"""PyTorch programs for test_host.py, which finds their lines by the comments, and for bench/host_cost.py."""

import contextlib
import gc
import json
import os
import statistics
import sys
import time

import torch


class SlowRows(torch.utils.data.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        time.sleep(0.05)  # decodes
        return torch.ones(96, 128) * index


def train():
    first = torch.ones(128, 256, device="cuda", requires_grad=True)
    second = torch.ones(256, 64, device="cuda", requires_grad=True)
    for batch in torch.utils.data.DataLoader(SlowRows(), batch_size=None, num_workers=2):
        batch = batch.cuda()  # uploads
        hidden = batch @ first  # first layer
        result = hidden @ second  # second layer
        loss = result.sum()
        loss.backward()
        loss.item()  # reads the loss
    end = time.thread_time() + 0.2
    while time.thread_time() < end:
        sum(range(100_000))  # idles the GPU
    gc.collect()


def replay():
    values, graph = torch.ones(1000, device="cuda"), torch.cuda.CUDAGraph()
    values.sin_().cos_()
    with torch.cuda.graph(graph):
        values.sin_()  # captures the sine
        values.cos_()  # captures the cosine
    for _ in range(3):
        graph.replay()
    torch.cuda.synchronize()


def hold():
    kept = torch.ones(64 << 20, device="cuda")  # keeps 256 MiB
    early = torch.ones(16 << 20, device="cuda")  # is gone before the peak
    del early
    doubled = [kept * 2 for _ in range(2)]  # makes the peak
    return doubled[0][0].item()


def checked():
    train()
    replay()
    hold()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU], record_shapes=True) as profile:
        torch.ones(7, 9, device="cuda").exp()  # under the profiler
    shapes = [event.input_shapes for event in profile.events() if event.name == "aten::exp"]
    memory = {
        "peak_live_bytes": torch.cuda.max_memory_allocated(),
        "peak_reserved_bytes": torch.cuda.max_memory_reserved(),
    }
    print(json.dumps({"pid": os.getpid(), "shapes": shapes, "memory": memory}))


def median_step(model, optimizer, batch, length, steps):
    """In milliseconds."""
    mask = torch.ones(length, length, dtype=torch.bool, device="cuda").tril()
    times = []
    for _ in range(steps):
        start = time.perf_counter()
        text = torch.randint(model.tokens.num_embeddings, (batch, length + 1)).cuda()
        with torch.autocast("cuda", torch.bfloat16):
            logits = model(text[:, :-1], mask)
            loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), text[:, 1:].flatten())
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        loss.item()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def timed(profiled=""):
    """Prints the step of GPT-2 with a full batch, and with one so small that the host sets the pace."""
    import gpt

    with torch.device("cuda"):
        model = gpt.Model()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    profiler = torch.profiler.profile(with_stack=True, record_shapes=True) if profiled else contextlib.nullcontext()
    with profiler:
        full = median_step(model, optimizer, gpt.BATCH, gpt.CONTEXT, steps=15)
        small = median_step(model, optimizer, 1, 128, steps=15)
        print("result", full, small, flush=True)
        if profiled:
            os._exit(0)  # its own parsing takes long, and is no part of a step


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
