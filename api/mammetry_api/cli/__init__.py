"""The ``mammetry`` command. Each subcommand is the ``command`` of the module of its name."""

from importlib import import_module
from typing import Any

import click

from mammetry import __version__
from mammetry.errors import FilmRejected, InvalidRequest, MammetryError
from mammetry_api.cli._start import start_quickly

EXIT_FAULT, EXIT_USAGE, EXIT_REJECTED = 1, 2, 3

COMMANDS = (
    "demo",
    "enrol",
    "score",
    "calibrate",
    "trend",
    "report",
    "match",
    "explain",
    "serve",
    "worker",
    "submit",
    "dicom",
    "user",
    "token",
    "doctor",
    "backup",
    "restore",
)


class _Commands(click.Group):
    """Imports a subcommand when it is asked for, and turns errors into a sentence and an exit status."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run as a program. A test's runner calls ``main``, and so leaves its own process as it is."""
        start_quickly()
        return super().__call__(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except FilmRejected as error:
            message, status = error.message, EXIT_REJECTED
        except InvalidRequest as error:
            message, status = error.message, EXIT_USAGE
        except MammetryError as error:
            message, status = error.message, EXIT_FAULT
        except BrokenPipeError:
            raise  # click ends quietly when the reader has gone
        except OSError as error:
            message, status = str(error), EXIT_FAULT
        click.echo(f"Error: {message}", err=True)
        raise click.exceptions.Exit(status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="mammetry")
def main() -> None:
    """Score mammography test phantoms, and search mammograms by example.

    A quality-control and research tool, not a diagnostic device.

    Exit status: 0 done, 1 our fault, 2 wrong usage, 3 some film was rejected.
    """
