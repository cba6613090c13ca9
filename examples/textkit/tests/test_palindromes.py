from textkit.palindromes import is_palindrome


def test_is_palindrome():
    assert is_palindrome("level")
    assert is_palindrome("No lemon, no melon!")
    assert not is_palindrome("ratchet")
