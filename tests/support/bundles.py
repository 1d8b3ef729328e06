"""Other bundles, made from the default one whatever that answers."""

import shutil

from safetensors.numpy import save_file

from lentigo_shared.bundle import EXTRACTOR, Bundle, Thresholds
from lentigo_shared.findings import Findings

ALL_URGENT = Thresholds(low_risk=0.0, urgent=0.0)


def derive(folder, *, thresholds=None, extractor_tail=b"", files=None, **arrays):
    """A tail gives the extractor another id and leaves it working. `arrays` replace a part's."""
    default = Bundle.open()
    manifest = default.manifest
    shutil.copytree(default.path, folder)
    with (folder / EXTRACTOR).open("ab") as extractor:
        extractor.write(extractor_tail)
    for part, changes in arrays.items():
        save_file(default.arrays(part) | changes, folder / f"{part}.safetensors")
    for name, content in (files or {}).items():
        (folder / name).write_bytes(content) if content else (folder / name).unlink()
    kept = ("feature_count", "preprocessing", "priors", "figures", "recipe")
    return Bundle.seal(
        folder,
        thresholds=thresholds or manifest.thresholds,
        **{name: getattr(manifest, name) for name in kept},
    )


def findings_of(bundle):
    """What a device that runs the bundle could send."""
    return Findings(bundle.manifest.extractor, bytes([1]) * bundle.manifest.feature_count, 0.1)


def damage(path):
    """Flip one bit. A second call mends it."""
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
