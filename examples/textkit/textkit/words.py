def word_count(text):
    """Return the number of words in the text. Words are separated by whitespace."""
    raise NotImplementedError
