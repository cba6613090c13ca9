"""A killed run's work in a repository that has moved since, and a disk that a session fills."""

import os
import shutil
import subprocess

import pytest
from host import ADD, bash, claim, wait_until, write

pytestmark = pytest.mark.slow


@pytest.fixture
def killed(make_host):
    """Its run was killed with the feature written, and not yet saved."""
    host = make_host(mode="off")
    host.script([write("sums.py", ADD), bash("touch now.ignored; sleep 60")])
    process = host.start()
    wait_until((host.checkout / "now.ignored").exists)
    process.kill()
    process.wait()
    return host


def rename(host):
    old, host.root = host.root, host.root.rename(host.root.with_name("renamed"))
    return old


def test_clean_saves_the_work_first(killed):
    checkout = killed.checkout
    rename(killed)
    assert killed.cli("clean").exit_code == 0 and not checkout.parents[2].exists() and not killed.checkouts()
    assert killed.cli("apply", "add").exit_code == 0 and killed.read("sums.py") == ADD


def test_a_run_goes_on_with_the_work(killed):
    checkout = killed.checkout
    rename(killed)
    assert killed.run([claim()]).exit_code == 0 and killed.read("sums.py") == ADD
    assert killed.checkouts() == [killed.checkout] and not checkout.exists()


def test_a_new_clone_at_the_old_path_leaves_the_work_alone(killed):
    old = rename(killed)
    killed.git("clone", "-q", "-c", "user.name=Test", "-c", "user.email=test@example.com", ".", str(old))
    killed.script([])
    assert killed.cli("run", cwd=old).exit_code == 1 and killed.cli("clean", cwd=old).exit_code == 0
    assert killed.run([claim()]).exit_code == 0 and killed.read("sums.py") == ADD


def test_a_copy_of_the_repository_leaves_the_originals_checkout_alone(killed):
    copy = shutil.copytree(killed.root, killed.root.with_name("copy"))
    assert killed.cli("clean", cwd=copy).exit_code == 0
    assert killed.run([claim()]).exit_code == 0 and killed.read("sums.py") == ADD


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "small").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=40m", "small", disk], capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield disk
    subprocess.run(["umount", "-l", disk], check=True)


@pytest.fixture
def cramped(make_host, small_disk):
    """The repository and its checkouts share 40 MB."""
    host = make_host(mode="off", files={"notes.md": "Notes.\n"})
    host.root = shutil.copytree(host.root, small_disk / "repo")
    os.environ["XDG_CACHE_HOME"] = str(small_disk / "cache")
    return host


@pytest.mark.parametrize("file", ["log.txt", "log.ignored", "notes.md"])
def test_a_file_that_fills_the_disk_is_deleted_and_the_rest_of_the_work_is_kept(cramped, small_disk, file):
    first = cramped.run([write("sums.py", ADD), bash(f"cat /dev/urandom >> {file}")])
    assert first.exit_code == 2 and f"{file} filled the disk" in first.stderr
    assert shutil.disk_usage(small_disk).free > 35_000_000
    assert cramped.run([claim()]).exit_code == 0 and cramped.read("sums.py") == ADD
    assert cramped.git("show", "--format=", "--name-only").split() == ["feature_list.json", "sums.py"]


def test_a_file_that_git_has_no_room_to_save_is_deleted(cramped, small_disk):
    result = cramped.run([write("sums.py", ADD), bash("head -c 25000000 /dev/urandom > dump.bin"), claim()])
    assert result.exit_code == 0 and "dump.bin filled the disk" in result.stderr and cramped.read("sums.py") == ADD
    assert shutil.disk_usage(small_disk).free > 35_000_000


def test_a_disk_that_another_program_filled_costs_no_work(cramped, small_disk):
    def fill():
        subprocess.run(f"cat /dev/zero > '{small_disk}/other'", shell=True, capture_output=True)

    cramped.meanwhile(fill, [write("sums.py", ADD), bash("head -c 2000000 /dev/urandom > a.bin"), claim()], before=2)
    assert cramped.run().exit_code == 2
    (small_disk / "other").unlink()
    assert cramped.run([claim()]).exit_code == 0 and cramped.read("sums.py") == ADD
    assert (cramped.root / "a.bin").stat().st_size == 2_000_000


def test_an_ask_frees_the_disk_that_it_filled(cramped, small_disk):
    cramped.script([write("sums.py", ADD), bash("cat /dev/zero >> notes.md")])
    assert cramped.cli("ask", "Write add.").exit_code == 2 and shutil.disk_usage(small_disk).free > 35_000_000
    assert (cramped.read("sums.py"), cramped.read("notes.md")) == (ADD, "Notes.\n")
