"""The `streamlit` command, as `serving` runs it."""

import os
import sys
from functools import cache
from threading import Thread

from streamlit import net_util
from streamlit.web.cli import main


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    # Pages change nothing outside a transaction, so there is nothing to drain.
    os._exit(0)


if __name__ == "__main__":
    Thread(target=_exit_with_parent, daemon=True).start()
    # Before it refuses a foreign origin, Streamlit asks outside hosts for this machine's addresses. No option stops it.
    net_util.get_external_ip = net_util.get_internal_ip = cache(lambda: None)
    main(prog_name="streamlit")
