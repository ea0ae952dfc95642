import platform
import subprocess
import sys

import pytest

# Freeing a large array raises glibc's threshold, and a later one then pins the others in the heap.
# Left alone, it usually keeps all 100 MB here.
PROGRAM = """
import psutil
from rubrika.cli.allocator import return_freed_memory
return_freed_memory()
b"x" * int(20e6)
before = psutil.Process().memory_info().rss
arrays = [b"x" * int(10e6) for _ in range(10)]
del arrays[:-1]
print((psutil.Process().memory_info().rss - before) // 10**6)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is tuned")
def test_freed_arrays_leave_the_process():
    assert int(subprocess.check_output([sys.executable, "-c", PROGRAM])) < 20
