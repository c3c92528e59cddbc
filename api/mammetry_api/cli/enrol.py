"""``mammetry enrol``."""

from pathlib import Path

import click

from mammetry_api.cli._films import find_films
from mammetry_api.cli._out import OUT_FOLDER, write_files
from mammetry_api.cli._service import print_table

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("paths", metavar="FILM...", nargs=-1, required=True)
@click.option(
    "--kind",
    type=click.Choice(["tormam", "acr-small"], case_sensitive=False),
    default="tormam",
    help="The phantom.",
)
@click.option(
    "--regions",
    metavar="CSV",
    type=_FILE,
    help="A rough click on each group in the first film: kind,group,x,y. Without it, a TOR(MAM)'s groups "
    "are found and ranked.",
)
@click.option(
    "--out",
    metavar="DIR",
    required=True,
    type=OUT_FOLDER,
    help="The folder for the phantom, a picture of it and its regions.",
)
@click.option("--name", help="What results call the phantom.  [default: the folder's name]")
@click.option("--pixel-size", metavar="MM", type=float, help="The side of a pixel, over any header's.")
@click.option("--rules", metavar="TOML", type=_FILE, help="A site's own pass marks for an acr-small.")
def command(
    paths: tuple[str, ...],
    kind: str,
    regions: Path | None,
    out: Path,
    name: str | None,
    pixel_size: float | None,
    rules: Path | None,
) -> None:
    """Enrol your own copy of a phantom from films of it.

    One film will do. Three or more, with the phantom moved a little between them, place fainter details.
    Check enrolment.png; to correct it, edit regions.csv and enrol again with --regions. A phantom that is
    already in the folder is kept beside the new one, as phantom-ID.json.

    \b
    Example:
      mammetry enrol a.dcm b.dcm c.dcm --kind tormam --out my-phantom
    """
    from mammetry import read_film
    from mammetry.enrolment import enrol
    from mammetry.reports.enrolment import enrolment_files

    films = find_films(paths, skip=out)
    click.echo(f"Enrolling from {len(films)} film{'s' * (len(films) != 1)}...", err=True)
    name = name or out.resolve().name or kind
    phantom = enrol(films, regions, kind=kind, name=name, pixel_size=pixel_size, rules=rules)
    files = enrolment_files(read_film(films[0]), phantom)
    phantom.save(out)
    if regions and regions.resolve() == (out / "regions.csv").resolve():
        del files["regions.csv"]  # it is the user's own
    write_files(out, files)

    rows = []
    for group in phantom.groups:
        x, y = phantom.first_pose.to_film((group.x, group.y))
        seen = [detail.visibility for detail in group.details]
        found = (len(seen), f"{sum(seen) / len(seen):.1f}" if seen else "") if kind == "tormam" else ()
        rows.append((group.kind, group.name, f"{x:.0f}", f"{y:.0f}", *found))
    print_table(("Kind", "Group", "x", "y", "Details", "Visibility")[: len(rows[0])], rows)
    click.echo("\n".join(["", *phantom.notes]))
    click.echo(
        f"Enrolled {phantom.name} ({phantom.id}). Check {click.format_filename(out / 'enrolment.png')}"
    )
