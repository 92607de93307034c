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
from crossfoot.review.access import Access, People
from crossfoot.review.server import LOOPBACK, serving
from tests.support.bills import IBAN, OTHER_IBAN
from tests.support.browser import keys, nginx
from tests.support.events import decision, invoice
from tests.support.gate import Gate

POLICY = '[checks]\ntenant_unknown = "off"\n[review]\nabove = { EUR = "10000" }\n[tenants.strict.approval]\n'
GROUPS = {"clerks": {"reviewer": ["*"]}, "controllers": {"approver": ["*"]}, "north": {"viewer": ["north"]}}
DOUBT = {"conflict_detected": True}


class Team:
    """Each test has a tenant of its own in one installation."""

    def __init__(self, gate, browser, url, scans):
        self.gate, self._browser, self._url, self.scans, self._sent = gate, browser, url, scans, 0

    def send(self, tenant, *messages, to="extractions"):
        for message in messages:
            before = len(self.gate.journal())
            self.gate.send([message | {"tenant": tenant}], to)
            entry = self.gate.wait_for_entries(before + 1)[-1]
        return entry

    def tab(self, user, tenant, document_id=None, then="Waiting"):
        context = self._browser.new_context(http_credentials={"username": user, "password": user})
        self.gate.callback(context.close)
        context.set_default_timeout(120_000)
        tab = context.new_page()
        query = (
            f"document?of_tenant={tenant}&tenant={tenant}&id={document_id}" if document_id else f"?of_tenant={tenant}"
        )
        # A replica may be a moment behind the journal.
        self.gate.wait(lambda: tab.goto(self._url + query) and then in tab.locator("body").inner_text(), then)
        return tab

    def booked(self, tenant):
        return [(each.document_id, each.payable) for each in self.gate.verdicts("accept") if each.tenant == tenant]


def replicas_of(gate, access, stack):
    pages = [stack.enter_context(serving(gate.cluster, gate.folder / name, access, LOOPBACK, 0)) for name in "xy"]
    for page in pages:
        page.wait_until_ready()
    return [page.url for page in pages]


@pytest.fixture(scope="module")
def team(brokers, browser, tmp_path_factory):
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
        users = {"ana": "clerks", "ben": "clerks", "cleo": "controllers", "vic": "north"}
        url = gate.enter_context(nginx(folder, free_port(), replicas_of(gate, access, gate), users))
        yield Team(gate, browser, url, (scans, origin))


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
    tab.get_by_label("I have checked").check()
    tab.get_by_label("Reason to override").fill("Seen the letter")
    tab.get_by_role("button", name="Approve and book").click()
    keys(tab, then="booked, revision 1, 12,480.00 EUR")


def test_a_second_press_does_not_book_the_next_document(team):
    team.send(
        "twice", *(invoice(name, total=total, read_as=DOUBT) for name, total in (("a", "120.00"), ("b", "240.00")))
    )
    tab = team.tab("ana", "twice", "a")
    tab.clock.install()
    tab.clock.pause_at(tab.evaluate("Date.now() / 1000 + 60"))
    keys(tab, "Control+Enter", then="HC-A: booked")
    for _ in range(4):
        tab.clock.run_for(1000)
        keys(tab, "Control+Enter", then="nothing was sent")
    assert team.booked("twice") == [("a", 120)]
    tab.clock.run_for(4000)
    keys(tab, "Control+Enter", then="HC-B: booked")


def test_a_german_clerks_thousand_is_a_thousand(team):
    event = invoice("a", total="1234.00", read_as={"total": "234.00"})
    page = (
        event["source_text"].replace("1028.33", "1.028,33").replace("205.67", "205,67").replace("1234.00", "1.234,00")
    )
    team.send("german", event | {"source_text": page})
    tab = team.tab("ana", "german", "a", then="contradicted")
    tab.get_by_label("Total", exact=True).fill("1,234")
    keys(tab, "Control+Enter", then="has more decimals than the 2 of EUR")
    tab.get_by_label("Total", exact=True).fill("1.234")
    expect(tab.locator("output")).to_have_text("= 1234")
    keys(tab, "Control+Enter", then="booked, revision 1")
    assert team.booked("german") == [("a", Decimal(1234))]


def test_a_twin_is_shown_as_it_is_now(team):
    first = team.send("twins", invoice("first", number="20417"))
    team.send("twins", invoice("copy", number="20417A"))
    team.send("twins", decision(first.verdict, "void"), to="decisions")
    tab = team.tab("ana", "twins", "copy", then="first, which is voided")
    expect(tab.locator(".twin")).to_contain_text("neither is paid")
    assert [" ".join(row.split()) for row in tab.locator(".differs").all_inner_texts()] == ["Number ≠ 20417A 20417"]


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
    service.launch()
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
    for name, url in sources.items():
        team.send("north", event | {"document_id": name, "words": words, "source_url": url})
    tab = team.tab("vic", "north", "image", then="not decide on them")
    assert tab.locator(".original img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 600
    assert tab.locator(".image rect.current").count() == 1
    tab = team.tab("vic", "north", "pdf")
    expect(tab.locator(".viewer iframe")).to_be_visible()
    assert team.tab("vic", "north", "unlisted").locator(".original").count() == 0

    tab = team.tab("vic", "north", then="Waiting 3")
    tab.set_viewport_size({"width": 360, "height": 700})
    expect(tab.locator("td.total").first).to_be_in_viewport(ratio=1)
    assert tab.goto(tab.url.partition("?")[0] + "document?tenant=twins&id=copy").status == 404


def test_a_sign_out_holds_at_the_other_replica(team, browser):
    token = "a-token-for-these-tests"
    with ExitStack() as stack:
        one, other = replicas_of(
            team.gate, Access(people=People(people={"Ana": {"token": token, "viewer": ["*"]}})), stack
        )
        tab = stack.enter_context(browser.new_page())
        tab.goto(one)
        tab.get_by_label("Token").fill(token)
        keys(tab, "Enter", then="Sign out")
        (cookie,) = tab.context.cookies()
        copy = urllib.request.Request(other, headers={"Cookie": f"{cookie['name']}={cookie['value']}"})
        assert "sign-in" not in urllib.request.urlopen(copy).url
        tab.get_by_role("button", name="Sign out").click()
        keys(tab, then="Sign in")
        assert "sign-in" in urllib.request.urlopen(copy).url
