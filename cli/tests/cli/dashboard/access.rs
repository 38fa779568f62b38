//! Who may see and change.

use futures::future::join_all;
use test_support::http::send;
use test_support::*;

use super::{Dashboard, basic_login, location};
use crate::run::*;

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
    let dashboard = Dashboard::start(&site, "--allow-changes --allow-host Ops.Example q").await;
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

async fn status(port: u16, path: &str, header: &str) -> u16 {
    let request = format!("GET {path} HTTP/1.0\r\nHost: localhost\r\n{header}\r\n\r\n");
    send(port, &request).await.unwrap().status
}

#[tokio::test]
async fn without_a_password_only_the_printed_link_opens_it() {
    let site = Site::passive().await;
    let (dashboard, other) = (Dashboard::start(&site, "").await, Dashboard::start(&site, "").await);
    let port = dashboard.port;
    for path in ["/", "/queue?name=q", "/?token=", &format!("/?token={}", other.token)] {
        assert_eq!(http::get(port, path).await.unwrap().status, 401, "{path}");
    }
    assert_eq!(http::get(port, "/livez").await.unwrap().status, 200);

    let opened = http::get(port, &format!("/?token={}", dashboard.token)).await.unwrap();
    let cookie = opened.head.lines().find_map(|it| it.strip_prefix("set-cookie: ")).unwrap();
    assert!(opened.status == 200 && cookie.contains("HttpOnly"), "{cookie}");
    let cookie = format!("Cookie: theirs=1; {}", cookie.split(';').next().unwrap());
    assert_eq!(status(port, "/queue?name=q", &cookie).await, 200);
    assert_eq!(status(other.port, "/queue?name=q", &cookie).await, 401);
    assert!(!opened.body.contains(&dashboard.token) && !dashboard.log().contains(&dashboard.token));
}

#[tokio::test]
async fn a_weak_password_is_refused_and_any_address_but_loopback_needs_one_and_tls() {
    let site = Site::passive().await;
    cli(&site, "dashboard --listen 0.0.0.0:0").await.fails(1, "needs a password");
    for (password, listen, cause) in [
        ("", "0", "is empty"),
        ("secret", "0", "12 characters"),
        ("a-long-enough-password", "0.0.0.0:0", "--behind-tls"),
    ] {
        let mut command = command(&site, &format!("dashboard --listen {listen}"));
        command.env("REDISSON_QUEUE_DASHBOARD_PASSWORD", password);
        run(&mut command).await.fails(1, cause);
    }
}

#[tokio::test]
async fn every_page_asks_for_the_password_and_guesses_are_slowed() {
    let site = Site::passive().await;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "\u{feff}se:cret and long\r\n").unwrap();
    let dashboard =
        Dashboard::start(&site, &format!("--auth-file {}", file.path().display())).await;
    let (port, login) = (dashboard.port, basic_login("se:cret and long"));
    for path in ["/", "/queue?name=q", "/style.css"] {
        assert_eq!(http::get(port, path).await.unwrap().status, 401);
        assert_eq!(status(port, path, &basic_login("se")).await, 401);
        assert_eq!(status(port, path, &login).await, 200);
    }
    let request = format!("GET / HTTP/1.0\r\nHost: localhost\r\n{login}\r\n\r\n");
    let head = send(port, &request).await.unwrap().head;
    let cookie = head.lines().find_map(|line| line.strip_prefix("set-cookie: ")).unwrap();
    let cookie = format!("Cookie: {}", cookie.split(';').next().unwrap());
    assert_eq!(status(port, "/", &cookie).await, 401);
    let cookie = format!("{cookie}\r\n{login}");

    let started = std::time::Instant::now();
    let guess = async |number: usize| status(port, "/", &basic_login(&s(number))).await;
    let (answers, viewer) = tokio::join!(join_all((0..200).map(guess)), status(port, "/", &cookie));
    let checked = answers.iter().filter(|status| **status == 401).count();
    assert!(checked as f64 <= 4.0 * started.elapsed().as_secs_f64() + 1.0, "{checked}");
    assert!(answers.contains(&429) && viewer == 200);
    until(async || status(port, "/", &login).await == 200).await;
}

#[tokio::test]
async fn bad_addresses_and_input_get_a_page_that_names_the_cause() {
    let site = Site::passive().await;
    site.exec("SET text 1");
    cli(&site, "dashboard --base-path /a/{b}").await.fails(2, "only letters");
    let dashboard = Dashboard::start(&site, "--allow-changes --base-path queue q").await;
    for (path, status, cause) in [
        ("/queue/nothing", 404, "no such page"),
        ("/queue", 307, ""),
        ("/queue/queue?name=", 400, "name is empty"),
        ("/queue/queue?name=q&from=-1", 200, "No value is pending"),
        ("/queue/queue?name=q&name=r", 400, "That did not work"),
        ("/queue/queue?name=q&page=x", 400, "not a place"),
        ("/queue/queue?name=text", 200, "holds a string"),
        ("/queue/queue?name=q&from=18446744073709551615&q=a", 200, "found among"),
        ("/queue/confirm?name=q&action=cancel&state=ready&search=old", 404, "forgotten"),
        ("/queue/value?name=q&ticket=x", 400, "not a ticket"),
        ("/queue/value?name=q&id=ab", 404, "is not in the queue"),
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
    dashboard.until(location(&counting), "subject", "Cancel: 3 values").await;
    let change = location(&counting).replace("/confirm", "/change");
    for (form, status, left) in [("", 400, 3), ("count=2", 400, 3), ("count=3", 303, 0)] {
        assert_eq!(dashboard.post(&change, "Host: localhost", form).await.status, status);
        until(async || site.stats().await.pending == left).await;
    }
}
