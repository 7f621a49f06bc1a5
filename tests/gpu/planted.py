"""Two PyTorch loops with faults on the host, which the tests find by the comments on their lines.

planted.py train|decode [CURE ...]    runs it with these faults cured; "all" cures all
planted.py train|decode times         prints the median step with no cure, each alone, and all
"""

import gc
import io
import json
import statistics
import sys

import torch

CURES = {"train": ("loader", "upload", "statistics", "item"), "decode": ("text", "item", "launches")}


class Spectra(torch.utils.data.Dataset):
    def __init__(self, batches):
        self.batches = batches

    def __len__(self):
        return self.batches

    def __getitem__(self, index):
        checksum = 0
        for value in range(250_000):
            checksum = (checksum * 31 + value) % 65521  # decodes a batch
        return torch.full((64, 4096), checksum / 65521)


def update_statistics(history):
    for _ in range(20):
        history[:] = sorted(history, key=lambda entry: entry[::-1])  # sorts the history


def save_checkpoint(model):
    torch.save({name: value.cpu() for name, value in model.state_dict().items()}, io.BytesIO())  # saves


def train(cured, steps=40):
    layers = [layer for _ in range(3) for layer in (torch.nn.Linear(4096, 4096), torch.nn.GELU())]
    model = torch.nn.Sequential(*layers).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
    workers = 6 if "loader" in cured else 0
    loader = torch.utils.data.DataLoader(Spectra(steps), batch_size=None, num_workers=workers, pin_memory=True)
    noise = torch.zeros(4096, 4096, pin_memory="upload" in cured)
    history = [str(number) for number in range(5000)]
    total, ends = 0.0, []
    for step, batch in enumerate(loader):  # loads
        inputs = batch.cuda(non_blocking=True).repeat(16, 1)
        inputs += noise.cuda(non_blocking=True)[:1024]  # uploads the noise
        loss = model(inputs).square().mean()  # runs the model
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        total += loss.detach() if "item" in cured else loss.item()  # reads the loss
        if "statistics" not in cured:
            update_statistics(history)  # updates the statistics
        if step == 25:
            save_checkpoint(model)
        ends.append(torch.cuda.Event(enable_timing=True))
        ends[-1].record()
    return ends


def detokenise(tokens):
    text = ""
    for token in range(9000):
        text += chr(97 + (token + len(tokens)) % 26)  # builds the text
    return text


def next_token(weights, state):
    for weight in weights:
        state = torch.nn.functional.layer_norm(state + torch.tanh(state @ weight), (1024,))  # runs a layer
    return state, state.argmax()


def decode(cured, steps=400):
    weights = [torch.randn(1024, 1024, device="cuda") / 32 for _ in range(16)]
    state = torch.randn(1, 1024, device="cuda")
    next_token(weights, state)
    if "launches" in cured:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            following, token = next_token(weights, state)
            state.copy_(following)
    tokens, ends = [], []
    for step in range(steps):
        if "launches" in cured:
            graph.replay()
        else:
            state, token = next_token(weights, state)
        tokens.append(token.clone() if "item" in cured else token.item())  # reads the token
        if "text" not in cured:
            detokenise(tokens)  # makes text
        if step == 250:
            gc.collect()  # collects
        ends.append(torch.cuda.Event(enable_timing=True))
        ends[-1].record()
    return ends


def median_step_ms(loop, cured):
    ends = loop(cured)
    torch.cuda.synchronize()
    return statistics.median(a.elapsed_time(b) for a, b in zip(ends[8:], ends[9:], strict=False))


def main(name, *words):
    loop, cures = globals()[name], CURES[name]
    if words == ("times",):
        choices = {"none": (), **{cure: (cure,) for cure in cures}, "all": cures}
        print(json.dumps({label: median_step_ms(loop, cured) for label, cured in choices.items()}))
    else:
        print(median_step_ms(loop, cures if words == ("all",) else words))


if __name__ == "__main__":
    main(*sys.argv[1:])
