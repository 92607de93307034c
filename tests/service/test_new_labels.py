from tests.support.events import invoice
from tests.support.pipeline import Pipeline


def test_a_new_extractors_counter_is_first_scraped_at_zero_and_loses_nothing(tmp_path):
    pipeline = Pipeline(tmp_path / "books")

    def scrape_after(*names):
        for name in names:
            pipeline.send(invoice(name, event={"extractor": "v2"}))
        (family,) = [each for each in pipeline.metrics.registry.collect() if each.name == "crossfoot_first_verdicts"]
        return sum(sample.value for sample in family.samples if sample.labels["extractor"] == "v2")

    assert [scrape_after("a", "b"), scrape_after("c"), scrape_after("d"), scrape_after()] == [0, 3, 4, 4]
