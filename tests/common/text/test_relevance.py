"""Which of several rules a task is matched with."""

from collections import Counter
from importlib.resources import files

from hark.common.text.relevance import Task, worth_telling
from hark.common.text.scorer import Statistics
from hark.common.text.topics import names_for
from hark.common.text.words import terms

DETAIL = " ".join(f"detail{number}" for number in range(100))


def bearings(task, *rules):
    documents = [[" ".join(terms(field)) for field in rule] for rule in rules]
    held = Counter(term for document in documents for term in set(" ".join(document).split()))
    query = Task(task, Statistics(len(rules), 100, held))
    return query.rank(documents)


def ranked(task, *rules):
    return [bearing.position for bearing in bearings(task, *rules)]


def test_a_word_that_opens_a_rule_counts_above_one_in_its_detail():
    in_passing = ("Fonts", "", f"{DETAIL} refunds")
    as_its_subject = ("Money", "", f"refunds {DETAIL}")
    assert ranked("Queue the refunds", in_passing, as_its_subject) == [1, 0]


def test_a_title_counts_above_the_opening_of_a_text():
    in_the_text = ("Money policy", "", "Refunds are final.")
    in_the_title = ("Refund policy", "", "Sales are final.")
    assert ranked("Queue the refunds", in_the_text, in_the_title) == [1, 0]


def test_a_title_that_names_a_words_topic_counts_too():
    elsewhere = ("Reports", "", f"{DETAIL} bucket")
    on_the_topic = ("Terraform", "", "Nothing is made by hand.")
    unrelated = ("Fonts", "", "They are served by us.")
    assert ranked("Provision a bucket", elsewhere, on_the_topic, unrelated) == [1, 0]


def test_one_word_of_its_topic_is_too_little_to_tell_a_rule():
    assert worth_telling(bearings("Empty the bucket", ("Terraform", "", "Use it."))) == []


def test_each_word_of_each_topic_leads_to_its_names():
    lines = (files("hark.common.text") / "topics.txt").read_text().splitlines()
    topics = [line.split(":") for line in lines if line and not line.startswith("#")]
    assert len(topics) > 200
    for names, words in topics:
        for term in terms(f"{names} {words}"):
            assert names_for(term) | {term} >= set(terms(names))


def test_one_sentence_of_a_long_prompt_is_enough():
    rule = ("Refund ledger", "", "Each refund is a new ledger row. A refund is never edited.")
    assert worth_telling(bearings(f"{DETAIL}. Edit the refund in the ledger.", rule)) == [0]
