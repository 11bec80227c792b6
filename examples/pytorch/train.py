"""Trains a small transformer on tile kernels, and checks its losses against plain torch's.

python examples/pytorch/train.py [--processes 2] [--compile] [--steps 30] [--device cuda]
"""

import argparse
import os
import tempfile

import kernels
import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import nn

VOCABULARY, WIDTH, HEADS, LAYERS = 32, 64, 4, 2
BATCH, LENGTH, RATE = 8, 40, 3e-3


class Norm(nn.Module):
    def __init__(self, on_tile):
        super().__init__()
        self.on_tile = on_tile
        self.gain = nn.Parameter(torch.ones(WIDTH))

    def forward(self, x):
        if not self.on_tile:
            return F.rms_norm(x, (WIDTH,), self.gain, kernels.EPS)
        return kernels.rms_norm_op(x.flatten(0, 1), self.gain)[0].view_as(x)


class Layer(nn.Module):
    def __init__(self, on_tile):
        super().__init__()
        self.on_tile = on_tile
        self.project = nn.Sequential(Norm(on_tile), nn.Linear(WIDTH, 3 * WIDTH, bias=False))
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(
            Norm(on_tile), nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH)
        )

    def forward(self, x):
        q, k, v = self.project(x).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        if self.on_tile:
            mixed = kernels.attention_op(*(t.flatten(0, 1) for t in (q, k, v)))[0].view_as(q)
        else:
            mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.merge(mixed.transpose(1, 2).flatten(2))
        return x + self.mlp(x)


def make_model(on_tile, device):
    torch.manual_seed(0)
    layers = (Layer(on_tile) for _ in range(LAYERS))
    return nn.Sequential(
        nn.Embedding(VOCABULARY, WIDTH), *layers, Norm(on_tile), nn.Linear(WIDTH, VOCABULARY)
    ).to(device)


class TileAdamW(torch.optim.Optimizer):
    def __init__(self, parameters, lr):
        super().__init__(parameters, {"lr": lr})

    @torch.no_grad()
    def step(self):
        for group in self.param_groups:
            for p in group["params"]:
                state = self.state[p]
                if not state:
                    state.update(step=0, mean=torch.zeros_like(p), square=torch.zeros_like(p))
                state["step"] += 1
                flat = (t.view(-1) for t in (p, p.grad, state["mean"], state["square"]))
                kernels.adamw_op(*flat, group["lr"], state["step"])


def train(model, optimizer, steps, rank=0, processes=1):
    """The loss of each step on this process's share of the batch. Each sequence counts in steps."""
    random, losses = torch.Generator().manual_seed(1), []
    for _ in range(steps):
        start = torch.randint(VOCABULARY, (BATCH, 1), generator=random)
        stride = torch.randint(1, 3, (BATCH, 1), generator=random)
        tokens = ((start + stride * torch.arange(LENGTH + 1)) % VOCABULARY)[rank::processes]
        tokens = tokens.to(next(model.parameters()).device)
        loss = F.cross_entropy(model(tokens[:, :-1]).flatten(0, 1), tokens[:, 1:].flatten())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.detach())
    return torch.stack(losses)


def compare(losses):
    model = make_model(on_tile=False, device=losses.device)
    optimizer = torch.optim.AdamW(
        model.parameters(), RATE, kernels.BETAS, kernels.ADAM_EPS, kernels.DECAY
    )
    expected = train(model, optimizer, len(losses))
    for step in range(0, len(losses), max(1, len(losses) // 6)):
        print(f"step {step:3}   tile {losses[step]:.5f}   torch {expected[step]:.5f}")
    torch.testing.assert_close(losses, expected, rtol=1e-4, atol=0)
    worst = (losses / expected - 1).abs().max()
    print(
        f"All {len(losses)} losses match, from {losses[0]:.2f} to {losses[-1]:.2f}, to {worst:.0e}"
    )


def run(rank, options, meeting_place):
    model = make_model(on_tile=True, device=options.device)
    optimizer = TileAdamW(model.parameters(), RATE)
    if options.processes > 1:
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
        torch.set_num_threads(max(1, torch.get_num_threads() // options.processes))
        dist.init_process_group("gloo", meeting_place, rank=rank, world_size=options.processes)
        model = nn.parallel.DistributedDataParallel(model)
    if options.compile:
        model = torch.compile(model, fullgraph=options.processes == 1)

    losses = train(model, optimizer, options.steps, rank, options.processes)
    if options.processes > 1:
        dist.all_reduce(losses)
        dist.destroy_process_group()
    if rank == 0:
        compare(losses / options.processes)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--processes", type=int, default=1, choices=(1, 2, 4, 8))
    parser.add_argument("--compile", action="store_true", help="use torch.compile")
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--device", default="cpu", choices=("cpu", "cuda"))
    options = parser.parse_args(argv)
    if options.processes == 1:
        return run(0, options, None)
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.spawn(run, (options, f"file://{folder}/store"), options.processes)


if __name__ == "__main__":
    main()
