"""The shipped nginx.conf, in front of `tacomet web`."""

import json
import re
import socket
import time
from contextlib import closing
from http.client import HTTPConnection

import httpx
import pytest

from accounts.rates import RESETS_ASKED
from tacomet.tables.limits import FILE_BYTES
from tests.support.lab import eventually

pytestmark = [pytest.mark.any_database, pytest.mark.xdist_group("stack")]


@pytest.fixture
def browser(site):
    with httpx.Client(base_url=site.url, verify=site.tls(), trust_env=False, timeout=60) as client:
        yield client


def test_plain_http_leads_to_https(site, browser):
    reply = browser.get(f"http://127.0.0.1:{site.nginx.plain_port}/studies/?page=2")
    assert (reply.status_code, reply.headers["location"]) == (308, f"{site.url}/studies/?page=2")


def test_a_researcher_signs_in_and_sends_a_form(site, browser):
    page = browser.get(site.call("sign-in")["url"], follow_redirects=True)
    assert "max-age" in page.headers["strict-transport-security"]
    assert {cookie.secure for cookie in browser.cookies.jar} == {True}
    style = re.search(r'href="(/static/[^"]+\.css)', page.text)[1]
    assert browser.get(style).status_code == 200
    form = {"csrfmiddlewaretoken": browser.cookies["tacomet_csrf"]}
    assert browser.post("/sign-out/", data=form, headers={"Origin": site.url}).status_code == 302


def test_health_is_public_and_metrics_are_not(site, browser):
    eventually(lambda: set(browser.get("/readyz").json().values()) == {"ok"})
    headers = {"Authorization": f"Bearer {site.web.env['TACOMET_METRICS_TOKEN']}"}
    assert browser.get(f"{site.web.url}/metrics", headers=headers).status_code == 200
    for path in "/metrics", "/%6detrics":
        assert browser.get(path, headers=headers).status_code == 404


def test_a_visitor_cannot_claim_another_scheme_host_or_address(site, browser):
    claims = {"X-Forwarded-Proto": "http", "X-Forwarded-Ssl": "off", "Host": "elsewhere.example"}
    assert browser.get("/sign-in/", headers=claims).status_code == 200

    browser.get("/reset/")

    def ask_for_a_reset(n):
        form = {"csrfmiddlewaretoken": browser.cookies["tacomet_csrf"], "email": f"{n}@example.org"}
        headers = {"Origin": site.url, "X-Forwarded-For": f"10.0.0.{n}"}
        return browser.post("/reset/", data=form, headers=headers).status_code

    statuses = list(map(ask_for_a_reset, range(RESETS_ASKED.most + 1)))
    assert statuses == [302] * RESETS_ASKED.most + [429]


@pytest.mark.parametrize(("size", "status"), [(FILE_BYTES + 2**16, 100), (2 * FILE_BYTES, 413)])
def test_the_largest_upload_passes_and_a_larger_one_is_not_read(site, size, status):
    head = f"Host: 127.0.0.1\r\nContent-Length: {size}\r\nExpect: 100-continue"
    plain = socket.create_connection(("127.0.0.1", site.nginx.port), timeout=30)
    with site.tls().wrap_socket(plain, server_hostname="127.0.0.1") as connection:
        connection.sendall(f"POST /api/uploads HTTP/1.1\r\n{head}\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 %d" % status


def test_a_connection_outlives_a_pause_after_a_reply(site):
    with closing(HTTPConnection("127.0.0.1", site.web.port, timeout=30)) as connection:
        connection.request("GET", "/healthz", headers={"Content-Length": "1"})
        assert connection.getresponse().read()
        time.sleep(0.2)
        connection.send(b"?")
        connection.request("GET", "/healthz")
        assert connection.getresponse().status == 200


def test_no_address_reaches_its_logs_even_when_the_web_server_is_down(site, browser):
    site.web.kill()
    try:
        assert browser.get("/paid/hidden/hidden/?PROLIFIC_PID=hidden").status_code == 502
    finally:
        site.web.start()
    eventually(lambda: '"status":"502"' in site.nginx.access_log.read_text())
    logged = site.nginx.access_log.read_text()
    assert "hidden" not in logged + site.nginx.log.read_text()
    assert json.loads(logged.splitlines()[-1]).items() >= {("section", "/paid"), ("status", "502")}


def test_the_pages_start_without_the_broker(site, browser):
    site.redis.kill()
    site.web.stop()
    try:
        site.web.start()
        assert browser.get("/readyz").json()["broker"] == "down"
        assert browser.get("/sign-in/").status_code == 200
    finally:
        site.redis.start()


def test_doctor_finds_no_failure(site):
    site.desk.env["SSL_CERT_FILE"] = str(site.nginx.certificate)
    # An earlier test has killed Redis, and each web process keeps its last look for some seconds.
    for _ in range(3):
        findings = json.loads(site.run("doctor", "--json").stdout)["findings"]
        if not any("cannot use its" in each["text"] for each in findings):
            break
    levels = {(each["check"], each["level"]) for each in findings}
    assert ("storage", "ok") in levels
    assert [each for each in findings if each["level"] == "failure"] == []


def test_a_port_that_is_taken_is_named(site):
    assert "Choose another port" in site.run("web", "--port", site.web.port).stderr
    assert f"cannot listen on port {site.practice.port}" in site.run("practice").stderr


def test_every_part_listens_on_loopback_only(site):
    sockets = [c for part in site.parts for p in part.processes() for c in p.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
