"""What a drill found."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from lentigo_lab.drill.plan import Fault

LOSSES = {
    "lost": "accepted, but the capture, its picture or its withdrawal is not in the database",
    "duplicated": "stored or scored more than once",
    "misfiled": "stored with a wrong clinic, device, patient, lesion, content or result",
    "unscored": "stored, but without a result",
    "undelivered": "scored, but the device does not have the result",
}


class RoundReport(Struct, frozen=True):
    faults: Sequence[Fault]
    captures: int
    recovery_seconds: float | None
    """From the last fault until every device had a result for a capture made after it."""

    def line(self) -> str:
        faults = ", ".join(fault.replace("_", " ") for fault in self.faults)
        flow = f"; {_flow(self.recovery_seconds)}" if self.captures else ""
        return f"{self.captures:,} captures; {faults}{flow}"


class Report(Struct, frozen=True):
    stack: str
    seed: int
    agents: int
    captured: int
    lost: int
    duplicated: int
    misfiled: int
    unscored: int
    undelivered: int
    faults: int
    faults_by_kind: dict[str, int]
    recovery_seconds: float | None
    pictures: int
    withdrawn: int
    clock_skewed: int
    set_aside: int
    """Corrupted copies that the cloud turned away."""
    seconds: float
    rounds: Sequence[RoundReport]

    @property
    def passed(self) -> bool:
        return not any(getattr(self, name) for name in LOSSES)

    def lines(self) -> Iterator[str]:
        yield f"{'captured':<12}{self.captured:>7}  accepted by {self.agents} agents"
        for name, meaning in LOSSES.items():
            yield f"{name:<12}{getattr(self, name):>7}  {meaning}"
        yield f"{'faults':<12}{self.faults:>7}  after the last, {_flow(self.recovery_seconds)}"
        verdict = "Passed" if self.passed else "FAILED"
        yield f"\n{verdict}: the {self.stack} stack, seed {self.seed}, in {self.seconds:.0f} s."


def _flow(seconds: float | None) -> str:
    return "results did not flow again" if seconds is None else f"results flowed in {seconds} s"
