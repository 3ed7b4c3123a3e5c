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
    text = request.GET.get("page", "")
    number = max(int(text), 1) if text.isdecimal() and len(text) < 8 else 1
    return page_number(number, rows, size)


def page_number(number: int, rows: QuerySet[Any, T] | Sequence[T], size: int) -> Page[T]:
    with_one_more = list(rows[(number - 1) * size : number * size + 1])
    page = Page(with_one_more[:size])
    page.number = number
    page.has_next = len(with_one_more) > size
    return page
