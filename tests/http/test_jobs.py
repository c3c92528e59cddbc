import io
import json

import pytest
import structlog

import mammetry
from mammetry.search import MatchOptions
from mammetry_workers import jobs
from mammetry_workers.access import Role
from tests.support.web import SPOTS, spotted_png

SEARCH = "analysis=match&at=30,40&pixel_size=0.2&whole_film=true"


@pytest.fixture
def client(site):
    return site.client()


@pytest.fixture
def searched(site, client):
    """The URL of a finished search."""
    url = client.post(f"/v1/jobs?{SEARCH}", data=spotted_png()).location
    site.drain()
    return url


@pytest.mark.parametrize(
    "content_type",
    [None, "application/dicom", "application/x-www-form-urlencoded", "application/json", "text/plain"],
)
def test_a_raw_body_of_any_type_is_the_same_film_as_a_form_file(client, content_type):
    film = spotted_png()
    raw = client.post("/v1/jobs", data=film, content_type=content_type)
    assert (raw.status_code, raw.json["state"]) == (202, "queued")
    assert raw.location == f"/v1/jobs/{raw.json['id']}"
    assert (
        client.post("/v1/jobs", data={"anything": (io.BytesIO(film), "a.png")}).json["id"] == raw.json["id"]
    )
    assert client.get(f"{raw.location}/film").data == film


def test_a_search_gives_the_librarys_result_and_files(site, client, searched):
    job = client.get(f"{searched}?wait=5").json
    assert (job["state"], job["progress"]) == ("succeeded", 1)
    result = client.get(f"{searched}/result").json
    expected = mammetry.match(spotted_png(), [(30, 40)], pixel_size=0.2, whole_film=True)
    assert result == {"film": job["film"], **expected.to_dict()}
    assert set(SPOTS[1:]) <= {(found["x"], found["y"]) for found in result["matches"][:3]}

    reader = site.client(Role.READ)
    picture = reader.get(f"{searched}/files/similarity.png")
    assert (picture.mimetype, picture.data[:4]) == ("image/png", b"\x89PNG")
    assert "attachment" in reader.get(f"{searched}/files/matches.csv").headers["Content-Disposition"]
    for name in ("film.png", "overlay.png"):
        assert reader.get(f"{searched}/files/{name}").status_code == 403
        assert client.get(f"{searched}/files/{name}").status_code == 200
    for name in ("nothing.png", "..", "..%2F..%2Fmammetry.db"):
        assert client.get(f"{searched}/files/{name}").status_code == 404


def test_every_search_option_arrives_by_its_own_name(client):
    text = {
        "at": ["30,40", "70,25"],
        "region": "1,2,30,40",
        "pixel_size": "0.2",
        "method": "partial",
        "fraction": "0.5",
        "solver": "network-simplex",
        "rotations": "false",
        "scales": "0,1.4",
        "polarity": "dark",
        "filter": "N",
        "whole_film": "true",
        "top": "7",
        "separation": "2",
    }
    job = client.post("/v1/jobs", query_string=text, data=spotted_png()).json
    assert job["request"]["options"] == MatchOptions.parse(text).to_dict()
    documented = client.get("/openapi.json").json["paths"]["/v1/jobs"]["post"]["parameters"]
    assert {*MatchOptions.model_fields, *jobs.ScoreRequest.model_fields} <= {p["name"] for p in documented}


def test_other_films_are_searched_by_id(site, client):
    other = client.post("/v1/films", data=spotted_png(1)).json["id"]
    url = client.post(f"/v1/jobs?{SEARCH}&in={other}", data=spotted_png()).location
    site.drain()
    expected = mammetry.match(
        spotted_png(), [(30, 40)], target=spotted_png(1), pixel_size=0.2, whole_film=True
    )
    assert client.get(f"{url}/result").json == {"film": other, **expected.to_dict()}


@pytest.mark.parametrize(
    ("query", "status", "named"),
    [
        ("analysis=guess", 422, "analysis"),
        ("analysis=match", 422, "X,Y"),
        ("at=1", 422, "X,Y"),
        ("analysis=score&at=1,1", 422, "no option at"),
        ("at=1,1&phantom=flat", 422, "no option phantom"),
        ("pixelsize=0.1", 422, "pixelsize: There is no such parameter"),
        ("pixel_size=nan", 422, "pixel_size"),
        ("pixel_size=0", 422, "pixel_size"),
        ("pixel_size=0.1&pixel_size=0.2", 422, "pixel_size is given more than once"),
        ("webhook=http://127.0.0.1/", 422, "webhook"),
        ("at=1,1&in=/tmp/film.dcm", 404, "no such film"),
        ("film=abc", 422, "not both"),
    ],
)
def test_wrong_options_are_refused_by_name_and_make_no_job(client, query, status, named):
    response = client.post(f"/v1/jobs?{query}", data=spotted_png())
    assert (response.status_code, response.mimetype) == (status, "application/problem+json")
    assert response.json["status"] == status
    assert named in response.json["detail"]
    assert client.get("/v1/jobs").json == {"items": [], "next": None}


def test_a_batch_goes_on_past_a_bad_film(site, client):
    films = [spotted_png(1), b"not an image", b"", spotted_png(2)[:200], spotted_png(3)]
    form = {"films": [(io.BytesIO(film), "film") for film in films]}
    sent = client.post(f"/v1/batches?{SEARCH}", data=form).json["items"]
    site.drain()
    results = [client.get(f"/v1/jobs/{job['id']}/result").json for job in sent]
    outcomes = [result.get("error", {}).get("code", result["status"]) for result in results]
    assert outcomes == ["matched", "not_an_image", "empty", "damaged", "matched"]


def test_lists_are_paged_newest_first_and_filtered(client):
    sent = [client.post("/v1/jobs", data=bytes([n])).json["id"] for n in range(5)]
    client.post(f"/v1/jobs/{sent[1]}/cancel")
    seen, query = [], {"limit": 2}
    while True:
        page = client.get("/v1/jobs", query_string=query).json
        seen += [job["id"] for job in page["items"]]
        if page["next"] is None:
            break
        query["cursor"] = page["next"]
    assert seen == sent[::-1]
    assert [job["id"] for job in client.get("/v1/jobs?state=cancelled").json["items"]] == [sent[1]]
    assert len(client.get("/v1/jobs?since=2000-01-01&analysis=score").json["items"]) == 5
    assert client.get("/v1/jobs?until=2000-01-01").json["items"] == []


def test_cancel_retry_reanalyse_and_delete_are_done_and_audited(site, client):
    url = client.post(f"/v1/jobs?{SEARCH}", data=spotted_png()).location
    assert client.get(f"{url}/result").status_code == 409
    assert client.post(f"{url}/cancel").json["state"] == "cancelled"
    assert client.post(f"{url}/retry").json["state"] == "queued"
    site.drain()
    assert client.post(f"{url}/cancel").status_code == 409
    first = client.get(f"{url}/result").json

    again = client.post(f"{url}/reanalyse?{SEARCH}&top=1").location
    site.drain()
    assert len(client.get(f"{again}/result").json["matches"]) == 1
    assert client.get(f"{url}/result").json == first

    assert client.delete(url).status_code == 204
    assert client.get(url).status_code == 404
    assert client.get(f"/v1/films/{first['film']}").status_code == 200
    client.delete(again)
    assert client.get(f"/v1/films/{first['film']}").status_code == 404

    log = client.get("/v1/audit", query_string={"subject": url.rpartition("/")[2]}).json["items"]
    assert [entry["action"] for entry in log][::-1] == [
        "job.send", "job.cancel", "job.retry", "result.read", "job.reanalyse", "result.read", "job.delete",
    ]  # fmt: skip
    assert {(entry["actor"], entry["address"]) for entry in log} == {("token:admin", "127.0.0.1")}
    assert len(client.get("/v1/audit?action=film.read").json["items"]) == 1


def test_purging_a_film_takes_its_jobs(client, searched):
    assert client.delete(f"/v1/films/{client.get(searched).json['film']}").status_code == 204
    assert client.get("/v1/jobs").json["items"] == []


def test_the_audit_log_is_paged(client):
    for n in range(3):
        client.post("/v1/jobs", data=bytes([n]))
    whole = client.get("/v1/audit?action=job.send").json
    first = client.get("/v1/audit?action=job.send&limit=2").json
    rest = client.get(f"/v1/audit?action=job.send&limit=2&cursor={first['next']}").json
    assert (first["items"] + rest["items"], rest["next"]) == (whole["items"], None)


def test_an_uploads_name_is_kept_nowhere(site, client):
    with structlog.testing.capture_logs() as logs:
        sent = client.post(f"/v1/jobs?{SEARCH}", data={"film": (io.BytesIO(spotted_png()), "PLANTED.png")})
        client.get("/v1/jobs/PLANTED.png")
        site.drain()
    said = [
        client.get(url).text for url in (sent.location, f"{sent.location}/result", "/v1/audit", "/metrics")
    ]
    assert logs
    assert "PLANTED" not in json.dumps([said, logs], default=str)
    files = [file for file in site.service.settings.data.rglob("*") if file.is_file()]
    assert not [file for file in files if b"PLANTED" in file.read_bytes() or "PLANTED" in str(file)]
