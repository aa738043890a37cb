import json
import logging
import sys
from pathlib import Path

import pytest

from tsne_base.errors import InputError
from tsne_base.parameters import parameters_of
from tsne_jobs.monitoring.logs import JsonFormatter
from tsne_jobs.settings import GIB, MIB, Settings, variable_for


def test_variables_are_parsed_and_empty_ones_are_unset():
    settings = Settings.from_environment(
        {"TSNE_MAX_BODY_BYTES": "1.5MiB", "TSNE_ALLOWED_HOSTS": "api,maps", "TSNE_PORT": ""}
    )
    assert (settings.max_body_bytes, settings.allowed_hosts, settings.port) == (
        1.5 * MIB,
        ("api", "maps"),
        8000,
    )


def test_the_defaults_are_closed_and_roomy():
    settings = Settings.from_environment({})
    assert (settings.host, settings.allow_open_access) == ("127.0.0.1", False)
    assert settings.max_body_bytes >= 2 * GIB
    assert settings.max_rows >= 5_000_000


def test_a_bad_value_names_its_variable():
    with pytest.raises(InputError, match="TSNE_MAX_BODY_BYTES must be a size"):
        Settings.from_environment({"TSNE_MAX_BODY_BYTES": "plenty"})


def test_an_owner_may_have_several_tokens_and_a_bare_token_is_its_own_owner():
    settings = Settings(api_keys="ada:one, ada:two,three,four")
    owners = settings.owners_by_token
    assert owners["one"] == owners["two"] == "ada"
    assert len(set(owners.values())) == 3
    assert "three" not in owners["three"] + repr(settings)


@pytest.mark.parametrize("keys", ["ada:", "secret,,other", "ada:secret,eve:secret"])
def test_a_doubtful_list_of_keys_is_refused_without_quoting_it(keys):
    with pytest.raises(InputError, match="TSNE_API_KEYS") as refusal:
        _ = Settings(api_keys=keys).owners_by_token
    assert "secret" not in refusal.value.detail


def test_every_setting_is_documented():
    manual = (Path(__file__).parents[2] / "docs/operating.md").read_text()
    assert [name for name in parameters_of(Settings) if f"`{variable_for(name)}`" not in manual] == []


def test_a_logged_exception_does_not_quote_data():
    cell = "confidential"
    try:
        float(cell)
    except ValueError:
        line = JsonFormatter().format(logging.makeLogRecord({"msg": "Failed", "exc_info": sys.exc_info()}))
    assert json.loads(line)["exception"] == "ValueError"
    assert cell not in line
