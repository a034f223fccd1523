"""Gives JSON, SARIF and Markdown to their real validators and to GitHub's parser."""

import json
import re
from html import unescape
from pathlib import Path

import cmarkgfm
import jsonschema
from cmarkgfm.cmark import Options
from samples import MARKUP, REPOSITORY, Sample, expect

OWN_ELEMENTS = {"h2", "h3", "p", "strong", "code", "pre", "ul", "li"}


def validate(text: str, schema_file: Path) -> None:
    schema = json.loads(schema_file.read_text())
    validator = jsonschema.validators.validator_for(schema)
    validator.check_schema(schema)
    errors = validator(schema, format_checker=jsonschema.FormatChecker()).iter_errors(json.loads(text))
    messages = [f"{error.json_path}: {error.message}" for error in errors]
    expect(not messages, "\n".join(messages))


def check_json(sample: Sample) -> None:
    validate(sample.report("json"), REPOSITORY / "schema/report-1.schema.json")


def check_sarif(sample: Sample, schema_file: Path) -> None:
    validate(sample.report("sarif"), schema_file)


def check_markdown(sample: Sample) -> None:
    # "Unsafe" lets raw HTML through, where this is to see it.
    html = cmarkgfm.github_flavored_markdown_to_html(sample.report("markdown"), options=Options.CMARK_OPT_UNSAFE)
    foreign = set(re.findall(r"</?(\w+)", html)) - OWN_ELEMENTS
    expect(not foreign, f"the input became {foreign}")
    expect(MARKUP in unescape(html) or not sample.has_markup, "the markup is not shown as it was written")
    expect("@" not in re.sub(r"(?s)<code.*?</code>", "", html), "GitHub would mention someone")
