"""Sending results and alerts to the destinations that an administrator has configured."""

from mammetry_workers.deliveries.destination import (
    Delivery,
    DeliveryFailed,
    Destination,
    Event,
    Undeliverable,
)
from mammetry_workers.deliveries.outbox import enqueue
from mammetry_workers.deliveries.sending import retry, send_due, subscribe

__all__ = [
    "Delivery",
    "DeliveryFailed",
    "Destination",
    "Event",
    "Undeliverable",
    "enqueue",
    "retry",
    "send_due",
    "subscribe",
]
