from tests.chaos.faults import KINDS
from tests.chaos.run import fault_run


def test_a_short_fault_run_loses_and_doubles_nothing(kafka_classpath, tmp_path):
    outcome = fault_run(tmp_path, seed=1, events=1200, faults=len(KINDS))
    assert outcome.violations == []
    assert sorted(outcome.faults) == KINDS
    assert outcome.model_calls
    assert {"reading repeated", "decision applied", "replay applied"} <= outcome.cases.keys()
