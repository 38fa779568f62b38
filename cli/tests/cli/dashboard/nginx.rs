//! The dashboard behind a real nginx, with TLS and under a path.

use std::process::Stdio;

use serde_json::json;
use test_support::tls::Authority;
use test_support::*;
use tokio::process::{Child, Command};

use super::Dashboard;
use super::browser::{Browser, HOST_NAME};
use crate::run::*;

const PASSWORD: &str = "a-long-enough-password";

/// Serves these `location` blocks with TLS, and gives its port.
async fn start_nginx(folder: &std::path::Path, locations: &str) -> (Child, u16) {
    let identity = Authority::new().issue(HOST_NAME);
    std::fs::write(folder.join("cert.pem"), identity.certificate).unwrap();
    std::fs::write(folder.join("key.pem"), identity.key).unwrap();
    let port = free_port();
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
    let temporary = temporary.map(|kind| format!("{kind}_temp_path {kind};")).concat();
    let config = format!(
        "daemon off; master_process off; pid nginx.pid; events {{}}
         http {{ access_log off; {temporary}
           server {{ listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem; {locations} }}
         }}"
    );
    std::fs::write(folder.join("nginx.conf"), config).unwrap();
    let mut nginx = Command::new("nginx");
    nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder).stdin(Stdio::null());
    let nginx =
        nginx.kill_on_drop(true).spawn().expect("nginx is missing: `apt-get install nginx`");
    until(async || tokio::net::TcpStream::connect(("127.0.0.1", port)).await.is_ok()).await;
    (nginx, port)
}

#[tokio::test]
async fn behind_nginx_it_works_whether_the_path_is_passed_on_or_taken_off() {
    let site = Site::passive().await;
    scatter(&site.queue, 2, 1 << 42).await;
    let start = async |base: &str| {
        let words = format!(
            "dashboard --listen 0 --allow-changes --behind-tls --allow-host {HOST_NAME} --base-path {base}"
        );
        let mut command = command(&site, &words);
        command.env("REDISSON_QUEUE_DASHBOARD_PASSWORD", PASSWORD);
        Dashboard::spawn(command).await
    };
    let (passed_on, taken_off) = (start("/queue").await, start("/ops/queues").await);
    let locations = format!(
        "location /queue {{ proxy_pass http://127.0.0.1:{}; proxy_set_header Host $http_host; }}
         location /ops/queues/ {{ proxy_pass http://127.0.0.1:{}/; }}",
        passed_on.port, taken_off.port
    );
    let folder = tempfile::tempdir().unwrap();
    let (_nginx, port) = start_nginx(folder.path(), &locations).await;

    let browser = Browser::open(json!({})).await;
    for (base, value) in [("/queue", "0"), ("/ops/queues", "1")] {
        browser.go(&format!("https://me:{PASSWORD}@{HOST_NAME}:{port}{base}")).await;
        browser.until_shown("#queues", "Pending").await;
        browser.click("#queues", "q").await;
        browser.submit("input[type=search]", value).await;
        browser.click("tbody", "Deliver now").await;
        browser.click("form", "Deliver now").await;
        browser.until_shown("#notice", "Delivered 1.").await;
        // A poll could come in the instant in which the dashboard tries the value on `{q}`.
        assert_eq!(soon(site.queue.take()).await.unwrap(), value);
        browser.until_shown("#rows", "Nothing matches").await;

        let address = browser.page.current_url().await.unwrap();
        assert!(address.scheme() == "https" && address.path() == format!("{base}/queue"));
        assert_eq!(browser.run("return getComputedStyle(document.body).margin").await, "0px");
        let cookies = browser.page.get_all_cookies().await.unwrap();
        assert!(cookies.len() == 1 && cookies[0].secure() == Some(true), "{cookies:?}");
    }
}
