"""From tuned weights to a bundle. All that follows the extractor is fitted on its int8 form."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
from rich.progress import Progress
from safetensors.numpy import save_file

from lentigo_cloud.model.classifier import calibrated_probabilities
from lentigo_cloud.model.triage import at_equal_priors
from lentigo_edge.updates.trial import trial_answer
from lentigo_edge.vision.extractor import Network
from lentigo_lab.data import Sample
from lentigo_lab.evaluation import metrics
from lentigo_lab.training.calibration import choose_thresholds
from lentigo_lab.training.examples import Example
from lentigo_lab.training.export import to_tflite
from lentigo_lab.training.gate import fit_gate
from lentigo_lab.training.head import Rows, class_priors, fit_head, sent_features, viewed_rows
from lentigo_lab.training.pretrained import Arrays
from lentigo_lab.training.recipe import PATCH, Recipe
from lentigo_shared.bundle import EXTRACTOR, FITTED, Bundle, Fitted, Preprocessing


def assemble(
    folder: Path,
    weights: Arrays,
    recipe: Recipe,
    *,
    samples: Sequence[Sample],
    train: Sequence[Example],
    val: Sequence[Example],
    progress: Progress,
) -> None:
    """Fill the empty `folder`. `train` and `val` are those splits of `samples`, already read."""
    (folder / FITTED).write_bytes(msgspec.json.encode(_fitted(samples), order="deterministic"))
    (folder / EXTRACTOR).write_bytes(to_tflite(weights))
    shape = Preprocessing(recipe.height, recipe.width, PATCH)
    network = Network(folder / EXTRACTOR, shape)

    save_file(trial_answer(network), folder / "trial.safetensors")
    progress.console.print("Fitting the gate that refuses what is no lesion")
    gate = fit_gate(network.extract, train=train, val=val, seed=recipe.seed)
    save_file(gate, folder / "gate.safetensors")

    fitting = viewed_rows(network, train, recipe, progress)
    checking = Rows(
        sent_features(network, (one.rgb for one in val)), np.array([one.label for one in val])
    )
    priors = class_priors(train)
    tuned = fitting.features @ weights["classes"] + weights["classes.bias"]
    arrays = fit_head(fitting, checking, tuned=tuned, priors=priors, seed=recipe.seed)
    save_file(arrays, folder / "classifier.safetensors")
    probabilities = calibrated_probabilities(arrays, checking.features)
    Bundle.seal(
        folder,
        feature_count=checking.features.shape[1],
        preprocessing=shape,
        priors=tuple(priors.tolist()),
        thresholds=choose_thresholds(probabilities, checking.labels),
        figures=_figures(probabilities, checking.labels, priors),
        recipe=msgspec.structs.asdict(recipe),
    )


def _fitted(samples: Sequence[Sample]) -> Fitted:
    used = [each for each in samples if each.split != "test"]
    return Fitted(
        images=frozenset(each.image for each in used),
        lesions=frozenset(each.lesion for each in used),
        split={each.image: each.split for each in samples},
    )


def _figures(
    probabilities: metrics.Floats, truth: metrics.Indices, priors: metrics.Floats
) -> dict[str, float]:
    fairly = at_equal_priors(probabilities, tuple(priors)).argmax(axis=1)
    figures = {
        "balanced_accuracy": metrics.balanced_accuracy(truth, fairly),
        "accuracy": metrics.accuracy(truth, probabilities.argmax(axis=1)),
        "specificity_at_95_sensitivity": metrics.specificity_at_sensitivity(
            metrics.IS_CANCER[truth], metrics.cancer_risk(probabilities)
        ),
        "expected_calibration_error": metrics.expected_calibration_error(truth, probabilities),
    }
    return {name: round(value, 4) for name, value in figures.items() if not np.isnan(value)}
