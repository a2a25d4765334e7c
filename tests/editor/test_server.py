"""Who is answered. Every request goes to the server that the test has started on loopback."""

import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest

from tests.editing import persons

EDIT = json.dumps({"edit": "chord", "time": 0, "text": "vi6", "revision": 0})


@pytest.fixture
def address(serve):
    return urlsplit(serve())


def send(address, path, body=None, **headers):
    connection = HTTPConnection(address.hostname, address.port)
    try:
        connection.request("POST" if body else "GET", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def test_it_listens_on_loopback_alone(address):
    sockets = psutil.Process().net_connections()
    assert {each.laddr.ip for each in sockets if each.laddr.port == address.port} == {"127.0.0.1"}


def test_requests_without_the_secret_are_refused(address, saved):
    for folder in ("/", "/wrong/", f"{address.path[:-2]}/", f"{address.path[:-1]}x/", "/%C3%A9/"):
        assert send(address, folder)[0] == 403
        assert send(address, f"{folder}api/edit", EDIT)[0] == 403
    assert persons(saved) == []


def test_other_origins_and_host_names_are_refused(address, saved):
    strangers = [
        {"Origin": "http://example.invalid"},
        {"Origin": f"http://127.0.0.1:{address.port + 1}"},
        {"Origin": "null"},
        {"Host": f"example.invalid:{address.port}"},
        {"Host": f"localhost:{address.port}", "Origin": f"http://localhost:{address.port}"},
    ]
    for headers in strangers:
        assert send(address, address.path, **headers)[0] == 403
        assert send(address, f"{address.path}api/edit", EDIT, **headers)[0] == 403
    assert persons(saved) == []
    send(address, f"{address.path}api/edit", EDIT, Origin=f"http://{address.netloc}")
    assert persons(saved) == ["m1 b1 C: vi6"]


def test_only_the_pages_own_files_are_served(address):
    assert send(address, f"{address.path}main.js")[0] == 200
    for name in ("song.rntxt", "../server.py", "..%2Fserver.py"):
        assert send(address, address.path + name)[0] == 404


def test_a_malformed_request_gets_a_message(address):
    asked = [("edit", "{"), ("edit", "[]"), ("details", '{"time": "x"}'), ("export", "{}")]
    for name, body in asked:
        assert "error" in json.loads(send(address, f"{address.path}api/{name}", body)[1])
