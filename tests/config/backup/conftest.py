import pytest
from django.conf import settings

from annotation.practice.server import PracticeServer
from config.backup.writing import back_up
from config.home import practice_state
from tests.support.backups import lose_everything
from tests.support.samples import made_up_rows, open_study, system
from tests.support.visitor import Visitor
from worker import storage


@pytest.fixture
def study(transactional_db, project, client):
    """Half answered, beside a stored file and some practice."""
    lose_everything()
    project.save()
    study = open_study([system(project, "g", made_up_rows(2))])
    study.visitor = Visitor(client, study.invite_path).begin().go_on()
    storage.write("wikihow/steps", b"goal,step")
    with PracticeServer(state_file=practice_state(settings.TACOMET_HOME)) as server:
        server.prolific.balance = 123
    yield study
    lose_everything()


@pytest.fixture
def file(study, tmp_path):
    back_up(path := tmp_path / "backup.zip")
    return path
