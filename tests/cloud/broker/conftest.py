import pytest

from tests.support.gateway import BROKERS, gateway


@pytest.fixture(scope="module", params=BROKERS)
def cloud(request, tmp_path_factory):
    with gateway(tmp_path_factory.mktemp("broker"), request.param) as started:
        yield started
