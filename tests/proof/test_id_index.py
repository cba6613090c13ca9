from hypothesis import given
from hypothesis import strategies as st

from pawl.proof.results import IdIndex, covers, overlap

PATHS = st.sampled_from([".", "t", "t/", "./t", "tt", "t/a.py", "t\\a.py", "t/a.go", "t/u/a.py", "/t", "../t/a.py"])
NAMES = st.lists(st.sampled_from(["a", "b", "::", ":", "[", "/"]), max_size=4).map("".join)
IDS = PATHS | st.builds("{}::{}".format, PATHS, NAMES)


@given(st.lists(IDS, max_size=30), st.lists(IDS, max_size=5))
def test_the_index_answers_as_comparing_each_with_each_does(ids, others):
    index = IdIndex(ids)
    for item in [*ids, *others]:
        assert index.inside(item) == [id for id in ids if covers(item, id)]
        assert index.around(item) == [id for id in ids if covers(id, item)]
        assert index.overlaps(item) == any(overlap(item, id) for id in ids)
