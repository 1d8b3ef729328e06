"""Do two machines, or two sets of libraries, give the same answers for the same photos?

python compare_platforms.py record PHOTO... > pi.json     on each; needs the `edge` extra
python compare_platforms.py compare server.json pi.json   needs the `cloud` extra
"""

import platform
import sys
from pathlib import Path

import msgspec
import numpy as np

from lentigo_shared.bundle import Bundle
from lentigo_shared.console import print_table, program, run
from lentigo_shared.errors import LentigoError
from lentigo_shared.findings import Findings

app = program("Compare the answers of the default model across platforms.")


class Recording(msgspec.Struct):
    platform: str
    findings: dict[str, Findings]


@app.command()
def record(photos: list[Path]) -> None:
    """Print what a device on this platform would send for each photo."""
    import cv2

    from lentigo_edge.vision.examiner import Examiner

    examiner = Examiner(Bundle.open())
    findings = {photo.name: examiner.examine(photo.read_bytes()).findings for photo in photos}
    name = f"{platform.machine()}, NumPy {np.__version__}, OpenCV {cv2.__version__}"
    sys.stdout.buffer.write(msgspec.json.encode(Recording(name, findings)))


@app.command()
def compare(reference: Path, others: list[Path]) -> None:
    """Score the recordings as the cloud does. Ends with status 1 if any triage differs."""
    from lentigo_cloud.model import Classifier

    classifier = Classifier(Bundle.open())
    first, *rest = (
        msgspec.json.decode(path.read_bytes(), type=Recording) for path in (reference, *others)
    )
    expected = classifier.assess(list(first.findings.values()))
    rows, agreed = [], True
    for other in rest:
        if other.findings.keys() != first.findings.keys():
            raise LentigoError("The recordings are not of the same photos.")
        found = classifier.assess([other.findings[name] for name in first.findings])
        pairs = list(zip(expected, found, strict=True))
        triages = sum(a.triage == b.triage for a, b in pairs)
        labels = sum(a.label == b.label for a, b in pairs)
        gaps = [
            np.abs(np.subtract(a.probabilities, b.probabilities)).max()
            for a, b in pairs
            if a.probabilities and b.probabilities
        ]
        error = max(_error(each, other.findings[name]) for name, each in first.findings.items())
        rows.append(
            [other.platform, triages, labels, f"{max(gaps, default=0):.4f}", f"{error:.2%}"]
        )
        agreed &= triages == len(pairs)
    print(f"{len(expected)} photos, against {first.platform}")
    headings = ["Platform", "Same triage", "Same label", "Probability gap", "Feature error"]
    print_table(headings, rows)
    sys.exit(0 if agreed else 1)


def _error(expected: Findings, found: Findings) -> float:
    a, b = (np.frombuffer(each.features, np.int8) * each.scale for each in (expected, found))
    return float(np.linalg.norm(a - b) / np.linalg.norm(a))


if __name__ == "__main__":
    run(app, extra="lab")
