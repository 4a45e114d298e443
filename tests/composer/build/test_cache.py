"""What the cache forgets."""

import fcntl
import os
import time

from composer.build.cache import KEPT_DAYS, KEPT_IMAGE_BYTES, tidy
from composer.build.objects import Compiler
from composer.files import locked
from composer.paths import cache_dir

OLD = time.time() - (KEPT_DAYS + 1) * 24 * 3600
ONE, TWO = "0123456789", "abcdefabcd"


def make(root, names, age=None):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
        for path in (root / name, (root / name).parent) if age else ():
            os.utime(path, (age, age))


def test_only_what_is_old_and_unused_goes(tmp_path):
    mine, idle, busy, fresh = (f"janus-{digit * 16}" for digit in "0123")
    kept = ["objects/libc/a.o", f"programs/used-{ONE}.elf", f"images/mine-{ONE}.img", "sources/a.c"]
    kept = [f"{mine}/{name}" for name in kept] + [f"{busy}/lock", "someone-elses/lock"]
    gone = [f"objects/app-{ONE}/a.o", f"generated/project-{ONE}/a.h", f"images/x-{ONE}.img"]
    gone += [f"programs/app-{ONE}.{kind}" for kind in ("elf", "flat", "json")]
    gone += [f"libraries/own-{ONE}.a", f"images/x-{ONE}.iso"]
    gone = [f"{mine}/{name}" for name in gone] + [f"{idle}/lock"]
    new = [f"{mine}/objects/app-{TWO}/a.o", f"{mine}/lock", f"{fresh}/lock"]
    make(tmp_path, kept + gone, OLD)
    make(tmp_path, new)
    steps = f"build objects/libc/a.o: rule0\nbuild programs/used-{ONE}.elf: rule1\n"
    (tmp_path / mine / "build.ninja").write_text(steps)
    with (tmp_path / busy / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        tidy(tmp_path / mine, tmp_path / mine / f"images/mine-{ONE}.img")
    assert [name for name in kept + gone + new if (tmp_path / name).exists()] == kept + new
    assert (tmp_path / mine / "objects/libc").stat().st_mtime > OLD + 1


def test_large_images_go_sooner(tmp_path):
    hours_unused = {"latest": 9, "booting": 0, "recent": 1, "older": 2, "oldest": 3}
    (tmp_path / "build.ninja").touch()
    for name, hours in hours_unused.items():
        make(tmp_path, [f"images/{name}-{ONE}.img"], time.time() - hours * 3600)
        os.truncate(tmp_path / f"images/{name}-{ONE}.img", KEPT_IMAGE_BYTES // 3)
    tidy(tmp_path, tmp_path / f"images/latest-{ONE}.img")
    kept = {path.name.partition("-")[0] for path in tmp_path.glob("images/*")}
    assert kept == {"latest", "booting", "recent"}


def test_a_users_files_in_the_cache_stay(tmp_path):
    theirs = ["images/disk.img", "images/cat-2024010112.jpg", "programs/notes/a.c", "objects/a.o"]
    make(tmp_path, theirs, OLD)
    (tmp_path / "build.ninja").touch()
    tidy(tmp_path, tmp_path / f"images/mine-{ONE}.img")
    assert [name for name in theirs if (tmp_path / name).exists()] == theirs


def test_a_build_leaves_alone_what_the_chosen_folder_holds(tmp_path, monkeypatch):
    theirs = [tmp_path / name for name in ("objects/a.o", "compiler", "lock", "build.ninja")]
    (tmp_path / "objects").mkdir()
    for path in theirs:
        path.write_text("mine")
    monkeypatch.setenv("JANUS_CACHE", str(tmp_path))
    with locked(cache_dir()):
        Compiler().graph.run()
    assert [path.read_text() for path in theirs] == ["mine"] * len(theirs)
