"""`make services`: a throwaway Kafka broker and PostgreSQL server, until Ctrl-C."""

import signal
import sys
from contextlib import suppress

from tests.services.broker import Broker
from tests.services.postgres import Postgres
from tests.services.server import MissingPartError

signal.signal(signal.SIGTERM, signal.default_int_handler)
try:
    with suppress(KeyboardInterrupt), Postgres() as postgres, Broker() as broker:
        sys.stdout.write(f"export KIBUN_KAFKA={broker.address}\nexport KIBUN_DATABASE={postgres.new_database()}\n")
        sys.stdout.flush()
        sys.stderr.write("Set these in another terminal. Ctrl-C stops both servers and deletes their data.\n")
        signal.pause()
except MissingPartError as missing:
    sys.exit(f"{missing}.")
