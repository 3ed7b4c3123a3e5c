"""Pages of a long list. There is no total: counting would cost as much as the list is long."""

from collections.abc import Sequence
from typing import Any, TypeVar

from django.db.models import QuerySet
from django.http import HttpRequest

T = TypeVar("T")


class Page(list[T]):
    number: int
    has_next: bool


def paged(request: HttpRequest, rows: QuerySet[Any, T] | Sequence[T], size: int) -> Page[T]:
    return page_number(_number_of(request), rows, size)


def page_number(number: int, rows: QuerySet[Any, T] | Sequence[T], size: int) -> Page[T]:
    with_one_more = list(rows[(number - 1) * size : number * size + 1])
    page = Page(with_one_more[:size])
    page.number = number
    page.has_next = len(with_one_more) > size
    return page


def paged_in_runs(request: HttpRequest, runs: Sequence[QuerySet[Any, T]], size: int) -> Page[T]:
    """Page through several queries as if they were one list."""
    number = _number_of(request)
    skipped = (number - 1) * size
    rows: list[T] = []
    for run in runs:
        if len(rows) > size:
            break
        some = list(run[skipped : skipped + size + 1 - len(rows)])
        skipped = skipped - run.count() if skipped and not some else 0
        rows += some
    page = page_number(1, rows, size)
    page.number = number
    return page


def _number_of(request: HttpRequest) -> int:
    text = request.GET.get("page", "")
    return max(int(text), 1) if text.isdecimal() and len(text) < 8 else 1
