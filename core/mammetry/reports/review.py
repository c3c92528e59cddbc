"""What the service knows of a film beyond its score."""

from datetime import datetime

from mammetry.records import Record
from mammetry.trending import Entry, Setup
from mammetry.trends import Baseline, Judgement, Observation


class Override(Record):
    """A person's grade of one detail, kept beside the machine's."""

    kind: str
    group: str
    detail: int
    """Counted from 1 within the group."""
    machine_grade: float
    grade: float
    reason: str
    by: str
    at: datetime

    @property
    def text(self) -> str:
        return (
            f"{self.kind.capitalize()} {self.group}, detail {self.detail}, graded {self.grade:g} "
            f"in place of the machine's {self.machine_grade:g}. Reason: {self.reason}"
        )


class FilmReview(Record):
    unit: str | None
    """None while the film waits to be assigned."""
    setup: Setup
    observation: Observation
    judgement: Judgement
    baseline: Baseline | None
    signed_by: str | None
    signed_at: datetime | None
    notes: list[Entry]
    overrides: list[Override]

    @property
    def log(self) -> list[Entry]:
        overrides = [Entry(at=each.at, by=each.by, text=each.text) for each in self.overrides]
        return sorted(self.notes + overrides, key=lambda entry: entry.at)

    def percent(self, name: str) -> float | None:
        """How far a measure lies from its baseline."""
        if self.baseline is None or name not in self.baseline.measures or name not in self.observation.values:
            return None
        return 100 * (self.observation.values[name] / self.baseline.measures[name].centre - 1)
