"""A finance team's jobs in Chromium: nginx in front, two replicas of the page, and the real service on a real Kafka."""

import threading
import urllib.request
import uuid
from contextlib import ExitStack
from decimal import Decimal
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from crossfoot.local.broker import free_port
from crossfoot.local.demo import sample_events
from crossfoot.review.access import Access, People
from crossfoot.review.server import LOOPBACK, serving
from tests.support.bills import IBAN, OTHER_IBAN
from tests.support.browser import keys, nginx
from tests.support.events import invoice
from tests.support.gate import Gate

POLICY = '[checks]\ntenant_unknown = "off"\n[review]\nabove = { EUR = "10000" }\n[tenants.strict.approval]\n'
GROUPS = {
    "clerks": {"reviewer": ["*"]},
    "controllers": {"approver": ["*"]},
    "north": {"viewer": ["north"]},
    "shop": {"reviewer": ["shop"]},
}
DOUBT = {"conflict_detected": True}


class Team:
    """Each test has a tenant of its own in one installation."""

    def __init__(self, gate, browser, url, replicas, scans):
        self.gate, self._browser, self._url, self._replicas, self.scans = gate, browser, url, replicas, scans
        self.tabs, self.faults, self.requests = {}, [], []

    def send(self, tenant, *messages):
        before = len(self.gate.journal())
        self.gate.send([message | {"tenant": tenant} for message in messages])
        last = self.gate.wait_for_entries(before + len(messages))[-1]
        for replica in self._replicas:
            assert replica.source.wait_for(lambda books: books.listing(tenant, last.document_id), 240)

    def tab(self, user, tenant, document_id=None, then="Waiting"):
        """Each user has one tab in a test."""
        if user not in self.tabs:
            self.tabs[user] = self._new_tab(user)
        tab, query = self.tabs[user], f"document?tenant={tenant}&id={document_id}&" if document_id else "?"
        address = f"{self._url}{query}of_tenant={tenant}"
        # A replica may be a moment behind the journal.
        self.gate.wait(lambda: tab.goto(address) and then in tab.locator("body").inner_text(), then)
        return tab

    def _new_tab(self, user):
        tab = self._browser.new_page(http_credentials={"username": user, "password": user})
        tab.set_default_timeout(120_000)
        tab.on("pageerror", lambda error: self.faults.append(error))
        tab.on("console", lambda message: "Content Security" in message.text and self.faults.append(message.text))
        tab.on("request", lambda request: self.requests.append(request.url))
        return tab

    def requests_elsewhere(self):
        return [
            url for url in self.requests if url.startswith("http") and not url.startswith((self._url, self.scans[1]))
        ]

    def booked(self, tenant):
        return [(each.document_id, each.payable) for each in self.gate.verdicts("accept") if each.tenant == tenant]


def replicas_of(gate, access, stack):
    pages = [stack.enter_context(serving(gate.cluster, gate.folder / name, access, LOOPBACK, 0)) for name in "xy"]
    for page in pages:
        page.wait_until_ready()
    return pages


@pytest.fixture(scope="module")
def installation(brokers, browser, tmp_path_factory):
    folder, scans = tmp_path_factory.mktemp("team"), tmp_path_factory.mktemp("scans")
    with Gate(brokers, f"test-{uuid.uuid4().hex[:12]}", folder) as gate:
        gate.create_topics(partitions=1)
        gate.start(policy=POLICY)
        files = gate.enter_context(
            ThreadingHTTPServer((LOOPBACK, 0), partial(SimpleHTTPRequestHandler, directory=scans))
        )
        threading.Thread(target=files.serve_forever, daemon=True).start()
        gate.callback(files.shutdown)
        origin = f"http://{LOOPBACK}:{files.server_port}"
        access = Access(
            auth_header="X-User", groups_header="X-Groups", people=People(groups=GROUPS), original_origins=(origin,)
        )
        users = {"ana": "clerks", "ben": "clerks", "cleo": "controllers", "vic": "north", "sam": "shop"}
        replicas = replicas_of(gate, access, gate)
        url = gate.enter_context(nginx(folder, free_port(), [each.url for each in replicas], users))
        yield Team(gate, browser, url, replicas, (scans, origin))


@pytest.fixture
def team(installation):
    """No tab may complain or load from elsewhere, and none is left open to use the processor."""
    yield installation
    while installation.tabs:
        installation.tabs.popitem()[1].close()
    assert (installation.faults, installation.requests_elsewhere()) == ([], [])


def test_from_the_queue_to_the_ledger(team):
    samples = {event["event_id"]: event for event in sample_events()}
    booked, copy = (invoice(name, number="HC-7") for name in ("booked", "copy"))
    team.send("shop", booked, copy, *(samples[name] for name in ("halden-4471", "quill-9156", "lindner-301")))
    tab = team.tab("sam", "", then="Waiting 4")  # unfiltered, since Sam has no other tenant

    keys(tab, "j", "Enter", then="Halden Machine Works Ltd 4471")
    assert tab.locator("mark").all_inner_texts() == ["12,480.00"]
    keys(tab, "1", "e", "Enter")  # Enter alone moves to the next field, and decides nothing
    expect(tab.get_by_label("Prepaid")).to_be_focused()
    keys(tab, "Control+Enter", then="4471: booked, revision 1, 12,480.00 GBP")

    keys(tab, "+")
    tab.keyboard.type("Label printer tape\n10\n14.80\n148.00")
    keys(tab, "Control+Enter", then="booked, revision 1, 669.60 GBP")

    keys(tab, "j", "Control+Enter", then="checks still fail")
    keys(tab, "o")
    tab.keyboard.type("The supplier rounds each line")
    keys(tab, "Control+Enter", then="booked, revision 1, 1,002.48 EUR")

    keys(tab, "t", then="revision 1 is booked")
    tab.go_back()
    keys(tab, "d", "Enter", then="Nothing is waiting")

    keys(tab, "f", then="5 documents")
    tab.keyboard.type("booked")
    keys(tab, "Enter", then="1 document")
    keys(tab, "Enter", then="revision 1 is booked")
    tab.get_by_label("Line 1 description").fill("Crane")
    keys(tab, "Control+Enter", then="amended, revision 2")
    keys(tab, "v", "Enter", then="no other copy of this bill is left")
    keys(tab, "v", "Enter", then="voided, revision 3")

    accepted = team.gate.verdicts("accept")
    assert [(each.document_id, each.action) for each in accepted if each.tenant == "shop"] == [
        *((name, "book") for name in ("booked", "halden-4471", "quill-9156", "lindner-301")),
        ("booked", "amend"),
        ("booked", "void"),
    ]
    of_other_tests = sum(each.payable for each in accepted if each.tenant != "shop")
    balances = team.gate.ledger()["balances"]
    assert {name: Decimal(sum) for name, sum in balances.items()} == {
        "EUR": Decimal("1002.48") + of_other_tests,
        "GBP": Decimal("13149.60"),
    }


def test_a_mended_reject_shows_its_bank_change_which_two_people_confirm(team):
    broken = invoice("new", total="12480.00", iban=OTHER_IBAN, read_as={"invoice_date": "soon"})
    team.send("strict", invoice("known", iban=IBAN), broken)
    tab = team.tab("ana", "strict", "new", then="soon")
    keys(tab, "e")
    tab.keyboard.type("17.03.2026")
    expect(tab.locator("output")).to_have_text("= 17 March 2026")
    keys(tab, "Control+Enter", then="These are all the findings")
    assert tab.locator(".findings code").all_inner_texts() == ["Amount above limit", "IBAN changed"]
    tab.get_by_label("Reason to override").fill("Phoned the number on file")
    keys(tab, "End", "Control+Enter")
    expect(tab.get_by_label("I have checked")).to_be_focused()
    keys(tab, "Space", "o", "Control+Enter", then="waits for a second person")
    assert team.booked("strict") == [("known", 120)]

    tab = team.tab("cleo", "strict", "new", then="Their reason: Phoned")
    expect(tab.get_by_role("button", name="Turn down")).to_be_enabled()
    expect(tab.locator(".field:has(.changed) del")).to_have_text("soon")
    tab.get_by_label("I have checked").check()
    tab.get_by_label("Reason to override").fill("Seen the letter")
    tab.get_by_role("button", name="Approve and book").click()
    keys(tab, then="booked, revision 1, 12,480.00 EUR")


def test_work_outlasts_a_skip_a_lost_connection_and_a_late_refusal(team):
    team.send("slow", invoice("a", read_as=DOUBT), invoice("b", total="240.00", read_as=DOUBT))
    tab = team.tab("ana", "slow", "a")
    tab.get_by_label("Note", exact=True).fill("Asked the buyer")
    tab.get_by_label("Total", exact=True).fill("100.00")
    here = tab.url
    keys(tab, "Escape", "n", then="HC-B")
    tab.goto(here)
    tab.context.set_offline(True)
    with tab.expect_event("requestfailed", lambda request: request.is_navigation_request()):
        keys(tab, "Control+Enter")
    tab.wait_for_url("chrome-error://*/")
    tab.context.set_offline(False)
    tab.goto(here)
    expect(tab.get_by_label("Note", exact=True)).to_have_value("Asked the buyer")

    service = team.gate.instances[0]
    service.stop()
    keys(tab, "Control+Enter", then="not yet decided")
    keys(tab, "q", then="ana's decision is on its way")
    team.tab("ben", "slow", then="ana's decision is on its way")
    before = len(team.gate.journal())
    service.launch()
    team.gate.wait_for_entries(before + 1)
    team.gate.wait(lambda: tab.reload() and "Your decision was not applied" in tab.content(), "the notice")
    tab.get_by_role("alert").get_by_role("link").click()
    keys(tab, then="checks still fail")
    assert [tab.get_by_label(name, exact=True).input_value() for name in ("Total", "Note")] == [
        "100.00",
        "Asked the buyer",
    ]


def test_the_original_is_shown_with_its_evidence_and_only_from_a_listed_origin(team, browser):
    event, (folder, origin) = invoice("a", total="12480.00", read_as={"total": "1248.00"}), team.scans
    words, lines = [], event["source_text"].splitlines()
    for row, line in enumerate(lines):
        for word in line.split():
            left = line.index(word) / 60
            words.append({"text": word, "box": [left, row / 16, left + len(word) / 60, (row + 1) / 16]})
    scanner = browser.new_page(viewport={"width": 600, "height": 320})
    scanner.set_content(
        f'<body style="margin: 0"><pre style="margin: 0; font: 16.6px/20px monospace">{event["source_text"]}</pre>'
    )
    scanner.screenshot(path=folder / "a.png")
    scanner.pdf(path=folder / "a.pdf")
    scanner.close()
    sources = {"image": f"{origin}/a.png", "pdf": f"{origin}/a.pdf", "unlisted": f"{origin}@localhost/a.png"}
    team.send(
        "north", *(event | {"document_id": name, "words": words, "source_url": url} for name, url in sources.items())
    )
    team.send("south", invoice("theirs"))
    tab = team.tab("vic", "north", "image", then="not decide on them")
    assert tab.locator(".original img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 600
    assert tab.locator(".image rect.current").count() == 1
    tab = team.tab("vic", "north", "pdf")
    expect(tab.locator(".viewer iframe")).to_be_visible()
    assert team.tab("vic", "north", "unlisted").locator(".original").count() == 0

    tab = team.tab("vic", "north", then="Waiting 3")
    tab.set_viewport_size({"width": 360, "height": 700})
    expect(tab.locator("td.total").first).to_be_in_viewport(ratio=1)
    assert tab.goto(tab.url.partition("?")[0] + "document?tenant=south&id=theirs").status == 404


def test_a_sign_out_holds_at_the_other_replica(team, browser):
    token = "a-token-for-these-tests"
    with ExitStack() as stack:
        one, other = replicas_of(
            team.gate, Access(people=People(people={"Ana": {"token": token, "viewer": ["*"]}})), stack
        )
        tab = stack.enter_context(browser.new_page())
        tab.goto(one.url)
        tab.get_by_label("Token").fill(token)
        keys(tab, "Enter", then="Sign out")
        (cookie,) = tab.context.cookies()
        copy = urllib.request.Request(other.url, headers={"Cookie": f"{cookie['name']}={cookie['value']}"})
        assert "sign-in" not in urllib.request.urlopen(copy).url
        tab.get_by_role("button", name="Sign out").click()
        keys(tab, then="Sign in")
        assert "sign-in" in urllib.request.urlopen(copy).url
