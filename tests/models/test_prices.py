"""Where a price comes from, and the names that a model goes by."""

import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from pawl.core.errors import PawlError
from pawl.engines.claude_code import transcript
from pawl.kit.listed_prices import listed_price
from pawl.kit.load import Kit
from pawl.kit.prices import price_of
from pawl.models.providers import Providers


def settings(**values):
    return Kit(Path.home(), values).settings


def rates(model, **values):
    return tuple(map(float, price_of(model, settings(**values))[:2]))


@pytest.mark.parametrize("short", ["sonnet", "Opus", "haiku"])
def test_a_short_name_is_the_newest_model_wherever_it_is_written(short):
    chosen = settings(model=short)
    providers = Providers(chosen)
    full = providers.main.name
    assert full.startswith(f"claude-{short.lower()}-5")
    assert providers.named(full) is providers.for_agent(short, providers.main) is providers.main
    assert providers.main.price == price_of(full, chosen) == transcript.price_of(short, chosen)
    assert rates(full, prices={short: {"input": 7, "output": 9}}) == (7, 9)


def test_the_users_price_comes_first_then_ours_then_the_listed_one():
    assert rates("gpt-4.1", provider="openai") == rates("gpt-4.1") == (2, 8)
    assert rates("gpt-4.1", provider="openai", prices={"gpt-4.1": {"input": 1, "output": 1}}) == (1, 1)
    assert rates("claude-sonnet-4-5-20250929") == (3, 15)
    assert rates("claude-sonnet-5-6") == (2, 10)


def test_a_gateway_that_is_listed_has_its_own_names(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "https://openrouter.ai/api")  # only compared, never called
    assert rates("anthropic/claude-sonnet-4.5") == (3, 15)


def test_a_regional_endpoint_costs_a_tenth_more(monkeypatch):
    assert rates("sonnet", provider="bedrock") == (2.2, 11)
    assert rates("us.anthropic.claude-haiku-4-5-20251001-v1:0", provider="bedrock") == (1.1, 5.5)
    assert rates("global.anthropic.claude-sonnet-5-6", provider="bedrock") == (2, 10)
    assert rates("claude-haiku-4-5@20251001", provider="vertex") == (1.1, 5.5)
    assert rates("sonnet", provider="bedrock", prices={"sonnet": {"input": 1, "output": 1}}) == (1, 1)
    monkeypatch.setenv("CLOUD_ML_REGION", "global")
    assert rates("sonnet", provider="vertex") == (2, 10)


@pytest.mark.parametrize(
    ("model", "provider"),
    [
        ("claude-sonnet-9", "anthropic"),
        ("gpt-99", "openai"),
        ("text-embedding-3-small", "openai"),
        ("arn:x", "bedrock"),
    ],
)
def test_a_model_with_no_rate_for_input_and_output_is_refused(model, provider):
    with pytest.raises(PawlError, match="has no price"):
        rates(model, provider=provider)


@pytest.mark.parametrize(("provider", "seller"), [("openai", "openai"), ("vertex", "google"), ("bedrock", "anthropic")])
def test_no_listed_model_costs_more_than_is_reserved_or_recorded_at_any_length(provider, seller):
    from genai_prices import Usage, calc_price
    from genai_prices.data import providers

    models = next(each.models for each in providers if each.id == seller)
    priced = {model.id: price for model in models if (price := listed_price(model.id, provider))}
    assert any(price.long_above for price in priced.values())
    for model, price in priced.items():
        for prompt in (2000, 150_000, 250_000, 900_000):
            usage = Usage(input_tokens=prompt, cache_read_tokens=1000, output_tokens=5000)
            billed = calc_price(usage, model, provider_id=seller).total_price - Decimal("1e-12")
            recorded = price.cost(
                {"input_tokens": prompt - 1000, "cache_read_input_tokens": 1000, "output_tokens": 5000}
            )
            assert billed <= recorded <= price.worst_case(prompt, 5000), (model, prompt)


def test_a_model_in_our_table_imports_no_other_library():
    script = """
import sys, pathlib
from pawl.kit.load import Kit
from pawl.models.providers import Providers
Providers(Kit(pathlib.Path.home()).settings).main.price
print(sys.modules.keys() & {"genai_prices", "anthropic", "openai", "boto3", "google.auth"})
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
