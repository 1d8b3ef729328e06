"""The evaluation as one HTML file, with its plots and pictures inside."""

import base64
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

from PIL import Image

from lentigo_edge.vision.photo import read_photo, resized
from lentigo_lab.data import Sample
from lentigo_lab.data.files import photo_bytes
from lentigo_lab.evaluation import metrics
from lentigo_lab.evaluation.cases import Cases
from lentigo_lab.evaluation.figures import FIGURES, GROUP_FIGURES, class_figures
from lentigo_lab.evaluation.intervals import RESAMPLES
from lentigo_lab.evaluation.metrics import Flags, Floats
from lentigo_lab.evaluation.summary import Summary
from lentigo_shared.browsers import templates_in
from lentigo_shared.diagnoses import DIAGNOSES, TRIAGES

PICTURE_SIDE = 360


def render(summary: Summary, samples: Sequence[Sample], cases: Cases) -> str:
    templates = templates_in(Path(__file__).with_name("templates"))
    paths = {sample.image: sample.path for sample in samples}
    assessed = cases[~cases.refused]
    return templates.get_template("report.html").render(
        summary=summary,
        diagnoses=DIAGNOSES,
        triages=TRIAGES,
        figures=FIGURES,
        group_figures=GROUP_FIGURES,
        class_figures=class_figures(0),
        resamples=RESAMPLES,
        cancer_roc=_curve(cases.cancer, cases.risk),
        class_rocs={
            diagnosis: curve
            for index, diagnosis in enumerate(DIAGNOSES)
            if (curve := _curve(cases.truth == index, cases.scores[:, index]))
        },
        bins=list(zip(*metrics.reliability(assessed.truth, assessed.probabilities), strict=True)),
        pictures={mistake.image: _picture(paths[mistake.image]) for mistake in summary.mistakes},
    )


def _curve(positive: Flags, score: Floats) -> list[tuple[float, float]]:
    """ROC points, no closer than the plot can show. Empty without cases of both kinds."""
    if positive.all() or not positive.any():
        return []
    false, true = metrics.roc(positive, score)
    return list(dict.fromkeys(zip(false.round(3).tolist(), true.round(3).tolist(), strict=True)))


def _picture(path: Path) -> str:
    jpeg = BytesIO()
    Image.fromarray(resized(read_photo(photo_bytes(path)).rgb, PICTURE_SIDE)).save(jpeg, "JPEG")
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
