"""Keep a sample of what a release stores: `python -m tests.config.earlier.make COMMIT`.

That commit's own code fills an installation. `N.zip` is today's backup of it, which leaves its
schema as it is, and `N.json.gz` is what its commands printed. N is its number of migrations.
"""

import gzip
import io
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]


def tiny_hub(folder):
    from tests.support import tiny_models

    for settings in tiny_models._SIZE, tiny_models.ARCHITECTURES["gpt2"]:
        settings["hidden_size"] = 4  # since the weights are committed
    return tiny_models.save_as_hub_cache(folder)


def make(commit, scratch, hub):
    tree, printed = scratch / "tree", scratch / "printed.json"
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(tree, filter="data")
    (home := scratch / "home").mkdir()
    (home / "secret-key").write_text(
        "a sample's key, which guards nothing and is long enough for the settings"
    )
    env = {"PATH": os.environ["PATH"], "TACOMET_HOME": str(home), "PYTHONHASHSEED": "0"}
    env |= {"HF_HUB_CACHE": hub, "HF_HUB_OFFLINE": "1", "HF_ENDPOINT": "http://127.0.0.1:9"}
    libraries = os.environ.get("PYTHONPATH", "")  # any that the commit needs and today's does not

    def run(code, *arguments):
        path = {"PYTHONPATH": f"{code}{os.pathsep}{libraries}"}
        subprocess.run([sys.executable, *arguments], cwd=code, env=env | path, check=True)

    run(tree, HERE / "fill.py", printed)
    name = HERE / str(len(list(tree.glob("*/migrations/0*.py"))))
    run(ROOT, "-m", "config.cli", "backup", name.with_suffix(".zip"))
    facts = {"commit": commit} | json.loads(printed.read_text())
    name.with_suffix(".json.gz").write_bytes(gzip.compress(json.dumps(facts).encode(), mtime=0))


if __name__ == "__main__":
    with TemporaryDirectory() as models:
        cache = tiny_hub(Path(models))
        for each in sys.argv[1:]:
            with TemporaryDirectory() as folder:
                make(each, Path(folder), cache)
