"""Files that are sent once and used later: by a form that is shown again, or by an API call."""

import hashlib
import secrets
from datetime import timedelta
from pathlib import PurePosixPath

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import ProtectedError, QuerySet
from django.utils import timezone

from accounts.access import current_actor
from accounts.models import Project, Role
from tacomet.errors import InputError, quoted
from tacomet.tables import TableFile, check_size
from worker import storage
from worker.models import Upload

KEPT_FOR = timedelta(days=2)
_LONGEST_NAME = 255


def table_in(sent: UploadedFile[bytes]) -> TableFile:
    check_size(str(sent.name), sent.size or 0)
    sent.seek(0)
    return TableFile(str(sent.name), sent.read())


def keep(project: Project, file: TableFile) -> Upload:
    name = PurePosixPath(file.name).name[-_LONGEST_NAME:]
    if not name or not name.isprintable():
        raise InputError(f"{quoted(file.name)} cannot be a file's name")
    facts = {"project": project, "name": name, "sha256": hashlib.sha256(file.data).hexdigest()}
    facts["sender"] = current_actor().name
    same = Upload.objects.filter(**facts)
    if same.update(used_at=timezone.now()) and (found := same.first()):
        return found
    key = f"uploads/{secrets.token_hex(16)}"
    storage.write(key, file.data)
    return Upload.objects.create(
        **facts, size=len(file.data), storage_key=key, used_at=timezone.now()
    )


def usable(project: Project) -> QuerySet[Upload]:
    """One's own or, for an owner, anyone's. A results file holds platform ids."""
    actor, every = current_actor(), Upload.objects.filter(project=project)
    return every if actor.role_in(project.pk) == Role.OWNER else every.filter(sender=actor.name)


def opened(upload: Upload) -> TableFile:
    return TableFile(upload.name, storage.read(upload.storage_key))


def forget(upload: Upload) -> None:
    """Unless another row holds on to it."""
    try:
        with transaction.atomic():  # a file that outlived its row could never be found and erased
            upload.delete()
            storage.store().remove(upload.storage_key)
    except ProtectedError:
        Upload.objects.filter(pk=upload.pk).update(used_at=timezone.now())


def forget_expired() -> None:
    for upload in Upload.objects.filter(used_at__lt=timezone.now() - KEPT_FOR):
        forget(upload)
