import pytest
from hypothesis import given
from hypothesis import strategies as st

from hark.common.text.globs import covers, overlap


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("billing/**", "billing/api/views.py", True),
        ("billing/", "billing/views.py", True),
        ("billing/**", "billing_old/views.py", False),
        ("billing/*.py", "billing/api/views.py", False),
        ("*.sql", "db/migrations/1.sql", True),
        ("/Makefile", "docs/Makefile", False),
        ("src/**/test_?.py", "src/test_a.py", True),
        ("src/*.{ts,tsx}", "./src/app.tsx", True),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", True),
        ("billing/**", "billing\\views.py", True),
        ("", "anything", False),
    ],
)
def test_what_a_pattern_covers(pattern, path, expected):
    assert covers(pattern, path) is expected


def test_a_folder_overlaps_the_patterns_inside_it():
    assert overlap(["billing/api/*.py"], ["billing/"])
    assert not overlap(["billing/api/*.py"], ["docs/"])


@given(st.lists(st.text("ab[]!-.é ", min_size=1).filter(lambda s: s != "."), min_size=1))
def test_a_path_covers_itself_and_what_is_below_it(parts):
    path = "/".join(parts)
    assert covers(path, path)
    assert covers(path, f"{path}/deeper")


def test_each_group_of_a_pattern_offers_a_choice():
    assert covers("{web,app}/**/*.{ts,tsx}", "app/cart/List.tsx")
    assert not covers("{web,app}/**/*.{ts,tsx}", "api/List.tsx")
    assert not covers("{a,b}" * 100, "a" * 100)  # too many to try
