"""The settings of a training run. The defaults made the shipped bundle."""

from msgspec import Struct

PATCH = 14
"""Pixels along each side of a patch."""
OUTLINE_CELLS = 7
"""The outline head draws this many cells along each side of a patch."""


class Recipe(Struct, frozen=True, kw_only=True):
    seed: int = 0
    epochs: int = 24
    unpruned_share: float = 0.375
    """The share of epochs in the first round, before the network is pruned."""
    kept_units: float = 0.625
    """The share of each feed-forward layer that pruning leaves."""
    averaged_share: float = 0.5
    """The second round's mean weights get this share of the result, and its first the rest."""
    width: int = 182
    blocks: int = 8
    """How many of the pretrained blocks are kept."""
    frozen_blocks: int = 1
    batch: int = 16
    learning_rate: float = 8e-5
    """Of the last block, at its peak."""
    block_decay: float = 0.85
    """Each block learns at this share of the next one's rate."""
    head_learning_rate: float = 1e-3
    weight_decay: float = 0.05
    label_smoothing: float = 0.05
    sparse_share: float = 0.5
    """The share of a round's steps that keep a third of the patches. Later ones keep half."""
    lesion_appeal: float = 1.2
    """How much likelier a lesion's patch is to be kept, in log odds."""
    whole_share: float = 0.1
    """The share of a round's steps, at the end, that keep every patch."""
    views: int = 5000
    """The classifier is fitted on at most this many new views of the training photos."""

    @property
    def height(self) -> int:
        """Three quarters of the width, in whole patches."""
        return PATCH * round(0.75 * self.width / PATCH)

    @property
    def grid(self) -> tuple[int, int]:
        return self.height // PATCH, self.width // PATCH

    @property
    def rounds(self) -> tuple[range, range]:
        """The epochs before and after pruning, counted from 1."""
        epochs, cut = range(1, self.epochs + 1), int(self.unpruned_share * self.epochs)
        return epochs[:cut], epochs[cut:]

    def patches(self, done: float) -> int:
        """How many patches a view keeps once `done` of a round is over. It sets a step's cost."""
        count = self.grid[0] * self.grid[1]
        if done >= 1 - self.whole_share:
            return count
        return count // (3 if done < self.sparse_share else 2)
