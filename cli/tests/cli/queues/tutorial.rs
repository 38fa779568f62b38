//! `docs/migrating.md`, with its own commands and programs, on the sample shop.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use test_support::*;
use tokio::process::{Child, Command};

use crate::run::*;

fn example(file: &str) -> String {
    std::fs::read_to_string(checkout::path("examples/timeouts").join(file)).unwrap()
}

#[test]
fn the_tutorials_programs_are_the_examples() {
    let page = checkout::manual("migrating.md");
    let blocks = page.split("```rust,ignore\n").skip(1).map(|it| it.split("```").next().unwrap());
    let files = ["main.rs", "payments.rs"].map(|it| example(it).replace("#[rustfmt::skip]\n", ""));
    assert_eq!(blocks.collect::<Vec<_>>(), files);
}

struct Reader {
    page: String,
    folder: PathBuf,
    shop_port: u16,
}

impl Reader {
    /// The tutorial's line that starts with these words. Its programs are already built.
    fn command(&self, start: &str) -> Command {
        let page = self.page.replace("\\\n", "");
        let line = page.lines().find(|line| line.starts_with(start)).expect(start);
        let definition = page.lines().find(|line| line.starts_with("rq()")).unwrap();
        let program = Path::new(env!("CARGO_BIN_EXE_redisson-queue"));
        let examples = program.with_file_name("examples");
        let mut line = line.trim_end_matches('&').replace("8080", &s(self.shop_port));
        line = line.replace("cargo run --bin ", &format!("exec {}/", examples.display()));
        // A signal has to reach the command, and not the shell.
        let exec = if start.starts_with("rq work") { "exec " } else { "" };
        let definition = definition.replace("redisson-queue", &format!("{exec}redisson-queue"));
        let script = format!(
            "{definition}\n{}",
            line.replace(" -- unpaid", " unpaid")
                .replace(" -- pay", " pay")
                .replace(" -- checkout", " checkout")
        );
        let path =
            format!("{}:{}", program.parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("bash");
        command.args(["-c", &script]).current_dir(&self.folder).env("PATH", path);
        command.env("SHOP_URL", format!("http://127.0.0.1:{}", self.shop_port));
        command.env("NO_PROXY", "127.0.0.1").env("no_proxy", "127.0.0.1");
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        command
    }

    async fn run(&self, start: &str) -> Outcome {
        run(&mut self.command(start)).await
    }

    fn start(&self, start: &str) -> Child {
        self.command(start).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    async fn count(&self, label: &str) -> usize {
        let report = http::get(self.shop_port, "/report").await.unwrap().body;
        report.split_once(label).unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
    }

    async fn until_more(&self, label: &str) {
        let before = self.count(label).await;
        until(async || self.count(label).await > before + 5).await;
    }
}

#[tokio::test]
async fn the_sample_shop_moves_to_rust_and_back_and_every_unpaid_order_is_cancelled() {
    const BY_JAVA: &str = "Java consumer:";
    const BY_RUST: &str = "/cancel:";
    let (site, folder) = (Site::passive().await, tempfile::tempdir().unwrap());
    let page = checkout::manual("migrating.md");
    let reader = Reader { page, folder: folder.path().into(), shop_port: free_port() };
    let settings = folder.path().join("redisson.yaml");
    std::fs::write(&settings, format!("singleServerConfig:\n  address: \"{}\"\n", site.url()))
        .unwrap();
    std::fs::create_dir(folder.path().join("src")).unwrap();
    let mut jar = std::process::Command::new("jar");
    jar.args(["--create", "--file", "shop.jar", "-C"])
        .arg(crate::schema::classes())
        .arg("com/shop");
    output_of(jar.current_dir(&folder));
    let mut shop = java::command(java::LATEST, "compat.shop.SampleShop");
    let mut shop = java::JavaProcess::start(shop.arg(settings).arg(s(reader.shop_port)).arg("3"));
    assert_has(shop.line_async().await, &["The shop is open"]);
    reader.until_more(BY_JAVA).await;

    for start in [
        "rq stats",
        "rq history unpaid --keep",
        "redisson-queue schema shop.jar com.shop.Order >",
        "redisson-queue schema shop.jar com.shop.Order --rust",
        "rq check",
    ] {
        reader.run(start).await.ok();
    }
    for file in ["order.schema", "shop.rs"] {
        assert_eq!(
            std::fs::read_to_string(folder.path().join("src").join(file)).unwrap(),
            example(file)
        );
    }

    reader.run("rq export").await;
    let mut shadow = reader.command("cargo run --bin timeouts -- unpaid-shadow").spawn().unwrap();
    let mut said = lines(&mut shadow.stdout);
    while !next(&mut said).await.contains("has timed out") {}
    terminate(shadow).await.ok();
    assert_eq!(reader.count(BY_RUST).await, 0);

    reader.run("rq limit unpaid --rate").await.ok();
    let canary = reader.start("cargo run --bin timeouts -- unpaid ");
    reader.until_more(BY_RUST).await;
    reader.run("rq limit unpaid --none").await.ok();
    reader.run("curl -X POST 127.0.0.1:8080/consumer/off").await.ok();
    reader.until_more(BY_RUST).await;

    // The shop's own timeout is too short here for a slow machine to cancel it in time.
    reader.run("cargo run --bin payments -- checkout").await.ok();
    let mut pay = reader.command("cargo run --bin payments -- pay 456");
    assert_eq!(run(&mut pay).await.ok(), "timeouts cancelled: 1\n");
    assert_has(reader.run("rq history unpaid 456").await.ok(), &["cancelled"]);
    terminate(canary).await.ok();

    let work = reader.start("rq work");
    reader.until_more(BY_RUST).await;
    reader.run("curl -X POST 127.0.0.1:8080/consumer/on").await.ok();
    terminate(work).await.ok();
    reader.run("rq release").await.ok();
    reader.run("rq dead").await.ok();
    // Each order that was placed by now has been cancelled or paid, or else it counts as missed after 13 s.
    let orders = reader.count("orders:").await;
    until(async || reader.count("orders:").await > orders + 135).await;
    assert_eq!(reader.count("missed:").await, 0);
}
