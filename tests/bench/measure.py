"""Runs a command, then prints its seconds and peak resident bytes.

A child's peak starts from its parent's size, so the parent has to be a process as small as this one.
"""

import os
import signal
import sys
import time

_LIFETIME = 240  # Shorter than the driver's patience, since killing this process would leave its child running.

started = time.perf_counter()
pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ)
signal.signal(signal.SIGALRM, lambda *_: os.kill(pid, signal.SIGKILL))
signal.alarm(_LIFETIME)
_, status, usage = os.wait4(pid, 0)
print(f"\n{time.perf_counter() - started} {usage.ru_maxrss * 1024}")
sys.exit(os.waitstatus_to_exitcode(status))
