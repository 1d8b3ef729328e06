"""Every table. Import a class from its own module; this one only makes the metadata whole."""

from lentigo_cloud.store.tables import delivery, fleet, people, records, reviews, webhooks

__all__ = ["delivery", "fleet", "people", "records", "reviews", "webhooks"]
