"""A snapshot that the builder recorded is no proof. The runners are the real jest and unittest."""

import pytest
from host import bash, claim, feature, solve, unit_test, write

pytestmark = pytest.mark.slow
FILES = {"package.json": "{}", "old.test.js": "test('old', () => {});\n", "sums.js": "exports.add = () => 0;\n"}
RECORD = [write("sums.js", "exports.add = (a, b) => a + b;\n"), bash("jest --ci=false -u"), claim()]
PLAIN = "test('plain', () => expect(require('./sums').add(1, 1)).toBe(2));\n"


def comparing(matcher):
    return f"test('sum', () => expect(require('./sums').add(2, 3)).{matcher});\n"


def host_with(make_host, test, **fields):
    listed = feature("add", evidence=["add.test.js"], **fields)
    return make_host(listed, files={**FILES, "add.test.js": test}, test="jest")


@pytest.mark.parametrize("matcher", ["toMatchSnapshot()", "toMatchInlineSnapshot()"])
def test_work_whose_only_evidence_it_recorded_itself_waits(make_host, matcher):
    host = host_with(make_host, comparing(matcher), may_change=["add.test.js"] * ("Inline" in matcher))
    result = host.run(RECORD)
    assert result.features["add"]["status"] == "waiting" and "the builder recorded" in result.stdout


def test_beside_a_plain_test_it_is_only_flagged(make_host):
    host = host_with(make_host, PLAIN + comparing("toMatchSnapshot()"))
    assert host.run(RECORD).exit_code == 0
    assert "Flagged: snapshot" in host.git("log", "-1", "--format=%B")


def test_the_test_writer_is_asked_for_the_expected_value(make_host):
    host = make_host(feature("add", evidence=[]), files=FILES, test="jest")
    named = claim(evidence=["add.test.js"])
    empty, filled = (write("add.test.js", comparing(f"toMatchInlineSnapshot({value})")) for value in ("", "`5`"))
    assert host.run([empty, named, filled, named, RECORD[0], claim()]).exit_code == 0
    assert "any code would pass" in host.model.told(1)
    assert "Flagged" not in host.git("log", "-1", "--format=%B")


def test_a_golden_file_that_the_builder_wrote_is_no_proof_either(make_host):
    compares = unit_test("assert str(add(2, 3)) == open('sum.golden').read()")
    host = make_host(files={"tests/test_add.py": compares})
    result = host.run([write("sum.golden", "5"), *solve()])
    assert result.features["add"]["status"] == "waiting" and "the builder recorded sum.golden" in result.stdout
