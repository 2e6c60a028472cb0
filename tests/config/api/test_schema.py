"""schemathesis sends what the schema allows, and what it does not, to every route."""

import pytest
import schemathesis
from django.core.wsgi import get_wsgi_application
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.specs.openapi import checks

from experiments.models import KINDS
from tests.support.furnishing import furnish
from tests.support.team import token_of
from worker.models import Job, Upload

CHECKS = [
    schemathesis.checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
EXAMPLES = 5


@pytest.mark.django_db(transaction=True)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_no_call_breaks_the_server_or_the_schema(api, owner, paid, tiny_hub, tmp_path):
    furnish(api, tmp_path)
    schema = schemathesis.openapi.from_wsgi("/api/openapi.json", get_wsgi_application())
    token, statuses = token_of(owner), []
    ids = {name.replace("_", "-"): kind.objects.last().pk for name, kind in KINDS.items()}
    ids["jobs"] = Job.objects.last().pk
    ids["tokens"] = owner.tokens.first().pk  # not the one that makes these calls
    file = Upload.objects.first().pk

    for found in schema.get_all_operations():
        operation = found.ok()
        modes = [operation.as_strategy(mode) for mode in schemathesis.GenerationMode]

        @settings(
            max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
        )
        @given(modes[0] | modes[1])
        def send(case):
            # Random ids would find nothing, and leave the code behind the look-up untried.
            if "pk" in case.path_parameters:
                case.path_parameters["pk"] = ids[case.path.split("/")[2]]
            if isinstance(case.body, dict) and isinstance(case.body.get("file"), int):
                case.body["file"] = file
            reply = case.call(
                headers={"Authorization": f"Bearer {token}"}, base_url="http://localhost"
            )
            case.validate_response(reply, checks=CHECKS)
            statuses.append(reply.status_code)

        send()
    assert min(statuses.count(200), statuses.count(422)) > 100
