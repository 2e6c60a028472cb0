"""Every kind of step from one experiment file, on toy models."""

from pathlib import Path

import pytest
from scipy.stats import spearmanr

from experiments.models import Report
from experiments.report.gathering import evidence_of
from experiments.saved import run_file
from generation import estimates
from generation.models import Dataset, GenerationSet, TrainedModel
from generation.sources import stored_source
from reasoning.models import Ranking
from tacomet.errors import InputError
from tacomet.report.files import save_report
from tacomet.report.results import Results
from tests.experiments.test_dashboard import crawl
from tests.generation import test_fetching
from tests.generation.building import conftest as building
from tests.generation.building.work import atomic_table
from tests.support.samples import TEST_FILE, TRAIN_FILE
from worker.running import result_of, run_to_end

pytestmark = pytest.mark.django_db(transaction=True)
chat, deepl = building.server, building.deepl
server, small = test_fetching.server, test_fetching.small
EXAMPLES = Path(__file__).parents[2] / "examples"
QUICK = 'epochs = 3, learning_rate = 2e-2, precision = "fp32"'
VARIED = 'decoding = "nucleus", samples = 2'


@pytest.fixture
def run(project, tiny_encoder, tmp_path):
    (tmp_path / "atomic.csv").write_bytes(atomic_table().data)

    def run(text):
        evaluate = f'evaluate = {{ encoder = "{tiny_encoder}", layer = 2 }}\n'
        (path := tmp_path / "e.toml").write_text(evaluate + text)
        result = result_of(run_to_end(run_file(project, path).job))
        return [f"{s['step']} {s['name']}" for s in result["steps"] if not s["skipped"]]

    return run


def test_three_types_a_judge_and_rankings(run, researcher, tiny_gpt2, tmp_path):
    text = f"""
        data = {{ train = "{TRAIN_FILE}", test = "{TEST_FILE}", atomic = "atomic.csv" }}
        judge = {{ base = "{tiny_gpt2}", train = {{ {QUICK}, seed = 1 }} }}
        report = {{ published = true }}
        studies = {{ tasks = [], references = true }}
        systems = [
            {{ name = "comet", base = "{tiny_gpt2}", train_on = "atomic", train = {{ {QUICK} }} }},
            {{ name = "tacomet", base = "comet", train = {{ {QUICK} }} }},
            {{ name = "scratch", base = "{tiny_gpt2}", train = {{ {QUICK} }} }},
            {{ name = "varied", model = "scratch", generate = {{ {VARIED} }} }},
        ]
        [rank]
        utterances = "{EXAMPLES}/actions-model-written.csv"
        actions = "{EXAMPLES}/actions-model-written.txt"
        times = ["1 second", "1 day"]
        sample = 3
    """
    done = run(text)
    trained = [step for step in done if step.startswith(("train", "rank"))]
    assert trained == [
        *("train e-comet", "train e-tacomet", "train e-scratch", "train e-judge"),
        *("rank comet", "rank tacomet", "rank scratch"),
    ]
    assert run(text) == []

    models = {model.name.removeprefix("e-"): model for model in TrainedModel.objects.all()}
    assert models["tacomet"].lineage["base"]["hash"] == models["comet"].content_hash
    assert {name for name, m in models.items() if m.split.dataset.name == "e-atomic"} == {"comet"}
    assert models["judge"].lineage["settings"]["objective"] == "judge"
    systems = {system.name: system for system in GenerationSet.objects.all()}
    assert not systems["comet"].rows.filter(seconds=None).exists()
    once = list(systems["scratch"].rows.values_list("time", "reference"))
    twice = list(systems["varied"].rows.values_list("time", "reference"))
    assert twice[::2] == twice[1::2] == once

    results = Results(evidence_of(Report.objects.get()))
    facts = results.as_json()
    references = facts["systems"][-1]
    rows = list(estimates.estimate_table(systems["e-references"].estimates.get()))
    expected = spearmanr([row[3] for row in rows], [row[7] for row in rows]).statistic
    assert references["model_estimate"]["spearman"] == pytest.approx(expected)
    assert references["spearman"] is None  # no person has answered
    assert len(facts["rankings"]) == 3 * 2
    written = save_report(results, tmp_path / "report.md")
    assert [path.name for path in written] == [
        "report.md",
        "report-ranking.svg",
        "report-intervals.svg",
    ]
    for part in (
        "| TaCOMET (XL) | .918 |",
        "No person has judged this",
        "Action ranking: Recall@5",
    ):
        assert part in written[0].read_text()

    for writer, judge in (("varied", "scratch"), ("tacomet", "tacomet")):
        with pytest.raises(InputError, match="its own training"):
            estimates.request_estimate(systems[writer], stored_source(models[judge]))
    assert not estimates.objection_to(systems["comet"], stored_source(models["tacomet"]))
    assert "knows none" in estimates.objection_to(
        systems["scratch"], stored_source(models["comet"])
    )
    seen = crawl(researcher)
    for part in ("/ranking.svg", "/estimate-", "/playground/"):
        assert any(part in path for path in seen), part


def test_a_descendant_of_the_writer_is_no_judge(run, tiny_gpt2):
    run(f"""
        data = {{ train = "{TRAIN_FILE}", test = "{TEST_FILE}" }}
        systems = [
            {{ name = "a", base = "{tiny_gpt2}", train = {{ {QUICK}, sample = 9 }} }},
            {{ name = "b", base = "a", train = {{ {QUICK}, sample = 9 }} }},
        ]
    """)
    later = stored_source(TrainedModel.objects.get(name="e-b"))
    assert "own training" in estimates.objection_to(GenerationSet.objects.get(name="a"), later)


def untuned(model):
    return f'systems = {{ name = "s", model = "{model}", generate = {{ max_new_tokens = 2 }} }}\n'


def test_a_stored_dataset_with_a_further_split_is_not_the_one_named(run, tiny_gpt2):
    run(untuned(tiny_gpt2) + f'data = {{ train = "{TRAIN_FILE}", test = "{TEST_FILE}" }}')
    assert run(untuned(tiny_gpt2) + f'data = {{ test = "{TEST_FILE}" }}') == []
    assert [dataset.splits.count() for dataset in Dataset.objects.order_by("pk")] == [2, 1]


def test_a_system_is_ranked_in_its_own_format(run, tiny_gpt2):
    short = f'model = "{tiny_gpt2}", generate.max_new_tokens = 2'
    run(f"""
        data = {{ test = "{TEST_FILE}" }}
        systems = [{{ name = "a", {short} }}, {{ name = "b", {short}, generate.format = "tagged" }}]
        [rank]
        utterances = "{EXAMPLES}/actions-model-written.csv"
        actions = "{EXAMPLES}/actions-model-written.txt"
        language = "en"
        sample = 1
    """)
    formats = {r.name: r.lineage["settings"]["format"] for r in Ranking.objects.all()}
    assert formats == {"a": "paper", "b": "tagged"}


def test_the_data_is_fetched_once(run, small, tiny_gpt2):
    text = untuned(tiny_gpt2) + 'data = { fetch = "timeatomic-en" }'
    assert run(text) == ["fetch timeatomic-en", "generate s", "evaluate s"]
    assert (run(text), small.asked) == ([], ["train", "test"])


def test_the_data_is_built_and_translated_once_and_only_under_a_cap(run, chat, deepl, tiny_gpt2):
    def text(cap):
        return f"""{untuned(tiny_gpt2)}
            [data]
            atomic = "atomic.csv"
            translate = {{ endpoint = "deepl", input_price = 20, cap = 1.50 }}
            [data.build]
            model = "m"
            endpoint = "openai"
            events = 4
            test_share = 0.5
            input_price = 0.15
            output_price = 0.6
            {cap}
        """

    with pytest.raises(InputError, match=r"data\.build\.cap: a paid endpoint needs one"):
        run(text(""))
    with pytest.raises(InputError, match=r"data\.translate\.to"):
        run(text("cap = 1").replace('"deepl"', '"deepl", to = "en"'))
    assert chat.seen == []
    assert run(text("cap = 1")) == ["build e", "translate e-translated", "generate s", "evaluate s"]
    assert GenerationSet.objects.get().language == "ja"
    assert (run(text("cap = 2")), Dataset.objects.count()) == ([], 3)
