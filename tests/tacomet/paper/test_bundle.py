import hashlib
import io
import json
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacomet.errors import InputError
from tacomet.judgements import JudgedItem, Judgement, Judgements, Row, Scale
from tacomet.paper.anonymity import for_release
from tacomet.paper.bundle import read_bundle, write_bundle
from tacomet.paper.matching import match
from tacomet.paper.plain_data import plain
from tacomet.report.evidence import Evidence, System
from tacomet.stats.figure import Measure
from tacomet.tables import limits
from tests.tacomet.paper.samples import bundled, simulated_evidence

ANSWERS = "studies/1/answers.jsonl"
EVIDENCE = simulated_evidence()
BUNDLE = bundled(EVIDENCE)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("bundles") / "release.zip"

    def read(data):
        path.write_bytes(data)
        return read_bundle(path)

    return read


def unzipped(data=BUNDLE):
    with zipfile.ZipFile(io.BytesIO(data)) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as opened:
        for name, data in files.items():
            opened.writestr(name, data)
    return buffer.getvalue()


def edited(name, old, new, *, new_checksum=False):
    files = unzipped()
    assert old in files[name]
    before, files[name] = files[name], files[name].replace(old, new, 1)
    if new_checksum:
        sums = (hashlib.sha256(data).hexdigest().encode() for data in (before, files[name]))
        files["manifest.json"] = files["manifest.json"].replace(*sums)
    return zipped(files)


TRICKY = [
    "007",
    "1e3",
    "=A1",
    "'+1",
    "null",
    "",
    " ",
    "犬",
    "a\r\nb",
    "\u2028\x85",
    "\\n",
    "\udc80",
]
texts = st.sampled_from(TRICKY) | st.text()
floats = st.floats(allow_nan=False, allow_infinity=False)


@st.composite
def evidences(draw):
    keys = draw(st.lists(texts, min_size=1, max_size=3, unique=True))
    levels = tuple(draw(st.lists(texts, min_size=1, max_size=3)))
    key, labelled = st.sampled_from(keys), st.dictionaries(texts, texts, max_size=2)
    said = st.tuples(st.just("pick"), st.sampled_from(levels)) | st.tuples(st.just("n"), floats)
    answers = [
        Judgement(draw(key), draw(texts), *pair, draw(st.booleans()), draw(texts))
        for pair in draw(st.lists(said, max_size=5))
    ]
    metrics = st.dictionaries(texts, floats, max_size=2)
    seconds = st.none() | floats.map(abs)
    rows = st.builds(Row, texts, st.none() | key, texts, texts, seconds, labelled, metrics)
    study = Judgements(
        draw(texts),
        [Scale("pick", "choice", levels), Scale("n", "number")],
        [JudgedItem(each, draw(labelled), 5) for each in keys],
        answers,
        draw(st.lists(rows, max_size=3)),
    )
    scores = {"inner": Measure(keys, [draw(floats) for _ in keys])}
    system = System(draw(texts), 1, measures=scores, lineage=draw(labelled))
    return Evidence(draw(texts), [system], [study])


@given(evidences(), st.dictionaries(texts, floats | texts, min_size=1, max_size=3))
def test_the_round_trip_is_exact(read, evidence, figures):
    back = read(data := bundled(evidence, figures))
    # As text, which tells -0.0 from 0.0, and one order of keys from another.
    assert repr(plain(back)) == repr(plain((for_release(evidence), figures)))
    assert bundled(*back) == data


def test_it_says_who_is_who_and_nothing_else_about_them(read):
    assert not re.search(b"LAB|Alice", b"".join(unzipped().values()))
    [ours], [theirs] = EVIDENCE.studies, read(BUNDLE)[0].studies
    pairs = [(a.annotator, b.annotator) for a, b in zip(ours.answers, theirs.answers, strict=True)]
    assert [new for _, new in dict.fromkeys(pairs)] == [f"a{n}" for n in range(1, 10)]
    renamed = [answer._replace(annotator=answer.annotator[::-1]) for answer in ours.answers]
    assert bundled(replace(EVIDENCE, studies=[replace(ours, answers=renamed)])) == BUNDLE


def test_its_readme_names_every_file_and_column():
    files = unzipped()
    readme = files.pop("README.md").decode()
    assert readme.startswith("**SIMULATED")
    columns = {key for kind in (JudgedItem, Judgement, Row) for key in kind._fields}
    names = {re.sub(r"\d+", "N", name) for name in files}
    assert [each for each in columns | names if f"`{each}`" not in readme] == []


@pytest.mark.parametrize("root", ["", "release/", "公開 2/release/", "release\\"])
def test_it_reads_after_being_zipped_again(read, root):
    files = {root + name: data for name, data in reversed(unzipped().items())}
    if "\\" in root:
        files = {name.replace("/", "\\"): data for name, data in files.items()}
    added = [f"{root}.DS_Store", f"__MACOSX/{root}._manifest.json", f"{root}LICENSE", "../up"]
    assert read(zipped(dict.fromkeys(added, b"\0") | files)) == read(BUNDLE)


def test_its_unpacked_folder_reads_too(read, tmp_path):
    with zipfile.ZipFile(io.BytesIO(BUNDLE)) as opened:
        opened.extractall(tmp_path)
    assert read_bundle(tmp_path) == read(BUNDLE)
    (tmp_path / ANSWERS).unlink()
    with pytest.raises(InputError, match=f"{ANSWERS} is missing"):
        read_bundle(tmp_path)
    with pytest.raises(InputError, match=r"absent\.zip: cannot be read"):
        read_bundle(tmp_path / "absent.zip")


def forged(name, old, new):
    return edited(name, old, new, new_checksum=True)


REFUSALS = {
    "is not a zip file": b"item,annotator,answer\n",
    "is cut short or damaged": BUNDLE[:-200],
    "it has no manifest.json": zipped({"answers.csv": b""}),
    "not that of a release bundle": zipped({"manifest.json": b'{"format": 1}'}),
    "has format 2, and": zipped({"manifest.json": b'{"bundle": "TaCOMET Lab", "format": 2}'}),
    "has 2 bundles in it": zipped({"a/manifest.json": b"", "b/manifest.json": b""}),
    "'systems/1.json' twice": zipped(unzipped() | {"systems\\1.json": b""}),
    "compressed in an unusual way": zipped(unzipped(), zipfile.ZIP_BZIP2),
    f"{ANSWERS} does not match its checksum": edited(ANSWERS, b'"valid"', b'"invalid"'),
    "figures.json does not match": edited("figures.json", b"0.5", b"0.6"),
    "does not list studies/2/": forged("report.json", b'"studies": 1', b'"studies": 999999999999'),
    "row 1: there is no item '0'": forged(ANSWERS, b'"item": "1"', b'"item": "0"'),
    "'maybe' is no answer to 'validity'": forged(ANSWERS, b'"valid"', b'"maybe"'),
    "row 1: this is not valid JSON": forged(ANSWERS, b"false", b"NaN"),
    "'mood' is unknown": forged(ANSWERS, b'{"item', b'{"mood": 1, "item'),
    "finite number": forged("systems/1.json", b'"values": []', b'"values": [1e999]'),
    "record.json: 'frozen_on'": forged("studies/1/record.json", b"{}", b'{"plan": {}}'),
    "study.json: this is nested too": forged("studies/1/study.json", b"{", b"[" * 10**6),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_names_the_file_and_the_cause(read, cause):
    with pytest.raises(InputError, match=rf"release\.zip: .*{re.escape(cause)}"):
        read(REFUSALS[cause])


@given(st.integers(0, len(BUNDLE) - 1) | st.integers(-900, -1), st.integers(1, 255))
def test_a_damaged_byte_is_refused_or_changes_nothing(read, place, change):
    data = bytearray(BUNDLE)
    data[place] ^= change
    try:
        back = read(data)
    except InputError:
        return
    assert back == read(BUNDLE)


def test_a_bomb_is_refused_whether_or_not_it_admits_its_size(read):
    size = limits.BUNDLE_DOCUMENT_BYTES + 1
    bomb = zipped(unzipped() | {"figures.json": b" " * size})
    with pytest.raises(InputError, match=r"figures\.json unpacks to over 32 MB"):
        read(bomb)
    with pytest.raises(InputError, match=r"figures\.json is damaged"):
        read(bomb.replace(size.to_bytes(4, "little"), (20).to_bytes(4, "little")))


@pytest.mark.parametrize(
    "limit", ["BUNDLE_BYTES", "UNPACKED_BUNDLE_BYTES", "BUNDLE_DOCUMENT_BYTES", "BUNDLE_FILES"]
)
def test_what_could_not_be_read_is_not_written(read, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(InputError, match="the limit for a bundle"):
        read(BUNDLE)
    with pytest.raises(InputError, match="cannot be bundled"):
        write_bundle(EVIDENCE, {}, file := io.BytesIO())
    assert file.getvalue() == b""


def test_figures_match_through_rounding_and_rewording_and_nothing_else():
    released = {"p": 0.04, "n": 10**7, "real": True, "higher": "a", "ends": [0, 1], "sentence": "A"}

    def differing(**changes):
        return [each.where for each in match(released, released | changes).differences]

    assert match(released, released) == (4, [])
    assert differing(p=0.04 + 1e-12, sentence="Reworded", added=1) == []
    assert differing(p=0.04001, n=10**7 + 1, real=1, higher="b") == ["p", "n", "real", "higher"]
    assert differing(p=None, ends=[0], sentence=None) == ["p", "the length of ends", "sentence"]
    assert len(match(released, {}).differences) == len(released)


def test_a_bundle_of_the_first_format_opens_whole():
    """It is a practice study of model-written texts. A class may gain fields, and lose none."""
    path = Path(__file__).with_name("format-1-simulated.zip")
    then, now = unzipped(path.read_bytes()), unzipped(bundled(*read_bundle(path)))
    for name in then.keys() - {"README.md", "manifest.json"}:
        old, new = (
            list(map(json.loads, data.splitlines() if name.endswith(".jsonl") else [data]))
            for data in (then[name], now[name])
        )
        assert match(old, new).differences == []
