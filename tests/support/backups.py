"""Losing an installation, and looking into or tampering with a backup."""

import hashlib
import json
import shutil
import zipfile
from compression import zstd

from django.apps import apps
from django.conf import settings
from django.core.management import call_command

from config.backup.restoring import restore
from config.backup.target import forget_practice

# A restore adds to the first, and clears the others.
CHANGED_BY_A_RESTORE = (
    "accounts_auditentry",
    "accounts_signinlink",
    "worker_worker",
    "worker_snapshot",
)


def lose_everything():
    call_command("flush", interactive=False, inhibit_post_migrate=True)
    shutil.rmtree(settings.TACOMET_HOME / "files", ignore_errors=True)
    forget_practice()


def go_back_to(path):
    lose_everything()
    return restore(path)[1]


def every_row():
    """Through the ORM, so it shares no code with a backup."""
    kinds = apps.get_models(include_auto_created=True)
    return {k._meta.db_table: list(k._base_manager.order_by("pk").values()) for k in kinds}


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rows_in(path):
    members = members_of(path)
    return {
        name: [
            dict(zip(table["columns"], json.loads(line), strict=True))
            for line in zstd.decompress(members[f"rows/{name}.jsonl.zst"]).splitlines()
        ]
        for name, table in json.loads(members["backup.json"])["tables"].items()
    }


def forge(path, change):
    """`change(manifest, members)` may do anything. The hashes are then made to fit."""
    members = members_of(path)
    manifest = json.loads(members.pop("backup.json"))
    change(manifest, members)
    named = {getattr(name, "filename", name): data for name, data in members.items()}
    manifest["sha256"] = {name: hashlib.sha256(data).hexdigest() for name, data in named.items()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (members | {"backup.json": json.dumps(manifest)}).items():
            archive.writestr(name, data)
