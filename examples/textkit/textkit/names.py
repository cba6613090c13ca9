def initials(name):
    """Return the first letter of each word in the name, in upper case, joined together."""
    raise NotImplementedError
