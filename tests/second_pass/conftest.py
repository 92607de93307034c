import pytest

from tests.support.model_server import ModelServer


@pytest.fixture
def model(monkeypatch):
    """A scripted server, which this process and its children take for the Anthropic API."""
    with ModelServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server
