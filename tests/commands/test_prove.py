"""`pawl next` and `pawl prove`: the runner's proof, for work that someone else does in the tree."""

from host import ADD, BOTH, STUBS, feature, unit_test


def test_next_names_a_ready_feature_and_how_to_prove_it(make_host):
    host = make_host(feature("negate", depends_on=["add"]), feature("add", evidence=[]))
    assert "pawl prove add --evidence TEST_FILE" in host.cli("next", cwd="tests").stdout
    assert "depends on add" in host.cli("prove", "negate").stderr


def test_only_passing_work_is_marked_and_nothing_else_is_touched(make_host):
    host = make_host("add", "negate")
    assert host.cli("prove", "add").exit_code == 1 and host.clean()
    host.put({"sums.py": ADD, "notes.txt": "mine"})
    host.git("add", "notes.txt")
    head = host.git("rev-parse", "HEAD")
    assert "done: proven" in host.cli("prove", "add").stdout
    assert host.statuses() == {"add": "done", "negate": "pending"} and host.git("rev-parse", "HEAD") == head
    assert host.git("status", "--porcelain").split() == ["M", "feature_list.json", "A", "notes.txt", "M", "sums.py"]


def test_a_regression_is_refused_and_the_work_stays(make_host):
    host = make_host("negate", files={"sums.py": ADD})
    host.put({"sums.py": (work := BOTH.replace("a + b", "0"))})
    result = host.cli("prove", "negate")
    assert result.exit_code == 1 and "breaks tests/test_add.py" in result.stderr
    assert host.statuses() == {"negate": "pending"} and host.read("sums.py") == work


def test_a_weakened_test_proves_nothing(make_host):
    host = make_host()
    host.put({"tests/test_add.py": unit_test("pass")})
    assert "pass on the last commit too" in host.cli("prove", "add").stderr and host.read("sums.py") == STUBS


def test_a_feature_without_a_test_needs_a_new_one_that_fails_at_head(make_host):
    host = make_host(feature("add", evidence=[]))
    host.put({"sums.py": ADD, "tests/test_new.py": unit_test("assert add(1, 1) == 2")})
    assert "--evidence" in host.cli("prove", "add").stderr
    assert "done: proven" in host.cli("prove", "add", "--evidence", "tests/test_new.py").stdout
    assert host.listed()["add"]["evidence"] == ["tests/test_new.py"]


def test_work_that_is_committed_already_is_labelled_so(make_host):
    host = make_host(files={"sums.py": ADD})
    assert host.cli("prove", "add").exit_code == 0 and host.listed()["add"]["pawl"] == {"proof": "already satisfied"}
