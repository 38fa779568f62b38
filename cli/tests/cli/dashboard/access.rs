//! Who may see and change.

use super::{Dashboard, location};
use crate::run::*;
use crate::support::http::send;
use crate::support::*;

const PAUSE: &str = "/change?name=q&action=pause";

#[tokio::test]
async fn without_the_option_the_server_refuses_every_change() {
    let site = Site::passive().await;
    let ticket = site.queue.delayed().offer(&s("a"), HOUR).await.unwrap();
    let before = site.dump();
    let dashboard = Dashboard::start(&site, "").await;
    for action in "deliver reschedule cancel retry purge pause resume limit mode repair".split(' ')
    {
        let query = format!("?name=q&action={action}&ticket={ticket}");
        assert_eq!(dashboard.get(&format!("/confirm{query}")).await.status, 403);
        let page = dashboard.post(&format!("/change{query}"), "Host: localhost", "input=1s").await;
        assert!(page.status == 403 && page.body.contains("--allow-changes"), "{page:?}");
    }
    assert_eq!(site.dump(), before);
    assert!(dashboard.get("/").await.head.contains("content-security-policy: default-src 'none'"));
}

#[tokio::test]
async fn other_hosts_and_other_sites_are_refused() {
    let site = Site::passive().await;
    let dashboard = Dashboard::start(&site, "--allow-changes --allow-host Ops.Example").await;
    for headers in [
        "Host: stranger.example",
        "X-Forwarded-Host: localhost",
        "Host: localhost\r\nSec-Fetch-Site: cross-site",
        "Host: localhost\r\nSec-Fetch-Site: same-site",
        "Host: localhost\r\nOrigin: http://stranger.example",
        "Host: localhost\r\nOrigin: null",
    ] {
        assert_eq!(dashboard.post(PAUSE, headers, "").await.status, 403, "{headers}");
    }
    assert_eq!(dashboard.get(PAUSE).await.status, 405);
    assert_eq!(site.dump(), []);
    for headers in [
        "Host: ops.example:443\r\nSec-Fetch-Site: same-origin",
        "Host: 127.0.0.1:1\r\nOrigin: http://ops.example",
        "Host: [::1]:80\r\nOrigin: http://[::1]:80",
    ] {
        assert_eq!(dashboard.post(PAUSE, headers, "").await.status, 303, "{headers}");
    }
    assert!(site.stats().await.paused);
}

#[tokio::test]
async fn any_address_but_loopback_needs_a_password_and_every_path_asks_for_it() {
    let site = Site::passive().await;
    cli(&site, "dashboard --listen 0.0.0.0:0").await.fails(1, "needs a password");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "\u{feff}se:cret\r\n").unwrap();
    let dashboard =
        Dashboard::start(&site, &format!("--auth-file {}", file.path().display())).await;
    let status = async |path: &str, login: &str| {
        let request = format!(
            "GET {path} HTTP/1.0\r\nHost: localhost\r\nAuthorization: Basic {login}\r\n\r\n"
        );
        send(dashboard.port, &request).await.unwrap().status
    };
    let encoded = |login: &str| base64::Engine::encode(&base64::prelude::BASE64_STANDARD, login);
    for path in ["/", "/queue?name=q", "/style.css"] {
        assert_eq!(dashboard.get(path).await.status, 401);
        assert_eq!(status(path, &encoded("me:se")).await, 401);
        assert_eq!(status(path, &encoded("me:se:cret")).await, 200);
    }
}

#[tokio::test]
async fn bad_addresses_and_input_get_a_page_that_names_the_cause() {
    let site = Site::passive().await;
    site.exec("SET text 1");
    cli(&site, "dashboard --base-path /a/{b}").await.fails(2, "only letters");
    let dashboard = Dashboard::start(&site, "--allow-changes --base-path queue").await;
    for (path, status, cause) in [
        ("/queue/nothing", 404, "no such page"),
        ("/queue/queue", 400, "name is empty"),
        ("/queue/queue?name=text", 200, "holds a string"),
        ("/queue/queue?name=q&from=18446744073709551615", 200, "this far back"),
        ("/queue/queue?name=q&q=a&search=old", 200, "forgotten"),
        ("/queue/value?name=q&ticket=x", 400, "not a ticket"),
        ("/queue/value?name=q&id=ab", 404, "not there any more"),
        // As from a proxy that takes the base path off.
        ("/?from=18446744073709551615", 200, "href=\"/queue/style.css\""),
    ] {
        let page = dashboard.get(path).await;
        assert!(page.status == status && page.body.contains(cause), "{path}: {page:?}");
    }
    let page =
        dashboard.post("/change?name=q&action=limit", "Host: localhost", "input=0%2Fs").await;
    assert!(page.status == 400 && page.body.contains("above zero"), "{page:?}");
    let page =
        dashboard.post("/change?name=q&action=cancel&state=pending", "Host: localhost", "").await;
    assert_eq!(page.status, 404, "a bulk action without its count");

    let page = dashboard.post("/change?name=text&action=repair", "Host: localhost", "").await;
    assert!(location(&page).starts_with("/queue/queue?name=text&notice="));
    assert_eq!(site.lasting_keys(), ["text"]);
}

#[tokio::test]
async fn a_bulk_action_needs_the_count_that_its_page_showed() {
    let site = Site::passive().await;
    scatter(&site.queue, 3, 1 << 49).await;
    let dashboard = Dashboard::start(&site, "--allow-changes").await;
    let counting = dashboard.get("/confirm?name=q&action=cancel&state=pending").await;
    http::until_page(dashboard.port, location(&counting), 200, "Cancel: 3 values").await;
    let change = location(&counting).replace("/confirm", "/change");
    for (form, status, left) in [("", 400, 3), ("count=2", 400, 3), ("count=3", 303, 0)] {
        assert_eq!(dashboard.post(&change, "Host: localhost", form).await.status, status);
        until(async || site.stats().await.pending == left).await;
    }
}
