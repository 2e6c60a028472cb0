"""gunicorn's settings."""

import os

from gunicorn.workers import gthread

wsgi_app = "config.wsgi"
preload_app = True
worker_class = "gthread"
workers = min(os.cpu_count() or 1, 4)
threads = 4
keepalive = 75  # an annotator's next answer comes on the same connection
graceful_timeout = 3
loglevel = "warning"
control_socket_disable = True

# Browsers open connections that they may never use. Each would hold a thread for five seconds.
# gunicorn's constant for that also limits a step after each reply. Were it lowered, a thread that
# waited for a core would close a connection on which the next answer is already coming.
_wait_for_data = gthread.TConn.wait_for_data
gthread.TConn.wait_for_data = lambda connection, _: _wait_for_data(connection, 0.01)
