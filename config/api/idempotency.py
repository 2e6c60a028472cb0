"""Calls that can spend money are carried out once for each key, however often they are sent."""

import hashlib
import json
from collections.abc import Callable
from datetime import timedelta
from typing import Annotated

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models.functions import Now
from django.http import HttpRequest
from ninja import Header
from ninja.errors import HttpError

from accounts.access import current_actor
from accounts.models import KeyedCall
from config.api.shapes import Facts
from tacomet.errors import InputError, TacometError

Key = Annotated[
    str,
    Header(
        alias="Idempotency-Key",
        pattern="^[!-~]{8,200}$",
        description="New for each action, and the same for each repeat of it. A UUID will do.",
    ),
]
# By then it may have died with its server. If it is only slow, the services refuse to pay twice.
_GIVEN_UP_AFTER = timedelta(seconds=30)


def once(request: HttpRequest, key: str, action: Callable[[], Facts]) -> Facts:
    asked = hashlib.sha256(request.get_full_path().encode() + b" " + request.body).hexdigest()
    now = Now()  # the database's, which every web host shares
    call, is_new = KeyedCall.objects.get_or_create(
        membership=current_actor().membership,
        key=key,
        defaults={"request_hash": asked, "began_at": now},
    )
    if call.request_hash != asked:
        raise InputError("This Idempotency-Key has been used for another call.")
    if call.reply is not None:
        return dict(call.reply)
    row = KeyedCall.objects.filter(pk=call.pk)
    if not (is_new or row.filter(began_at__lt=now - _GIVEN_UP_AFTER).update(began_at=now)):
        raise HttpError(
            409, "A call with this Idempotency-Key is under way. Send it again shortly."
        )
    try:
        reply: Facts = json.loads(json.dumps(action(), cls=DjangoJSONEncoder))
    except TacometError:
        row.delete()  # it was refused, so it may be tried again
        raise
    row.update(reply=reply)
    return reply
