"""The fine-tuning loop, which can be stopped and resumed."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from rich.progress import Progress
from scipy.special import softmax

from lentigo_lab.evaluation import metrics
from lentigo_lab.training.examples import Example, draw, draw_chances, plain_batch, random_batch
from lentigo_lab.training.pretrained import Arrays
from lentigo_lab.training.recipe import Recipe
from lentigo_lab.training.tuner import Tuner
from lentigo_shared.diagnoses import DIAGNOSES

_EPOCHS_PER_CHECK = 3


def fine_tune(
    start: Arrays,
    recipe: Recipe,
    *,
    train: Sequence[Example],
    val: Sequence[Example],
    checkpoint: Path,
    progress: Progress,
) -> Arrays:
    """Tune `start`, from `checkpoint` if that exists."""
    per_epoch = -(-len(train) // recipe.batch)
    steps = recipe.epochs * per_epoch
    tuner = Tuner(start, recipe, steps=steps)
    if checkpoint.exists():
        tuner.restore(checkpoint)
        progress.console.print(f"Resuming after epoch {tuner.step // per_epoch}")
    chances = draw_chances(train)
    drawn = np.bincount([example.label for example in train], chances, len(DIAGNOSES)).astype(float)
    task = progress.add_task("Fine-tuning", total=steps, completed=tuner.step)
    for epoch in range(tuner.step // per_epoch + 1, recipe.epochs + 1):
        # Seeded by the epoch, so that a resumed run sees the same views as an unbroken one.
        random = np.random.default_rng([recipe.seed, epoch])
        losses = []
        for picks in draw(chances, per_epoch * recipe.batch, random).reshape(per_epoch, -1):
            patches = recipe.patches(tuner.step / steps)
            batch = random_batch([train[pick] for pick in picks], recipe, random, patches=patches)
            losses.append(float(tuner.learn(batch)))
            progress.advance(task)
        tuner.save(checkpoint)
        line = f"Epoch {epoch} of {recipe.epochs}: loss {np.mean(losses):.3f}"
        if epoch % _EPOCHS_PER_CHECK == 0 or epoch == recipe.epochs:
            line += f"; val {_check(tuner, val, recipe, drawn)}"
        progress.console.print(line)
    return tuner.weights()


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
