"""``mammetry user``: the people who sign in to the web app."""

import sys
from pathlib import Path

import click

from mammetry_api.cli._service import ROLES, data_option, opened, operator, print_table


@click.group()
def command() -> None:
    """Manage the people who sign in to the web app.

    Run it where the service runs, with the same settings. Passwords are asked for, or read from standard
    input if that is not a terminal.
    """


@command.command()
@click.argument("name")
@click.option("--role", type=ROLES, required=True, help="What the user may do.")
@data_option
def add(name: str, role: str, data: Path | None) -> None:
    """Add a user."""
    from mammetry_workers.access import Role, users

    with opened(data) as service:
        users.add(service, name, _new_password(), Role(role), by=operator())
    click.echo(f"Added {name} as {role}.")


@command.command()
@click.argument("name")
@data_option
def password(name: str, data: Path | None) -> None:
    """Set a new password, which signs the user out everywhere."""
    from mammetry_workers.access import users

    with opened(data) as service:
        users.set_password(service, name, _new_password(), by=operator())
    click.echo(f"Changed the password of {name}.")


@command.command()
@click.argument("name")
@click.argument("role", type=ROLES)
@data_option
def role(name: str, role: str, data: Path | None) -> None:
    """Change a user's role, with effect at once."""
    from mammetry_workers.access import Role, users

    with opened(data) as service:
        users.set_role(service, name, Role(role), by=operator())
    click.echo(f"{name} is now {role}.")


@command.command()
@click.argument("name")
@data_option
def remove(name: str, data: Path | None) -> None:
    """Remove a user. What they did stays in the audit log."""
    from mammetry_workers.access import users

    with opened(data) as service:
        users.remove(service, name, by=operator())
    click.echo(f"Removed {name}.")


@command.command("list")
@data_option
def list_users(data: Path | None) -> None:
    """List the users."""
    from mammetry_workers.access import users

    with opened(data) as service:
        print_table(
            ["Name", "Role", "Added"], [(u.name, u.role, u.created_at) for u in users.listing(service)]
        )


def _new_password() -> str:
    if sys.stdin.isatty():
        return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")
