"""How many cores this process may use.

Python's own count ignores a container's quota, and a worker for each of the host's cores would
exhaust the container's memory.
"""

import math
import os
from contextlib import suppress
from pathlib import Path

_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])  # cgroups 2 and 1


def cpu_count(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that affinity allows, or fewer under a quota, which is rounded up."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    count = count or 1
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # no such file, or "max" for no quota
            quota, period = map(int, " ".join((cgroup / n).read_text() for n in names).split())
            if quota > 0:
                count = min(count, math.ceil(quota / period))
    return count
