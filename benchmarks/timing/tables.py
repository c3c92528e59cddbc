"""Running the cases, and printing their costs as Markdown."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from benchmarks.timing.meter import Cost

if TYPE_CHECKING:
    from benchmarks.timing.inputs import Inputs

Features = Mapping[str, Callable[["Inputs"], Cost]]


@dataclass
class Tables:
    processor: bool
    """Whether to show processor seconds, in place of the clock's."""
    faults: list[str] = field(default_factory=list)

    def by_size(self, title: str, features: Features, sizes: Sequence["Inputs"]) -> None:
        _header(title, *(inputs.size.name.capitalize() for inputs in sizes))
        for name, feature in features.items():
            _row(name, *(self._cell(f"{title}, {name}", partial(feature, inputs)) for inputs in sizes))

    def single(self, title: str, *groups: Callable[[], Mapping[str, Callable[[], Cost]]]) -> None:
        """Each group of cases is made only when its turn comes."""
        _header(title, "Cost")
        for group in groups:
            for name, case in group().items():
                _row(name, self._cell(name, case))

    def _cell(self, name: str, case: Callable[[], Cost]) -> str:
        try:
            cost = case()
        except Exception as error:  # noqa: BLE001 - the other cases go on, and the command fails at the end
            self.faults.append(f"{name}: {error!r}")
            return "failed"
        seconds = cost.processor_seconds if self.processor else cost.seconds
        return f"{seconds:.2f} s, {cost.peak_bytes / 1e6:,.0f} MB"


def _row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def _header(*titles: str) -> None:
    print()
    _row(*titles)
    print("|---" + "|--:" * (len(titles) - 1) + "|")
