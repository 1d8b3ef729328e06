import resource
from contextlib import ExitStack
from dataclasses import replace

from lentigo_cloud.broker.access import endpoint, ingest_subscription
from lentigo_cloud.pki.authority import Authority
from lentigo_shared import keys
from lentigo_shared.topics import down, up
from tests.support.gateway import OPEN_FILES, as_it_is
from tests.support.mqtt import Client

# Mosquitto carries the fleets, so it must also get past the 1,024 of select().
DEVICES = {"embedded": OPEN_FILES + 20, "mosquitto": 1050}


def test_more_devices_connect_than_the_inherited_limit_on_open_files(cloud, tmp_path):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    model, authority, key = cloud.device(), Authority.open(cloud.home), keys.new_key()
    way, file = as_it_is(model), tmp_path / "device.pem"
    names = [f"{number:016x}" for number in range(DEVICES[cloud.home.settings.broker])]
    with ExitStack() as stack:
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2 * len(names)), hard))
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, (soft, hard))
        ingest = stack.enter_context(cloud.insider(ingest_subscription(cloud.home)))
        devices = {}
        for name in names:
            certificate = authority.sign_device(key.public_key(), name)
            file.write_bytes(keys.private_pem(key) + keys.certificate_pem(certificate))
            way.tls.load_cert_chain(file)
            devices[name] = stack.enter_context(Client(replace(way, client_id=name)))
            devices[name].subscribe(down(name))
        for name, device in devices.items():
            device.publish(up(name, "capture"), b"features")
            assert ingest.receive() == (up(name, "capture"), b"features")
            ingest.publish(down(name), name.encode())
            assert device.receive() == (down(name), name.encode())


def test_nothing_is_dropped_while_ingest_falls_over_a_thousand_behind(cloud):
    way = as_it_is(cloud.device())
    topic, sent = up(way.client_id, "capture"), [b"%d" % number for number in range(1500)]
    with cloud.insider(ingest_subscription(cloud.home)) as ingest, Client(way) as device:
        for payload in sent:
            device.publish(topic, payload)
        assert [ingest.receive()[1] for _ in sent] == sent


def test_an_ingest_that_has_died_gets_no_share(cloud):
    way, subscription = as_it_is(cloud.device()), ingest_subscription(cloud.home)
    topic = up(way.client_id, "capture")
    with cloud.insider(subscription) as living, Client(way) as device:
        living.subscribe("died")
        with Client(endpoint(cloud.home, "ingest"), will=("died", "")) as dead:
            dead.subscribe(subscription)
        assert living.receive() == ("died", b"")
        for _ in range(10):
            device.publish(topic, b"features")
        assert len(living.all_before_mark(device, topic)) == 10
