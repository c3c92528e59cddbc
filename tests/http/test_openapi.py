import os

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from mammetry import simulation
from tests.support.servers import require
from tests.support.web import Site, spotted_png

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "8"))


@schemathesis.serializer("multipart/related")
def as_one_part(context, value):
    content = getattr(value, "data", value)
    content = content if isinstance(content, bytes) else repr(content).encode()
    return b"--edge\r\nContent-Type: application/dicom\r\n\r\n" + content + b"\r\n--edge--\r\n"


def test_the_document_is_valid_and_has_every_route_of_the_api(site):
    document = site.client(None).get("/openapi.json").json
    schemathesis.openapi.from_dict(document).validate()
    documented = {(path, method) for path, item in document["paths"].items() for method in item}
    routed = {
        (rule.rule.replace("<", "{").replace(">", "}"), method.lower())
        for rule in site.app.url_map.iter_rules()
        if rule.rule.startswith(("/v1/", "/dicomweb/"))
        for method in rule.methods - {"HEAD", "OPTIONS"}
    }
    assert routed <= documented


def test_schemathesis_finds_no_server_error_and_no_undocumented_answer(any_service, subtests):
    site = Site(any_service)
    client = site.client()
    searched = client.post("/v1/jobs?at=30,40&pixel_size=0.2&whole_film=1", data=spotted_png()).json
    block = simulation.expose(simulation.flat_block(), pixel_size=0.2).dicom(unit="Room 1")
    scored = client.post("/v1/jobs?phantom=flat", data=block).json
    site.drain()
    waiting = client.post("/v1/jobs", data=b"waits").json
    [series] = client.get("/v1/series").json["items"]
    real_ids = {
        "jobs": [searched["id"], scored["id"], waiting["id"]],
        "films": [searched["film"]],
        "series": [series["id"]],
        "units": [unit["id"] for unit in client.get("/v1/units").json["items"]],
    }
    statuses = set()
    with site.listening() as url:
        schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json)
        operations = [found.ok() for found in schema.get_all_operations()]
        for operation in sorted(operations, key=lambda operation: operation.method.upper() == "DELETE"):
            known = real_ids.get(operation.path.strip("/").partition("/")[2].partition("/")[0], [])
            cases = st.one_of(*(operation.as_strategy(generation_mode=mode) for mode in GenerationMode))

            @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
            @given(cases, st.sampled_from([*known, None]))
            def call(case, real_id):
                if real_id and "id" in (case.path_parameters or {}):
                    case.path_parameters["id"] = real_id
                if isinstance(case.query, dict):
                    case.query.pop("wait", None)
                headers = {"Authorization": f"Bearer {site.token()}"}
                if case.media_type == "multipart/related":
                    headers["Content-Type"] = 'multipart/related; type="application/dicom"; boundary=edge'
                statuses.add(case.call_and_validate(base_url=url, headers=headers, checks=CHECKS).status_code)

            with subtests.test(operation.label):
                call()
    assert statuses >= {200, 202, 204, 404, 422}


def test_the_docs_page_works_with_nothing_from_outside(site):
    chromium = require("chromium", "apt-get install chromium")
    with site.listening() as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page()
        fetched, errors = [], []
        page.on("request", lambda request: fetched.append(request.url))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(f"{url}/docs")
        page.get_by_text("Send a film to be scored or searched.").click()
        page.get_by_text("The example pixels").first.wait_for()
        browser.close()
    assert not errors
    assert all(each.startswith((url, "data:")) for each in fetched)
