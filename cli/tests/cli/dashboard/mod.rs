//! The dashboard, over HTTP and in a real browser.

mod access;
mod braces;
mod browser;
mod changes;
mod deployments;
mod many_queues;
mod nginx;
mod operator;
mod outages;
mod paging;
mod scale;
mod searching;
mod timelines;

use std::sync::{Arc, Mutex};
use std::time::Instant;

use test_support::http::{self, Page};
use test_support::*;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::run::*;

pub struct Dashboard {
    port: u16,
    /// From the printed link. Empty if the dashboard has a password.
    token: String,
    log: Arc<Mutex<String>>,
    process: Child,
}

/// What a browser would send for the form of a confirmation.
struct Form {
    action: String,
    hidden: Vec<(String, String)>,
}

impl Dashboard {
    pub async fn start(site: &Site, options: &str) -> Self {
        Self::spawn(command(site, format!("dashboard --listen 0 {options}").trim())).await
    }

    async fn at(url: &str, site: &Site, options: &str) -> Self {
        Self::start(site, &format!("--url {url} {options}")).await
    }

    async fn spawn(mut command: Command) -> Self {
        let mut process = command.spawn().unwrap();
        let mut lines = BufReader::new(process.stderr.take().unwrap()).lines();
        let link = loop {
            let line = soon(lines.next_line()).await.unwrap().expect("it printed no link");
            if let Some((_, link)) = line.split_once("http://127.0.0.1:") {
                break s(link.split(' ').next().unwrap());
            }
        };
        let log = Arc::<Mutex<String>>::default();
        let written = Arc::clone(&log);
        tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_line().await {
                *written.lock().unwrap() += &(line + "\n");
            }
        });
        let token = s(link.split_once("token=").unwrap_or_default().1);
        Self { port: link.split('/').next().unwrap().parse().unwrap(), token, log, process }
    }

    /// With the token, as in the printed link.
    fn url(&self, path: &str) -> String {
        let separator = if path.contains('?') { '&' } else { '?' };
        format!("http://127.0.0.1:{}{path}{separator}token={}", self.port, self.token)
    }

    fn login(&self) -> String {
        basic_login(&self.token)
    }

    pub async fn get(&self, path: &str) -> Page {
        let path = path.split('#').next().unwrap();
        let request = format!("GET {path} HTTP/1.0\r\nHost: localhost\r\n{}\r\n\r\n", self.login());
        http::send(self.port, &request).await.unwrap()
    }

    /// Follows redirects.
    async fn open(&self, path: &str) -> Page {
        let mut page = self.get(path).await;
        while (300..400).contains(&page.status) {
            page = self.get(location(&page)).await;
        }
        page
    }

    /// Opens `path` until the text of the element with this id has `wanted`, and no search runs.
    async fn until(&self, path: &str, id: &str, wanted: &str) -> Page {
        let started = Instant::now();
        loop {
            let page = self.open(path).await;
            if text_of(&page, id).contains(wanted) && !page.body.contains("Searching…") {
                return page;
            }
            assert!(started.elapsed() < PATIENCE, "no {wanted:?} in {}", text_of(&page, id));
            tokio::time::sleep(ms(50)).await;
        }
    }

    /// `headers` are whole lines, without the last line break.
    async fn post(&self, path: &str, headers: &str, form: &str) -> Page {
        let kind = "Content-Type: application/x-www-form-urlencoded";
        let request = format!(
            "POST {path} HTTP/1.0\r\n{headers}\r\n{}\r\n{kind}\r\nContent-Length: {}\r\n\r\n{form}",
            self.login(),
            form.len()
        );
        http::send(self.port, &request).await.unwrap()
    }

    /// The confirmation that the button with this label leads to, once it has counted. The button
    /// is the first after `scope` in the page's HTML.
    async fn confirmation(&self, page: &Page, scope: &str, label: &str) -> Page {
        let path = link(page, scope, label);
        let first = self.get(&path).await;
        let path = if first.status == 303 { location(&first) } else { &path };
        until(async || self.get(path).await.body.contains("id=\"confirm\"")).await;
        self.get(path).await
    }

    /// Sends the form, and gives the page that follows.
    async fn send(&self, form: &Form, input: &str) -> Page {
        let fields = [form.hidden.clone(), vec![(s("input"), s(input))]].concat();
        let body = serde_urlencoded::to_string(fields).unwrap();
        let answer = self.post(&form.action, "Host: localhost", &body).await;
        if answer.status != 303 {
            return answer;
        }
        let path = location(&answer);
        until(async || !text_of(&self.open(path).await, "notice").contains("still working")).await;
        self.open(path).await
    }

    /// Presses a button and confirms. Gives the text of the notice.
    async fn press(&self, page: &Page, scope: &str, label: &str) -> String {
        let form = Form::of(&self.confirmation(page, scope, label).await);
        text_of(&self.send(&form, "").await, "notice")
    }

    fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }
}

impl Form {
    #[track_caller]
    fn of(page: &Page) -> Self {
        let form = page.body.split_once("method=\"post\"").expect(&page.body).1;
        let hidden = form.split("<input type=\"hidden\"").skip(1);
        Self {
            action: attribute(form, "action"),
            hidden: hidden.map(|it| (attribute(it, "name"), attribute(it, "value"))).collect(),
        }
    }
}

fn basic_login(password: &str) -> String {
    let login = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, format!("me:{password}"));
    format!("Authorization: Basic {login}")
}

fn location(page: &Page) -> &str {
    page.head.lines().find_map(|line| line.strip_prefix("location: ")).unwrap()
}

fn unescaped(html: &str) -> String {
    html.replace("&quot;", "\"").replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

/// The first attribute of this name.
fn attribute(html: &str, name: &str) -> String {
    let value = html.split_once(&format!(" {name}=\"")).expect(html).1;
    unescaped(value.split('"').next().unwrap())
}

/// With a space between the texts of any two elements.
fn without_tags(html: &str) -> String {
    let texts = html.split('<').map(|part| part.split_once('>').map_or(part, |it| it.1));
    unescaped(&texts.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" "))
}

/// The HTML inside the element with this id, or nothing if there is none.
fn inside<'p>(page: &'p Page, id: &str) -> &'p str {
    let Some((before, rest)) = page.body.split_once(&format!(" id=\"{id}\"")) else { return "" };
    let tag = before.rsplit('<').next().unwrap().split(' ').next().unwrap();
    let rest = rest.split_once('>').unwrap().1;
    let mut ends = rest.match_indices(&format!("</{tag}>")).map(|it| it.0).collect::<Vec<_>>();
    let opened = |end: usize| rest[..end].matches(&format!("<{tag}")).count();
    let closed = (0..ends.len()).find(|count| opened(ends[*count]) == *count).unwrap();
    &rest[..ends.remove(closed)]
}

fn text_of(page: &Page, id: &str) -> String {
    without_tags(inside(page, id))
}

/// The address of the first link after `scope` in the HTML whose text has `label`.
fn find_link(page: &Page, scope: &str, label: &str) -> Option<String> {
    let mut links = page.body.split_once(scope)?.1.split("<a").skip(1);
    let has_label = |link: &&str| without_tags(link.split("</a>").next().unwrap()).contains(label);
    links.find(has_label).map(|link| attribute(link, "href"))
}

#[track_caller]
fn link(page: &Page, scope: &str, label: &str) -> String {
    find_link(page, scope, label).unwrap_or_else(|| panic!("no {label}: {}", text_of(page, "main")))
}

/// The text of each row's first cell, in a table of values.
fn first_cells(page: &Page) -> Vec<String> {
    let rows = inside(page, "rows").split_once("<tbody>").unwrap_or_default().1.split("<tr");
    let first_word = |row: &str| s(without_tags(&format!("<{row}")).split(' ').next().unwrap());
    rows.skip(1).map(first_word).collect()
}
