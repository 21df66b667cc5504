from prometheus_client.parser import text_string_to_metric_families

from tests.support.gateway import bearer


class Scrape:
    def __init__(self, http, key):
        self.text = http.get("/metrics", headers=bearer(key)).raise_for_status().text
        self.families = list(text_string_to_metric_families(self.text))
        self.samples = [sample for family in self.families for sample in family.samples]

    def __call__(self, name, **labels):
        wanted = (s for s in self.samples if s.name == f"tallygate_{name}")
        return sum(s.value for s in wanted if labels.items() <= s.labels.items())
