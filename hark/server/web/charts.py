"""The geometry of small bar charts. A template draws it as SVG, which needs no script."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hark.server.work.sessions.weeks import Week

WIDTH = 320
TOP = 18
BASE = 110
BAR = 24
MOST_SERIES = 5


class Segment(NamedTuple):
    series: int
    name: str
    y: float
    height: float
    text: str


class Column(NamedTuple):
    label: str
    x: float
    middle: float
    top: float
    total: str
    segments: list[Segment]


class Chart(NamedTuple):
    title: str
    note: str
    series: list[str]
    columns: list[Column]


def weekly_charts(weeks: Sequence[Week]) -> list[Chart]:
    def single(title: str, note: str, name: str, unit: str, most: float = 0) -> Chart:
        values = [{} if (value := getattr(week, name)) is None else {"": value} for week in weeks]
        return _chart(title, note, weeks, values, unit, most)

    return [
        _chart(
            "Sessions by agent",
            "Sessions that began in each week",
            weeks,
            _few([w.agents for w in weeks]),
        ),
        single(
            "Ended with a handoff",
            "Of the sessions that have ended",
            "percent_handed_off",
            "%",
            100,
        ),
        single(
            "Tested before shipping",
            "Of the sessions where it is known",
            "percent_tested",
            "%",
            100,
        ),
        _chart("Failures", "Wrong fixes and redeploys", weeks, _few([w.failures for w in weeks])),
        single("Brief size", "Median, in characters", "median_brief_size", ""),
        single(
            "Time to review",
            "Median, from an agent’s proposal to its verdict",
            "median_review_hours",
            " h",
        ),
    ]


def _few(counts: Sequence[Counter[str]]) -> list[Counter[str]]:
    """Keep the largest series, and sum up the rest."""
    total = sum(counts, Counter[str]())
    kept = {name for name, _ in total.most_common(MOST_SERIES - (len(total) > MOST_SERIES))}
    return [
        Counter(name if name in kept else "Other" for name in week.elements()) for week in counts
    ]


def _chart(
    title: str,
    note: str,
    weeks: Sequence[Week],
    values: Sequence[Mapping[str, float]],
    unit: str = "",
    most: float = 0,
) -> Chart:
    series = sorted({name for week in values for name in week})
    scale = (BASE - TOP) / (most or max(sum(week.values()) for week in values) or 1)
    columns = []
    for index, (week, parts) in enumerate(zip(weeks, values, strict=True)):
        middle = WIDTH * (index + 0.5) / len(weeks)
        top = float(BASE)
        segments = []
        for number, name in enumerate(series):
            if name in parts:
                top -= (height := round(parts[name] * scale, 1))
                segments.append(
                    Segment(number, name, round(top, 1), height, _text(parts[name], unit))
                )
        total = _text(sum(parts.values()), unit) if parts else ""
        label = f"{week.monday.day} {week.monday:%b}"
        columns.append(Column(label, middle - BAR / 2, middle, round(top - 4, 1), total, segments))
    return Chart(title, note, [name for name in series if name], columns if series else [])


def _text(value: float, unit: str) -> str:
    return f"{round(value, 1 if value < 10 else None):,g}{unit}"
