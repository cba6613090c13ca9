"""fetch_page, against sites that these tests serve."""

import gzip
import time

import pytest
from desks import tools_of
from sites import Site, article, elsewhere, self_signed


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def fetch(tmp_path):
    def fetch(url, part=1, **research):
        with tools_of("research", tmp_path, research={"allow_private": ["127.0.0.1"], **research}) as use:
            return use("fetch_page", url=url, part=part)

    return fetch


def test_a_page_gives_its_readable_text_and_canonical_address(site, fetch):
    head = '<link rel="canonical" href="/bridge"><meta property="article:published_time" content="2024-05-06">'
    site.serve("/caf%C3%A9%20news", article("It opened in 1931.", head=head))
    text = fetch(site.serve("/short", status=302, Location="caf%C3%A9 news?from=feed") + "#top").text
    assert text.splitlines()[:5] == [
        f"Address: {site.url}/caf%C3%A9%20news?from=feed",
        f"Canonical: {site.url}/bridge",
        "Title: The bridge",
        "Date: 2024-05-06",
        "Part 1 of 1",
    ]
    assert "It opened in 1931." in text and "Sign up" not in text and "track()" not in text


WORDS = "Le café a coûté très cher, près de 5 €."


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (article(WORDS), {"Content_Type": None, "Content_Length": None}),
        (article(WORDS).encode("cp1252"), {"Content_Type": "text/html; charset=windows-1252"}),
        (article(WORDS).encode("cp1252"), {"Content_Type": "text/html; charset=ISO-8859-1"}),
        (article(WORDS, head='<meta charset="windows-1252">').encode("cp1252"), {}),
        (article(WORDS), {"Content_Type": "text/html; charset=unheard-of"}),
        ('<?xml version="1.0" encoding="utf-8"?>' + article(WORDS), {"Content_Type": "text/html; charset=utf-8"}),
        (gzip.compress(article(WORDS).encode()), {"Content_Encoding": "gzip"}),
        (WORDS.encode("utf-16"), {"Content_Type": "text/plain"}),
        (f"<p>{WORDS}</p>", {}),
    ],
    ids=["bare", "cp1252", "latin-1", "meta", "unknown charset", "xhtml", "gzip", "plain", "fragment"],
)
def test_pages_are_read_as_servers_really_send_them(site, fetch, body, headers):
    assert WORDS in fetch(site.serve("/a", body, **headers)).text


def test_a_long_page_comes_in_parts_that_lose_no_sentence(site, fetch):
    sentences = [f"Pier {n} stands on granite." for n in range(1000)]
    url = site.serve("/long", " ".join(sentences), Content_Type="text/plain")
    parts = [fetch(url, part).text for part in (1, 2, 3)]
    assert "Part 3 of 3" in parts[2] and all(any(each in part for part in parts) for each in sentences)
    assert "from 1 to 3" in fetch(url, 4).text


def test_a_private_address_is_refused_before_any_request_even_after_a_redirect(site, fetch):
    secret = site.serve("/secret", article("For staff."))
    refused = fetch(secret, allow_private=[])
    assert refused.is_error and "research.allow_private" in refused.text and site.asked == []
    hop = elsewhere(site.serve("/hop", status=302, Location=secret))
    assert "127.0.0.1 is a private address" in fetch(hop, allow_private=["localhost"]).text and site.asked == ["/hop"]


def test_redirects_stop_at_the_limit(site, fetch):
    assert "more than 2 times" in fetch(site.serve("/loop", status=301, Location="/loop"), max_redirects=2).text
    assert len(site.asked) == 3


def test_size_is_limited_however_the_page_is_sent(site, fetch):
    plain = {"Content_Type": "text/plain"}
    assert not fetch(site.serve("/fits", "x" * 1000, **plain), max_bytes=1000).is_error
    for url in (
        site.serve("/unannounced", "x" * 1001, Content_Length=None, **plain),
        site.serve("/packed", gzip.compress(b"x" * 100_000), Content_Encoding="gzip", **plain),
    ):
        assert "larger than 1,000 bytes" in fetch(url, max_bytes=1000).text


def test_a_server_that_never_stops_dripping_times_out(site, fetch):
    def drip(request):
        request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
        while request.wfile.write(b"x"):
            time.sleep(0.02)

    site.routes["/drip"] = drip
    assert "took over 0.2 seconds" in fetch(f"{site.url}/drip", timeout=0.2).text


def test_what_cannot_be_read_says_why(site, fetch, tmp_path):
    (tmp_path / "note").write_text("Mine.")
    for url, why in {
        f"{site.url}/missing": "HTTP 404",
        site.serve("/a.pdf", "%PDF", Content_Type="application/pdf"): "application/pdf",
        site.serve("/app", "<html><body><script>draw()</script></body></html>"): "no readable text",
        site.serve("/empty"): "no readable text",
        site.serve("/cut", article("Half."), Content_Length=9999): "could not be fetched",
        site.serve("/away", status=302, Location=(tmp_path / "note").as_uri()): "Only http",
        "http://[oops": "could not be fetched",
    }.items():
        result = fetch(url)
        assert result.is_error and why in result.text, url


@pytest.mark.slow
def test_https_needs_a_trusted_certificate_for_that_name(fetch, tmp_path, monkeypatch):
    with Site(self_signed(tmp_path, "DNS:localhost")) as site:
        url = site.serve("/a", article("It opened in 1931."))
        assert "certificate verify failed" in fetch(elsewhere(url)).text
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
        assert "It opened in 1931." in fetch(elsewhere(url)).text
        assert "mismatch" in fetch(url).text
