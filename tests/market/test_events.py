import pytest

from vendmarket.market.events import Acted, Event


@pytest.mark.parametrize("error", [None, "No."])
@pytest.mark.parametrize("arguments", [{}, None, {"body": 'é "\n\u2028\x00', "lines": [{"price": 1e21, "n": 10**30}]}])
def test_the_template_for_calls_writes_what_the_general_serialiser_would(arguments, error):
    event = Acted("firm:a-1", 'to"ol', arguments, 12, 2, acts=True, error=error)
    event.id, event.day, event.minute = 7, 3, 540
    assert event.to_line() == Event.to_line(event)
