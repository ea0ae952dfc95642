import os
import subprocess
import sys

SCRIPT = """
import sys
from rubrika.kernels.rows import Rows

rows = Rows.of([0, 2], [0, 1], [3, 4], 2)
print(rows.top_product(rows.transposed(), 1).values[0], "numba.np.linalg" in sys.modules)
"""


def test_cached_kernels_run_without_the_compiler(tmp_path):
    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment, text=True).split()

    assert run() == ["25.0", "True"]
    assert run() == ["25.0", "False"]
