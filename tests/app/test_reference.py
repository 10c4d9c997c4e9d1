import re

import typer

from tests.app import reference
from thinkpersona.app.cli import app


def test_the_reference_is_that_of_todays_commands():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "Run: make reference"


def test_the_manual_names_every_command_and_no_other():
    manual = reference.PAGE.with_name("commands.md").read_text(encoding="utf-8")
    table = manual.partition("| To | Use |")[2].partition("\n\n")[0]
    assert set(re.findall(r"`(\w+)`", table)) == set(typer.main.get_command(app).commands)
