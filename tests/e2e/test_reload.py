import signal

import pytest

from oracle import Truth
from streams import apart, binary

EXAMPLES = binary(500, model="fraud")


def config(windows=("all",), **fraud):
    return {"defaults": {"windows": list(windows)}, "models": {"fraud": {"classes": [0, 1], **fraud}}}


def reload(daemon, new_config):
    daemon.configure(new_config)
    return daemon.request("POST", "/-/reload")


@pytest.fixture
def daemon(serve):
    """Holds EXAMPLES."""
    daemon = serve(config())
    daemon.post(EXAMPLES)
    return daemon


def by_request(daemon):
    assert daemon.request("POST", "/-/reload").status == 200


def by_signal(daemon):
    daemon.process.send_signal(signal.SIGHUP)


def by_restart(daemon):
    daemon.restart()


@pytest.mark.parametrize("apply", [by_request, by_signal, by_restart])
def test_a_new_window_keeps_old_windows_and_waiting_predictions(daemon, apply):
    later = binary(200, seed=2, model="fraud")
    predictions, outcomes = apart(later)
    daemon.post(predictions)
    daemon.configure(config(["all", 100]))
    apply(daemon)
    daemon.wait_until(lambda page: page.figure("window_examples", window=100) is not None)
    daemon.post(outcomes)

    daemon.kill()
    daemon.start()
    metrics = daemon.metrics()
    Truth(EXAMPLES + later).check(metrics)
    Truth(later[-100:]).check(metrics, window=100)


def test_a_config_with_one_mistake_changes_nothing(daemon):
    reply = reload(daemon, config(["all", 100], wait="soon"))
    assert reply.status >= 400
    assert b"soon" in reply.body
    metrics = daemon.metrics()
    assert metrics.value("recalld_config_last_reload_successful") == 0
    assert metrics.figure("window_examples", window=100) is None
    Truth(EXAMPLES).check(metrics)

    assert reload(daemon, config()).status == 200
    assert daemon.metrics().value("recalld_config_last_reload_successful") == 1


@pytest.mark.parametrize("change", [{"positive": 0}, {"score_type": "logit"}], ids=["positive", "score_type"])
class TestAChangeThatWouldDiscardData:
    def test_is_refused_at_reload(self, daemon, change):
        reply = reload(daemon, config(["all", 100], **change))
        assert reply.status >= 400
        assert b"fraud" in reply.body and b"generation" in reply.body
        metrics = daemon.metrics()
        assert metrics.figure("window_examples", window=100) is None
        Truth(EXAMPLES).check(metrics)

    def test_is_refused_at_restart(self, daemon, change):
        daemon.stop()
        daemon.configure(config(**change))
        status, log = daemon.fail_to_start()
        assert status in (1, 2)
        assert "generation" in log
        daemon.configure(config())
        daemon.start()
        Truth(EXAMPLES).check(daemon.metrics())

    def test_is_applied_to_that_model_alone_with_a_new_generation(self, daemon, change):
        daemon.post(binary(50, model="spam"))
        assert reload(daemon, config(generation=2, **change)).status == 200
        daemon.post(EXAMPLES[:10])
        metrics = daemon.metrics()
        assert metrics.figure("window_examples", model="fraud") == 10
        assert metrics.figure("window_examples", model="spam") == 50
