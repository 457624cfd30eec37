"""The fault run's short form: one fault of each kind."""

import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the fault run needs Linux's process limits")


@pytest.mark.parametrize("path", ["kafka", "embedded"])
def test_after_every_kind_of_fault_no_post_is_lost_doubled_or_brought_back(request, path):
    from benchmarks.faults import run

    servers = (request.getfixturevalue("broker"), request.getfixturevalue("postgres")) if path == "kafka" else None
    outcome = run(servers, posts=1500, faults=None, seed=1, longest=1)
    assert {name: count for name, count in outcome.wrong.items() if count} == {}
    assert outcome.found["posts stored"] > 1300
    assert outcome.found["alerts"] >= 1
    assert outcome.found["models that scored them"] == 2
