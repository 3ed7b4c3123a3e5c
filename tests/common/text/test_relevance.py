"""Which of several rules a task is matched with."""

from hark.common.text.relevance import Task
from hark.common.text.scorer import Statistics
from hark.common.text.words import terms

DETAIL = " ".join(f"detail{number}" for number in range(100))


def ranked(task, *rules):
    documents = [[" ".join(terms(field)) for field in rule] for rule in rules]
    vocabulary = set(" ".join(map(" ".join, documents)).split())
    query = Task(task, set(terms(task)), Statistics(len(rules), 100, {}), vocabulary)
    return [bearing.position for bearing in query.rank(documents)]


def test_a_word_that_opens_a_rule_counts_above_one_in_its_detail():
    in_passing = ("Fonts", "", f"{DETAIL} refunds")
    as_its_subject = ("Money", "", f"refunds {DETAIL}")
    assert ranked("Queue the refunds", in_passing, as_its_subject) == [1, 0]


def test_a_title_counts_above_the_opening_of_a_text():
    in_the_text = ("Money policy", "", "Refunds are final.")
    in_the_title = ("Refund policy", "", "Sales are final.")
    assert ranked("Queue the refunds", in_the_text, in_the_title) == [1, 0]
