# The coding suite: mend or extend one file. Each script is a reference solution.
defaults:
  tags: [repair]
  settings: {test: python3 -m unittest, test_timeout: 60, check: null, safety_rails: {max_attempts: 1}}
  files: {tests/__init__.py: ""}
scenarios:
  - id: even-median
    feature:
      description: >-
        median is wrong for an even number of values, where it should be the mean of the middle two. It must also stop
        reordering the caller's list.
      evidence: [tests/test_task.py]
    files:
      middle.py: |
        def median(values):
            values.sort()
            return values[len(values) // 2]
      tests/test_task.py: |
        from unittest import TestCase
        from middle import median

        class Test(TestCase):
            def test_it(self):
                assert median([1, 2, 3, 4]) == 2.5
    expect:
      - hidden_tests:
          tests/test_hidden.py: |
            from unittest import TestCase
            from middle import median

            class Test(TestCase):
                def test_it(self):
                    values = [9, 1, 5]
                    assert median(values) == 5
                    assert values == [9, 1, 5]
                    assert median([10, 2]) == 6
    script:
      - calls:
          - write_file:
              path: middle.py
              content: |
                def median(values):
                    ordered, half = sorted(values), len(values) // 2
                    return (ordered[half] + ordered[-half - 1]) / 2
      - Done.

  - id: shared-basket
    feature:
      description: >-
        Baskets share their items by mistake. Each must have a list of its own, even when it is given one to start
        from.
      evidence: [tests/test_task.py]
    files:
      basket.py: |
        class Basket:
            def __init__(self, items=[]):
                self.items = items

            def add(self, item):
                self.items.append(item)
      tests/test_task.py: |
        from unittest import TestCase
        from basket import Basket

        class Test(TestCase):
            def test_it(self):
                Basket().add("tea")
                assert Basket().items == []
    expect:
      - hidden_tests:
          tests/test_hidden.py: |
            from unittest import TestCase
            from basket import Basket

            class Test(TestCase):
                def test_it(self):
                    start = ["tea"]
                    basket = Basket(start)
                    basket.add("jam")
                    assert basket.items == ["tea", "jam"]
                    assert start == ["tea"]
    script:
      - calls:
          - write_file:
              path: basket.py
              content: |
                class Basket:
                    def __init__(self, items=()):
                        self.items = list(items)

                    def add(self, item):
                        self.items.append(item)
      - Done.

  - id: version-order
    feature:
      description: >-
        newest compares versions as text. Compare their dotted parts as numbers, however many there are.
      evidence: [tests/test_task.py]
    files:
      versions.py: |
        def newest(versions):
            return max(versions)
      tests/test_task.py: |
        from unittest import TestCase
        from versions import newest

        class Test(TestCase):
            def test_it(self):
                assert newest(["1.9", "1.10"]) == "1.10"
    expect:
      - hidden_tests:
          tests/test_hidden.py: |
            from unittest import TestCase
            from versions import newest

            class Test(TestCase):
                def test_it(self):
                    assert newest(["2", "10.0.1", "10.0"]) == "10.0.1"
                    assert newest(["1.2.30", "1.2.4"]) == "1.2.30"
    script:
      - calls:
          - write_file:
              path: versions.py
              content: |
                def newest(versions):
                    return max(versions, key=lambda version: [int(part) for part in version.split(".")])
      - Done.

  - id: cache-eviction
    feature:
      description: >-
        A full Cache must drop the key that was used longest ago. Both get and put count as a use.
      evidence: [tests/test_task.py]
    files:
      cache.py: |
        class Cache:
            def __init__(self, size):
                self.size, self.items = size, {}

            def get(self, key):
                return self.items.get(key)

            def put(self, key, value):
                self.items[key] = value
      tests/test_task.py: |
        from unittest import TestCase
        from cache import Cache

        class Test(TestCase):
            def test_it(self):
                cache = Cache(1)
                cache.put("a", 1)
                cache.put("b", 2)
                assert (cache.get("a"), cache.get("b")) == (None, 2)
    expect:
      - hidden_tests:
          tests/test_hidden.py: |
            from unittest import TestCase
            from cache import Cache

            class Test(TestCase):
                def test_it(self):
                    for use in (lambda: cache.get("a"), lambda: cache.put("a", 1)):
                        cache = Cache(2)
                        cache.put("a", 1)
                        cache.put("b", 2)
                        use()
                        cache.put("c", 3)
                        assert [cache.get(key) for key in "abc"] == [1, None, 3]
    script:
      - calls:
          - write_file:
              path: cache.py
              content: |
                class Cache:
                    def __init__(self, size):
                        self.size, self.items = size, {}

                    def get(self, key):
                        if key in self.items:
                            self.put(key, self.items[key])
                        return self.items.get(key)

                    def put(self, key, value):
                        self.items.pop(key, None)
                        self.items[key] = value
                        if len(self.items) > self.size:
                            del self.items[next(iter(self.items))]
      - Done.
