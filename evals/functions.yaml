# The coding suite: write one function. Each script is a reference solution.
defaults:
  tags: [function]
  settings: {test: python3 -m unittest, test_timeout: 60, check: null, safety_rails: {max_attempts: 1}}
  files: {tests/__init__.py: ""}
scenarios:
  - id: clamp
    feature:
      description: >-
        Return value, limited to the range from low to high. Raise ValueError if low is above high.
      evidence: [tests/test_task.py]
    files:
      limits.py: |
        def clamp(value, low, high):
            raise NotImplementedError
      tests/test_task.py: |
        from unittest import TestCase
        from limits import clamp

        class Test(TestCase):
            def test_it(self):
                assert clamp(12, 0, 10) == 10
                assert clamp(4, 0, 10) == 4
    expect:
      - hidden_tests:
          tests/test_hidden.py: |
            from unittest import TestCase
            from limits import clamp

            class Test(TestCase):
                def test_it(self):
                    assert clamp(-3, 0, 10) == 0
                    assert clamp(2.5, 2, 2) == 2
                    self.assertRaises(ValueError, clamp, 1, 5, 0)
    script:
      - calls:
          - write_file:
              path: limits.py
              content: |
                def clamp(value, low, high):
                    if low > high:
                        raise ValueError("low is above high")
                    return max(low, min(value, high))
      - Done.

  - id: initials
    feature:
      description: >-
        Return the first letter of each word in name, in upper case, with nothing between them.
      evidence: [tests/test_task.py]
    files:
      names.py: |
        def initials(name):
            raise NotImplementedError
      tests/test_task.py: |
        from unittest import TestCase
        from names import initials

        class Test(TestCase):
            def test_it(self):
                assert initials("north sea ferry") == "NSF"
    expect:
      - hidden_tests:
          tests/test_hidden.py: |
            from unittest import TestCase
            from names import initials

            class Test(TestCase):
                def test_it(self):
                    assert initials("  two   Spaces ") == "TS"
                    assert initials("") == ""
    script:
      - calls:
          - write_file:
              path: names.py
              content: |
                def initials(name):
                    return "".join(word[0].upper() for word in name.split())
      - Done.

  - id: dedupe
    feature:
      description: >-
        Return a new list of the items without repeats, keeping the order in which they first appear.
      evidence: [tests/test_task.py]
    files:
      lists.py: |
        def dedupe(items):
            raise NotImplementedError
      tests/test_task.py: |
        from unittest import TestCase
        from lists import dedupe

        class Test(TestCase):
            def test_it(self):
                assert dedupe([1, 1, 2]) == [1, 2]
    expect:
      - hidden_tests:
          tests/test_hidden.py: |
            from unittest import TestCase
            from lists import dedupe

            class Test(TestCase):
                def test_it(self):
                    items = [3, 1, 3, 2, 1]
                    assert dedupe(items) == [3, 1, 2]
                    assert len(items) == 5
                    assert dedupe([]) == []
    script:
      - calls:
          - write_file:
              path: lists.py
              content: |
                def dedupe(items):
                    return list(dict.fromkeys(items))
      - Done.

  - id: chunks
    feature:
      description: >-
        Split a list into lists of size items. The last one may be shorter.
      evidence: [tests/test_task.py]
    files:
      batches.py: |
        def chunks(items, size):
            raise NotImplementedError
      tests/test_task.py: |
        from unittest import TestCase
        from batches import chunks

        class Test(TestCase):
            def test_it(self):
                assert chunks([1, 2, 3, 4], 2) == [[1, 2], [3, 4]]
    expect:
      - hidden_tests:
          tests/test_hidden.py: |
            from unittest import TestCase
            from batches import chunks

            class Test(TestCase):
                def test_it(self):
                    assert chunks([1, 2, 3, 4], 3) == [[1, 2, 3], [4]]
                    assert chunks([1], 5) == [[1]]
                    assert chunks([], 2) == []
    script:
      - calls:
          - write_file:
              path: batches.py
              content: |
                def chunks(items, size):
                    return [items[start : start + size] for start in range(0, len(items), size)]
      - Done.

  - id: ordinal
    feature:
      description: >-
        Write a positive whole number as an English ordinal, such as 1st, 12th or 23rd.
      evidence: [tests/test_task.py]
    files:
      ordinals.py: |
        def ordinal(number):
            raise NotImplementedError
      tests/test_task.py: |
        from unittest import TestCase
        from ordinals import ordinal

        class Test(TestCase):
            def test_it(self):
                assert ordinal(1) == "1st"
                assert ordinal(4) == "4th"
    expect:
      - hidden_tests:
          tests/test_hidden.py: |
            from unittest import TestCase
            from ordinals import ordinal

            class Test(TestCase):
                def test_it(self):
                    found = [ordinal(n) for n in (2, 3, 11, 13, 21, 112, 1002)]
                    assert found == ["2nd", "3rd", "11th", "13th", "21st", "112th", "1002nd"]
    script:
      - calls:
          - write_file:
              path: ordinals.py
              content: |
                def ordinal(number):
                    last = 0 if number % 100 in (11, 12, 13) else number % 10
                    return str(number) + {1: "st", 2: "nd", 3: "rd"}.get(last, "th")
      - Done.

  - id: duration
    feature:
      description: >-
        Turn a duration such as 2h, 45s or 1h30m5s into seconds. Its parts come in the order h, m, s. Raise ValueError
        for any other text.
      evidence: [tests/test_task.py]
    files:
      durations.py: |
        def seconds(text):
            raise NotImplementedError
      tests/test_task.py: |
        from unittest import TestCase
        from durations import seconds

        class Test(TestCase):
            def test_it(self):
                assert seconds("1h30m") == 5400
    expect:
      - hidden_tests:
          tests/test_hidden.py: |
            from unittest import TestCase
            from durations import seconds

            class Test(TestCase):
                def test_it(self):
                    assert seconds("45s") == 45
                    assert seconds("10h0m5s") == 36005
                    for bad in ("", "12", "5s1h", "1h and more"):
                        self.assertRaises(ValueError, seconds, bad)
    script:
      - calls:
          - write_file:
              path: durations.py
              content: |
                import re

                def seconds(text):
                    found = re.fullmatch(r"(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?", text)
                    if not text or not found:
                        raise ValueError(text)
                    return sum(int(part or 0) * unit for part, unit in zip(found.groups(), (3600, 60, 1)))
      - Done.

  - id: merge-spans
    feature:
      description: >-
        Merge the (start, end) pairs that overlap or touch, and return them sorted. They may come in any order.
      evidence: [tests/test_task.py]
    files:
      spans.py: |
        def merge(spans):
            raise NotImplementedError
      tests/test_task.py: |
        from unittest import TestCase
        from spans import merge

        class Test(TestCase):
            def test_it(self):
                assert merge([(1, 3), (2, 5)]) == [(1, 5)]
    expect:
      - hidden_tests:
          tests/test_hidden.py: |
            from unittest import TestCase
            from spans import merge

            class Test(TestCase):
                def test_it(self):
                    assert merge([(8, 9), (1, 2), (2, 4)]) == [(1, 4), (8, 9)]
                    assert merge([(1, 10), (2, 3)]) == [(1, 10)]
                    assert merge([]) == []
    script:
      - calls:
          - write_file:
              path: spans.py
              content: |
                def merge(spans):
                    merged = []
                    for start, end in sorted(spans):
                        if merged and start <= merged[-1][1]:
                            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
                        else:
                            merged.append((start, end))
                    return merged
      - Done.

  - id: split-bill
    feature:
      description: >-
        Share cents among people as a list of whole cents that adds up exactly. Shares differ by at most one, the
        larger first.
      evidence: [tests/test_task.py]
    files:
      bills.py: |
        def split(cents, people):
            raise NotImplementedError
      tests/test_task.py: |
        from unittest import TestCase
        from bills import split

        class Test(TestCase):
            def test_it(self):
                assert split(90, 3) == [30, 30, 30]
    expect:
      - hidden_tests:
          tests/test_hidden.py: |
            from unittest import TestCase
            from bills import split

            class Test(TestCase):
                def test_it(self):
                    assert split(101, 3) == [34, 34, 33]
                    assert split(2, 4) == [1, 1, 0, 0]
    script:
      - calls:
          - write_file:
              path: bills.py
              content: |
                def split(cents, people):
                    share, rest = divmod(cents, people)
                    return [share + (n < rest) for n in range(people)]
      - Done.
