"""The geometry of small bar charts. A template draws it as SVG, which needs no script."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hark.server.work.sessions.weeks import Week

WIDTH = 320
TOP = 18
BASE = 110
BAR_WIDTH = 24
MAX_SERIES = 5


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
    def stacked(title: str, note: str, attribute: str) -> Chart:
        return _chart(title, note, weeks, _largest([getattr(week, attribute) for week in weeks]))

    def single(title: str, note: str, attribute: str, unit: str = "") -> Chart:
        figures = [getattr(week, attribute) for week in weeks]
        values = [{} if figure is None else {"": figure} for figure in figures]
        return _chart(title, note, weeks, values, unit)

    review_note = "Median, from an agent’s proposal to its verdict"
    return [
        stacked("Sessions by agent", "Sessions that began in each week", "agents"),
        single(
            "Ended with a handoff", "Of the sessions that have ended", "percent_handed_off", "%"
        ),
        single(
            "Tested before shipping", "Of the sessions where it is known", "percent_tested", "%"
        ),
        stacked("Failures", "Wrong fixes and redeploys", "failures"),
        single("Brief size", "Median, in characters", "median_brief_size"),
        single("Time to review", review_note, "median_review_hours", " h"),
    ]


def _largest(counts: Sequence[Counter[str]]) -> list[Counter[str]]:
    """Keep the largest series, and sum up the rest as "Other"."""
    total = sum(counts, Counter[str]())
    if len(total) <= MAX_SERIES:
        return list(counts)
    kept = {name for name, _ in total.most_common(MAX_SERIES - 1)}
    return [
        Counter(name if name in kept else "Other" for name in week.elements()) for week in counts
    ]


def _chart(
    title: str,
    note: str,
    weeks: Sequence[Week],
    values: Sequence[Mapping[str, float]],
    unit: str = "",
) -> Chart:
    series = sorted({name for week in values for name in week})
    highest = 100 if unit == "%" else max(sum(week.values()) for week in values)
    scale = (BASE - TOP) / (highest or 1)
    columns = []
    for index, (week, parts) in enumerate(zip(weeks, values, strict=True)):
        middle = WIDTH * (index + 0.5) / len(weeks)
        top = float(BASE)
        segments = []
        for number, name in enumerate(series):
            if name in parts:
                height = round(parts[name] * scale, 1)
                top -= height
                text = _text(parts[name], unit)
                segments.append(Segment(number, name, round(top, 1), height, text))
        total = _text(sum(parts.values()), unit) if parts else ""
        label = f"{week.monday.day} {week.monday:%b}"
        left = middle - BAR_WIDTH / 2
        columns.append(Column(label, left, middle, round(top - 4, 1), total, segments))
    return Chart(title, note, [name for name in series if name], columns if series else [])


def _text(value: float, unit: str) -> str:
    return f"{round(value, 1 if value < 10 else None):,g}{unit}"
