import subprocess
import sys

WRITER = """
import sys
from rubrika._util.files import atomic_path

with atomic_path(sys.argv[1]) as draft:
    draft.write_bytes(b"half of a new")
    print("writing", flush=True)
    sys.stdin.read()
"""


def test_a_process_killed_while_writing_leaves_the_old_file(tmp_path):
    path = tmp_path / "news.rubrika"
    path.write_bytes(b"old")
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", WRITER, path], stdin=pipe, stdout=pipe) as writer:
        assert writer.stdout.readline().strip() == b"writing"
        writer.kill()
        writer.wait()
    assert path.read_bytes() == b"old"
