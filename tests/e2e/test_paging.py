"""From the stream to the pager, through the shipped rules and routes and a real Prometheus and Alertmanager."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml

from harness import ROOT, Server, free_address, wait_for

SHIPPED = ROOT / "deploy/prometheus"


class Alertmanager(Server):
    """The shipped config with short delays, and a webhook as its pager."""

    def __init__(self, folder, webhook):
        config = yaml.safe_load((SHIPPED / "alertmanager.yml").read_text())
        config["route"].update(group_wait="0s", group_interval="1s")
        next(r for r in config["receivers"] if r["name"] == "pager")["webhook_configs"] = [{"url": webhook}]
        (folder / "alertmanager.yml").write_text(yaml.safe_dump(config))
        address = free_address()
        super().__init__(["prometheus-alertmanager", f"--config.file={folder}/alertmanager.yml",
                          f"--storage.path={folder}/data", f"--web.listen-address={address}",
                          "--cluster.listen-address="], address)


@pytest.fixture
def pager():
    """A webhook's URL, and the list of the alerts that it has received."""
    alerts = []

    class Webhook(BaseHTTPRequestHandler):
        def do_POST(self):
            alerts.extend(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["alerts"])
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Webhook) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", alerts
        server.shutdown()


def examples(model, positives, found_in_ten):
    for i in range(positives):
        yield {"model": model, "score": 0.8 if i % 10 < found_in_ten else 0.3, "actual": 1}
        yield {"model": model, "score": 0.1, "actual": 0}


def test_a_drop_pages_once_and_resolves_while_a_healthy_model_stays_quiet(serve, prometheus, launcher, pager):
    url, pages = pager
    daemon = serve()
    alertmanager = launcher(Alertmanager, url)
    server = prometheus([daemon.address], rule_files=[SHIPPED / "recalld.rules.yml"], alertmanager=alertmanager.address)

    def send(positives, found_in_ten):
        daemon.post([*examples("failing", positives, found_in_ten), *examples("healthy", positives, 9)])

    send(10_000, 9)
    wait_for(lambda: len(server.query("classifier_recall_baseline")) == 2)
    # An alert that fires before Prometheus has found its Alertmanager is not sent again for a minute.
    wait_for(lambda: json.loads(server.get("/api/v1/alertmanagers"))["data"]["activeAlertmanagers"])
    assert not pages

    send(600, 6)
    page = wait_for(lambda: pages)[0]
    assert page["labels"] == {
        "alertname": "ClassifierRecallDrop", "severity": "critical", "job": "recalld", "model": "failing", "class": "1"}
    text = page["annotations"]["description"]
    told = re.fullmatch(r"Recall of class 1 fell from (\S+) to (\S+) since \d{4}-\d\d-\d\d \S+ UTC\.", text)
    assert told, text
    assert float(told[1]) == pytest.approx(0.9, abs=0.03)
    assert float(told[2]) == pytest.approx(0.6, abs=0.05)

    send(2_000, 9)
    wait_for(lambda: pages[-1]["status"] == "resolved")
    assert [(p["labels"]["model"], p["status"]) for p in pages] == [("failing", "firing"), ("failing", "resolved")]
    assert not server.query('count_over_time(ALERTS{model="healthy"}[5m])')
