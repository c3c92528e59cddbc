"""Which series a film joins, and what its verdict is there."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from mammetry_workers import jobs as job_store
from mammetry_workers.monitoring import hooks, standing
from tests.support.monitoring import day, flat_film

NO_IDENTITY = {"DeviceSerialNumber": None, "StationName": None}


def test_a_units_whole_story(any_desk):
    desk = any_desk
    jobs = [desk.send(flat_film(number)) for number in range(10)]
    assert {job["verdict"] for job in jobs} == {"no_baseline"}
    desk.set_baseline(jobs)
    assert {desk.get(f"/v1/jobs/{job['id']}")["verdict"] for job in jobs} == {"ok"}

    assert desk.send(flat_film(29))["verdict"] == "ok"
    low = desk.send(flat_film(30, dose=0.7))
    assert low["verdict"] == "action"
    assert {change["aspect"] for change in desk.review(low)["judgement"]["moved"]} == {"noise", "exposure"}
    (series,) = desk.series()
    assert (series["status"], series["films"], series["unsigned_flagged"]) == ("action", 12, 1)

    assert desk.call("POST", f"/v1/series/{series['id']}/sign-off") == {"signed": 11}
    signed = desk.call("POST", f"/v1/jobs/{low['id']}/sign-off", {"note": "Engineer called."})
    assert (signed["signed_by"], signed["notes"][0]["text"]) == ("token:admin", "Engineer called.")
    assert desk.series()[0]["unsigned"] == 0
    chart = desk.get(f"/v1/series/{series['id']}/charts?since={day(5).date()}")
    assert chart["verdicts"] == ["ok"] * 6 + ["action"]

    desk.call("DELETE", f"/v1/jobs/{low['id']}", status=204)
    assert (desk.series()[0]["status"], desk.series()[0]["films"]) == ("ok", 11)


def test_films_that_finish_together_make_one_series(any_desk):
    for number in range(6):
        any_desk.client.post("/v1/jobs?phantom=flat", data=flat_film(number))
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: any_desk.site.drain(), range(3)))
    assert [series["films"] for series in any_desk.series()] == [6]


@pytest.mark.parametrize(
    ("tags", "options", "series", "units"),
    [
        ({"mas": 120, "KVP": 31, "SoftwareVersions": "9"}, {}, 1, 1),
        ({"StationName": "RENAMED"}, {}, 1, 1),
        ({"DetectorID": "NEW"}, {}, 2, 1),
        ({}, {"protocol": "magnified"}, 2, 1),
        ({"DeviceSerialNumber": "another"}, {}, 2, 2),
    ],
)
def test_what_keeps_series_apart(desk, tags, options, series, units):
    desk.send(flat_film(1))
    desk.send(flat_film(2, **tags), **options)
    assert (len(desk.series()), len(desk.get("/v1/units")["items"])) == (series, units)


def test_a_new_detectors_series_takes_over_from_the_old(desk):
    desk.send(flat_film(1))
    desk.send(flat_film(30, DetectorID="NEW"))
    assert [(each["detector_id"] == "NEW", each["status"]) for each in desk.series()] == [
        (True, "no_baseline"),
        (False, "closed"),
    ]


def test_a_resend_or_a_reanalysis_adds_no_point(desk):
    first = desk.send(flat_film(1))
    coerced = desk.send(flat_film(1, SOPInstanceUID="1.2.3.4", patient="Renamed^ByPacs"))
    again = desk.call("POST", f"/v1/jobs/{first['id']}/reanalyse", status=202)
    desk.site.drain()
    assert len({first["id"], coerced["id"], again["id"]}) == 3
    assert desk.series()[0]["films"] == 1
    desk.set_baseline([first, coerced])
    assert desk.get(f"/v1/jobs/{again['id']}")["verdict"] == "ok"
    desk.call("DELETE", f"/v1/jobs/{first['id']}", status=204)
    assert desk.series()[0]["latest"]["job"] in (coerced["id"], again["id"])


def test_the_order_of_arrival_changes_no_verdict(desk):
    doses = {number: 0.98 ** (number - 10) for number in range(10, 15)}
    for unit, order in (("In order", sorted(doses)), ("Van", [14, 11, 13, 10, 12])):
        desk.commission(unit=unit)
        for number in order:
            desk.send(flat_film(number, doses[number], unit=unit))
    ordered, late = (desk.get(f"/v1/series/{each['id']}/charts") for each in desk.series())
    assert ordered["verdicts"] == late["verdicts"]
    assert ordered["charts"] == late["charts"]
    assert ordered["drifting"][-1]


@pytest.mark.parametrize("tags", [NO_IDENTITY, {"DeviceSerialNumber": "000000", "StationName": "Unknown"}])
def test_a_film_that_names_no_unit_waits_to_be_assigned(desk, tags):
    named, *_ = desk.commission(range(3))
    job = desk.send(flat_film(20, dose=0.7, **tags))
    assert job["verdict"] == "no_baseline"
    assert [film["job"] for film in desk.get("/v1/unassigned")["items"]] == [job["id"]]
    desk.call("POST", f"/v1/jobs/{job['id']}/sign-off", status=409)

    unit = {"unit": desk.series()[0]["unit"]["id"]}
    assert desk.call("PUT", f"/v1/jobs/{job['id']}/unit", unit)["judgement"]["verdict"] == "action"
    assert desk.get("/v1/unassigned")["items"] == []

    other = {"unit": desk.call("POST", "/v1/units", {"name": "Cassettes"})["id"]}
    assert desk.call("PUT", f"/v1/jobs/{job['id']}/unit", other)["judgement"]["verdict"] == "no_baseline"
    assert {each["unit"]["name"]: each["films"] for each in desk.series()} == {"Room 1": 3, "Cassettes": 1}
    desk.call("POST", f"/v1/jobs/{job['id']}/sign-off")
    for fixed in (job, named):
        desk.call("PUT", f"/v1/jobs/{fixed['id']}/unit", unit, status=409)


def test_a_sender_can_name_the_unit(desk):
    for number, name in enumerate(["Screen film", "SCREEN FILM"]):
        desk.send(flat_film(number, **NO_IDENTITY), unit=name)
    assert [(each["unit"]["name"], each["films"]) for each in desk.series()] == [("Screen film", 2)]


def test_a_lossy_film_stays_out_of_charts_and_baselines(desk):
    sound, lossy = desk.send(flat_film(1)), desk.send(flat_film(2, LossyImageCompression="01"))
    assert lossy["verdict"] == "repeat_exposure"
    assert len(desk.series()[0]["recent"]) == 1
    assert "compressed" in desk.set_baseline([sound, lossy], status=422)["detail"]


@pytest.mark.parametrize("stated", [day(4000), day(-40_000)])
def test_a_film_from_a_wrong_clock_is_charted_when_it_came(desk, stated):
    job = desk.send(flat_film(1, acquired_at=stated))
    assert day(30).isoformat() < desk.review(job)["observation"]["taken_at"] < day(32).isoformat()
    assert "clock" in desk.review(job)["notes"][0]["text"]


def test_a_baseline_takes_only_scored_films_of_its_own_series(desk):
    mine, other = desk.send(flat_film(1)), desk.send(flat_film(2, unit="Room 2"))
    desk.set_baseline([mine, other], status=422)
    desk.set_baseline([mine, desk.send(b"not a film")], status=422)
    desk.set_baseline([mine], reason=" ", status=422)
    desk.call("PUT", "/v1/series/999/baseline", {"jobs": [mine["id"]], "reason": "x"}, status=404)
    assert not any(each["has_baseline"] for each in desk.series())


def test_a_new_baseline_keeps_history_and_signed_verdicts(desk):
    desk.commission()
    signed, *rest = (desk.send(flat_film(number, dose=0.7)) for number in range(10, 14))
    desk.call("POST", f"/v1/jobs/{signed['id']}/sign-off")
    desk.set_baseline([signed, *rest], "Lower dose agreed")
    assert [desk.review(job)["judgement"]["verdict"] for job in (signed, *rest)] == [
        "action",
        "ok",
        "ok",
        "ok",
    ]
    assert "It was Action" in desk.review(rest[0])["notes"][0]["text"]
    series = desk.get(f"/v1/series/{desk.series()[0]['id']}")
    assert [each["reason"] for each in series["baselines"]] == ["Commissioning", "Lower dose agreed"]
    # A late film is held to the baseline of its own time.
    assert desk.send(flat_film(20, acquired_at=day(9) + timedelta(hours=1)))["verdict"] == "ok"


def test_signing_before_a_verdict_hides_no_alarm(desk):
    jobs = [desk.send(flat_film(number)) for number in range(3)]
    low = desk.send(flat_film(3, dose=0.7))
    desk.call("POST", f"/v1/jobs/{low['id']}/sign-off")
    desk.set_baseline(jobs)
    assert (desk.review(low)["judgement"]["verdict"], desk.review(low)["signed_by"]) == ("action", None)


def test_new_limits_leave_earlier_films_as_they_were(desk):
    desk.commission()
    before = desk.send(flat_film(10, mas=86))
    path = f"/v1/series/{desk.series()[0]['id']}"
    desk.call("PUT", f"{path}/limits", {"limits": {"tolerances": {"mas": 5}}, "reason": "Local rule"})
    after = desk.send(flat_film(11, mas=86))
    assert [desk.review(job)["judgement"]["verdict"] for job in (before, after)] == ["ok", "action"]
    (mas,) = (chart for chart in desk.get(f"{path}/charts")["charts"] if chart["name"] == "mas")
    assert [round(each["lines"]["upper_action"], 6) for each in mas["stretches"]] == [88, 84]
    assert [each["reason"] for each in desk.get(path)["limits"]] == ["The defaults.", "Local rule"]


def test_an_unsigned_alarm_outlasts_a_good_film(desk):
    desk.commission(range(3))
    desk.send(flat_film(29, dose=0.7))
    desk.send(flat_film(30))
    assert desk.series()[0]["status"] == "unsigned"


def test_a_test_is_overdue_until_its_unit_is_retired(desk):
    desk.send(flat_film(26))
    assert desk.series()[0]["status"] == "overdue"
    assert standing.all_series(desk.service, at=day(29) + timedelta(hours=23))[0].status == "no_baseline"
    desk.call("PATCH", f"/v1/units/{desk.series()[0]['unit']['id']}", {"retired": True})
    assert desk.series()[0]["status"] == "closed"


def test_retention_takes_the_film_and_leaves_the_point(desk):
    job = desk.send(flat_film(1))
    with desk.service.database.write() as tx:
        hooks.on_deleted(desk.service, tx, job_store.queries.load(tx, job["id"]), expired=True)
    (series,) = desk.series()
    assert (series["films"], series["latest"]["job"]) == (1, None)
    assert b"No picture is kept" in desk.get(f"/points/{series['latest']['point']}")


def test_service_events_come_from_people_and_from_headers(desk):
    desk.send(flat_film(1, SoftwareVersions="1"))
    desk.send(flat_film(5, SoftwareVersions="2"))
    (series,) = desk.series()
    desk.call(
        "POST",
        f"/v1/units/{series['unit']['id']}/notes",
        {"text": "New tube", "event_at": day(3).isoformat()},
    )
    events = desk.get(f"/v1/series/{series['id']}/charts")["events"]
    assert [event["text"] for event in events] == ["New tube", "Software changed to 2"]
