import io

import pytest

from mammetry import simulation
from mammetry_workers.access import Role


@pytest.fixture(scope="module")
def shot():
    return simulation.expose(simulation.tormam(seed=3), seed=0)


def test_a_phantom_is_enrolled_listed_fetched_and_added_again(site, shot):
    client = site.client(Role.PHYSICIST)
    film = client.post("/v1/films", data=shot.dicom()).json["id"]
    as_saved = b"\xef\xbb\xbfMy phantom\r\n" + shot.regions_csv().replace(b",", b";")
    job = client.post(f"/v1/phantoms?name=qc&film={film}", data={"regions": (io.BytesIO(as_saved), "r.csv")})
    site.drain()
    assert client.get(job.location).json["state"] == "succeeded"

    content = client.get("/v1/phantoms/qc").data
    assert client.put("/v1/phantoms/qc", data=content).json["version"] == 1
    client.put("/v1/phantoms/spare", data={"file": (io.BytesIO(content), "phantom.json")})
    listed = site.client(Role.SUBMIT).get("/v1/phantoms").json["items"]
    assert [(each["name"], each["kind"]) for each in listed] == [("qc", "tormam"), ("spare", "tormam")]
    assert listed[0]["id"] == listed[1]["id"]
    assert len(client.get("/v1/phantoms/qc/versions").json["items"]) == 1


@pytest.mark.parametrize(
    ("method", "url", "files", "code"),
    [
        ("POST", "/v1/phantoms?name=qc", {"regions": b"kind,group,x,y"}, "no_films"),
        ("POST", "/v1/phantoms?name=qc", {"films": b"x", "regions": b"\xff\xfe"}, "invalid_table"),
        ("POST", "/v1/phantoms?name=qc", {"films": b"x", "regions": bytes(70_000)}, "too_large"),
        ("POST", "/v1/phantoms?name=../qc", {"films": b"x"}, "invalid_name"),
        ("PUT", "/v1/phantoms/qc", {"file": b"{}"}, "invalid_phantom"),
        ("GET", "/v1/phantoms/qc", {}, "unknown_phantom"),
        ("POST", "/v1/jobs?phantom=/tmp/phantom", {"film": b"x"}, "unknown_phantom"),
    ],
)
def test_a_bad_phantom_request_is_refused_with_its_cause(site, method, url, files, code):
    form = {field: (io.BytesIO(content), "file") for field, content in files.items()}
    response = site.client().open(url, method=method, data=form)
    assert response.json["code"] == code
    assert 400 <= response.status_code < 500
