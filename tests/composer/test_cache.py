"""What the cache forgets."""

import fcntl
import os
import time

from composer.cache import KEPT_DAYS, tidy

OLD = time.time() - (KEPT_DAYS + 1) * 24 * 3600


def make(root, names, age=None):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
        for path in (root / name, (root / name).parent) if age else ():
            os.utime(path, (age, age))


def test_only_what_is_old_and_unused_goes(tmp_path):
    mine, idle, busy, fresh = (f"janus-{digit * 16}" for digit in "0123")
    kept = ["objects/libc/a.o", "programs/used-1.elf", "images/mine.img", "sources/musl/a.c"]
    kept = [f"{mine}/{name}" for name in kept] + [f"{busy}/lock", "someone-elses/lock"]
    gone = ["objects/app-1/a.o", "programs/app-1.elf", "images/x.img", "generated/project-1/a.h"]
    gone = [f"{mine}/{name}" for name in gone] + [f"{idle}/lock"]
    new = [f"{mine}/objects/app-2/a.o", f"{mine}/lock", f"{fresh}/lock"]
    make(tmp_path, kept + gone, OLD)
    make(tmp_path, new)
    steps = "build objects/libc/a.o: rule0\nbuild programs/used-1.elf: rule1\n"
    (tmp_path / mine / "build.ninja").write_text(steps)
    with (tmp_path / busy / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        tidy(tmp_path / mine, tmp_path / mine / "images/mine.img")
    assert [name for name in kept + gone + new if (tmp_path / name).exists()] == kept + new
    assert (tmp_path / mine / "objects/libc").stat().st_mtime > OLD + 1
