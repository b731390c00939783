"""An argument error names the parameter and the value, unless that may be data or a secret."""

import collections

import pytest

import pagr
from pagr.testing import PROD_KEY


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"skip": -1}, "skip must be >= 0, got -1"),
        ({"take": "ten"}, "take must be an integer, got 'ten'"),
        ({"take": 1.5}, "take must be an integer, got 1.5"),
        ({"take": True}, "take must be an integer, got True"),
        ({"take": 10**5000}, "take must be a 64-bit integer, got int"),
        ({"search": collections.deque()}, "search must be a str, got collections.deque"),
        ({"sort_direction": "up"}, "sort_direction must be one of asc, desc, got 'up'"),
        ({"timeout": 0}, "timeout must be a number of seconds > 0, got 0"),
        ({"filters": "name"}, "filters must be a list or another iterable, got str"),
        ({"project_id": "invoices"}, "project_id must be a UUID, got 'invoices'"),
        ({"project_id": PROD_KEY}, "project_id must be a UUID, got str"),
        ({"project_id": "KEY=WHSEC_1"}, "project_id must be a UUID, got str"),
        ({"project_id": '{"iban":"BE1"}'}, "project_id must be a UUID, got str"),
        ({"project_id": {"iban": "BE1"}}, "project_id must be a UUID, got dict"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_get_templates_error_names_the_invalid_argument(client_factory, arguments, message):
    with pytest.raises(pagr.PagrValueError) as caught:
        client_factory.create_mock_client({}).get_templates(**arguments)
    assert str(caught.value) == message
