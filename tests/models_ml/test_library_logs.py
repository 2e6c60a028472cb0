import logging

import pytest

from models_ml.pretrained import load_outline


@pytest.mark.parametrize("library", ["transformers", "huggingface_hub"])
def test_a_library_writes_only_through_the_program_s_log(library, tiny_gpt2):
    load_outline(str(tiny_gpt2))
    logger = logging.getLogger(library)
    assert logger.propagate
    assert logging.StreamHandler not in map(type, logger.handlers)
