import pytest

from crossfoot.errors import CrossfootError
from crossfoot.files.policy import policy_from
from crossfoot.review import views
from crossfoot.review.access import Access, load_people
from tests.support.bills import IBAN, OTHER_IBAN
from tests.support.events import invoice
from tests.support.office import OWN_ORIGIN, Office

PEOPLE = """
[people.Ana]
token = "the-token-of-ana-here"
reviewer = ["north"]
viewer = ["south"]
[people.Ben]
token = "the-token-of-ben-here"
approver = ["*"]
[people.Cleo]
token = "the-token-of-cleo-here"
reviewer = ["north"]
"""


def access_file(tmp_path, text):
    (tmp_path / "access.toml").write_text(text)
    return load_people(tmp_path / "access.toml")


def sign_in(office, name):
    form = {"token": f"the-token-of-{name}-here", "name": "The CFO"}
    return office.client.post("/sign-in", data=form, headers=OWN_ORIGIN)


@pytest.fixture
def office(tmp_path):
    office = Office(tmp_path, {"approval": {}}, Access(people=access_file(tmp_path, PEOPLE)))
    for tenant, currency in (("north", "EUR"), ("south", "GBP"), ("secret", "CHF")):
        fields = {"supplier_name": f"{tenant.title()} Cranes", "currency": currency, "event": {"tenant": tenant}}
        office.read(invoice("a", read_as={"conflict_detected": True}, **fields))
    return office


def test_another_tenant_shows_on_no_route_search_or_count(office):
    sign_in(office, "ben")
    theirs = office.open("a", tenant="secret")
    done = office.press(theirs).response.request.query_string.decode()
    decision_id = office.last.decision_id
    sign_in(office, "ana")
    for query in ("", "view=all", "view=all&q=secret", "view=booked", "view=all&of_tenant=secret&visible=", done):
        screen = office.get(f"/?{query}")
        assert not any(word in screen.text for word in ("Secret", "CHF")), query
    assert "Waiting 2" in office.get().text
    for path in ("document", "next", "outcome", "meaning"):
        assert (
            office.get(f"/{path}", tenant="secret", id="a", decision=decision_id, path="total", text="1").status == 404
        )
    assert office.press(theirs).status == 404
    assert office.client.post("/preview?tenant=secret&id=a", headers=OWN_ORIGIN).status_code == 404


def test_a_viewer_decides_nothing_and_a_token_has_one_name(office):
    sign_in(office, "ana")
    screen = office.open("a", tenant="south")
    assert [each for each in screen.having("name") if each["name"] == "act"] == []
    assert office.press(screen).status == 403
    office.press(office.open("a", tenant="north"))
    assert (office.last.verdict.review.reviewer, office.last.decision.role) == ("Ana", "reviewer")


def test_only_an_approver_is_the_second_person_and_sees_what_was_asked(office):
    north = {"event": {"tenant": "north"}}
    office.read(invoice("known", iban=IBAN, **north), invoice("new", total="240.00", iban=OTHER_IBAN, **north))
    confirmed = {"confirmed_account": OTHER_IBAN, "override": "phoned"}
    sign_in(office, "ana")
    screen = office.press(office.open("new", tenant="north"), "override", {"override": "no box is ticked"})
    assert office.last.refusal == "override_needed"
    assert "waits for a second person" in office.press(screen, "override", confirmed).text
    assert office.get(view="approval").rows == ["Harbour Cranes Ltd"]
    for name, result in (("ana", "refused"), ("cleo", "refused"), ("ben", "applied")):
        sign_in(office, name)
        screen = office.open("new", tenant="north")
        assert "Their reason: phoned" in screen.text
        assert ("you are not an approver" in screen.text) == (name != "ben")
        office.press(screen, "override", confirmed)
        assert office.last.result == result
    assert "Ben, approving for Ana: booked" in office.open("new", tenant="north").text


def test_an_approver_sees_a_changed_type_and_turns_the_request_down_in_one_step(office):
    north = {"event": {"tenant": "north"}}
    office.read(invoice("known", iban=IBAN, **north), invoice("new", total="240.00", iban=OTHER_IBAN, **north))
    asked = {"confirmed_account": OTHER_IBAN, "override": "phoned", "document_type": "credit_note"}
    sign_in(office, "ana")
    refused = office.press(office.open("new", tenant="north"), "override", asked)
    office.press(refused, "override", asked | {"shown": refused.form["refusal"]})
    sign_in(office, "ben")
    screen = office.open("new", tenant="north")
    assert [each["name"] for each in screen.having("data-was") if "changed" in each["class"]] == ["document_type"]
    assert "the request of Ana is turned down" in office.press(screen, "decline", {"note": "Phone again"}).text
    assert office.get(view="approval").rows == []
    sign_in(office, "ana")
    screen = office.open("new", tenant="north")
    assert "Ben turned your request down. Phone again" in screen.text
    assert screen.form["document_type"] == "credit_note"


def test_on_a_shared_browser_a_refusal_waits_for_the_person_who_decided(office, monkeypatch):
    monkeypatch.setattr(views, "OUTCOME_SECONDS", 0)
    sign_in(office, "ana")
    office.paused = True
    office.press(office.open("a", tenant="north"), typed={"total": "99.00"})
    office.paused = False
    office.catch_up()
    for name in ("cleo", "ana"):
        sign_in(office, name)
        assert ("Your decision was not applied" in office.get().text) == (name == "ana")
        office.open("a", tenant="north")


def test_a_tenant_that_the_policy_does_not_name_is_refused_with_the_nearest(tmp_path):
    people, misspelt = access_file(tmp_path, PEOPLE), {"tenants": {"north": {}, "soutth": {}}}
    for settings in ({}, {"tenants": {"north": {}, "south": {}}}, misspelt | {"checks": {"tenant_unknown": "off"}}):
        people.refuse_unknown_tenants(policy_from(settings))
    with pytest.raises(CrossfootError, match=r'Ana a role for an unknown tenant "south"; did you mean "soutth"'):
        people.refuse_unknown_tenants(policy_from(misspelt))


def test_a_copied_cookie_ends_with_the_sign_out(office):
    sign_in(office, "ana")
    cookie = office.client.get_cookie("crossfoot-review").value
    office.client.post("/sign-out", headers=OWN_ORIGIN)
    for value in (cookie, cookie.partition(".")[0] + ".a.b", "", "x"):
        office.client.set_cookie("crossfoot-review", value)
        assert office.client.get("/").status_code == 303


def test_a_proxys_groups_give_roles(tmp_path):
    people = access_file(
        tmp_path, '[groups.clerks]\nreviewer = ["default"]\n[people."cfo@example.com"]\nviewer = ["*"]'
    )
    office = Office(tmp_path, access=Access(auth_header="X-User", groups_header="X-Groups", people=people))
    visitors = [{"X-User": "ana", "X-Groups": "staff, clerks"}, {"X-User": "CFO@example.com"}, {"X-User": "eve"}]
    assert [office.get(headers=headers).status for headers in visitors] == [200, 200, 403]


@pytest.mark.parametrize(
    ("text", "settings", "words"),
    [
        ('[people.a]\ntoken = "short"', {}, "at least 16"),
        (PEOPLE.replace("cleo", "ben"), {}, "the same token"),
        (PEOPLE.replace("people.Cleo", "people.ANA"), {}, "count as one person"),
        ('[people.a]\nreviewers = ["x"]', {}, 'did you mean "reviewer"'),
        ('[people.a]\nreviewer = ["x"]', {}, "gives nobody a token"),
        ('[groups.a]\nreviewer = ["x"]', {"auth_header": "X-User"}, "need --groups-header"),
        (PEOPLE, {"token": "a-shared-token-of-all"}, "not both"),
        (PEOPLE, {"original_origins": ("https://scans.example/a; script-src *",)}, "without a path"),
    ],
)
def test_an_access_file_that_cannot_mean_what_was_meant_is_refused(tmp_path, text, settings, words):
    with pytest.raises(CrossfootError, match=words) as refusal:
        Access(people=access_file(tmp_path, text), **settings).check("0.0.0.0")
    assert "the-token-of" not in str(refusal.value)
