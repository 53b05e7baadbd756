"""Behind a real nginx with TLS, set up from deploy/nginx.conf."""

import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.support.build import flow, put, review
from tests.support.postgres import free_port
from tests.support.seed import PASSWORD
from tests.support.server import eventually
from tests.support.shared import REPOSITORY
from tests.support.visitor import Visitor

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
_TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@pytest.fixture(scope="module")
def public_port():
    return free_port()


@pytest.fixture(scope="module")
def server(start_module_server, public_port):
    return start_module_server(AGENTRUN_PUBLIC_URL=f"https://localhost:{public_port}")


@contextmanager
def nginx(folder, server, port, without):
    """`without` matches the lines to leave out."""
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    files = ["-keyout", "localhost.key", "-out", "localhost.crt"]
    subprocess.run(["openssl", *request.split(), *files], cwd=folder, check=True)
    site = (REPOSITORY / "deploy/nginx.conf").read_text()
    site = site.replace("flows.example.com", "localhost").replace("/etc/ssl", str(folder))
    site = site.replace("443", f"127.0.0.1:{port}").replace(":8000;", f":{server.port};")
    site = "\n".join(line for line in site.splitlines() if not re.search(without, line))
    paths = "".join(f"{name}_temp_path {folder};" for name in _TEMPORARY)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; error_log stderr; events {{}}\n"
        f"http {{ access_log off; {paths}\n{site}\n}}"
    )
    process = subprocess.Popen([NGINX, "-e", "stderr", "-c", folder / "nginx.conf"])
    try:
        eventually(lambda: is_listening(port))
        yield SimpleNamespace(url=f"https://localhost:{port}")
    finally:
        process.kill()
        process.wait()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.skipif(not NGINX, reason="nginx is not installed")
@pytest.mark.parametrize(
    "setup", ["as given", "with no headers passed on", "at another port than the setting's"]
)
def test_signing_in_running_and_reviewing(server, public_port, tmp_path, open_page, setup):
    polls = "no headers" in setup
    port = free_port() if "another port" in setup else public_port
    api = server.api()
    slug = api.publish(flow(review("ask"), put("after", 1)))
    with nginx(tmp_path, server, port, "proxy_set_header" if polls else "^#") as proxy:
        page = open_page(proxy, None, f"/workflows/{slug}/run/", ignore_https_errors=True)
        page.get_by_label("User name").fill("builder")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("button", name="Start the run").click()
        expect(step(page, "ask")).to_have_attribute("data-status", "waiting")
        expect(page.get_by_text("a proxy may be blocking WebSockets")).to_be_visible(visible=polls)

        [run] = api.all(f"/runs?workflow={slug}")
        other = page.context.new_page()
        other.goto(f"/inbox/{api.open_reviews(run)[0]['id']}/")
        other.get_by_role("button", name=re.compile("^Approve")).first.click()
        page.bring_to_front()
        expect(step(page, "after")).to_have_attribute("data-status", "ok")
        assert all(cookie["secure"] for cookie in page.context.cookies())
        assert "max-age" in page.reload().headers["strict-transport-security"]


def step(page, label):
    return page.get_by_role("group", name=label, exact=True)


def test_a_request_without_tls_is_sent_to_the_public_address(server, public_port):
    headers = {"X-Forwarded-Proto": "http"}
    reply = Visitor(server).get("/inbox/", headers=headers, follow_redirects=False)
    assert reply.headers["Location"] == f"https://localhost:{public_port}/inbox/"
