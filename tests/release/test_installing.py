"""What is built from the repository installs elsewhere, and works there."""

import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.release.main_job import run_main_job

pytestmark = [pytest.mark.end_to_end, pytest.mark.any_database]

ROOT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
NOT_SHIPPED = {"benchmarks", "deploy", "tests"}
OFFLINE = "--no-index", "--no-build-isolation", "--no-deps", "--no-cache-dir", "--quiet"


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(autouse=True)
def no_path_to_the_checkout(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)


@pytest.fixture(scope="module")
def sources():
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    listed = run("git", "ls-files", "-z", cwd=ROOT).split("\0")
    return [Path(name) for name in listed if (ROOT / name).is_file()]


@pytest.fixture(scope="module")
def repository(sources, tmp_path_factory):
    """The tracked files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    for name in sources:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    git = "git", "-c", "user.name=test", "-c", "user.email=test@example.org"
    run(*git, "init", cwd=folder)
    run(*git, "add", "--all", cwd=folder)
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message", "Everything", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    """Built from the source archive, so that what that lacks is missed here too."""
    built = tmp_path_factory.mktemp("built")
    run(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", built, cwd=repository)
    run(sys.executable, "-m", "pip", "wheel", *OFFLINE, *built.glob("*.tar.gz"), cwd=built)
    [found] = built.glob("*.whl")
    return found


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    """Links to the declared dependencies and to pip. What only the tests install stays out."""
    folder = tmp_path_factory.mktemp("libraries")
    wanted = [*PYPROJECT["project"]["dependencies"], *PYPROJECT["build-system"]["requires"], "pip"]
    waiting, seen = list(map(Requirement, wanted)), set()
    while waiting:
        needed = waiting.pop()
        if (key := (needed.name, *sorted(needed.extras))) in seen:
            continue
        seen.add(key)
        library = distribution(needed.name)
        for name in {file.parts[0] for file in library.files} - {"..", "__pycache__"}:
            if not (folder / name).is_symlink():
                (folder / name).symlink_to(library.locate_file(name))
        for each in map(Requirement, library.requires or ()):
            extras = ({"extra": extra} for extra in ("", *needed.extras))
            if not each.marker or any(map(each.marker.evaluate, extras)):
                waiting.append(each)
    return folder


def test_the_wheel_holds_every_file_of_the_packages_and_no_other(sources, wheel):
    packages = {name.parts[0] for name in sources if name.parts[1:] == ("__init__.py",)}
    shipped = packages - NOT_SHIPPED | {"templates"}
    names = zipfile.ZipFile(wheel).namelist()
    assert {name for name in names if ".dist-info/" not in name} == {
        name.as_posix() for name in sources if name.parts[0] in shipped
    }
    assert any(name.endswith(".dist-info/licenses/LICENSE") for name in names)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installation_runs_the_main_job_among_the_users_own_modules(
    source, wheel, repository, libraries, tiny_hub_cache, lab, monkeypatch
):
    venv.create(prefix := lab.folder / "environment", symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": prefix}))
    (site / "libraries.pth").write_text(str(libraries))
    python = prefix / "bin" / "python"
    address = wheel if source == "wheel" else f"git+{repository.as_uri()}"
    run(python, "-m", "pip", "install", *OFFLINE, address, cwd=prefix)
    found = run(python, "-c", "import config; print(config.__file__)", cwd=prefix)
    assert Path(found.strip()).resolve().is_relative_to(site.resolve())

    for name in PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]:
        (lab.folder / f"{name}.py").write_text(f"raise SystemExit('imported my own {name}.py')")
    monkeypatch.setattr("tests.support.lab.COMMAND", str(prefix / "bin" / "tacomet"))
    lab.env["HF_HUB_CACHE"] = tiny_hub_cache
    assert PYPROJECT["project"]["version"] in lab.call("--version").stdout
    run_main_job(lab)
