"""Looking for words in every byte that Ivy has stored."""

import subprocess
import sys

# In a process of its own: closing a database file here would drop this process's locks on it.
_SCAN = """
import pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*"):
    content = path.read_bytes().lower() if path.is_file() else b""
    for word in sys.argv[2:]:
        if word.lower().encode() in content:
            print(word, "in", path.name)
"""


def traces(ivy, *words):
    """Where any of these ASCII words stands in the home folder or Redis, in any case."""
    command = [sys.executable, "-S", "-c", _SCAN, str(ivy.home.path), *words]
    found = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    with ivy.redis() as redis:
        stored = b" ".join(key + (redis.dump(key) or b"") for key in redis.scan_iter()).lower()
    return found + [f"{word} in Redis" for word in words if word.lower().encode() in stored]
