"""Taking personal details out of a ticket as it is read, so that neither the model nor the journal ever has them.

This is keener than the redaction of Pawl's own views, which must leave source code readable.
"""

import re

EMAIL = r"(?<![\w.%+'-])[\w.%+'-]++@[\w-]++(?:\.[\w-]+)+"
IBAN = r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){3,7}(?: ?\d{1,3})?\b"
ADDRESS = r"\b\d{1,3}(?:\.\d{1,3}){3}\b"
NUMBER = r"[+(]{0,2}\d(?:[ \xa0().-]{0,2}\d){6,}"
DATE = r"\b(?:\d{4}-\d\d-\d\d|\d\d[.-]\d\d[.-]\d{4})\b"
DETAIL = re.compile(f"(?P<email>{EMAIL})|(?P<account>{IBAN})|(?P<address>{ADDRESS})|{DATE}|(?P<number>{NUMBER})")


def scrub(text: str, customer: str, by_customer: bool) -> str:
    """`number` is any of seven digits or more: a phone, a card or an identity number.

    Staff write a name with a capital, so the `will` in their answer to Will stays.
    """

    def unnamed(word: re.Match[str]) -> str:
        return "[name]" if word[0].casefold() in names and (by_customer or not word[0].islower()) else word[0]

    names = set(re.findall(r"\w\w+", re.sub(r"@\S+", "", customer).casefold()))
    text = DETAIL.sub(lambda found: f"[{found.lastgroup}]" if found.lastgroup else found[0], text)
    return re.sub(r"\w+", unnamed, text)
