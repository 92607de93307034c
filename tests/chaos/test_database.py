from tests.chaos.run import fault_run

KINDS = ["erase_from_database", "freeze_database", "freeze_instance", "kill_database"]


def test_a_short_fault_run_on_a_database_loses_and_doubles_nothing(kafka_classpath, tmp_path):
    outcome = fault_run(tmp_path, seed=1, events=800, faults=len(KINDS), kinds=KINDS, brokers=1)
    assert (outcome.violations, sorted(outcome.faults)) == ([], KINDS)
