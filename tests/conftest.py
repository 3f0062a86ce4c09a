"""What every test needs."""

import uuid

import pytest


@pytest.fixture(autouse=True)
def state_home(tmp_path_factory):
    """`hearts play` keeps its games here, instead of in the user's home."""
    folder = tmp_path_factory.getbasetemp() / "state" / uuid.uuid4().hex
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(folder))
        yield folder
