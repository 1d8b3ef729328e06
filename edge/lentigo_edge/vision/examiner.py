"""All that a device does with one photo. The agent and `predict` both call this."""

from dataclasses import dataclass
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from lentigo_edge.vision.extractor import Extractor, quantize
from lentigo_edge.vision.gate import Gate
from lentigo_edge.vision.measures import measure
from lentigo_edge.vision.outline import full_mask, lesion_region, polygon
from lentigo_edge.vision.photo import read_photo, resized
from lentigo_edge.vision.quality import VIEW_SIDE, check_quality
from lentigo_shared.bundle import Bundle
from lentigo_shared.findings import Findings, Refusal


@dataclass(frozen=True)
class Examination:
    findings: Findings
    size: tuple[int, int]
    """The upright photo's own width and height."""
    region: NDArray[np.uint8]

    def mask(self) -> NDArray[np.uint8]:
        """The lesion as 255 on 0, at the photo's own size. For a refused photo, a best guess."""
        return full_mask(self.region, self.size)


class Examiner:
    """Safe to share between threads, which take turns at the extractor."""

    def __init__(self, bundle: Bundle, threads: int = 1) -> None:
        self._extractor_id = bundle.manifest.extractor
        self._extractor = Extractor(bundle, threads=threads)
        self._gate = Gate(**bundle.arrays("gate"))
        self._extracting = Lock()

    def examine(self, data: bytes, *, field_width_mm: float | None = None) -> Examination:
        """`field_width_mm` is the skin that the photo's longer side spans; a DICOM's own wins.

        Raises LentigoError for a file that cannot be read. An unusable photo is not an error:
        its findings hold the refusal and the features, but no outline or measures.
        """
        photo = read_photo(data)
        with self._extracting:
            extraction = self._extractor.extract(photo.rgb)
        view = resized(photo.rgb, VIEW_SIDE)
        region = lesion_region(extraction.lesion_map, view.shape)
        features, scale = quantize(extraction.features)
        # Quality comes first: a lesion that is dark or blurred may not look like one either.
        refusal = check_quality(view, photo.size)
        if not refusal and not self._gate.admits(extraction):
            refusal = Refusal.NO_LESION
        if refusal:
            findings = Findings(self._extractor_id, features, scale, refusal=refusal)
        else:
            measures = measure(view, region, field_width_mm=photo.field_width_mm or field_width_mm)
            findings = Findings(self._extractor_id, features, scale, polygon(region), measures)
        return Examination(findings, photo.size, region)
