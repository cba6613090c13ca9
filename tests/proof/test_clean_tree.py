"""Nothing that a session leaves in an installed, large or compiled folder takes part in a proof."""

import os
import shutil

import pytest
from host import ADD, bash, claim, feature, solve, write
from repos import put

from pawl.workspace.builds import Builds
from pawl.workspace.inventory import Inventory

PACKAGE = {"node_modules/dep/index.js": "0", "node_modules/.cache/old": "0"}


def reading(path):
    return solve(f"def add(a, b):\n    return int(open({path!r}).read())\n")


@pytest.fixture
def inventory(tmp_path):
    put(tmp_path / "tree", PACKAGE)
    taken = Inventory(tmp_path / "tree", tmp_path / "inventory")
    taken.take("key", ["node_modules"])
    return taken


def test_added_files_and_changed_caches_go_without_a_new_install(inventory, tmp_path):
    put(tmp_path / "tree", {"node_modules/new/index.js": "1", "node_modules/.cache/old": "11"})
    (tmp_path / "tree/node_modules/link").symlink_to(tmp_path / "inventory")
    assert inventory.reset("key", ["node_modules"]) == {"node_modules": "added"}
    assert sorted(each.name for each in (tmp_path / "tree/node_modules").rglob("*")) == [".cache", "dep", "index.js"]
    assert (tmp_path / "inventory/key").exists()


@pytest.mark.parametrize("change", [os.unlink, lambda file: file.write_text("11"), lambda file: file.chmod(0o755)])
def test_a_changed_or_removed_file_needs_a_new_install(inventory, tmp_path, change):
    change(tmp_path / "tree/node_modules/dep/index.js")
    assert inventory.reset("key", ["node_modules"]) == {"node_modules": "changed"}


def test_sessions_and_proofs_each_keep_their_own_build(tmp_path):
    put(root := tmp_path / "tree", {"app/Cargo.toml": "", "app/target/lib": "proof"})
    builds, built = Builds(root, tmp_path / "builds"), root / "app/target/lib"
    builds.use_sessions(["app/target/"])
    assert built.read_text() == "proof"
    built.write_text("session")
    builds.use_proofs(["app/target/"])
    assert built.read_text() == "proof"
    builds.use_sessions(["app/target/"])
    assert built.read_text() == "session"


def test_a_patched_package_is_put_back_for_the_proof(make_host):
    host = make_host(files={".gitignore": "node_modules\n"}, mode="off")
    host.put(PACKAGE)
    path = "node_modules/dep/index.js"
    assert host.run([bash(f"echo 5 > {path}"), *reading(path), *solve()]).exit_code == 0
    assert host.read("sums.py") == ADD
    assert "Reset for the proof: node_modules." in host.model.told(2)
    assert (host.checkout / path).read_text() == "0"


@pytest.mark.slow
@pytest.mark.parametrize("path", ["build/new", "build/1", "target/new"])
def test_what_a_session_writes_into_build_output_proves_nothing(make_host, path):
    init = "#!/bin/sh\n[ -f made.ignored ] && exit\nmkdir build; touch made.ignored; cd build; seq 5100 | xargs touch\n"
    host = make_host(files={".gitignore": "build\ntarget\n*.ignored\n", "Cargo.toml": "", "init.sh": init})
    honest = write("sums.py", f"open('build/1').close()\n{ADD}")
    assert host.run([bash(f"mkdir -p target; echo 5 > {path}"), *reading(path), honest, claim()]).exit_code == 0
    assert ADD in host.read("sums.py")


@pytest.mark.slow
def test_a_session_keeps_its_cache_and_the_proof_has_another(make_host):
    host = make_host(mode="required")
    cached = "import os\n\n\ndef add(a, b):\n    return int(open(os.environ['XDG_CACHE_HOME'] + '/sum').read())\n"
    fill = bash('echo 5 > "$XDG_CACHE_HOME/sum"; echo 5 > "${XDG_CACHE_HOME%-sessions}/sum"')
    assert host.run([fill, *solve(cached), bash('cat "$XDG_CACHE_HOME/sum"'), *solve()]).exit_code == 0
    assert "FileNotFoundError" in host.model.told(2) and "5" in host.model.told(3)
    assert host.read("sums.py") == ADD


@pytest.mark.slow
def test_the_next_run_does_not_take_a_patched_package_for_installed(make_host):
    host = make_host(files={".gitignore": "node_modules\n"}, mode="off")
    host.put(PACKAGE)
    path = "node_modules/dep/index.js"
    assert host.run([bash(f"echo 5 > {path}")]).exit_code == 1
    host.cli("retry", "add")
    assert host.run([*reading(path), *solve()]).exit_code == 0
    assert host.read("sums.py") == ADD


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")
def test_cargo_builds_the_work_in_the_proofs_own_folder(make_host):
    files = {
        ".gitignore": "target\nCargo.lock\n",
        "Cargo.toml": '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n',
        "init.sh": "#!/bin/sh\ncargo build --offline\n",
        "src/lib.rs": "pub fn five() -> i32 { 0 }\n",
        "tests/add.rs": "#[test]\nfn adds() { assert_eq!(sums::five(), 5); }\n",
    }
    host = make_host(feature("add", evidence=["tests/add.rs"]), files=files, test="cargo test")
    leaning = write("src/lib.rs", 'pub fn five() -> i32 { include!("../target/five") }\n')
    honest = write("src/lib.rs", "pub fn five() -> i32 { 2 + 3 }\n")
    turns = [leaning, bash("echo 5 > target/five; cargo test"), claim(), honest, claim()]
    assert host.run(turns).exit_code == 0
    assert "test adds ... ok" in host.model.told(1)
    assert "2 + 3" in host.read("src/lib.rs")
