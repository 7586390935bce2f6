"""Fit the network, and round it to whole numbers."""

import numpy as np
import torch
from torch import nn

from placer.core.store import Array
from placer.text.senses import ONE, REACH
from tools.teach_senses.lessons import Examples
from tools.teach_senses.lexicon import Lexicon

WIDTH = 20  # Of a word vector: a byte each.
HIDDEN = 64
STEPS = 12_000
_BATCH = 640
_TRAITS = 3
_NOISE = 0.01  # No label is surer than this, which keeps the logits moderate.
# Dropout keeps the network from learning single words by heart.
_MEANING_DROPOUT, _FACT_DROPOUT = 0.5, 0.2
_LEVELS = 511  # Of a weight. Any sum of products then stays below 2**24, which float32 holds.


class Network(nn.Module):
    """A layer shrinks each word to WIDTH numbers, and one hidden layer reads a name's words."""

    def __init__(self, lexicon: Lexicon) -> None:
        super().__init__()
        self.meanings, self.facts = map(torch.from_numpy, (lexicon.meanings, lexicon.facts))
        inputs = self.meanings.shape[1] + self.facts.shape[1]
        self.word = nn.Sequential(nn.Linear(inputs, 128), nn.GELU(), nn.Linear(128, WIDTH))
        self.hidden = nn.Linear((1 + 2 * REACH) * WIDTH + _TRAITS, HIDDEN)
        self.output = nn.Linear(HIDDEN, 2)

    def vectors(self, rows: torch.Tensor) -> torch.Tensor:
        meanings = nn.functional.dropout(self.meanings[rows] * 4, _MEANING_DROPOUT, self.training)
        facts = nn.functional.dropout(self.facts[rows], _FACT_DROPOUT, self.training)
        vectors = self.word(torch.hstack([meanings, facts])).tanh()
        return torch.as_tensor(vectors * (rows > 0)[:, None])

    def forward(self, rows: torch.Tensor, traits: torch.Tensor) -> torch.Tensor:
        distinct, numbers = rows.unique(return_inverse=True)
        inputs = torch.hstack([self.vectors(distinct)[numbers].flatten(1), traits])
        return torch.as_tensor(self.output(self.hidden(inputs).relu()))


def fitted(lexicon: Lexicon, mixture: list[tuple[float, Examples]]) -> dict[str, Array]:
    """The arrays of `Senses` that the fitting decides."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    random, network = np.random.default_rng(0), Network(lexicon)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.2)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=STEPS)
    for _ in range(STEPS):
        parts = [
            examples[random.integers(len(examples.rows), size=round(share * _BATCH))]
            for share, examples in mixture
        ]
        rows, traits, chances, away = (
            torch.from_numpy(np.concatenate([getattr(part, name) for part in parts]))
            for name in ("rows", "traits", "chances", "away")
        )
        # Half the time a name is read as if it were not listed, as the unlisted ones must be.
        traits[:, 2] *= torch.rand(len(traits)) < 0.5
        targets = torch.column_stack([chances, away]).float().clip(_NOISE, 1 - _NOISE)
        # Only a place can be away.
        weights = torch.column_stack([torch.ones(len(chances)), chances]).float()
        logits = network(rows, traits.float())
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits, targets, weights).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        return _rounded(network.eval())


def _rounded(network: Network) -> dict[str, Array]:
    """The word vectors and weights as whole numbers, with the scale that gives logits."""
    rows = torch.arange(len(network.facts)).split(10_000)
    vectors = torch.cat([network.vectors(some) for some in rows]).numpy()
    hidden, output = (
        network.hidden.weight.detach().numpy().T,
        network.output.weight.detach().numpy().T,
    )
    hidden_step, output_step = np.abs(hidden).max() / _LEVELS, np.abs(output).max() / _LEVELS
    return {
        "vectors": np.rint(vectors * ONE).astype(np.int8),
        "hidden": np.ascontiguousarray(np.rint(hidden / hidden_step)),
        "hidden_bias": np.rint(network.hidden.bias.detach().numpy() * ONE / hidden_step),
        "output": np.rint(output / output_step).astype(np.float64),
        "output_bias": network.output.bias.detach().numpy(),
        "scale": np.array(hidden_step * output_step / ONE),
    }
