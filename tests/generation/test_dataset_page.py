import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given
from hypothesis import strategies as st

from generation.datasets import import_dataset
from generation.models import Dataset
from generation.systems import outputs_of
from tacomet.profiles import BANDS, profile_rows
from tacomet.quadruples import make_quadruple
from tacomet.stats.automatic import by_row, score_rows
from tests.support.samples import made_up_rows, system, table

pytestmark = pytest.mark.django_db
ROWS = [
    ("X <b>bakes</b>", "xNeed", "59 seconds", "X kneads"),
    ("X <b>bakes</b>", "xNeed", "59 seconds", "X kneads"),
    ("X <b>bakes</b>", "xEffect", "1 minute", "X is 100% done"),
    ("X <b>bakes</b>", "xEffect", "60 seconds", "X waits"),
    ("X waits", "xEffect", "2 hours", "X leaves"),
    ("X waits", "xWant", "", "to go"),
]


@pytest.fixture
def dataset(project):
    import_dataset(project, table(ROWS[4:5]), name="d", split="test")
    return import_dataset(project, table(ROWS), name="d").dataset


def tails(researcher, dataset, **query):
    return [row.tail for row in researcher.get(dataset.get_absolute_url(), query).context["page"]]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ({"q": " x WAITS"}, ["X waits", "X leaves", "to go"]),
        ({"q": "waits", "relation": "xWant"}, ["to go"]),
        ({"q": "%"}, ["X is 100% done"]),
        ({"q": "waits", "split": "test"}, ["X leaves"]),
        ({"interval": "1 to 10 min"}, ["X is 100% done", "X waits"]),
        ({"q": "sleeps"}, []),
        ({"q": "\0", "relation": "?", "interval": "?", "page": "x"}, [row[3] for row in ROWS]),
    ],
)
def test_searching(researcher, dataset, query, found):
    assert tails(researcher, dataset, **query) == found


def test_japanese_is_found_however_it_is_spaced(researcher, project):
    rows = [("X が 走る", "xNeed", "1 日", tail) for tail in ("靴 を 履く", "靴を履く", "寝る")]
    dataset = import_dataset(project, table(rows), name="d").dataset
    for text in ("靴を履く", "靴 を"):
        assert tails(researcher, dataset, q=text) == ["靴 を 履く", "靴を履く"]


@pytest.mark.parametrize("counted_at_import", [True, False])
def test_intervals_and_duplicates(researcher, dataset, counted_at_import):
    if not counted_at_import:
        dataset.splits.update(lineage={})
    page = researcher.get(dataset.get_absolute_url())
    assert [(band, [bar[1:] for bar in pair]) for band, pair in page.context["bars"]] == [
        ("10 to 60 s", [(2, "100.0%"), (0, "0.0%")]),
        ("1 to 10 min", [(0, "0.0%"), (2, "100.0%")]),
        ("10 to 60 min", [(0, "0.0%"), (0, "0.0%")]),
        ("hours", [(0, "0.0%"), (1, "50.0%")]),
    ]
    for said in (
        "earlier row: <b>1<",
        "and interval: <b>2<",
        "both splits: <b>1<",
        "interval: 1 row",
    ):
        assert said in page.text
    assert "<b>bakes" not in page.text
    assert "profile" in dataset.split("train").lineage


@given(
    st.lists(
        st.tuples(
            st.sampled_from("gh"),
            st.sampled_from(["xNeed", "xEffect"]),
            st.sampled_from(["", "0.1 s", "10 s", "1 hour", "60 min", "10000 years"]),
            st.sampled_from("tu"),
        )
    )
)
def test_a_profile_counts_every_row(cells):
    rows = [make_quadruple(*row) for row in cells]
    profile = profile_rows(rows)
    timed = [row for row in rows if row.time]
    assert profile["untimed"] == len(rows) - len(timed)
    assert profile["rows"]["extra"] == len(rows) - len(set(rows))
    assert profile["prompts"]["extra"] == len(timed) - len({row.prompt_key("en") for row in timed})
    for relation, counts in profile["bands"].items():
        seconds = [row.seconds for row in timed if row.relation == relation]
        assert counts == [sum(band.start <= s < band.end for s in seconds) for band in BANDS]


def test_a_made_dataset_links_to_its_report(researcher, dataset):
    Dataset.objects.update(lineage={"report_page": "/jobs/7/"})
    assert 'href="/jobs/7/"' in researcher.get(dataset.get_absolute_url()).text


def test_uploading_atomic_says_what_was_changed(researcher):
    text = b"PersonX buys ___\txNeed\tto pay\n" * 2 + b"PersonX buys ___\toWant\tnone\n"
    form = {"file": SimpleUploadedFile("dev.tsv", text), "name": "atomic"}
    page = researcher.post("/datasets/import/", form, follow=True)
    assert [str(message) for message in page.context["messages"]] == [
        'dev.tsv (train): left out 1 answer of "none"',
        "dev.tsv (train): left out 1 duplicate",
        "dev.tsv (train): wrote PersonX, PersonY and PersonZ as X, Y, Z in 1 row",
        "dev.tsv (train): kept 1 row with a blank (___)",
    ]
    assert [row.head for row in page.context["page"]] == ["X buys ___"]


@pytest.mark.parametrize("listed", [60, 120, 500])
def test_a_search_has_the_same_pages_however_much_of_it_is_listed(
    researcher, project, monkeypatch, listed
):
    monkeypatch.setattr("generation.search._MATCHES_LISTED", listed)
    rows = made_up_rows(120)
    dataset = import_dataset(project, table(rows), name="d").dataset
    wanted = [row[3] for row in rows if row[3].endswith("-1")]
    pages = [tails(researcher, dataset, q="-1", page=number) for number in (1, 2, 3)]
    assert pages == [wanted[:50], wanted[50:100], wanted[100:]]
    assert "120 of 360 rows match" in researcher.get(dataset.get_absolute_url(), {"q": "-1"}).text


def test_a_page_of_scores_has_those_of_its_own_rows(researcher, project):
    rows = made_up_rows(40)
    scored = system(project, "g", rows[::2] + rows[1::2])  # a head's rows are on different pages
    quadruples = [output.row for output in outputs_of(scored).values()]
    scores = score_rows(quadruples, ["X rests"] * 120, lambda pairs: range(len(pairs)))
    facts = {"layer": 1, "lineage": {}, "figures": {}, "row_scores": vars(scores)}
    query = {"scores": scored.evaluations.create(**facts).pk}
    pages = (researcher.get(scored.get_absolute_url(), query | {"page": n}) for n in (1, 2, 3))
    shown = [row.scores for page in pages for row in page.context["page"]]
    assert shown == [(own["GEN-REF"], own["INNER"]) for own in by_row(scores)]
