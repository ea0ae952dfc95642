import pytest


@pytest.fixture
def file(tmp_path):
    """Write a file and return its path: `file("a/b.csv", "text")`."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
