"""The pages' guards and forms, which need no browser."""

import io
import re

import numpy as np
import pytest
from PIL import Image

from mammetry import read_film
from mammetry_workers.access import Role
from tests.support.monitoring import Desk, day, flat_film
from tests.support.web import spotted_png

PASSWORD = "a long enough password"


class Session:
    def __init__(self, site, role, query=""):
        site.add_user(str(role), PASSWORD, role)
        self.client = site.app.test_client()
        self.client.environ_base["HTTP_ACCEPT"] = "text/html"
        self.landing = self.post(f"/sign-in{query}", name=str(role), password=PASSWORD).location

    def post(self, path, **fields):
        token = re.search(r'name="csrf-token" content="(.+?)"', self.client.get("/sign-in").text)[1]
        return self.client.post(path, data={"csrf_token": token, **fields})


@pytest.mark.parametrize(
    ("wanted", "landing"),
    [
        ("/jobs%3Fstate=failed", "/jobs?state=failed"),
        ("//elsewhere.example", "/"),
        ("/%5Celsewhere.example", "/"),
    ],
)
def test_signing_in_returns_only_to_our_own_pages(site, wanted, landing):
    assert Session(site, Role.READ, f"?next={wanted}").landing == landing


def test_a_wrong_password_is_said_on_the_form(site):
    refused = Session(site, Role.READ).post("/sign-in", name="read", password="wrong")
    assert (refused.status_code, 'role="alert"' in refused.text) == (401, True)


def test_a_sender_lands_on_the_upload_page_and_learns_of_no_unit(site):
    Desk(site).send(flat_film(1))
    sender = Session(site, Role.SUBMIT)
    assert sender.landing == "/upload"
    assert "Room 1" not in sender.client.get("/upload").text


def test_a_form_without_its_token_changes_nothing(site):
    desk = Desk(site)
    job = desk.send(flat_film(1))
    assert Session(site, Role.PHYSICIST).client.post("/points/1/sign-off").status_code == 403
    assert desk.review(job)["signed_by"] is None


def test_a_reader_sees_every_record_and_no_form_that_changes_it(site):
    Desk(site).commission(range(2))
    reader = Session(site, Role.READ)
    for path in ("/", "/units/1", "/points/1", "/jobs", "/phantoms"):
        page = reader.client.get(path)
        assert page.status_code == 200
        assert re.findall(r'method="post" action="(.*?)"', page.text) == ["/sign-out"]


def test_a_film_that_is_no_phantom_is_never_shown_to_a_reader(site):
    job = Desk(site).send(spotted_png(), phantom="acr-dm", pixel_size=0.2)
    assert job["state"] == "rejected"
    reader = Session(site, Role.READ).client
    for source in (f"jobs/{job['id']}", f"films/{job['film']}"):
        for path in ("", "/0/0/0.png?low=0&high=255"):
            assert reader.get(f"/view/{source}{path}").status_code in (403, 409)
    overview = reader.get("/").text
    assert "1 film</a>" in overview
    assert not any(name in overview for name in (job["id"], job["film"]))
    assert "/view/" not in reader.get("/jobs").text


def test_a_tile_is_the_film_through_the_window_and_goes_with_the_film(site):
    desk, film = Desk(site), flat_film(1)
    job, pixels = desk.send(film), read_film(film).pixels.astype(int)
    low = int(np.median(pixels)) - 100
    path = f"/view/films/{job['film']}/1/1/0.png?low={low}&high={low + 255}"
    tile = np.asarray(Image.open(io.BytesIO(desk.get(path))))
    np.testing.assert_array_equal(tile, np.clip(pixels[:512, 512:] - low, 0, 255))
    desk.call("GET", path.replace("/1/1/0", "/1/9/0"), status=422)
    desk.call("DELETE", f"/v1/films/{job['film']}", status=204)
    desk.call("GET", path, status=404)


def test_the_unit_forms(site):
    desk = Desk(site)
    desk.send(flat_film(1))
    physicist = Session(site, Role.PHYSICIST)
    physicist.post(
        "/series/1/limits", action_one_in="500", mas="7.5", snr="", overdue_after_days="", reason="Ours"
    )
    limits = desk.get("/v1/series/1")["limits"][-1]["limits"]
    assert (limits["action_one_in"], limits["tolerances"], limits["overdue_after_days"]) == (
        500,
        {"mas": 7.5},
        None,
    )

    refused = physicist.post("/series/1/baseline", reason="None ticked")
    assert (refused.status_code, refused.mimetype) == (422, "text/html")
    assert "at least one film" in refused.text

    physicist.post("/units/1/notes", text="New tube", event_at=f"{day(1):%Y-%m-%d}")
    physicist.post("/units/1", name="East wing", retired="true")
    physicist.post("/series/1/sign-off", until=day(1).isoformat())
    unit = desk.get("/v1/units/1")
    assert (unit["name"], unit["retired"], unit["notes"][0]["text"]) == ("East wing", True, "New tube")
    assert desk.series()[0]["unsigned"] == 0
    assert "East wing" in physicist.client.get("/").text


def test_the_overview_signs_off_only_the_sound_films_that_it_showed(site):
    desk = Desk(site)
    desk.commission(range(27, 30))
    desk.send(flat_film(30, unit="No baseline"))
    physicist = Session(site, Role.PHYSICIST)
    shown = dict(re.findall(r'type="hidden" name="(\d+)" value="(.+?)"', physicist.client.get("/").text))
    desk.send(flat_film(30))
    physicist.post("/sign-off", **shown)
    assert [each["unsigned"] for each in desk.series()] == [1, 1]
