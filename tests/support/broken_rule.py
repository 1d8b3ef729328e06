"""A device that breaks the first rule of delivery, for a drill that must fail."""

import time

from lentigo_lab.drill.mischief import UnrulyLink
from lentigo_shared import topics, wire
from lentigo_shared.messages import Receipt, Reply


class TrustingLink(UnrulyLink):
    """Takes the broker's word for the cloud's: what the broker accepts counts as stored."""

    def __init__(self, endpoint, *, on_message, **options):
        def overhear(topic, payload):
            self._epoch = wire.decode(payload, Reply).epoch
            on_message(topic, payload)

        super().__init__(endpoint, on_message=overhear, **options)
        self._tell, self._epoch = on_message, None

    def publish(self, topic, payload):
        sent = super().publish(topic, payload)
        if sent and self._epoch and topics.sender(topic)[1] != topics.Kind.SYNC:
            while self.busy and self.connected:
                time.sleep(0.001)
            receipt = Receipt(wire.digest(payload))
            self._tell(topic, wire.encode(Reply(self._epoch, time.time(), receipts=(receipt,))))
        return sent
