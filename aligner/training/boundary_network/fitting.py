"""The boundary network's training loop."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from aligner.boundaries.network import REACH, STEPS
from aligner.training.boundary_network.examples import BATCH_FRAMES, Batch, Example, batches
from aligner.training.boundary_network.model import WIDTH, Network

# The spread, in frames, of a phonetician's mark around the boundary.
_MARK_SPREAD = 0.4
_RATE = 4e-3


def fit(
    network: Network,
    examples: Sequence[Example],
    shares: Mapping[str, float],
    steps: int,
    seed: int,
    report: Callable[[float, float], None],
) -> None:
    """Train in place. `report` gets the two heads' losses after each step."""
    torch.manual_seed(seed)
    languages = sorted({example.utterance.prompt.language for example in examples})
    log_priors = _log_priors(examples, languages, sum(network.outputs.state_counts.values()))
    matrices = [p for name, p in network.frames.named_parameters() if name.endswith("weight") and len(p) == WIDTH]
    others = [p for p in network.parameters() if all(p is not matrix for matrix in matrices)]
    optimisers = [
        torch.optim.Muon(matrices, _RATE, weight_decay=0.05, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, _RATE, betas=(0.9, 0.98), weight_decay=0.02, fused=True),
    ]
    network.train()
    for step, batch in zip(
        range(steps), batches(examples, shares, languages, np.random.default_rng(seed)), strict=False
    ):
        state_loss, edge_loss = _losses(network, batch, log_priors)
        network.zero_grad()
        torch.autograd.backward(state_loss + edge_loss)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = _RATE * min(40 * (step + 1) / steps, 1, 1.4 * (1 - step / steps))
            optimiser.step()
        report(state_loss.item(), edge_loss.item())


def _log_priors(examples: Sequence[Example], languages: Sequence[str], states: int) -> Tensor:
    """How often each state occurs in each language.

    With these added to its outputs in training, the network learns likelihoods, and has no cause to tell languages
    apart: a French /i/ and a German /iː/ never compete.
    """
    counts = np.full((len(languages), states), 1e-2)
    for example in examples:
        counts[languages.index(example.utterance.prompt.language)] += np.bincount(example.states, minlength=states)
    return torch.tensor(np.log(counts / counts.sum(axis=1, keepdims=True)), dtype=torch.float32)


def _losses(network: Network, batch: Batch, log_priors: Tensor) -> tuple[Tensor, Tensor]:
    with torch.autocast("cpu", torch.bfloat16):
        states, summaries = network.frames(torch.from_numpy(batch.spectrogram).bfloat16())
    # Neighbouring frames teach nearly the same thing, and the softmax is dear.
    logits = states[::2].float() + log_priors[batch.languages[::2]]
    state_loss = functional.cross_entropy(logits, torch.from_numpy(batch.states[::2]).long())

    first = np.rint(batch.times).astype(int) - REACH
    near = torch.from_numpy(np.clip(first[:, None] + np.arange(2 * REACH), 0, BATCH_FRAMES - 1))
    scores = network.edges(functional.embedding(near, summaries.float()), torch.from_numpy(batch.pairs))
    misses = (first - batch.times)[:, None] + (np.arange(2 * REACH * STEPS) + 0.5) / STEPS
    marks = torch.from_numpy(-0.5 * (misses / _MARK_SPREAD) ** 2).float().softmax(dim=1)
    trust = torch.from_numpy(batch.trust).float()
    edge_losses = functional.cross_entropy(scores, marks, reduction="none")
    return state_loss, (edge_losses * trust).sum() / (trust.sum() + 20)
