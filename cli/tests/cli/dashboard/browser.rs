//! Drives Chromium.

use std::process::Stdio;

use fantoccini::elements::Element;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use serde_json::{Value, json};
use test_support::*;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

/// The one name that the browser resolves, to this machine.
pub const HOST_NAME: &str = "ops.test";

pub struct Browser {
    pub page: Client,
    driver: Child,
    _folder: tempfile::TempDir,
}

/// The driver picks a free IPv6 port, and exits if another socket has that number on IPv4.
async fn start_driver(folder: &std::path::Path) -> (Child, String) {
    let mut command = Command::new("chromedriver");
    command.arg("--port=0").env("TMPDIR", folder).env("TZ", "Asia/Shanghai");
    command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::null());
    for _ in 0..10 {
        let mut driver =
            command.spawn().expect("chromedriver is missing: `apt-get install chromium-driver`");
        let mut said = BufReader::new(driver.stdout.take().unwrap()).lines();
        let mut last = String::new();
        while let Some(line) = soon(said.next_line()).await.unwrap() {
            if let Some((_, port)) = line.split_once("started successfully on port ") {
                tokio::spawn(async move { while let Ok(Some(_)) = said.next_line().await {} });
                return (driver, port.trim_end_matches('.').to_owned());
            }
            last = line;
        }
        assert!(last.contains("port not available"), "chromedriver exited: {last}");
    }
    panic!("chromedriver found no free port");
}

impl Browser {
    pub async fn open(more_options: Value) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (driver, port) = start_driver(folder.path()).await;

        let rules = format!("MAP {HOST_NAME} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        let rules = format!("--host-resolver-rules={rules}");
        let mut arguments = vec![
            "--headless",
            "--window-size=1280,900",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--no-proxy-server",
            &rules,
        ];
        if geteuid().is_root() {
            arguments.push("--no-sandbox");
        }
        let mut options = more_options;
        options["args"] = json!(arguments);
        let capabilities =
            [(s("goog:chromeOptions"), options), (s("acceptInsecureCerts"), json!(true))]
                .into_iter()
                .collect();
        let mut builder = ClientBuilder::new(HttpConnector::new());
        let address = format!("http://127.0.0.1:{port}");
        let page = soon(builder.capabilities(capabilities).connect(&address)).await.unwrap();
        Self { page, driver, _folder: folder }
    }

    pub async fn go(&self, url: &str) {
        self.page.goto(url).await.unwrap();
    }

    pub async fn run(&self, script: &str) -> Value {
        self.page.execute(script, Vec::new()).await.unwrap()
    }

    /// What an operator can read in the first element that `selector` finds.
    pub async fn text(&self, selector: &str) -> String {
        let script = "return document.querySelector(arguments[0])?.innerText ?? ''";
        let text = self.page.execute(script, vec![selector.into()]).await;
        text.map_or(String::new(), |text| s(text.as_str().unwrap()))
    }

    pub async fn until_shown(&self, selector: &str, wanted: &str) {
        let shown = async {
            while !self.text(selector).await.contains(wanted) {
                tokio::time::sleep(ms(20)).await;
            }
        };
        if tokio::time::timeout(PATIENCE, shown).await.is_err() {
            panic!("{selector} never had {wanted:?}:\n{}", self.text("body").await);
        }
    }

    /// Clicks the link or button in `scope` whose text has `label`, and waits for the next page.
    pub async fn click(&self, scope: &str, label: &str) {
        self.run("window.isOld = true").await;
        // The page swaps its parts as they change, so an element can go stale.
        until(async || {
            let Some(element) = self.control(scope, label).await else { return false };
            element.click().await.is_ok()
        })
        .await;
        self.until_next_page().await;
    }

    /// Types into the first field that `selector` finds, and presses Enter.
    pub async fn submit(&self, selector: &str, text: &str) {
        self.run("window.isOld = true").await;
        let field = self.page.find(Locator::Css(selector)).await.unwrap();
        field.clear().await.unwrap();
        field.send_keys(&format!("{text}\u{e007}")).await.unwrap();
        self.until_next_page().await;
    }

    async fn until_next_page(&self) {
        let script = "return !window.isOld && document.readyState === 'complete'";
        until(async || self.page.execute(script, Vec::new()).await.is_ok_and(|it| it == true))
            .await;
    }

    async fn control(&self, scope: &str, label: &str) -> Option<Element> {
        let selector = format!("{scope} :is(a, button)");
        for element in self.page.find_all(Locator::Css(&selector)).await.ok()? {
            if element.text().await.ok()?.contains(label) {
                return Some(element);
            }
        }
        None
    }
}

impl Drop for Browser {
    /// The browser is in its driver's process group.
    fn drop(&mut self) {
        if let Some(group) = self.driver.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}
