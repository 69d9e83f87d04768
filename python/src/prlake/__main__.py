"""The `prlake` command."""

import signal
import sys

from .errors import NoEngineError


def main() -> int:
    try:
        from ._native import main as run
    except ModuleNotFoundError:
        print(f"error: {NoEngineError()}", file=sys.stderr)
        return 2
    # Python would only note Ctrl-C, and wait for the command to end.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run(["prlake", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
