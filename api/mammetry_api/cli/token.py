"""``mammetry token``: the tokens that programs call the API with."""

from pathlib import Path

import click

from mammetry_api.cli._service import ROLES, data_option, opened, operator, print_table


@click.group()
def command() -> None:
    """Manage the tokens that programs call the API with.

    Run it where the service runs, with the same settings.
    """


@command.command()
@click.argument("name")
@click.option("--role", type=ROLES, required=True, help="What the token's holder may do.")
@click.option("--days", type=click.IntRange(1, 3650), help="Let the token expire after this many days.")
@data_option
def create(name: str, role: str, days: int | None, data: Path | None) -> None:
    """Make a token and print it. Only its hash is kept."""
    from mammetry_workers.access import Role, tokens

    with opened(data) as service:
        click.echo(tokens.create(service, name, Role(role), by=operator(), days=days))
    click.echo("Keep this token safe. It cannot be shown again.", err=True)


@command.command()
@click.argument("name")
@data_option
def revoke(name: str, data: Path | None) -> None:
    """Revoke a token, with effect at once."""
    from mammetry_workers.access import tokens

    with opened(data) as service:
        tokens.revoke(service, name, by=operator())
    click.echo(f"Revoked {name}.")


@command.command("list")
@data_option
def list_tokens(data: Path | None) -> None:
    """List the tokens, without their secrets."""
    from mammetry_workers.access import tokens

    with opened(data) as service:
        rows = [(t.name, t.role, t.state, t.created_at, t.expires_at) for t in tokens.listing(service)]
    print_table(["Name", "Role", "State", "Made", "Expires"], rows)
