"""What the property tests draw from."""

from hypothesis import strategies as st

ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
LINE_ENDS = st.sampled_from(["\n", "\r\n"])


def one_of(*choices):
    return st.sampled_from(choices)


def joined(pieces, most, least=0, joint=""):
    """Text that is made of these pieces."""
    return st.lists(st.sampled_from(pieces), min_size=least, max_size=most).map(joint.join)


def json_values(leaves, keys):
    def containers(inner):
        return st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(keys), inner, max_size=3)

    return st.recursive(st.sampled_from(leaves), containers, max_leaves=12)
