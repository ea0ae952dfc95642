import platform
import subprocess
import sys

import pytest

# Freeing a large array raises glibc's threshold, and a later one then pins the others in the heap.
PROGRAM = """
import sys, psutil
from rubrika.cli.allocator import return_freed_memory
if sys.argv[1] == "tuned":
    return_freed_memory()
b"x" * int(20e6)
before = psutil.Process().memory_info().rss
arrays = [b"x" * int(8e6) for _ in range(10)]
del arrays[:-1]
print((psutil.Process().memory_info().rss - before) // 10**6)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is tuned")
def test_freed_arrays_leave_the_process():
    def kept_megabytes(mode):
        return int(subprocess.check_output([sys.executable, "-c", PROGRAM, mode]))

    assert kept_megabytes("tuned") < 20 < kept_megabytes("untouched")
