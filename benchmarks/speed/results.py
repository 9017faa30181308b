"""What a measure is given, and what it reports."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal


@dataclass(frozen=True)
class Options:
    cache: Path
    """Downloads and databases are kept here between runs."""


@dataclass(frozen=True)
class Target:
    """One figure, usually a ratio, and the bound that it should keep."""

    label: str
    value: float
    relation: Literal["<=", ">="]
    bound: float

    @property
    def met(self) -> bool:
        return self.value <= self.bound if self.relation == "<=" else self.value >= self.bound


@dataclass(frozen=True)
class Result:
    title: str
    targets: list[Target]
    figures: dict[str, dict[str, float]] = field(default_factory=dict)
    """By contender, then by a name that ends in its unit, such as `p50Ms`."""

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"targets": [asdict(t) | {"met": t.met} for t in self.targets]}

    def as_text(self) -> str:
        lines = [self.title]
        for contender, figures in self.figures.items():
            shown = "  ".join(f"{name} {value:,.6g}" for name, value in figures.items())
            lines.append(f"  {contender:28} {shown}")
        for t in self.targets:
            verdict = "met" if t.met else "MISSED"
            lines.append(f"  {t.label}: {t.value:.3g} (target {t.relation} {t.bound:g}, {verdict})")
        return "\n".join(lines)
