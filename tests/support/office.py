"""The review page without Kafka or a browser: its own application and books, in front of the register's own rules."""

from contextlib import closing
from html.parser import HTMLParser

from crossfoot.books.sqlite import SqliteStore
from crossfoot.errors import CrossfootError
from crossfoot.kafka.cluster import Cluster
from crossfoot.review.access import Access
from crossfoot.review.source import Follower
from crossfoot.review.views import make_app
from tests.support.desk import Desk, post_to

OWN_ORIGIN = {"Origin": "http://localhost"}


class Office:
    """Is the page's Kafka client. Decisions wait in `unanswered` while it is `paused`, and fail while `down`."""

    def __init__(self, folder, policy=None, access=None):
        self.desk = Desk(folder / "books.sqlite", policy)
        self.signed_out = set()
        self.unanswered, self.paused, self.down, self._posted = [], False, False, 0
        self.follower = Follower(Cluster("unused"), folder)
        self.follower.ready.set()
        self.app = make_app(self.follower, self, access or Access(reviewer="ana"))
        self.app.testing = True
        self.client = self.app.test_client()
        self.catch_up()

    def read(self, *events):
        entries = [self.desk.read(event) for event in events]
        self.catch_up()
        return entries[-1]

    def catch_up(self):
        while self.unanswered and not self.paused:
            self.desk.decide(self.unanswered.pop(0).model_dump())
        with closing(SqliteStore(self.follower.path)) as store:
            for entry in self.desk.journal[self._posted :]:
                post_to(store, entry)
        self._posted = len(self.desk.journal)

    def reading(self, partition, entry, books):
        self._reach_kafka()
        return self.desk.cases[entry.case]

    def field_names(self, digest, tenant):
        return self.desk.policy.fields

    def send(self, decision):
        self._reach_kafka()
        self.unanswered.append(decision)
        self.catch_up()

    def has_ended(self, session_id):
        return session_id in self.signed_out

    def end_session(self, session_id, lifetime):
        self.signed_out.add(session_id)

    def waiting_decisions(self, books):
        return {(each.tenant, each.document_id): each.reviewer for each in self.unanswered}

    def _reach_kafka(self):
        if self.down:
            raise CrossfootError("Kafka timed out")

    def get(self, address="/", headers=None, **query):
        return Screen(self.client.get(address, query_string=query or None, headers=headers, follow_redirects=True))

    def open(self, document_id, **query):
        return self.get("/document", id=document_id, **query)

    def press(self, screen, act="accept", typed=None, headers=OWN_ORIGIN):
        data = screen.form | (typed or {}) | {"act": act}
        return Screen(self.client.post(screen.action, data=data, headers=headers, follow_redirects=True))

    @property
    def last(self):
        return self.desk.journal[-1]


class Screen(HTMLParser):
    """A response as a reader sees it, with its decision form as a browser would send it."""

    def __init__(self, response):
        super().__init__()
        self.response, self.status = response, response.status_code
        self.tags, self.form, self.action = [], {}, None
        self._texts, self._select, self._open = [], None, (None, {})
        self.feed(response.text)
        self.text = " ".join("".join(text for _, _, text in self._texts).split())
        self.rows = [text for tag, attributes, text in self._texts if attributes.get("class") == "row"]
        self.marks = [text for tag, _, text in self._texts if tag == "mark"]

    def having(self, attribute):
        return [attributes for _, attributes in self.tags if attribute in attributes]

    def handle_starttag(self, tag, pairs):
        attributes = dict(pairs)
        self.tags.append((tag, attributes))
        self._open = tag, attributes
        if attributes.get("id") == "decision":
            self.action = attributes["action"]
        elif tag == "select":
            self._select = attributes["name"]
        elif tag == "option" and "selected" in attributes:
            self.form[self._select] = attributes["value"]
        elif tag == "input" and (attributes.get("type") not in ("checkbox", "radio") or "checked" in attributes):
            self.form[attributes.get("name", "")] = attributes.get("value", "on")

    def handle_endtag(self, tag):
        self._open = None, {}

    def handle_data(self, text):
        tag, attributes = self._open
        self._texts.append((tag, attributes, text))
        if tag == "textarea":
            self.form[attributes["name"]] = text.removeprefix("\n").replace("\n", "\r\n")
