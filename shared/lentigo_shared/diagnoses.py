"""The seven classes and the four triage levels, with their clinical words."""

from enum import StrEnum


class Diagnosis(StrEnum):
    """A HAM10000 class. Every array of seven values follows this order, which is ISIC 2018's."""

    MEL = "mel"
    NV = "nv"
    BCC = "bcc"
    AKIEC = "akiec"
    BKL = "bkl"
    DF = "df"
    VASC = "vasc"

    @property
    def words(self) -> str:
        return _DIAGNOSIS_WORDS[self]


DIAGNOSES = tuple(Diagnosis)
CANCERS = (Diagnosis.MEL, Diagnosis.BCC, Diagnosis.AKIEC)

_DIAGNOSIS_WORDS = {
    Diagnosis.MEL: "Melanoma",
    Diagnosis.NV: "Melanocytic naevus",
    Diagnosis.BCC: "Basal cell carcinoma",
    Diagnosis.AKIEC: "Actinic keratosis or intraepithelial carcinoma",
    Diagnosis.BKL: "Benign keratosis",
    Diagnosis.DF: "Dermatofibroma",
    Diagnosis.VASC: "Vascular lesion",
}


class Triage(StrEnum):
    """From the most pressing to the least. A lesion that was not assessed is not yet cleared."""

    URGENT = "urgent"
    REVIEW = "review"
    CANNOT_ASSESS = "cannot_assess"
    LOW_RISK = "low_risk"

    @property
    def rank(self) -> int:
        """0 for the most pressing."""
        return TRIAGES.index(self)

    @property
    def words(self) -> str:
        return self.replace("_", " ").capitalize()


TRIAGES = tuple(Triage)
