"""The same gates from pytest, on a model in memory."""

from intents import CLASSES, pipeline, read_rows

import evalgate


def test_the_classifier_is_good_enough():
    gates = {"accuracy": {"min": "80%"}, "macro_f1": {"min": "80%"}}
    evalgate.evaluate(
        pipeline.predict_proba,
        read_rows("test.csv"),
        gates,
        batch=1000,
        fields={"input": "text", "expected": "intent"},
        classes=CLASSES,
        task="classification",
    ).assert_passed()
