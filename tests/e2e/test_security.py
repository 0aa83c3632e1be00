"""Who may talk to the daemon. Every request goes to a daemon that the test started on loopback."""

import base64
import contextlib
import http.client
import subprocess

import pytest
import zmq
from zmq.utils.monitor import recv_monitor_message

from harness import ROOT, free_endpoint, free_port, json_lines, request

EXAMPLE = {"score": 0.9, "actual": 1}
BODY = json_lines([EXAMPLE])
TOKEN = "a-token-made-up-for-this-test"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


def post_status(daemon, headers):
    return daemon.request("POST", "/api/v1/events", BODY, headers).status


@pytest.fixture
def token_file(save):
    return str(save("token", TOKEN + "\n"))


@pytest.mark.parametrize("origin", ["https://other.example", "null"])
def test_a_foreign_page_can_neither_post_nor_read(daemon, origin):
    headers = {"Origin": origin}
    assert post_status(daemon, headers) == 403
    assert daemon.request("POST", "/-/reload", headers=headers).status == 403
    assert "Access-Control-Allow-Origin" not in daemon.request("GET", "/api/v1/models", headers=headers).headers
    assert daemon.metrics().total("recalld_events_total") == 0
    assert post_status(daemon, {"Origin": daemon.url}) == 200


def test_a_foreign_host_name_is_refused_unless_allowed(serve):
    daemon = serve("security: {allowed_hosts: [monitor.example]}")
    port = daemon.address.rpartition(":")[2]
    for name, expected in {"other.example": 403, "localhost.example": 403, "monitor.example": 200,
                           "localhost": 200}.items():
        headers = {"Host": f"{name}:{port}"}
        assert daemon.request("GET", "/api/v1/models", headers=headers).status == expected, name
        assert post_status(daemon, headers) == expected, name


def test_a_token_guards_all_but_metrics_and_the_probes(serve, token_file):
    daemon = serve({"security": {"token_file": token_file}})
    basic = {"Authorization": "Basic " + base64.b64encode(f"anyone:{TOKEN}".encode()).decode()}
    wrong = [{}, {"Authorization": "Bearer wrong"}, {"Authorization": f"Bearer {TOKEN[:-1]}"}]
    for route in [("POST", "/api/v1/events", BODY), ("POST", "/-/reload"), ("GET", "/api/v1/models"), ("GET", "/")]:
        statuses = [daemon.request(*route, headers=headers).status for headers in [*wrong, BEARER, basic]]
        assert statuses == [401, 401, 401, 200, 200], route
    assert daemon.request("GET", "/-/healthy").status == 200
    assert daemon.metrics().total("recalld_events_total") == 2
    daemon.stop()
    assert TOKEN[:-1] not in daemon.log


def test_metrics_can_need_the_token_too(serve, token_file):
    daemon = serve({"security": {"token_file": token_file, "metrics_auth": True}})
    assert daemon.request("GET", "/metrics").status == 401
    assert "recalld_build_info" in daemon.get("/metrics", BEARER)


def test_tls_serves_clients_that_speak_it(serve, tmp_path):
    certificate, key = tmp_path / "tls.crt", tmp_path / "tls.key"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes",
                    "-subj", "/CN=recalld", "-addext", "subjectAltName=IP:127.0.0.1", "-days", "1",
                    "-keyout", key, "-out", certificate], check=True, capture_output=True)
    daemon = serve({"security": {"tls_cert_file": str(certificate), "tls_key_file": str(key)}})
    with pytest.raises((OSError, http.client.HTTPException)):
        request(daemon.address, "GET", "/metrics")
    assert daemon.post([EXAMPLE])["accepted"] == 1


def test_curve_admits_listed_keys_only(serve, recalld, zmq_socket, tmp_path):
    def key(name):
        return (tmp_path / name).read_bytes().strip()

    def client(name):
        return zmq_socket(zmq.PUSH, curve_serverkey=key("server.pub"),
                          curve_publickey=key(f"{name}.pub"), curve_secretkey=key(f"{name}.key"))

    for name in ("server", "listed", "unlisted"):
        assert recalld("keygen", name, cwd=tmp_path).returncode == 0
    assert (tmp_path / "server.key").stat().st_mode & 0o077 == 0
    endpoint = free_endpoint()
    daemon = serve({"inputs": [{"zmq_pull": endpoint, "curve_secret_key_file": str(tmp_path / "server.key"),
                                "curve_client_keys_file": str(tmp_path / "listed.pub")}]})

    for name, verdict in {"unlisted": zmq.EVENT_HANDSHAKE_FAILED_AUTH, "listed": zmq.EVENT_HANDSHAKE_SUCCEEDED}.items():
        socket = client(name)
        with socket.get_monitor_socket(zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_SUCCEEDED) as monitor:
            socket.connect(endpoint)
            assert monitor.poll(20_000)
            assert recv_monitor_message(monitor)["event"] == verdict
            socket.disable_monitor()
        # A refused socket may have no queue left to take the message.
        with contextlib.suppress(zmq.Again):
            socket.send_json({**EXAMPLE, "model": name}, zmq.NOBLOCK if name == "unlisted" else 0)
    daemon.wait_for_events(1)
    assert [model["name"] for model in daemon.models()] == ["listed"]
    assert key("server.key").decode() not in daemon.log


def test_zeromq_is_not_bound_beyond_loopback_without_curve(serve):
    status, log = serve({"inputs": [{"zmq_pull": f"tcp://0.0.0.0:{free_port()}"}]}, start=False).fail_to_start()
    assert status == 2
    assert "curve" in log.lower()


def test_a_revoked_key_loses_its_link_and_comes_back_once_it_is_listed(serve, recalld, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "deploy/python")
    from recalld import Curve, Producer

    def list_keys(*names):
        (tmp_path / "clients").write_text("".join((tmp_path / f"{name}.pub").read_text() for name in names))

    def reload_with(*names):
        list_keys(*names)
        assert daemon.request("POST", "/-/reload").status == 200

    def send(name):
        producers[name].prediction(None, 0.9, actual=1)
        return daemon.metrics().figure("window_examples", model=name)

    for name in ("server", "kept", "revoked"):
        recalld("keygen", name, cwd=tmp_path)
    list_keys("kept", "revoked")
    endpoint = free_endpoint()
    daemon = serve({"defaults": {"windows": ["all"]},
                    "inputs": [{"zmq_pull": endpoint, "curve_secret_key_file": str(tmp_path / "server.key"),
                                "curve_client_keys_file": str(tmp_path / "clients")}]})
    with contextlib.ExitStack() as cleanup:
        producers = {name: cleanup.enter_context(Producer(
            endpoint, model=name, curve=Curve(tmp_path / "server.pub", tmp_path / f"{name}.key")))
            for name in ("kept", "revoked")}
        send("kept"), send("revoked")
        daemon.wait_for_events(2)

        reload_with("kept")
        daemon.wait_for_log("refused a client")
        send("revoked"), send("kept")
        assert daemon.wait_for_events(3).figure("window_examples", model="revoked") == 1

        reload_with("kept", "revoked")
        assert daemon.wait_for_events(4).figure("window_examples", model="revoked") == 2


BROWSER = {"User-Agent": "Mozilla/5.0"}


@pytest.mark.parametrize("listed, host, client, status", [
    (["recalld"], "other.example", {}, 403), (["recalld"], "recalld", BROWSER, 200),
    (["recalld"], "localhost", {}, 200),
    ([], "other.example", BROWSER, 403), ([], "other.example", {"Origin": "http://other.example"}, 403),
    ([], "recalld.example", {}, 200)])
def test_a_trusted_network_still_checks_the_host(serve, listed, host, client, status):
    daemon = serve({"security": {"trusted_network": True, "allowed_hosts": listed}}, start=False)
    daemon.args[daemon.args.index(daemon.address)] = daemon.address.replace("127.0.0.1", "0.0.0.0")
    daemon.start()
    headers = {"Host": host, **client}
    for path in ("/metrics", "/api/v1/models"):
        assert daemon.request("GET", path, headers=headers).status == status
    assert post_status(daemon, headers) == status
