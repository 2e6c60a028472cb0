"""Keeping, editing, cloning and running experiments."""

from pathlib import Path

from django.db import transaction

from accounts import stored
from accounts.access import audit
from accounts.models import Project
from experiments.files import Attached, InFolder, Named, files_named
from experiments.models import Attachment, SavedExperiment
from experiments.preparing import Prepared, prepare
from experiments.reading import parse_experiment, read_experiment
from experiments.sections import LONGEST_NAME
from tacomet.errors import InputError, quoted
from tacomet.hashing import hash_value
from tacomet.tables import TableFile
from worker import uploads
from worker.models import Upload


def create(project: Project, text: str) -> SavedExperiment:
    return _new(project, text, parse_experiment(text).name)


def create_from(project: Project, file: TableFile) -> SavedExperiment:
    text, experiment = read_experiment(file)
    return _new(project, text, experiment.name)


def _new(project: Project, text: str, name: str) -> SavedExperiment:
    stored.check_new_name(SavedExperiment, project, name)
    return stored.publish(SavedExperiment(project=project, name=name, text=text))


@transaction.atomic
def edit(saved: SavedExperiment, text: str) -> None:
    """From here on, the file that it may have come from no longer replaces it."""
    experiment = parse_experiment(text)
    if text == saved.text:
        return
    if experiment.name != saved.definition.name:
        stored.rename(saved, experiment.name)
    saved.text, saved.fingerprint, saved.changed_since_run = text, "", True
    saved.save(update_fields=["text", "fingerprint", "changed_since_run"])
    audit("experiment.edited", saved)


@transaction.atomic
def clone(saved: SavedExperiment) -> SavedExperiment:
    """Its studies and report will be its own. Work that both ask for is still done only once."""
    import tomlkit  # deferred: it keeps comments, which only a clone needs

    document, room = tomlkit.parse(saved.text), LONGEST_NAME - len("-copy-999")
    document["name"] = stored.free_name(SavedExperiment, saved.project, f"{saved.name[:room]}-copy")
    copy = create(saved.project, document.as_string())
    Attachment.objects.bulk_create(
        Attachment(experiment=copy, key=key, upload=upload)
        for key, upload in _attached(saved).items()
    )
    return copy


def files_of(saved: SavedExperiment) -> dict[Named, Upload | None]:
    attached = _attached(saved)
    return {named: attached.get(named.key) for named in files_named(saved.definition)}


@transaction.atomic
def attach(saved: SavedExperiment, key: str, upload: Upload) -> None:
    if key not in (keys := [named.key for named in files_of(saved)]):
        raise InputError(f"{saved} names no file {quoted(key)}. It names: {', '.join(keys)}.")
    saved.attachments.update_or_create(key=key, defaults={"upload": upload})
    saved.fingerprint, saved.changed_since_run = "", True
    saved.save(update_fields=["fingerprint", "changed_since_run"])
    audit("experiment.file_added", saved, key)


def digest_of(saved: SavedExperiment) -> str:
    return hash_value(saved.text)[:16]


def run(saved: SavedExperiment, confirmed: str = "") -> Prepared:
    """One that may cost money needs its text's digest, since anyone could have just edited it."""
    experiment = saved.definition
    if experiment.endpoints_asked and confirmed != digest_of(saved):
        raise InputError("confirm: it may cost money. Read its file as it is now, and confirm.")
    prepared = prepare(saved.project, experiment, Attached(_attached(saved)))
    saved.job, saved.changed_since_run = prepared.job, False
    saved.save(update_fields=["job", "changed_since_run"])
    return prepared


def run_file(project: Project, path: Path, data_folder: Path | None = None) -> Prepared:
    """The file and those that it names are kept, so the dashboard can show it and run it again."""
    text, experiment = read_experiment(TableFile.at(path))
    prepared = prepare(project, experiment, files := InFolder(experiment, path.parent, data_folder))
    kept = {key: uploads.keep(project, file) for key, file in files.seen.items()}
    fingerprint = hash_value(["experiment", experiment.name])
    with transaction.atomic():
        stored.lock_names(project)
        saved = stored.made_before(SavedExperiment, project, fingerprint) or stored.publish(
            SavedExperiment(project=project, name=experiment.name, fingerprint=fingerprint)
        )
        saved.text, saved.job, saved.archived = text, prepared.job, False
        saved.save()
        saved.attachments.all().delete()
        Attachment.objects.bulk_create(
            Attachment(experiment=saved, key=key, upload=upload) for key, upload in kept.items()
        )
    return prepared


def _attached(saved: SavedExperiment) -> dict[str, Upload]:
    return {each.key: each.upload for each in saved.attachments.select_related("upload")}
