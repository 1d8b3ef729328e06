"""Fine-tuning in two rounds, which can be stopped and resumed."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rich.progress import Progress
from scipy.special import softmax

from lentigo_lab.evaluation import metrics
from lentigo_lab.training.examples import Example, draw, draw_chances, plain_batch, random_batch
from lentigo_lab.training.pretrained import Arrays
from lentigo_lab.training.pruning import prune
from lentigo_lab.training.recipe import Recipe
from lentigo_lab.training.tuner import Tuner
from lentigo_shared.diagnoses import DIAGNOSES

_EPOCHS_PER_CHECK = 3
_MASTERED = 0.2
"""A photo is drawn less often once the other classes get less than this of its probability."""
_LEAST_DRAWN = 0.3


@dataclass(frozen=True)
class Tuning:
    recipe: Recipe
    train: Sequence[Example]
    val: Sequence[Example]
    checkpoint: Path
    """Each round keeps its own file, under this name with a suffix."""
    progress: Progress

    def run(self, start: Arrays) -> Arrays:
        """Tune the whole network, prune it, and tune it again on what it has yet to master."""
        before, after = self.recipe.rounds
        weights, chances = start, draw_chances(self.train)
        if before:
            tuner = self._round(1, weights, before, chances)
            weights, chances = tuner.weights(), chances * self._difficulty(tuner)
        self.progress.console.print("Pruning")
        weights = prune(weights, self.recipe, self.train)
        return self._round(2, weights, after, chances / chances.sum()).averaged(len(after))

    def _round(self, number: int, start: Arrays, epochs: range, chances: metrics.Floats) -> Tuner:
        recipe, train, progress = self.recipe, self.train, self.progress
        per_epoch = -(-len(train) // recipe.batch)
        steps = len(epochs) * per_epoch
        tuner = Tuner(start, recipe, steps=steps)
        checkpoint = self.checkpoint.with_suffix(f".{number}.safetensors")
        if checkpoint.exists():
            tuner.restore(checkpoint)
            progress.console.print(f"Resuming after epoch {epochs[tuner.step // per_epoch - 1]}")
        drawn = np.bincount([one.label for one in train], chances, len(DIAGNOSES)).astype(float)
        task = progress.add_task(f"Round {number} of 2", total=steps, completed=tuner.step)
        for epoch in epochs[tuner.step // per_epoch :]:
            # Seeded by the epoch, so that a resumed run sees the same views as an unbroken one.
            random = np.random.default_rng([recipe.seed, epoch])
            losses = []
            for picks in draw(chances, per_epoch * recipe.batch, random).reshape(per_epoch, -1):
                patches = recipe.patches(tuner.step / steps)
                batch = random_batch([train[n] for n in picks], recipe, random, patches=patches)
                losses.append(float(tuner.learn(batch)))
                progress.advance(task)
            tuner.end_epoch()
            tuner.save(checkpoint)
            line = f"Epoch {epoch} of {recipe.epochs}: loss {np.mean(losses):.3f}"
            if epoch % _EPOCHS_PER_CHECK == 0 or epoch == recipe.epochs:
                line += f"; val {_check(tuner, self.val, recipe, drawn)}"
            progress.console.print(line)
        return tuner

    def _difficulty(self, tuner: Tuner) -> metrics.Floats:
        """1 for a photo whose class is missed in a random view, and less for a mastered one."""
        recipe, random = self.recipe, np.random.default_rng([self.recipe.seed, 0])
        starts = range(0, len(self.train), recipe.batch)
        right = []
        for first in self.progress.track(starts, description="Finding the mastered photos"):
            photos = self.train[first : first + recipe.batch]
            batch = random_batch(photos, recipe, random, patches=recipe.patches(done=0))
            scores = softmax(tuner.predict(batch)[0].numpy().astype(np.float64), axis=1)
            right.append(scores[np.arange(len(photos)), batch.labels])
        return np.asarray(((1 - np.concatenate(right)) / _MASTERED).clip(_LEAST_DRAWN, 1))


def _check(tuner: Tuner, val: Sequence[Example], recipe: Recipe, drawn: metrics.Floats) -> str:
    """How the network's own heads do. `drawn` is each class's share of the training batches."""
    logits = []
    overlaps: list[float] = []
    for first in range(0, len(val), recipe.batch):
        batch = plain_batch(val[first : first + recipe.batch], recipe)
        classes, outline = (each.numpy() for each in tuner.predict(batch))
        logits.append(classes)
        overlaps += map(metrics.jaccard, batch.outline > 0.5, outline > 0)
    truth = np.array([example.label for example in val])
    scores = softmax(np.concatenate(logits), axis=1) / np.where(drawn > 0, drawn, np.inf)
    balanced = metrics.balanced_accuracy(truth, scores.argmax(axis=1))
    return f"balanced accuracy {balanced:.3f}, Jaccard {np.mean(overlaps):.3f}"
