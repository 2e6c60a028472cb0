"""One of every kind of thing, made through the API. Each name holds the word `secret`."""

from pathlib import Path

from tacomet.client import Study
from tests.reasoning.samples import ACTIONS, UTTERANCES
from tests.reasoning.trip.samples import jsonl, quick_settings, records
from tests.support.samples import TEST_FILE, TRAIN_FILE

REPLIES = Path(__file__).parents[2] / "examples" / "tasks" / "replies-model-written.csv"
GPT2, ENCODER = "tiny/gpt2", "FacebookAI/roberta-base"


def furnish(lab, folder):
    """The hub names must lead to tiny models. Returns the study that is still a draft."""

    def done(path, **body):
        return lab.job(lab.call("POST", path, body)["job"]).wait(progress=False)

    lab.import_dataset(TRAIN_FILE, name="secret-data")
    data = lab.import_dataset(TEST_FILE, name="secret-data")
    model = lab.train(data, base=GPT2, name="secret-model", epochs=1).wait(progress=False)
    written = lab.generate(model, data, name="secret-g", max_new_tokens=3).wait(progress=False)
    other = lab.import_generations(TEST_FILE, name="secret-other", dataset=data)
    other.evaluate().wait(progress=False)
    other.estimate(model).wait(progress=False)
    study = lab.make_study([written, other], "interval", name="secret-study", answers=2)
    study.rehearse().wait(progress=False)
    asking = {"question": "Which is better?", "show": "prompt", "output": "thorough,terse"}
    lab.make_table_study(REPLIES, "preference", name="secret-pairs", asking=asking).rehearse().wait(
        progress=False
    )

    files = {"utterances": lab.upload(UTTERANCES), "actions": lab.upload(ACTIONS)}
    task = lab.call("POST", "/ranking-tasks", files | {"name": "secret-task"})
    settings = {"sample": 2, "times": "1 second"}
    done("/rankings", task=task["id"], model=model, name="secret-rank", settings=settings)
    lab.report([written, other], rankings=["secret-rank"], name="secret-report")

    (pairs := folder / "pairs.jsonl").write_bytes(jsonl(records(2)).data)
    lab.call("POST", "/trip-files", {"file": lab.upload(pairs), "name": "secret-trip"})
    training = {"variant": "tiered", "base": ENCODER, "settings": quick_settings("tiered")}
    done("/trip-models", pairs="secret-trip", name="secret-tiered", **training)
    done("/trip-runs", model="secret-tiered", pairs="secret-trip", name="secret-run")
    lab.call("POST", "/trip-comparisons", {"runs": ["secret-run"]})

    text = 'name = "secret-experiment"\n[[systems]]\nname = "secret-x"\nfile = "x.jsonl"\n'
    (definition := folder / "e.toml").write_text(text)
    lab.make_experiment(definition).attach("systems: x.jsonl", TEST_FILE)
    return lab.get(Study, "secret-study")
