"""The reblas command."""

import os
import signal
import sys

from ._library import COMMAND


def main() -> None:
    # Python ignores these signals, and the executed program would inherit that disposition.
    for signal_number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(signal_number, signal.SIG_DFL)
    os.execv(COMMAND, ["reblas", *sys.argv[1:]])


if __name__ == "__main__":
    main()
