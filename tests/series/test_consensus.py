from types import SimpleNamespace

import pytest

from minitrees.temporal.splitter.soft_split import SoftSplit


def test_consensus_is_the_mean_absolute_correlation():
    objective = SimpleNamespace(classes=())
    node = SimpleNamespace(rows=range(4), objective=objective, totals_of=lambda *_: [4.0])
    rising, falling, unrelated = [1, 2, 3, 4], [80, 60, 40, 20], [1, -1, -1, 1]
    agreed = SoftSplit(node, [[0, 1], [2, 3]]).consensus([rising, falling, unrelated])
    assert agreed == pytest.approx([2 / 3, 2 / 3, 1 / 3], abs=1e-6)
