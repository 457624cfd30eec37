from datetime import timedelta

import pytest

from kibun.ingest.x.client import Backoff, PassingError


@pytest.mark.parametrize(
    ("status", "first", "longest"),
    [(None, [0.25, 0.5, 0.75], 16), (503, [5, 10, 20], 320), (429, [60, 120, 240], 960)],
)
def test_each_kind_of_failure_has_its_own_waits_until_a_success(clock, status, first, longest):
    backoff, error = Backoff(), PassingError("failed", status)
    waits = [backoff.failed(error, clock()) for _ in range(100)]
    assert (waits[:3], waits[-1]) == (first, longest)
    assert not backoff.due(clock() + timedelta(seconds=longest - 1))
    assert backoff.due(clock() + timedelta(seconds=longest))
    backoff.succeeded()
    assert backoff.failed(error, clock()) == first[0]


def test_a_reset_time_far_ahead_is_not_believed(clock):
    assert Backoff().failed(PassingError("limited", 429, clock() + timedelta(days=9)), clock()) == 960
