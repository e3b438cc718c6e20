"""The command, the server's life, and who may talk to it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from syncd.web import process
from tests.rig.machines import read, wait_until, write


def test_the_command_returns_and_one_server_lives_on_until_it_is_stopped(site, serve):
    machine = site.machine
    assert site.url.startswith("http://127.0.0.1:")
    status, text, _ = site.request(f"/?token={site.token}")
    assert (status, "<title>syncd" in text) == (200, True)
    [line] = machine.run("ui", "--no-browser", "--json").stdout.splitlines()
    assert json.loads(line)["url"] == site.url

    assert "CLAUDECODE" in machine.run("ui", "--no-browser", env={"CLAUDECODE": "1"}, code=1).stderr

    assert machine.json("ui", "--stop") == {"stopped": True}
    assert process.running(machine.state) is None
    assert not process.doorway_path(machine.state).exists()
    assert process.stop(machine.state) is False
    assert serve(machine).request("/api/pulse", Authorization=f"Bearer {site.token}")[0] == 403


def test_it_says_to_set_up_first(machines):
    assert "syncd up" in machines("new").run("ui", "--no-browser", code=1).stderr


def test_only_the_page_itself_with_its_token_is_answered(site):
    proposal = site.add("Keep the pineapple", kind="rule", agent="claude")
    good = {"Authorization": f"Bearer {site.token}"}
    approval = json.dumps({"item": proposal["id"]})
    refused = [
        {},
        {"Authorization": "Bearer wröng"},
        {"Cookie": f"token={site.token}"},
        good | {"Host": f"rebound.example:{site.port}"},
        good | {"Origin": "https://other.example"},
        good | {"Origin": f"http://127.0.0.1:{site.port + 1}"},
        good | {"Origin": "null"},
    ]
    for headers in refused:
        for path, body in (("/api/inbox", None), ("/api/approve", approval), ("/", None)):
            status, text, _ = site.request(path, body, **headers)
            assert (status, "pineapple" in text, site.token in text) == (403, False, False), (path, headers)
    assert site.request("/%61pi/inbox")[0] in (403, 404)
    assert site.request(f"/api/approve?item={proposal['id']}", **good)[0] == 404
    assert site.request("/static/../server.py")[0] == 404
    assert site.memory(proposal)["status"] == "proposed"

    for path in (f"/?token={site.token}", "/", "/static/main.js", "/api/inbox", "/missing"):
        headers = site.request(path, **good)[2]
        assert "default-src 'none'; script-src 'self';" in headers["Content-Security-Policy"]
        assert (headers["Referrer-Policy"], headers["Cache-Control"]) == ("no-referrer", "no-store")
        assert "Set-Cookie" not in headers


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_the_token_is_in_no_command_line_and_only_in_private_files(site):
    machine = site.machine
    fake = write(machine.home / "browser", '#!/bin/sh\necho noise; echo "$@" > "$HOME/opened"\n')
    fake.chmod(0o700)
    pid = machine.json("ui", env={"BROWSER": str(fake)})["pid"]
    opened = wait_until(lambda: read(machine.home / "opened"), "the browser to be opened")
    assert opened.strip() == process.doorway_path(machine.state).as_uri()

    site.request(f"/?token={site.token}")
    token = site.token.encode()
    assert not any(token in Path(f"/proc/{pid}/{name}").read_bytes() for name in ("cmdline", "environ"))
    machine.kill()  # A running daemon renames temporary files in its folder.
    holders = [
        path for path in machine.home.parent.rglob("*") if path.is_file() and token in path.read_bytes()
    ]
    assert {path.name: path.stat().st_mode & 0o777 for path in holders} == {
        "ui.lock": 0o600,
        "ui.html": 0o600,
    }


def test_an_idle_server_ends_by_itself(machines):
    machine = machines("laptop")
    machine.state.create()
    script = (
        "import asyncio; from syncd.home import Home; from syncd.web.server import serve;"
        "asyncio.run(serve(Home.locate(), idle_seconds=0.2))"
    )
    subprocess.run([sys.executable, "-c", script], env=machine.env, check=True, timeout=60)
    assert "http://127.0.0.1:" in read(process.lock_path(machine.state))
    assert process.running(machine.state) is None


@pytest.mark.slow
def test_commands_that_race_share_one_server(machines, serve):
    machine = machines("laptop").up()
    racing = [machine.spawn("ui", "--no-browser", "--json", stdout=subprocess.PIPE) for _ in range(4)]
    urls = {json.loads(one.communicate(timeout=60)[0])["url"] for one in racing}
    assert urls == {serve(machine).url}
