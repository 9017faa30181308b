import time

import jwt
import pytest
from playwright.sync_api import Error, expect
from werkzeug import Request, Response

from groundwell.local.functions import direct_client
from groundwell.local.web import WebServer
from groundwell.resources import resource_path

TRY_EVERY_WAY = """async (api) => {
  const read = (path, options) =>
    fetch(api + path, { credentials: "include", ...options })
      .then((r) => r.text(), () => "refused");
  const frame = Object.assign(document.createElement("iframe"), { src: `${api}/console/` });
  await new Promise((loaded) => document.body.append(Object.assign(frame, { onload: loaded })));
  window.opened = open(`${api}/console/`);
  return {
    page: await read("/console/"),
    session: await read("/console/session", { method: "POST" }),
    rpc: await read("/rest/v1/rpc/groundwell_list_scopes?p_collection=code"),
    stored: document.cookie + Object.keys({ ...localStorage, ...sessionStorage }),
  };
}"""


def open_session(api, key, route="session", **headers):
    headers = {"Authorization": f"Bearer {key}", **headers}
    return direct_client().post(f"{api.url}/console/{route}", headers=headers)


@pytest.fixture
def other_site():
    """A page on another loopback port, which records the headers that it is sent."""
    received = []

    @Request.application
    def app(request):
        received.append(str(request.headers))
        return Response("<body>Another site</body>", mimetype="text/html")

    server = WebServer(app, threads=4)
    server.received = received
    yield server
    server.close()


def test_whoever_merely_fetches_the_console_gets_no_secret(world):
    api, static = world.api, resource_path("functions", "groundwell", "local", "console", "static")
    names = [path.relative_to(static).as_posix() for path in static.rglob("*.*")]
    assert len(names) > 10
    for name in names:
        response = direct_client().get(f"{api.url}/console/{name.replace('index.html', '')}")
        assert response.content == (static / name).read_bytes()
        assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
        assert "Set-Cookie" not in response.headers
    for path in ("session", "%2e%2e/app.py", "views"):
        assert direct_client().get(f"{api.url}/console/{path}").status_code == 404
    assert direct_client().get(f"{api.url}/console").headers["Location"] == "/console/"


def test_only_the_links_key_buys_a_token_and_it_is_short_lived(world):
    api, key = world.api, world.api.keys.console_key
    for wrong in ("none", key[:-1], api.anon_key):
        assert open_session(api, wrong).status_code == 401
    for route in ("choices", "users", "revision"):
        assert open_session(api, api.service_key, route).status_code == 401
    for headers in ({"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Host": "rebound.test"}):
        assert open_session(api, key, **headers).status_code == 403
    assert open_session(api, key, Host="[").status_code == 403
    token = open_session(api, key, Origin=api.url).json()["token"]
    assert jwt.decode(token, api.keys.jwt_secret, ["HS256"])["exp"] <= time.time() + 15 * 60


def test_a_page_on_another_port_gets_nothing(page, profile, world, other_site):
    key = world.api.keys.console_key
    expect(page.get_by_role("link", name="Shop")).to_be_visible()
    assert page.url == f"{world.api.url}/console/"
    assert key not in str(profile.storage_state())

    other = profile.new_page()
    other.goto(other_site.url)
    with profile.expect_page() as opening:
        got = other.evaluate(TRY_EVERY_WAY, world.api.url)
    assert got == {"page": "refused", "session": "refused", "rpc": "refused", "stored": ""}
    assert other.frames[1].url.startswith("chrome-error:")
    expect(opening.value.get_by_text("Open the console by its link")).to_be_visible()
    assert other.evaluate("opened.closed"), "It must keep no handle on the window."
    assert other_site.received
    assert not any(key in headers or "Cookie" in headers for headers in other_site.received)


def test_a_site_that_points_its_name_here_is_refused_even_with_the_key(profile, world):
    page = profile.new_page()
    assert page.goto(world.api.console_url.replace("127.0.0.1", "rebound.test")).status == 403


def test_an_uploaded_page_cannot_read_the_key_though_it_shares_the_origin(page, world):
    expect(page.get_by_role("link", name="Shop")).to_be_visible()
    world.api.put_object("pages", "a.html", b"")
    path = "/storage/v1/object/pages/a.html"
    world.api.request("PUT", path, headers={"Content-Type": "text/html"}, content=b"<p>Hello")
    page.goto(f"{world.api.url}{path}?apikey={world.api.service_key}")
    expect(page.get_by_text("Hello")).to_be_visible()
    with pytest.raises(Error, match="sandboxed"):
        page.evaluate("sessionStorage.length")


def test_a_wrong_link_says_what_to_do_and_an_expired_token_is_replaced(page, world):
    page.goto(f"{world.api.url}/console/#key=stale")
    expect(page.get_by_role("alert")).to_contain_text("Run groundwell status")

    expired = world.api.keys.sign({"role": "service_role", "exp": 1})
    session = {"anonKey": world.api.anon_key, "token": expired}
    page.route("**/console/session", lambda route: route.fulfill(json=session), times=1)
    page.goto(world.api.console_url)
    expect(page.get_by_role("link", name="Shop")).to_be_visible()
