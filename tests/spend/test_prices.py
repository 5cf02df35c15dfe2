import sys
from importlib.util import find_spec

from notgreen.readings.model_calls import ModelCall
from notgreen.toolkit.spend import prices
from tests.support import need
from tests.support.in_process import scope_of


def cost_of(scope, model):
    call = ModelCall(id=model, at=0, provider="anthropic", model=model, input=1000)
    assert prices.add_list_prices(scope, [call])
    return call.cost


def test_prices_that_two_reads_looked_up_at_once_are_both_known_without_the_table(
    home, monkeypatch
):
    need(find_spec("genai_prices"), "needs the extra `prices`")
    scope, look_up, found = scope_of(home), prices._look_up, {}

    def overtaken(*arguments):
        monkeypatch.setattr(prices, "_look_up", look_up)
        found["claude-haiku-4-5"] = cost_of(scope, "claude-haiku-4-5")
        return look_up(*arguments)

    monkeypatch.setattr(prices, "_look_up", overtaken)
    found["claude-sonnet-4-5"] = cost_of(scope, "claude-sonnet-4-5")
    monkeypatch.setitem(sys.modules, "genai_prices", None)
    assert len(set(found.values()) - {None}) == 2
    assert {model: cost_of(scope, model) for model in found} == found
