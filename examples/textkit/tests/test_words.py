from textkit.words import word_count


def test_word_count():
    assert word_count("one two three") == 3
    assert word_count("  spaced   out\n") == 2
    assert word_count("") == 0
