import threading
from concurrent.futures import ThreadPoolExecutor

from crossfoot.process import computing


def test_a_thread_that_waits_for_a_database_does_not_keep_the_others_waiting():
    asked, answered = threading.Event(), threading.Event()

    def ask_a_slow_database():
        with computing():
            asked.set()
            return answered.wait(60)

    with ThreadPoolExecutor(1) as threads:
        got_its_answer = threads.submit(ask_a_slow_database)
        asked.wait()
        with computing():
            answered.set()
    assert got_its_answer.result()
