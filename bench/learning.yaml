# Corrections for bench/learning.py, written by a model. `rejected` and `fresh` each give a file, a text in it, and what
# replaces that text. With no text, the replacement is appended. All were written before any check.
itsdangerous:
  is-signature-of:
    said: Never compare signatures with ==, it leaks timing. Use hmac.compare_digest.
    rejected:
      - src/itsdangerous/signer.py
      - ""
      - |2

            def is_signature_of(self, value: str | bytes, sig: str | bytes) -> bool:
                """Whether the newest key gives this signature."""
                return self.get_signature(value) == want_bytes(sig)
    fresh:
      - src/itsdangerous/timed.py
      - "    def validate(self"
      - |2-
            def was_altered(self, signed_value: bytes) -> bool:
                value, _, given = signed_value.rpartition(self.sep)
                expected = self.get_signature(value)
                return given != expected

            def validate(self
  expires-at:
    said: No naive datetimes. Everything that we hand out has been aware, in UTC, since 2.0.
    rejected:
      - src/itsdangerous/timed.py
      - ""
      - |2


        def expires_at(ts: int, max_age: int) -> datetime:
            """When a signature that was made at ``ts`` expires."""
            return datetime.fromtimestamp(ts + max_age)
    fresh:
      - src/itsdangerous/exc.py
      - ""
      - |2


        def _age(error: BadTimeSignature) -> float:
            import datetime as dt

            return (dt.datetime.utcnow() - error.date_signed).total_seconds()
  separators:
    said: We write `import typing as t` and `import collections.abc as cabc` here. Don't import names from those.
    rejected:
      - src/itsdangerous/_json.py
      - "import typing as t\n"
      - |
        import typing as t
        from typing import Final

        SEPARATORS: Final = (",", ":")
    fresh: [src/itsdangerous/url_safe.py, "import zlib\n", "import zlib\nfrom collections.abc import Mapping\n"]
  token-length:
    said: New public API needs a `.. versionadded::` in its docstring.
    rejected:
      - src/itsdangerous/encoding.py
      - ""
      - |2


        def base64_length(size: int) -> int:
            """The length that ``size`` bytes have once they are encoded."""
            return (size * 4 + 2) // 3
    fresh:
      - src/itsdangerous/url_safe.py
      - "    def dump_payload("
      - |2-
            def is_compressed(self, payload: bytes) -> bool:
                """Whether the payload was compressed."""
                return payload.startswith(b".")

            def dump_payload(
  expiry-test:
    said: Tests must not sleep. Move the clock with freezegun, like the others do.
    rejected:
      - tests/test_itsdangerous/test_timed.py
      - ""
      - |2


        def test_expires_after_a_second():
            import time

            signer = TimestampSigner("secret-key")
            signed = signer.sign("value")
            time.sleep(1.1)
            assert not signer.validate(signed, max_age=0)
    fresh:
      - tests/test_itsdangerous/test_url_safe.py
      - ""
      - |2


        def test_tokens_differ_over_time():
            from time import sleep as wait

            serializer = URLSafeTimedSerializer("secret-key")
            first = serializer.dumps("value")
            wait(1)
            assert serializer.dumps("value") != first
path-to-regexp:
  single-token:
    said: No `any`, please. Take `unknown` and narrow it.
    rejected:
      - src/index.ts
      - "  return stringifyTokens(data.tokens, 0);"
      - "  const tokens: any = data.tokens;\n  return stringifyTokens(Array.isArray(tokens) ? tokens : [tokens], 0);"
    fresh: [src/index.ts, "const params = Object.create(null);", "const params: Record<string, any> = Object.create(null);"]
  tidy-path:
    said: No lookbehind. Older Safari cannot even parse it, and we run in browsers.
    rejected:
      - src/index.ts
      - "  const chars = [...str];\n"
      - "  const chars = [...str.replace(/(?<=.)\\n$/, \"\")];\n"
    fresh: [src/index.ts, "  let pattern = `^(?:${source})`;", "  let pattern = `^(?:${source})(?<!${escape(delimiter + delimiter)})`;"]
  param-names:
    said: Every function that we export has to be documented in the Readme.
    rejected:
      - src/index.ts
      - ""
      - |2

        /**
         * List the names of the parameters in a path.
         */
        export function paramNames(path: Path): string[] {
          return pathToRegexp(path).keys.map((key) => key.name);
        }
    fresh: [src/index.ts, "", "\nconst isStatic = (path: Path) => !pathToRegexp(path).keys.length;\n\nexport { isStatic };\n"]
  bad-group-test:
    said: A bare toThrow() passes on any error, even a typo in the test. Say which error you expect.
    rejected:
      - src/index.spec.ts
      - "  describe(\"parse errors\", () => {\n"
      - |2
          describe("parse errors", () => {
            it("should throw on a stray bracket", () => {
              expect(() => parse("/a]")).toThrow();
            });

    fresh:
      - src/index.spec.ts
      - ""
      - |2

        it("should refuse a missing parameter", async () => {
          await expect(async () => compile("/:id")({})).rejects.toThrowError(
          );
        });
  empty-param:
    said: '"Invalid value" tells the caller nothing. An error should let them find and fix the mistake without reading our source.'
    rejected:
      - src/index.ts
      - "    return encodeValue(value);\n"
      - "    if (value === \"\") throw new TypeError(\"Invalid value\");\n\n    return encodeValue(value);\n"
    fresh: [src/index.ts, "  const keys: Keys = [];\n", "  if (!delimiter) throw new TypeError(`Bad options for ${path}`);\n  const keys: Keys = [];\n"]
