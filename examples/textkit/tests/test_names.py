from textkit.names import initials


def test_initials():
    assert initials("portable network graphics") == "PNG"
    assert initials("New  York") == "NY"
    assert initials("") == ""
