import json
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

import reportgen
from reportgen.analyses.catalogue import OPTION_MODELS
from reportgen.authoring.reference import help_text
from reportgen.authoring.schema import json_schema

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def mistakes():
    validator = Draft7Validator(json_schema())
    return lambda text: [error.message for error in validator.iter_errors(yaml.safe_load(text))]


def test_the_command_prints_a_valid_schema_that_describes_every_key(cli):
    schema = json.loads(cli("schema").stdout)
    Draft7Validator.check_schema(schema)
    keys = [entry for part in (schema, *schema["definitions"].values()) for entry in part["properties"].items()]
    assert len(keys) > 100
    assert [name for name, key in keys if not key["description"]] == []


@pytest.mark.parametrize("spec", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda path: path.stem)
def test_the_schema_accepts_every_example(spec, mistakes):
    assert mistakes(spec.read_text("utf-8")) == []


@pytest.mark.parametrize(
    "text",
    [
        "{title: 2024, analyses: {m: {type: regression, y: 2024, x: NO, interactions: [a, b], matters: 2}}}",
        "{datasets: {d: {path: a.csv, header: false, names: a, missing: -200}}, output: {formats: pdf}}",
        "{deliver: {email: {from: a@example.org, to: [b@example.org, {column: boss}]}, when: changed}}",
        "{extends: base.yaml, subtitle: , schedule: {catch_up: 1}, analyses: {a: , b: {x: z}, c: {type: plot}}}",
    ],
)
def test_the_schema_accepts_the_short_forms_that_a_run_does(text, mistakes):
    assert mistakes(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "titel: Sales",
        "datasets: {d: {pth: a.csv}}",
        "datasets: {d: {path: a.csv, columns: {x: {lable: X}}}}",
        "analyses: {m: {tpye: describe}}",
        "analyses: {m: {type: regresion, y: a, x: b}}",
        "analyses: {m: {type: regression, y: a}}",
        "analyses: {m: {type: regression, y: a, x: b, mu: 0}}",
        "analyses: {m: {type: correlation, x: a, y: b, method: [peerson]}}",
        "{extends: base.yaml, analyses: {m: {type: plot, grop: a}}}",
        "confidence: 95",
        "output: {theme: {acent: teal}}",
        "schedule: {timezone: UTC}",
    ],
)
def test_the_schema_rejects_mistakes(text, mistakes):
    assert mistakes(text)


def test_the_schema_points_at_the_mistake_itself(mistakes):
    (message,) = mistakes("analyses: {m: {type: describe, colums: x}}")
    assert "'colums' was unexpected" in message


@pytest.mark.parametrize("kind", OPTION_MODELS)
def test_the_example_in_each_help_runs(kind, mistakes, tmp_path):
    example = help_text(kind).rpartition("\n\n")[2]
    assert mistakes(example) == []
    spec = yaml.safe_load(example) | {"datasets": {"d": ROOT / "configs" / "data" / "motors.csv"}}
    found = reportgen.run(spec, out=tmp_path, formats="json")["first"]
    assert (found.type, found.status) == (kind, "ok")


def test_help_gives_choices_and_defaults_and_knows_the_spelling_of_a_spec():
    assert re.search(r"alternative +`two-sided`, `greater` or `less`\.(?s:.*)Default: two-sided", help_text("T-Test"))
    assert help_text("datasets") == help_text("dataset")
    assert all(f"\n  {topic} " in help_text(None) for topic in ("theme", *OPTION_MODELS))


def test_the_page_of_options_is_current(cli):
    page = (ROOT / "docs" / "options.md").read_text("utf-8")
    printed = cli("help", "--markdown", PYTHONUTF8="1").stdout
    assert printed == page, "Run: reportgen help --markdown > docs/options.md"
