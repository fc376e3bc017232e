import pytest

from support.cli import Shell


@pytest.fixture
def mlcanon(tmp_path, monkeypatch, capsys):
    return Shell(tmp_path, monkeypatch, capsys)
