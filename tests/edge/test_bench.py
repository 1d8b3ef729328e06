import json

import pytest

from tests.support.stack import run


def test_bench_needs_no_enrolment_and_leaves_nothing_behind(tmp_path):
    done = run("edge", "bench", "--rounds", 1, "--json", "--home", tmp_path)

    photos = json.loads(done.stdout)["photos"]
    assert list(photos) == ["600x450", "4000x3000"]
    for steps in photos.values():
        assert steps.pop("total_ms") == pytest.approx(sum(steps.values()), abs=0.3)
    assert list(tmp_path.iterdir()) == []
