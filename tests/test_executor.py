import operator
from itertools import count, islice

import pytest

from rubrika import Executor
from rubrika.progress import watching


@pytest.mark.parametrize("threads", [1, 3])
def test_results_come_in_order_and_an_endless_input_is_read_only_a_little_ahead(threads):
    blocks = count()
    assert list(islice(Executor(threads).map(operator.mul, blocks, 2), 50)) == list(range(0, 100, 2))
    assert next(blocks) <= 50 + 2 * threads + 1


def test_a_failure_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(Executor(2).map(operator.truediv, [1, 2, 0, 3], 1))


def test_a_stage_is_reported_to_its_end():
    reports = []
    with watching(lambda *report: reports.append(report)):
        list(Executor(2).map(abs, [1, 2], stage="Work"))
    assert reports == [("Work", 0, 2), ("Work", 1, 2), ("Work", 2, 2)]
