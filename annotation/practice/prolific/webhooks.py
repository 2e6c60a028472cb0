"""Telling subscribers what changed, from a thread of its own and only on this machine."""

import base64
import hmac
import json
import queue
import threading
import time
import uuid

import httpx

from annotation.practice.prolific.records import Secret, Subscription
from annotation.practice.store import Store
from tacomet.addresses import is_loopback

_FAILURES_THAT_DISABLE = 10


class Webhooks:
    def __init__(self, store: Store) -> None:
        self.repeat = False  # deliver each event twice
        self.secrets, self.subscriptions = store.load(Secret), store.load(Subscription)
        self._store = store
        self._queue: queue.Queue[tuple[Subscription, str, bytes] | None] = queue.Queue()
        self._thread: threading.Thread | None = None
        self._closed = False

    def announce(self, event_type: str, resource_id: str) -> None:
        for to in self.subscriptions.values():
            if to.enabled and to.event_type == event_type and is_loopback(to.target_url):
                body = json.dumps({"event_type": event_type, "resource_id": resource_id})
                event = (to, str(uuid.uuid4()), body.encode())
                for _ in range(1 + self.repeat):
                    self._queue.put(event)
                if self._thread is None:
                    self._thread = threading.Thread(target=self._deliver_all, daemon=True)
                    self._thread.start()

    def wait(self) -> None:
        """Until everything announced so far has been tried."""
        self._queue.join()

    def close(self) -> None:
        self._closed = True
        if self._thread is not None:
            self._queue.put(None)
            self._thread.join()

    def _deliver_all(self) -> None:
        with httpx.Client(trust_env=False, timeout=5) as client:
            while event := self._queue.get():
                try:
                    if event[0].enabled and not self._closed:
                        self._deliver(client, *event)
                finally:
                    self._queue.task_done()
        self._queue.task_done()

    def _deliver(self, client: httpx.Client, to: Subscription, event_id: str, body: bytes) -> None:
        with self._store.change():
            [secret] = self.secrets.values()
        timestamp = str(int(time.time()))
        signature = hmac.digest(secret.value.encode(), timestamp.encode() + body, "sha256")
        headers = {
            "Content-Type": "application/json",
            "X-Event-ID": event_id,
            "X-Prolific-Request-Timestamp": timestamp,
            "X-Prolific-Request-Signature": base64.b64encode(signature).decode(),
        }
        try:
            delivered = client.post(to.target_url, content=body, headers=headers).is_success
        except httpx.HTTPError, httpx.InvalidURL:
            delivered = False
        with self._store.change():
            if to.enabled:  # it may have been deleted meanwhile
                self._store.save(to).failures = 0 if delivered else to.failures + 1
                to.enabled = to.failures < _FAILURES_THAT_DISABLE
