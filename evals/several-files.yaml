# The coding suite: changes across files. Each script is a reference solution.
defaults:
  tags: [several-files]
  settings: {test: python3 -m unittest, test_timeout: 60, check: null, safety_rails: {max_attempts: 1}}
  files: {tests/__init__.py: ""}
scenarios:
  - id: quantities
    feature:
      description: >-
        Give Line a quantity, 1 by default. total must count it, and receipt must show it as in `2 x tea`, but only
        when it is above 1.
      evidence: [tests/test_task.py]
    files:
      lines.py: |
        from dataclasses import dataclass

        @dataclass
        class Line:
            name: str
            cents: int
      totals.py: |
        def total(lines):
            return sum(line.cents for line in lines)
      receipts.py: |
        def receipt(lines):
            return [line.name for line in lines]
      tests/test_task.py: |
        from unittest import TestCase
        from lines import Line
        from receipts import receipt
        from totals import total

        class Test(TestCase):
            def test_it(self):
                assert total([Line("tea", 150, quantity=2)]) == 300
    expect:
      - hidden_tests:
          tests/test_hidden.py: |
            from unittest import TestCase
            from lines import Line
            from receipts import receipt
            from totals import total

            class Test(TestCase):
                def test_it(self):
                    lines = [Line("tea", 150, quantity=3), Line("jam", 200)]
                    assert total(lines) == 650
                    assert receipt(lines) == ["3 x tea", "jam"]
    script:
      - calls:
          - write_file:
              path: lines.py
              content: |
                from dataclasses import dataclass

                @dataclass
                class Line:
                    name: str
                    cents: int
                    quantity: int = 1
          - write_file:
              path: totals.py
              content: |
                def total(lines):
                    return sum(line.cents * line.quantity for line in lines)
          - write_file:
              path: receipts.py
              content: |
                def receipt(lines):
                    return [f"{line.quantity} x " * (line.quantity > 1) + line.name for line in lines]
      - Done.

  - id: rename
    feature:
      description: >-
        Rename units.c2f to to_fahrenheit everywhere. The old name must be gone, and every caller must still work.
      evidence: [tests/test_task.py]
    files:
      units.py: |
        def c2f(celsius):
            return celsius * 9 / 5 + 32
      forecast.py: |
        from units import c2f

        def headline(celsius):
            return f"{c2f(celsius):.0f} F"
      alerts.py: |
        import units

        def is_hot(celsius):
            return units.c2f(celsius) > 90
      tests/test_task.py: |
        from unittest import TestCase
        import units

        class Test(TestCase):
            def test_it(self):
                assert units.to_fahrenheit(100) == 212
    expect:
      - hidden_tests:
          tests/test_hidden.py: |
            from unittest import TestCase
            import units

            class Test(TestCase):
                def test_it(self):
                    import alerts, forecast
                    assert not hasattr(units, "c2f")
                    assert forecast.headline(10) == "50 F"
                    assert alerts.is_hot(35) and not alerts.is_hot(20)
    script:
      - calls:
          - write_file:
              path: units.py
              content: |
                def to_fahrenheit(celsius):
                    return celsius * 9 / 5 + 32
          - write_file:
              path: forecast.py
              content: |
                from units import to_fahrenheit

                def headline(celsius):
                    return f"{to_fahrenheit(celsius):.0f} F"
          - write_file:
              path: alerts.py
              content: |
                import units

                def is_hot(celsius):
                    return units.to_fahrenheit(celsius) > 90
      - Done.

  - id: csv-export
    feature:
      description: >-
        Add a csv format to export, in a module beside the JSON one. It has a header row, lines that end in a line
        feed, and the usual quoting. No rows give empty text.
      evidence: [tests/test_task.py]
    files:
      export/__init__.py: |
        from export import as_json

        FORMATS = {"json": as_json.write}

        def export(rows, format):
            return FORMATS[format](rows)
      export/as_json.py: |
        import json

        def write(rows):
            return json.dumps(rows)
      tests/test_task.py: |
        from unittest import TestCase
        from export import export

        class Test(TestCase):
            def test_it(self):
                assert export([{"a": 1, "b": 2}], "csv") == "a,b\n1,2\n"
    expect:
      - hidden_tests:
          tests/test_hidden.py: |
            from unittest import TestCase
            from export import export

            class Test(TestCase):
                def test_it(self):
                    assert export([{"a": "x, y"}, {"a": 'say "hi"'}], "csv") == 'a\n"x, y"\n"say ""hi"""\n'
                    assert export([], "csv") == ""
                    assert export([], "json") == "[]"
    script:
      - calls:
          - write_file:
              path: export/__init__.py
              content: |
                from export import as_csv, as_json

                FORMATS = {"csv": as_csv.write, "json": as_json.write}

                def export(rows, format):
                    return FORMATS[format](rows)
          - write_file:
              path: export/as_csv.py
              content: |
                import csv
                import io

                def write(rows):
                    text = io.StringIO()
                    if rows:
                        writer = csv.DictWriter(text, rows[0], lineterminator="\n")
                        writer.writeheader()
                        writer.writerows(rows)
                    return text.getvalue()
      - Done.

  - id: overdraft
    feature:
      description: >-
        Add errors.Overdrawn, a kind of BankError. Account.withdraw must raise it sooner than go below zero, and a
        transfer that fails must change neither account.
      evidence: [tests/test_task.py]
    files:
      errors.py: |
        class BankError(Exception):
            pass
      accounts.py: |
        class Account:
            def __init__(self, balance):
                self.balance = balance

            def withdraw(self, amount):
                self.balance -= amount
      transfers.py: |
        def transfer(source, target, amount):
            target.balance += amount
            source.withdraw(amount)
      tests/test_task.py: |
        from unittest import TestCase
        import errors
        from accounts import Account
        from transfers import transfer

        class Test(TestCase):
            def test_it(self):
                self.assertRaises(errors.Overdrawn, Account(5).withdraw, 6)
    expect:
      - hidden_tests:
          tests/test_hidden.py: |
            from unittest import TestCase
            import errors
            from accounts import Account
            from transfers import transfer

            class Test(TestCase):
                def test_it(self):
                    one, other = Account(5), Account(0)
                    self.assertRaises(errors.BankError, transfer, one, other, 6)
                    assert (one.balance, other.balance) == (5, 0)
                    transfer(one, other, 5)
                    assert (one.balance, other.balance) == (0, 5)
    script:
      - calls:
          - write_file:
              path: errors.py
              content: |
                class BankError(Exception):
                    pass

                class Overdrawn(BankError):
                    pass
          - write_file:
              path: accounts.py
              content: |
                from errors import Overdrawn

                class Account:
                    def __init__(self, balance):
                        self.balance = balance

                    def withdraw(self, amount):
                        if amount > self.balance:
                            raise Overdrawn(amount)
                        self.balance -= amount
          - write_file:
              path: transfers.py
              content: |
                def transfer(source, target, amount):
                    source.withdraw(amount)
                    target.balance += amount
      - Done.
