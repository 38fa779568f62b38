//! `history`, the headers of tables, and what `stats`, `list` and `cancel` say of workers.

use serde_json::json;
use test_support::*;

use super::terminal::on_terminal;
use crate::run::*;
use crate::work::jobs::{until_stats, work};

#[tokio::test]
async fn the_history_tells_what_happened_to_an_order_and_what_it_cannot_know() {
    let site = Site::passive().await;
    cli(&site, "history q 123").await.fails(1, "`redisson-queue history q --keep 7d` starts one");
    assert_eq!(cli(&site, "history q --keep 7D").await.ok(), "the history keeps 7days\n");
    let orders = "{\"id\":123}\n{\"id\":1234}\n";
    piped(&site, "offer q --at 2020-01-01T00:00:00Z --codec string", orders).await.ok();
    let script = "echo $REDISSON_QUEUE_DEADLINE_MS; [ $REDISSON_QUEUE_ATTEMPT = 2 ]";
    let worker = work(&site, "--backoff 1ms", script);
    let host = format!(":{}", worker.id().unwrap());
    until(async || site.stats().await.jobs_done == 2).await;
    assert_eq!(terminate(worker).await.ok(), "1577836800000\n".repeat(4));

    let told = cli(&site, "history q 123").await;
    assert_has(
        &told.err,
        &["goes back to", "Java's transfers, takes and removes are not recorded"],
    );
    let rows: Vec<Vec<_>> = told.out.lines().map(|line| line.split('\t').collect()).collect();
    let kinds: Vec<_> = rows.iter().map(|row| row[1]).collect();
    assert_eq!(kinds, ["ready", "started", "failed", "started", "done"]);
    assert_eq!(rows[0][3..], ["-", "due 2020-01-01T00:00:00.000Z", "{\"id\":123}"]);
    assert!(rows[2][2].ends_with(&host) && rows[2][4].contains("exit status: 1"), "{rows:?}");
    let events = objects(&cli(&site, "history --match * --where id=1234 --json").await.ok());
    assert_eq!(
        (events.len(), &events[4]["queue"], &events[4]["attempt"]),
        (5, &json!("q"), &json!(2))
    );
    assert_eq!(cli(&site, "history q").await.ok().lines().count(), 10);

    cli(&site, "history q 12").await.fails(1, "not found among 10 events");
    cli(&site, "history q 12").await.fails(1, "Java's transfers");
    cli(&site, "history q --where number=1").await.fails(1, "has the field number");
    cli(&site, "history q --keep 100,000").await.fails(2, "in digits alone");
    cli(&site, "history q --keep 0").await.fails(1, "from 1 to");
    cli(&site, "history q 123 --off").await.fails(2, "cannot be used with");
    cli(&site, "history q --off").await.ok();
    assert_eq!(site.lasting_keys(), [""; 0]);
}

#[tokio::test]
async fn a_running_command_names_its_host_and_is_stopped_by_a_cancel() {
    let site = Site::with_ready([s("slow")]).await;
    let script = "trap 'echo stopped; exit 1' TERM; echo running; sleep 600 & wait";
    let mut worker = work(&site, "--lease 1h", script);
    let mut said = lines(&mut worker.stdout);
    assert_eq!(next(&mut said).await, "running");
    let job = objects(&cli(&site, "list q --state in-flight --json").await.ok()).remove(0);
    let host = job["host"].as_str().unwrap();
    assert!(host.ends_with(&format!(":{}", worker.id().unwrap())));
    assert!(cli(&site, "list q --state in-flight --header").await.ok().contains(host));
    until(async || objects(&cli(&site, "stats q --json").await.ok())[0]["workers"] == 1).await;

    let cancel = format!("cancel q --id {}", job["id"].as_str().unwrap());
    assert_eq!(cli(&site, &cancel).await.ok(), "cancelled 1 running\n");
    assert_eq!(next(&mut said).await, "stopped");
    until_stats(&site, 0, 0).await;
    cli(&site, &cancel).await.fails(1, "no value has this id");
}

#[tokio::test]
async fn a_worker_that_was_killed_stops_counting() {
    let site = Site::passive().await;
    let mut worker = work(&site, "", "true");
    until(async || site.stats().await.workers == 1).await;
    worker.kill().await.unwrap();
    until(async || site.stats().await.workers == 0).await;
}

#[tokio::test]
async fn tables_have_headers_for_people_and_stay_plain_for_scripts() {
    let site = Site::with_ready(["a 1", "a 2"].map(s)).await;
    cli(&site, "history q --keep 9").await.ok();
    site.queue.put_many(["a 4", "a 5"].map(s)).await.unwrap();
    site.queue.receiver().receive().await.unwrap().bury("why").await.unwrap();
    site.queue.delayed().offer(&s("a 3"), HOUR).await.unwrap();
    cli(&site, "schedule q nightly --every 1d a --codec string").await.ok();
    for (words, names) in [
        ("list q", "DEADLINE TICKET VALUE"),
        ("list q --state dead", "TIME ID ATTEMPTS HOST LAST ERROR VALUE"),
        ("find q a", "STATE DEADLINE TICKET VALUE"),
        ("history q a", "TIME EVENT HOST ATTEMPT DETAIL VALUE"),
        ("schedules", "QUEUE NAME RULE NEXT RUNS VALUE"),
    ] {
        let words = format!("{words} --codec string");
        let shown = on_terminal(&site, &words).await;
        let header = shown.lines().next().unwrap();
        assert_eq!(header.split_whitespace().collect::<Vec<_>>().join(" "), names);
        let rows = shown.lines().skip(1).take_while(|line| !line.contains("VALUE"));
        let starts: Vec<_> = rows.map(|row| &row[header.find("VALUE").unwrap()..][..1]).collect();
        assert!(!starts.is_empty() && starts.iter().all(|it| *it == "a"), "{shown}");
        assert!(!cli(&site, &words).await.ok().contains("VALUE"));
        assert!(cli(&site, &format!("{words} --header")).await.ok().contains("\tVALUE\n"));
        assert!(on_terminal(&site, &format!("{words} --json")).await.starts_with('{'));
    }
    let dead = cli(&site, "list q --state dead --codec string").await.ok();
    assert!(dead.ends_with("\t1\twhy\ta 1\n"), "{dead}");
}

#[tokio::test]
async fn stats_shows_an_age_only_where_it_is_known() {
    let site = Site::passive().await;
    let last_columns = async || {
        let table = cli(&site, "stats q").await.ok();
        let (header, row) = table.split_once('\n').unwrap();
        assert!(header.ends_with("oldest_ready  due_soon  controls"), "{header}");
        row.split_whitespace().rev().take(3).map(s).collect::<Vec<_>>()
    };
    site.exec("RPUSH q from-java");
    site.queue.delayed().offer(&s("soon"), ms(59_000)).await.unwrap();
    assert_eq!(last_columns().await, ["-", "1", "?"]);
    cli(&site, "transfer q --once").await.ok();
    assert!(cli(&site, "stats q").await.ok().contains(">="));
}

#[tokio::test]
async fn check_says_each_cause_once() {
    let site = Site::passive().await;
    site.run("RPUSH q", (1..30).map(|size| vec![0xff_u8; size]).collect::<Vec<_>>());
    let report = cli(&site, "check q --codec string").await.fails(1, "it is not shown");
    assert_eq!(report.matches("cannot decode").count(), 1, "{report}");
    assert_eq!(report.matches("could not be written").count(), 1, "{report}");
    assert!(report.contains("29 values, such as ff"), "{report}");
}
