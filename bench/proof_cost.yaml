# The features of proof_cost.py, by project, with what the scripted model writes for each. They are model-written.
# `header` begins a new test file. `nearby` records behaviour that no feature here changes.
sqlite-utils: # at 56dd097
  source: sqlite_utils/utils.py
  tests: tests/test_utils.py
  header: |
    from sqlite_utils import utils
  nearby: |
    # Unchanged: nested keys are joined with an underscore
    def test_flatten_joins_keys():
        assert utils.flatten({"a": {"b": 1}}) == {"a_b": 1}
  features:
    repeated-keys:
      description: >-
        Add `repeated_keys(keys)` to sqlite_utils/utils.py, beside `dedupe_keys`. It lists each key that occurs more
        than once, in the order of their second occurrence.
      test: |
        def test_repeated_keys():
            assert utils.repeated_keys(["id", "name", "id", "id"]) == ["id"]
      held_out: |
        # Requirement: keys come in the order of their second occurrence
        def test_repeated_keys_order():
            assert utils.repeated_keys(["a", "b", "b", "a"]) == ["b", "a"]
      code: |
        def repeated_keys(keys: Iterable[str]) -> list[str]:
            "The keys that occur more than once, in the order in which they first repeat."
            seen: set[str] = set()
            repeated: list[str] = []
            for key in keys:
                if key in seen and key not in repeated:
                    repeated.append(key)
                seen.add(key)
            return repeated
    nesting-depth:
      description: >-
        Add `nesting_depth(value)` to sqlite_utils/utils.py, beside `flatten`. It counts the levels of dictionaries in
        a value. Anything that is not a dictionary has none.
      test: |
        def test_nesting_depth():
            assert utils.nesting_depth({"a": {"b": 1}, "c": 2}) == 2
      held_out: |
        # Requirement: an empty dictionary is a level
        def test_nesting_depth_of_empty_dictionary():
            assert utils.nesting_depth({}) == 1
      code: |
        def nesting_depth(value: Any) -> int:
            "How many levels of dictionaries a value has."
            if not isinstance(value, dict):
                return 0
            return 1 + max(map(nesting_depth, value.values()), default=0)
packaging: # at 053c884
  source: src/packaging/utils.py
  tests: tests/test_utils.py
  header: ""
  nearby: |
    # Unchanged: runs of separators become one hyphen
    def test_separators_collapse() -> None:
        from packaging.utils import canonicalize_name

        assert canonicalize_name("A._b") == "a-b"
  features:
    distribution-kind:
      description: >-
        Add `distribution_kind(filename)` to src/packaging/utils.py, beside `parse_sdist_filename`. It returns "wheel"
        or "sdist" by the file's extension, and None for any other file.
      test: |
        def test_distribution_kind() -> None:
            from packaging.utils import distribution_kind

            assert distribution_kind("foo-1.0-py3-none-any.whl") == "wheel"
            assert distribution_kind("foo-1.0.tar.gz") == "sdist"
      held_out: |
        # Requirement: any other file has no kind
        def test_distribution_kind_of_other_file() -> None:
            from packaging.utils import distribution_kind

            assert distribution_kind("foo-1.0.egg") is None
      code: |
        def distribution_kind(filename: str) -> str | None:
            """Tell a wheel from a source distribution by its extension."""
            if filename.endswith(".whl"):
                return "wheel"
            if filename.endswith((".tar.gz", ".zip")):
                return "sdist"
            return None
    unique-names:
      description: >-
        Add `unique_names(names)` to src/packaging/utils.py. It keeps the first spelling of each project, in order,
        comparing names as `canonicalize_name` does.
      test: |
        def test_unique_names() -> None:
            from packaging.utils import unique_names

            assert unique_names(["Foo", "bar", "foo"]) == ["Foo", "bar"]
      held_out: |
        # Requirement: separators do not tell projects apart
        def test_unique_names_ignores_separators() -> None:
            from packaging.utils import unique_names

            assert unique_names(["a_b", "a.b"]) == ["a_b"]
      code: |
        def unique_names(names: list[str]) -> list[str]:
            """Keep the first spelling of each project's name."""
            first: dict[str, str] = {}
            for name in names:
                if (key := canonicalize_name(name)) not in first:
                    first[key] = name
            return list(first.values())
