from harness import ALL
from oracle import Truth
from streams import apart, binary, shuffled, with_recall


def result(metrics, name):
    return metrics.value("recalld_join_results_total", result=name)


def test_duplicates_change_nothing_and_corrections_replace(daemon):
    examples = binary(2_000)
    predictions, outcomes = apart(examples)
    wrong = [{**outcome, "actual": 1 - outcome["actual"]} for outcome in outcomes[:100]]
    daemon.post(shuffled(predictions + predictions[:50] + wrong + outcomes[100:] + outcomes[-30:]))
    daemon.post(outcomes[:100])
    metrics = daemon.metrics()
    Truth(examples).check(metrics)
    assert [result(metrics, name) for name in ("matched", "duplicate", "corrected")] == [2_000, 80, 100]
    assert metrics.total("classifier_retractions_total") == 100


def test_an_id_is_the_same_as_text_and_as_an_integer_of_any_size(daemon):
    daemon.post([{"id": 7, "score": 0.9}, {"id": 2 ** 70, "score": 0.9}, {"id": "007", "score": 0.9},
                 {"id": "7", "actual": 1}, {"id": str(2 ** 70), "actual": 1}])
    metrics = daemon.metrics()
    assert result(metrics, "matched") == 2
    assert metrics.value("recalld_join_waiting", side="prediction") == 1


def test_what_waits_too_long_expires(serve):
    daemon = serve("defaults: {wait: 1s}")
    daemon.post([{"id": "a", "score": 0.9}, {"id": "b", "actual": 1}])
    metrics = daemon.wait_until(lambda page: result(page, "expired") == result(page, "orphaned") == 1)
    assert metrics.total("recalld_join_waiting") == 0


def test_an_unlabelled_prediction_takes_the_default_until_corrected(serve):
    daemon = serve("defaults: {windows: [all], settle: 1s, default_actual: 0}")
    daemon.post([{"id": "a", "score": 0.9}])
    daemon.wait_until(lambda page: page.figure("confusion", actual=0, predicted=1) == 1)
    daemon.post([{"id": "a", "actual": 1}])
    metrics = daemon.metrics()
    assert metrics.figure("window_examples") == metrics.figure("confusion", actual=1, predicted=1) == 1


def test_fields_are_found_where_the_config_says(serve):
    daemon = serve(ALL + "fields: {id: request.id, score: output.p, actual: label, version: null}")
    daemon.post([{"request": {"id": "a"}, "output": {"p": 0.9}, "version": "v1"}, {"request": {"id": "a"}, "label": 1}])
    assert daemon.metrics().select("classifier_recall") == [({"model": "default", "window": "all"}, 1)]


def test_a_drop_stays_raised_until_it_is_accepted(daemon):
    daemon.post(with_recall(0.9, 10_000))
    assert daemon.metrics().value("classifier_recall_drop") == 0
    daemon.post(with_recall(0.6, 2_000, seed=2))
    daemon.wait_until(lambda page: page.value("classifier_recall_drop") == 1)

    assert daemon.request("POST", "/api/v1/accept?model=unknown").status == 404
    assert daemon.request("POST", "/api/v1/accept?model=default").status == 200
    daemon.post(with_recall(0.6, 2_000, seed=3))
    assert daemon.metrics().value("classifier_recall_drop") == 0
