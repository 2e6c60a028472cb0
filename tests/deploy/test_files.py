"""The service files, as far as they can be checked without running systemd or Docker."""

import json
import os
import re
import shutil
import subprocess

import pytest
from stack.part import MissingProgram, program
from stack.servers import ROOT

from config.cli import main
from tests.support.lab import COMMAND

pytestmark = pytest.mark.any_database
DEPLOY = ROOT / "deploy"


def run(name, *arguments, **options):
    try:
        command = [program(name, ROOT / ".tools" / "bin"), *map(str, arguments)]
    except MissingProgram as missing:
        pytest.skip(str(missing))
    return subprocess.run(command, capture_output=True, text=True, **options)


def parse(name, *arguments):
    """Raises if the command has no such option."""
    main.get_command(None, name).make_context(name, list(arguments))


def test_systemd_accepts_the_units_and_tacomet_their_commands(tmp_path):
    units = shutil.copytree(DEPLOY / "systemd", tmp_path / "units")
    names, commands = [], []
    for path in units.glob("tacomet-[a-z]*"):
        instance = "0" if "gpu" in path.name else "models"
        commands += re.findall(
            "/opt/tacomet/bin/tacomet (.*)", path.read_text().replace("%i", instance)
        )
        path.write_text(path.read_text().replace("/opt/tacomet/bin/tacomet", COMMAND))
        names.append(path.name.replace("@", f"@{instance}"))
    env = os.environ | {"SYSTEMD_UNIT_PATH": f"{units}:"}
    checked = run("systemd-analyze", "verify", "--recursive-errors=no", *names, env=env)
    assert (checked.returncode, checked.stderr) == (0, "")
    assert len(commands) == 5
    for command in commands:
        parse(*re.sub(r"\(.*\)", "", command).split())


def test_compose_wants_every_secret_and_opens_no_store_to_the_network(tmp_path):
    shutil.copy(DEPLOY / "compose.yaml", tmp_path)
    example = (DEPLOY / "compose.env.example").read_text()

    def resolved(settings):
        (tmp_path / ".env").write_text(settings)
        how = "--profile", "gpu", "config", "--format", "json"
        return run("docker-compose", *how, cwd=tmp_path, env={"HOME": str(tmp_path)})

    assert "is missing a value" in resolved(example).stderr
    services = json.loads(resolved(example.replace("=\n", "=secret\n")).stdout)["services"]
    published = [port["host_ip"] for each in services.values() for port in each.get("ports", ())]
    assert published == ["127.0.0.1"] * 3
    ours = [each for each in services.values() if each["image"] == "tacomet-lab"]
    assert len({each["hostname"] for each in ours}) == len(ours) == 6
    for each in ours:
        parse(*each["command"])


def test_the_example_settings_are_refused_until_they_have_a_key(tmp_path):
    def load(settings):
        (tmp_path / "env").write_text(settings.replace("/var/lib/tacomet", str(tmp_path)))
        script = (DEPLOY / "tacomet").read_text().replace("/etc/tacomet", str(tmp_path))
        script = script.replace("/opt/tacomet/bin/tacomet", COMMAND).replace("$(id -un)", "tacomet")
        return run("sh", "-c", script, "tacomet", "web", "--help")  # which connects to nothing

    example = (DEPLOY / "env.example").read_text()
    assert "TACOMET_SECRET_KEY must be" in load(example).stderr
    assert load(example.replace("CHANGE-ME", "0123456789abcdef" * 4)).returncode == 0
