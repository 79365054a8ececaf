"""Runs its arguments, and prints how many bytes this host's network interfaces sent meanwhile."""

import subprocess
import sys
from pathlib import Path


def sent() -> int:
    rows = (line.replace(":", " ").split() for line in Path("/proc/net/dev").read_text().splitlines()[2:])
    return sum(int(row[9]) for row in rows if row[0] != "lo")


if __name__ == "__main__":
    before = sent()
    code = subprocess.call(sys.argv[1:], close_fds=False)
    print(f"wire bytes {sent() - before}")
    sys.exit(code)
