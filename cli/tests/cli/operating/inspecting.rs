//! `stats`, `list`, `check`, `doctor`, `adopt` and the help.

use test_support::*;

use crate::run::*;

#[tokio::test]
async fn stats_shows_every_queue_and_no_control_character() {
    let site = Site::passive().await;
    cli(&site, "offer q a --at 1000").await.ok();
    cli(&site, "offer \x1b[31mred a --delay 90s").await.ok();
    let rows = objects(&cli(&site, "stats --json").await.ok());
    assert!(
        rows[1]["queue"] == "q" && rows[1]["overdue"] == 1 && rows[1]["next_deadline_ms"] == 1000,
        "{rows:?}"
    );
    assert!(rows[0]["pending"] == 1 && rows[0]["lag_ms"] == 0 && rows[0]["in_flight"] == 0);
    let table = cli(&site, "stats").await.ok();
    assert!(table.lines().count() == 3 && !table.contains('\x1b'), "{table}");

    let mut watch = start(&site, "stats --watch --span 1h");
    let mut out = lines(&mut watch.stdout);
    while !next(&mut out).await.contains("1h  ████") {}
    terminate(watch).await.ok();

    site.exec("SET q text");
    assert_eq!(objects(&cli(&site, "stats --json").await.fails(1, "holds a string")).len(), 1);
}

#[tokio::test]
async fn list_shows_values_with_tickets_that_cancel_them() {
    let site = Site::passive().await;
    for (value, delay) in [("c", "3h"), ("a", "1h"), ("b", "2h")] {
        cli(&site, &format!("offer q {value} --delay {delay}")).await.ok();
    }
    let before = site.dump();
    let listed = cli(&site, "list q --since 90m --limit 1").await.ok();
    let columns: Vec<_> = listed.trim().split('\t').collect();
    assert_eq!(columns[2], "b");
    let values = objects(&cli(&site, "list q --json --until 150m").await.ok());
    assert!(values.len() == 2 && values[1]["value"] == "b" && values[1]["ticket"] == columns[1]);
    assert!(cli(&site, "check q").await.ok().contains("kryo5 (3)"));
    cli(&site, "check q --codec long").await.fails(1, "not shown that Rust can consume");
    assert_eq!(site.dump(), before);
    cli(&site, &format!("cancel q --ticket {}", columns[1])).await.ok();
}

#[tokio::test]
async fn doctor_exits_1_for_a_fault_and_0_once_it_is_repaired() {
    let site = Site::passive().await;
    cli(&site, "offer q a --delay 1h").await.ok();
    assert!(cli(&site, "doctor").await.ok().contains("no persistence"));
    site.run("DEL", ORDER);
    assert!(cli(&site, "doctor q").await.fails(1, "faults found: 1").contains("--repair"));
    assert_eq!(
        objects(&cli(&site, "doctor --json").await.out)[0]["problem"],
        "pending-but-not-listed"
    );
    cli(&site, "doctor --repair").await.ok();
    assert_eq!(site.members("LRANGE", ORDER), site.members("ZRANGE", PENDING));
}

#[tokio::test]
async fn adopt_asks_about_seconds_has_a_dry_run_and_follows() {
    let site = Site::passive().await;
    site.exec("ZADD old 1798761600 a");
    cli(&site, "adopt old q").await.fails(1, "seconds");
    let plan = cli(&site, "adopt old q --unit seconds --dry-run").await.ok();
    assert_has(plan, &["1, due from 2027-01-01T00:00"]);
    assert_eq!(site.lasting_keys(), ["old"]);

    let follower = start(&site, "adopt old q --unit seconds --follow");
    for (count, value) in [(1, "b"), (2, "a")] {
        until(async || site.query::<usize>("ZCARD", PENDING) == count).await;
        site.run("ZADD old 1798761601", value);
    }
    until(async || site.lasting_keys() == [ORDER, PENDING]).await;
    assert_eq!(terminate(follower).await.ok(), "moved 3\n");
}

#[tokio::test]
async fn every_command_has_an_example_and_is_completed() {
    let site = Site::passive().await;
    let (help, completions) =
        (cli(&site, "--help").await.ok(), cli(&site, "completions bash").await.ok());
    let listed = help
        .split("Commands:\n")
        .nth(1)
        .unwrap()
        .lines()
        .map_while(|line| line.split_whitespace().next());
    let names: Vec<_> = listed.filter(|name| *name != "help").collect();
    assert!(names.len() >= 14);
    for name in names {
        assert!(cli(&site, &format!("{name} --help")).await.ok().contains("Example"), "{name}");
        assert!(completions.contains(name));
    }
}

#[tokio::test]
async fn doctor_says_healthy_only_when_it_has_seen_everything() {
    let site = Site::passive().await;
    let verdict = async |words| s(cli(&site, words).await.ok().lines().last().unwrap());
    assert_eq!(verdict("doctor").await, "no queue was found, so none was examined");
    cli(&site, "offer q a --delay 1h").await.ok();
    assert_eq!(verdict("doctor").await, "healthy; queues examined: 1");
    assert!(verdict("doctor misspelt").await.starts_with("no fault found, but"));
    site.exec("ACL SETUSER default -info");
    assert!(verdict("doctor").await.starts_with("no fault found, but"));
}

#[tokio::test]
async fn doctor_brings_a_stranded_value_back() {
    let site = Site::with_ready([s("a")]).await;
    site.queue.receiver().receive().await.unwrap().retry(HOUR, "later").await.unwrap();
    site.exec("DEL redisson_delay_queue_rs1:due:{q}");
    let findings = cli(&site, "doctor --json").await.fails(1, "faults found: 1");
    assert_eq!(objects(&findings)[0]["problem"], "stranded");

    // The value is due again, and no worker runs.
    let repair = cli(&site, "doctor --repair").await;
    assert!(repair.err.contains("1 stranded value recovered"), "{repair:?}");
    assert_eq!(soon(site.queue.receiver().receive()).await.unwrap().value(), "a");
}

#[tokio::test]
async fn the_metrics_port_answers_no_probe_that_it_does_not_know() {
    let (site, port) = (Site::passive().await, free_port());
    let _watch = start(&site, &format!("stats q --watch --metrics {port}"));
    http::until_page(port, "/metrics", 200, "redisson_queue_").await;
    for path in ["/ready", "/health", "/"] {
        let page = http::get(port, path).await.unwrap();
        assert!(page.status == 404 && page.body.contains("/readyz"), "{path}: {page:?}");
    }
}
