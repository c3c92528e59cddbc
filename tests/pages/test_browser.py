import io
import json
import re
import zipfile

from playwright.sync_api import expect

from mammetry import simulation
from mammetry.grading import read_readings
from mammetry_workers import deliveries
from tests.support.monitoring import Desk, day, flat_film, pdf_text
from tests.support.web import SPOTS, open_site, spotted_png
from tests.support.webhooks import Receiver

MARKUP = "<img src=x><b>&"  # a station name holds 16 characters


def choose(page, *films):
    files = [
        {"name": f"Doe Jane {n}.dcm", "mimeType": "application/dicom", "buffer": f}
        for n, f in enumerate(films)
    ]
    page.locator("input[type=file]").set_input_files(files)


def click_film(page, x, y):
    """Click a pixel of the film in the viewer, through the same transform that places the marks."""
    expect(page.locator(".viewer")).to_have_attribute("data-window", re.compile("low"))
    page.locator(".stage").scroll_into_view_if_needed()
    to_screen = "(g, [x, y]) => new DOMPoint(x, y).matrixTransform(g.getScreenCTM()).toJSON()"
    place = page.locator(".marks g").evaluate(to_screen, [x, y])
    page.mouse.click(place["x"], place["y"])


def download(page, control):
    with page.expect_download() as started:
        control.click()
    return started.value.path().read_bytes()


def go(page, name):
    with page.expect_navigation():
        page.get_by_role("navigation", name="Main").get_by_role("link", name=name).click()


def stays_text(page):
    expect(page.locator("main")).to_contain_text(MARKUP)
    assert page.locator("main b, main img[src=x]").count() == 0


def test_a_new_sites_whole_job(visit, tmp_path):
    layout = simulation.tormam(seed=3)
    reference = simulation.expose(layout, seed=1, dose=6)
    films = [
        simulation.expose(layout, seed=10 + n, dose=dose, angle=n).dicom(
            unit="Room 1", StationName=MARKUP, acquired_at=day(27 + n), patient="Doe^Jane"
        )
        for n, dose in enumerate([1, 1, 1, 0.7])
    ]
    with Receiver() as receiver:
        (tmp_path / "site.toml").write_text(receiver.toml(extra='events = ["alert"]'))
        with open_site(tmp_path / "site", config=tmp_path / "site.toml") as site, visit(site) as page:
            expect(page.get_by_role("heading", level=1)).to_have_text("No units yet")
            enrol(page, reference)
            set_baseline(page, films[:3])
            answer_an_alarm(page, films[3])
            grade_blind(page)
            deliveries.send_due(site.service)
    (alert,) = receiver.messages().values()
    assert (alert["data"]["kind"], alert["data"]["unit"]) == ("action", MARKUP)
    assert not any(b"Doe" in file.read_bytes() for file in (tmp_path / "site").glob("*.db*"))


def enrol(page, reference):
    page.get_by_role("link", name="Enrol your phantom").click()
    choose(page, reference.dicom())
    expect(page.get_by_role("status")).to_contain_text("groups are proposed")
    page.get_by_role("button", name="Fit").click()
    for kind, label in (("particles", "Particles"), ("filament", "Filaments"), ("disk", "Disks")):
        for name in "ABCDEF":
            page.get_by_label(f"{label} {name}").check()
            click_film(page, reference.group(kind, name).x, reference.group(kind, name).y)
    expect(page.locator(".placed")).to_have_count(18)
    page.get_by_label("Name of this phantom").fill("ours")
    page.get_by_role("button", name="Enrol").click()
    expect(page.get_by_role("status")).to_contain_text("ours is enrolled")


def set_baseline(page, films):
    go(page, "Upload")
    choose(page, *films)
    expect(page.get_by_role("status")).to_have_text("3 of 3 finished.")
    expect(page.locator("#uploads .status")).to_have_text(["No baseline"] * 3)
    stays_text(page)
    go(page, "Overview")
    page.get_by_role("link", name=MARKUP).click()
    page.get_by_role("link", name="Choose a baseline").click()
    stays_text(page)
    page.get_by_label("Reason for this baseline").fill("Commissioning")
    page.get_by_role("button", name="Set the baseline").click()
    expect(page.locator("main")).to_contain_text("Baseline of 3 films")


def answer_an_alarm(page, film):
    go(page, "Upload")
    choose(page, film)
    expect(page.locator("#uploads .status")).to_have_text("Action")
    go(page, "Overview")
    expect(page.get_by_role("heading", level=1)).to_have_text("1 of 1 unit needs attention")
    expect(page.locator(".urgent")).to_contain_text("exposure fell 30.0%")
    stays_text(page)

    page.get_by_role("link", name=MARKUP).click()
    chart = page.get_by_label("Chart of Quality index")
    chart.press("End")
    expect(chart).to_contain_text("Action")
    stays_text(page)
    chart.press("Enter")

    expect(page.locator(".marks text")).to_have_count(18)
    expect(page.get_by_role("img", name="Baseline: particles A")).to_be_attached()
    stays_text(page)
    page.get_by_text("Override a grade").click()
    page.get_by_label("Your grade").select_option("1")
    page.get_by_label("Reason").fill("Smeared")
    page.get_by_role("button", name="Record my grade").click()
    page.get_by_label("Corrective action").fill(f"Engineer called {MARKUP}")
    page.get_by_role("button", name="Sign off").click()
    expect(page.get_by_role("region", name="Verdict")).to_contain_text("Signed off by physicist")

    text = pdf_text(download(page, page.get_by_role("link", name="Download PDF")))
    for words in (
        "Action",
        f"Engineer called {MARKUP}",
        "Signed off by physicist",
        "graded 1 in place of the machine's",
    ):
        assert words in text
    assert "Doe" not in text


def grade_blind(page):
    go(page, "Grading")
    page.get_by_role("link", name="Film").first.click()
    for secret in ("visibility", '"grades":', "Room", "Quality index", "src=x", "src\\u003dx"):
        assert secret not in page.content()
    page.get_by_label("Particles A").focus()
    page.keyboard.type("3392")  # there is no grade 9
    page.get_by_role("button", name="Save my reading").click()
    archive = zipfile.ZipFile(io.BytesIO(download(page, page.get_by_role("link", name="Download everyone"))))
    readings = read_readings(archive.read("readings.csv"))
    assert [(each.group, each.grade, each.reader) for each in readings] == [
        (group, grade, "physicist") for group, grade in zip("ABC", (3, 3, 2), strict=True)
    ]
    assert json.loads(archive.read(f"results/{readings[0].film}.json"))["film"] == readings[0].film


def test_search_by_click(visit, site):
    with visit(site) as page:
        go(page, "Search")
        choose(page, spotted_png())
        expect(page.get_by_role("status")).to_contain_text("pixel size")
        page.get_by_label("Pixel size").fill("0.2")
        click_film(page, *SPOTS[0])
        expect(page.get_by_role("status")).to_contain_text("best first")
        assert Desk(site).get("/v1/jobs")["items"][0]["request"]["options"]["at"] == [list(SPOTS[0])]
        page.reload()
        expect(page.get_by_role("status")).to_contain_text("best first")
        best = [
            [int(cell) for cell in row.split()[1:3]]
            for row in page.locator("#matches tbody tr").all_inner_texts()[:3]
        ]
        for x, y in SPOTS[1:]:
            assert any(abs(x - found_x) <= 1 and abs(y - found_y) <= 1 for found_x, found_y in best)

        with page.expect_request(re.compile(r"analysis=match.*at=4[78]%2C4[78]$")):  # the middle of the film
            page.get_by_role("application").press("Enter")


def test_dropping_windowing_and_charts(visit, site):
    desk = Desk(site)
    jobs = desk.commission(range(26, 31))
    with visit(site) as page:
        go(page, "Upload")
        files = "() => { const d = new DataTransfer(); d.items.add(new File(['text'], 'a.txt')); return d }"
        page.dispatch_event(".drop", "drop", {"dataTransfer": page.evaluate_handle(files)})
        expect(page.locator("#uploads .status")).to_have_text("Rejected")
        go(page, "Jobs")
        expect(page.locator("main")).to_contain_text("This is not a DICOM")
        page.once("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Delete").first.click()
        expect(page.locator("tbody tr")).to_have_count(5)

        page.goto("/units/1")
        plot = page.get_by_label("Chart of SNR").locator(".u-over")
        plot.click(position={"x": plot.bounding_box()["width"] / 2, "y": 50})
        page.wait_for_url(f"/points/{desk.review(jobs[2])['point']}")

        viewer = page.locator(".viewer")
        expect(viewer).to_have_attribute("data-window", re.compile("low"))
        before = viewer.get_attribute("data-window")
        page.get_by_label("Width").press("End")
        expect(viewer).not_to_have_attribute("data-window", before)
        page.get_by_label("Overlay").press("Space")
        expect(page.locator(".marks")).to_be_hidden()

        desk.client.post(
            "/v1/jobs?phantom=flat", data=flat_film(20, DeviceSerialNumber=None, StationName=None)
        )
        page.goto("/jobs")
        page.get_by_role("link", name="No baseline").click()
        page.get_by_label("Name of a new unit").fill("Cassettes")
        page.get_by_role("button", name="Add it and assign").click()
        page.get_by_role("link", name="Cassettes").click()
        assert "Cassettes" in pdf_text(download(page, page.get_by_role("button", name="Download PDF")))

        page.get_by_role("button", name="Sign out").click()
        page.goto("/jobs")
        expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")
