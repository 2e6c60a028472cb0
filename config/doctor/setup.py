"""Django's own checks of the settings, and who can read the home."""

from django.conf import settings
from django.core import checks

from config.doctor.findings import Findings, failure, ok, warning

# HSTS, the redirect and secure cookies follow from an https address, which has its own check.
_ONLY_WITH_TLS = {f"security.W{number:03}" for number in (4, 8, 12, 16)}


def check() -> Findings:
    beside_the_point = set() if settings.PUBLIC_URL.startswith("https:") else _ONLY_WITH_TLS
    messages = [
        message
        for message in checks.run_checks(include_deployment_checks=True, databases=[])
        if message.is_serious(checks.WARNING)
        and not message.is_silenced()
        and message.id not in beside_the_point
    ]
    for message in messages:
        fix = message.hint or "Change the setting that it names."
        yield (failure if message.is_serious() else warning)(f"{message.msg} ({message.id})", fix)
    if not messages:
        yield ok("Django's deployment checks find nothing.")
    if (home := settings.TACOMET_HOME).stat().st_mode & 0o007:
        yield warning(
            f"Every user of this machine may look into {home}.", f"Run `chmod 700 {home}`."
        )
