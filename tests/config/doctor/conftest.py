import pytest

from config import doctor


@pytest.fixture
def examine(transactional_db):
    """One check's findings, each as `level: text fix`."""

    def run(name):
        found = doctor.examine(tuple(check for check in doctor.CHECKS if check.name == name))
        assert all(bool(each.fix) == (each.level != "ok") for _, each in found)
        return "\n".join(f"{level}: {text} {fix}".strip() for _, (level, text, fix) in found)

    return run
