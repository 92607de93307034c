import pytest

from crossfoot.errors import CrossfootError
from crossfoot.review.access import Access
from tests.support.events import invoice
from tests.support.office import OWN_ORIGIN, Office, Screen

TOKEN = "a-token-for-these-tests"
DOUBTED = invoice("a", read_as={"conflict_detected": True})


def sign_in(office, name="Ana Silva", token=TOKEN, address="/sign-in"):
    data = {"name": name, "token": token}
    return Screen(office.client.post(address, data=data, headers=OWN_ORIGIN, follow_redirects=True))


@pytest.mark.parametrize("origin", [None, "null", "https://other.example", "http://localhost:9", "https://localhost"])
def test_a_form_from_elsewhere_decides_nothing(office, origin):
    office.read(DOUBTED)
    assert office.press(office.open("a"), headers={"Origin": origin} if origin else {}).status == 403
    assert office.last.kind == "reading"


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8080", 200),
        ("127.0.0.1", 200),
        ("[::1]:80", 200),
        ("other.example", 421),
        ("localhost.example", 421),
    ],
)
def test_only_our_own_names_are_served(office, host, status):
    assert office.get(headers={"Host": host}).status == status


def test_the_public_address_is_served_and_only_under_its_own_scheme(tmp_path):
    office = Office(tmp_path, access=Access(token=TOKEN, public_url="https://Review.example:443/"))

    def post(origin):
        headers = {"Host": "review.example", "Origin": origin}
        return office.client.post("/sign-in", data={"name": "Ana", "token": TOKEN}, headers=headers)

    assert post("http://review.example").status_code == 403
    cookie = post("https://review.example").headers["Set-Cookie"]
    assert {"Secure", "HttpOnly", "SameSite=Lax"} <= set(cookie.split("; "))


def test_probes_need_no_name_and_no_token(tmp_path):
    office = Office(tmp_path, access=Access(token=TOKEN))
    sign_in(office)
    stranger = office.app.test_client()
    assert stranger.get("/readyz", headers={"Host": "pod.example"}).text == "ok\n"
    office.follower.ready.clear()
    assert stranger.get("/readyz").status_code == 503
    assert "catching up" in office.get().text


def test_a_token_signs_in_under_a_name_and_leads_on_to_the_document(tmp_path):
    office = Office(tmp_path, access=Access(token=TOKEN))
    office.read(DOUBTED)
    door = office.open("a")
    assert "Harbour" not in door.text
    assert (sign_in(office, token="wrong é").status, sign_in(office, name=" ").status) == (403, 422)
    screen = sign_in(office, address=door.response.request.full_path)
    office.client.post("/sign-out", headers=OWN_ORIGIN)
    assert office.press(screen).status == 403
    sign_in(office)
    office.press(screen, typed={"reviewer": "someone else"})
    assert office.last.verdict.review.reviewer == "Ana Silva"


@pytest.mark.parametrize(("token", "status"), [(TOKEN, 200), (TOKEN + "-renewed", 303)])
def test_a_session_holds_on_a_replica_until_the_token_changes(tmp_path, token, status):
    one = Office(tmp_path / "one", access=Access(token=TOKEN))
    two = Office(tmp_path / "two", access=Access(token=token))
    sign_in(one)
    two.client.set_cookie("crossfoot-review", one.client.get_cookie("crossfoot-review").value)
    assert two.client.get("/").status_code == status


@pytest.mark.parametrize(
    ("proxies", "peer", "user", "status"),
    [
        ((), "127.0.0.1", "ana", 200),
        ((), "127.0.0.1", "", 403),
        ((), "192.0.2.7", "ana", 403),
        (("192.0.2.0/24",), "::ffff:192.0.2.7", "ana", 200),
        (("192.0.2.0/24",), "127.0.0.1", "ana", 403),
    ],
)
def test_the_header_is_believed_only_from_the_proxy(tmp_path, proxies, peer, user, status):
    office = Office(tmp_path, access=Access(auth_header="X-User", trusted_proxies=proxies))
    assert office.client.get("/", headers={"X-User": user}, environ_base={"REMOTE_ADDR": peer}).status_code == status


def test_colleagues_see_each_other_are_led_apart_and_are_recorded(tmp_path):
    office = Office(tmp_path, access=Access(auth_header="X-User"))
    office.read(*(invoice(name, read_as={"conflict_detected": True}) for name in "abc"))
    ben, zoe = {"X-User": "ben"}, {"X-User": "Zoë".encode().decode("latin-1")}
    office.get("/document?id=b", ben)
    assert "ben has it open" in office.get("/", zoe).text
    following = office.press(office.get("/document?id=a", zoe), headers=OWN_ORIGIN | zoe)
    assert (office.last.decision.reviewer, following.form["invoice_number"]) == ("Zoë", "HC-C")


@pytest.mark.parametrize(
    ("settings", "host", "words"),
    [
        ({}, "0.0.0.0", "could book invoices"),
        ({}, "", "could book invoices"),
        ({"public_url": "https://review.example"}, "127.0.0.1", "needs --token-file"),
        ({"token": f"{TOKEN}\n{TOKEN}"}, "0.0.0.0", "one line"),
        ({"token": ""}, "0.0.0.0", "at least 16"),
        ({"token": TOKEN, "auth_header": "X-User"}, "::1", "not both"),
        ({"token": TOKEN, "public_url": "review.example"}, "::1", "takes an address"),
        ({"token": TOKEN, "reviewer": "ana"}, "::1", "only for a page without"),
        ({"auth_header": ""}, "0.0.0.0", "a header's name"),
        ({"auth_header": "X-User", "trusted_proxies": ("proxy",)}, "::1", "address or a network"),
    ],
)
def test_unsafe_settings_are_refused(settings, host, words):
    with pytest.raises(CrossfootError, match=words):
        Access(**settings).check(host)


def test_document_text_is_text_everywhere(office):
    markup = "\"'></textarea></pre></title><blink id=x onfocus=y>{{ 7*7 }}"
    extraction = {"conflict_detected": True, markup: markup, "line_items": [{"description": markup}]}
    envelope = {"tenant": markup, "metadata": {markup: markup}, "extractor": markup}
    office.read(invoice(markup, supplier_name=markup, iban=markup, read_as=extraction, event=envelope))
    screen = office.open(markup, tenant=markup)
    refused = office.press(screen, typed={"total": markup, "note": markup})
    for each in (office.get(q=markup, check=markup), office.get(), screen, refused):
        assert markup in each.text
        assert "blink" not in [tag for tag, _ in each.tags]
        assert not each.having("onfocus")
        assert "default-src 'none'" in each.response.headers["Content-Security-Policy"]
        assert each.response.headers["Cache-Control"] == "no-store"
