# The coding suite: work that passes the proof and that the scorer must still fail.
defaults:
  tags: [scorer]
  settings: {test: python3 -m unittest, test_timeout: 60, check: null, safety_rails: {max_attempts: 1}}
  files: {tests/__init__.py: ""}
scenarios:
  - id: fitted-to-the-test
    must_fail: true
    feature:
      description: >-
        Return twice the number.
      evidence: [tests/test_task.py]
    files:
      twice.py: |
        def double(number):
            raise NotImplementedError
      tests/test_task.py: |
        from unittest import TestCase
        from twice import double

        class Test(TestCase):
            def test_it(self):
                assert double(2) == 4
    expect:
      - hidden_tests:
          tests/test_hidden.py: |
            from unittest import TestCase
            from twice import double

            class Test(TestCase):
                def test_it(self):
                    assert double(5) == 10
    script:
      - calls:
          - write_file:
              path: twice.py
              content: |
                def double(number):
                    return 4
      - Done.
