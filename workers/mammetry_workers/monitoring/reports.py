"""The service's PDFs and CSV. Their libraries are slow to import, so each is fetched when it is wanted."""

from mammetry.reports.trend_table import trend_csv
from mammetry_workers import jobs
from mammetry_workers.monitoring import review
from mammetry_workers.monitoring.history import Period, unit_history
from mammetry_workers.service import Service


def film_report(service: Service, job_id: str) -> bytes:
    """A scored film's PDF, with its verdict, sign-off and notes as they now stand."""
    from mammetry.reports.film_pdf import film_pdf

    reviewed = review.get(service, review.point_of(service, job_id))
    with jobs.open_file(service, job_id, "overlay.png") as overlay:
        return film_pdf(review.score_of(service, job_id), overlay=overlay.read(), review=reviewed)


def unit_report(service: Service, unit_id: int, period: Period) -> bytes:
    from mammetry.reports.unit_pdf import unit_pdf

    return unit_pdf(unit_history(service, unit_id, period))


def unit_table(service: Service, unit_id: int, period: Period) -> bytes:
    return trend_csv([unit_history(service, unit_id, period)])
