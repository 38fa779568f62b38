//! `--match`, the priorities and order of `work`, and schedules.

use redisson_queue::codec::Kryo5;
use test_support::*;

use crate::run::*;

/// `t:a` and `t:b` have only a ready list, `t:c` has a pending value, and `other` does not match.
async fn tenants() -> Site {
    let site = Site::passive().await;
    for words in ["RPUSH t:a x1 y1", "RPUSH t:b x2", "RPUSH other x3", "SET t:string x"] {
        site.exec(words);
    }
    site.open("t:c", StringCodec).delayed().offer(&s("x4"), HOUR).await.unwrap();
    site
}

#[tokio::test]
async fn every_command_on_stored_values_takes_a_pattern() {
    let site = tenants().await;
    let ok = async |words: &str| cli(&site, words).await.ok();
    let counts = objects(&ok("stats --match t:* --json").await);
    let ready: Vec<_> =
        counts.iter().map(|it| format!("{} {}", it["queue"], it["ready"])).collect();
    assert_eq!(ready, ["\"t:a\" 2", "\"t:b\" 1", "\"t:c\" 0"]);
    assert_eq!(ok("list --match t:* --state ready").await, "t:a\tx1\nt:a\ty1\nt:b\tx2\n");
    assert_eq!(ok("find --match t:* y*").await, "t:a\tready\ty1\n");
    assert_eq!(ok("find x* --match=t:* --limit 2").await, "t:a\tready\tx1\nt:b\tready\tx2\n");
    assert_eq!(objects(&ok("find --match t:* x4 --json").await)[0]["queue"], "t:c");
    cli(&site, "find --match t:* x3").await.fails(1, "nothing was found in 3 queues");
    assert_has(
        ok("check --match t:* --codec string").await,
        &["t:a: sampled  2", "t:c: sampled  1"],
    );
    assert_has(
        cli(&site, "doctor --match t:*").await.out,
        &["t:a: 2 values are ready, and nobody"],
    );

    assert_eq!(ok("pause --match t:[ab]").await, "t:a: paused\nt:b: paused\n");
    assert_eq!(ok("resume --match t:[bc]").await, "t:b: resumed\nt:c: it was not paused\n");
    assert_eq!(ok("limit --match t:a* --rate 5/s").await, "t:a: limited to 5/s\n");
    assert_eq!(ok("capacity --match t:a* 9").await, "t:a: the capacity is 9\n");
    ok("order-list --match t:c* sort --yes").await;

    let receiver = site.open::<String>("t:b", StringCodec).receiver();
    receiver.receive().await.unwrap().retry(HOUR, "later").await.unwrap();
    assert_eq!(ok("release --match t:[bc]").await, "t:b: released 1\nt:c: released 0\n");
    receiver.receive().await.unwrap().bury("never").await.unwrap();
    assert_eq!(ok("dead --match t:[bc] retry").await, "t:b: retried 1\nt:c: retried 0\n");

    ok("offer t:c x5 --delay 1h --key k --codec string").await;
    assert_eq!(ok("reschedule --match t:* --key k --delay 2h").await.lines().count(), 1);
    assert_eq!(ok("deliver --match t:* --key k").await, "t:c: delivered\n");
    cli(&site, "cancel --match t:* --text x*").await.fails(1, "pass --yes");
    let cancelled =
        "t:a: cancelled 1 ready\nt:b: cancelled 1 ready\nt:c: cancelled 1 pending, 1 ready\n";
    assert_eq!(ok("cancel --match t:* --text x* --yes").await, cancelled);
    assert_eq!(
        ok("cancel --match t:* --value y1 --codec string").await,
        "t:a: cancelled 1 ready\n"
    );
    assert_eq!(site.members("LRANGE", "other"), [b"x3"]);
}

#[tokio::test]
async fn a_pattern_that_is_wrong_or_in_the_wrong_place_is_refused() {
    let site = tenants().await;
    for command in [
        "release t:*",
        "pause t:*",
        "stats t:*",
        "doctor t:*",
        "dead t:* retry",
        "transfer t:*",
        "work t:* -- true",
    ] {
        cli(&site, command).await.fails(1, "write --match 't:*'");
    }
    cli(&site, "take t:*").await.fails(1, "this command is for one queue");
    for command in ["pause", "stats", "stats --watch", "transfer", "dashboard"] {
        cli(&site, &format!("{command} --match t:[a")).await.fails(1, "not a valid pattern");
    }
    cli(&site, "work --match t:[a -- true").await.fails(1, "not a valid pattern");
    cli(&site, "release --match u:*").await.fails(1, "no queue matches");
    cli(&site, "transfer --match u:* --once").await.fails(1, "no queue matches");
    cli(&site, "release t:a --match t:*").await.fails(2, "cannot be used with");
    cli(&site, "release").await.fails(2, "<QUEUE>");
    site.exec("RPUSH t:* x");
    assert_eq!(cli(&site, "list t:* --state ready").await.ok(), "x\n");
}

#[tokio::test]
async fn a_broken_queue_is_reported_and_keeps_the_command_from_no_other() {
    let site = tenants().await;
    site.exec("RPUSH t:d x");
    site.exec("SET t:c x");
    let outcome = cli(&site, "cancel --match t:* --text x* --yes").await;
    assert_has(&outcome.out, &["t:a: cancelled 1", "t:d: cancelled 1"]);
    assert_has(&outcome.err, &["t:c: WRONGTYPE"]);
    outcome.fails(1, "failed for 1 of 4 queues");
}

#[tokio::test]
async fn the_gauges_of_a_pattern_stay_when_a_queue_empties() {
    let (site, port) = (tenants().await, free_port());
    let mut watching = start(&site, &format!("stats --match t:* --watch --json --metrics {port}"));
    test_support::http::until_page(port, "/livez", 200, "").await;
    metrics_with(port, &["ready{queue=\"t:a\"} 2"]).await;
    site.exec("DEL t:a");
    site.exec("RPUSH t:new x");
    metrics_with(port, &["ready{queue=\"t:a\"} 0", "ready{queue=\"t:new\"} 1"]).await;
    let (mut printed, mut last_of_a) = (lines(&mut watching.stdout), None);
    loop {
        let row = objects(&next(&mut printed).await).remove(0);
        match row["queue"].as_str().unwrap() {
            "t:a" => last_of_a = row["ready"].as_u64(),
            "t:new" => break assert_eq!(last_of_a, Some(0)),
            _ => {}
        }
    }
}

#[tokio::test]
async fn work_serves_a_pattern_with_a_codec_for_each_queue() {
    let site = Site::passive().await;
    site.exec("RPUSH t:text plain");
    let mut worker = command(&site, "work --match t:* -- sh -c");
    let mut worker = worker.arg("read value; echo $REDISSON_QUEUE_NAME $value").spawn().unwrap();
    let mut printed = lines(&mut worker.stdout);
    assert_eq!(next(&mut printed).await, "t:text plain");
    site.open("t:kryo", Kryo5::default()).delayed().offer(&s("encoded"), ms(50)).await.unwrap();
    assert_eq!(next(&mut printed).await, "t:kryo encoded");
    terminate(worker).await.ok();
}

#[tokio::test]
async fn work_serves_queues_by_priority_or_weight() {
    for (options, expected) in [
        ("--priority b,a", "bbbbaaaa"),
        ("--match ? --priority b", "bbbbaaaa"),
        ("a --weights b=100", "baaa"),
    ] {
        let site = Site::passive().await;
        site.exec("RPUSH a a a a a");
        site.exec("RPUSH b b b b b");
        let mut worker = start(&site, &format!("work {options} --codec string -- cat"));
        let (mut printed, mut order) = (lines(&mut worker.stdout), String::new());
        while order.len() < 8 {
            order += &next(&mut printed).await;
        }
        assert!(order.ends_with(expected) || order == "bbbbaaaa", "{options}: {order}");
        terminate(worker).await.ok();
    }
}

#[tokio::test]
async fn work_keeps_order_by_a_field_through_a_retry_and_a_kill() {
    let site = Site::passive().await;
    let event = |id: u8, step: &str| format!(r#"{{"order":{{"id":{id}}},"step":"{step}"}}"#);
    let events = [event(1, "hang"), event(1, "fail"), s("{}"), event(2, "other"), event(1, "last")];
    site.queue.put_many(&events).await.unwrap();
    let script = r#"read v; echo "$v"; case $REDISSON_QUEUE_ATTEMPT$v in 1*hang*) sleep 60;; 1*fail*) exit 1;; esac"#;
    let work = || {
        let words = "work q --order-by Order.id --concurrency 8 --lease 1s --backoff 50ms -- sh -c";
        command(&site, words).arg(script).spawn().unwrap()
    };
    let mut first = work();
    let mut printed = lines(&mut first.stdout);
    assert_each_once(
        &[next(&mut printed).await, next(&mut printed).await],
        &[event(1, "hang"), event(2, "other")],
    );
    until(async || site.stats().await.in_flight == 3).await;
    assert_eq!(objects(&cli(&site, "stats q --json").await.ok())[0]["waiting_for_key"], 2);
    assert_has(
        cli(&site, "list q --state dead").await.ok(),
        &["no field \"Order.id\" to order by"],
    );
    let id = &objects(&cli(&site, "find q last --json").await.ok())[0]["id"];
    cli(&site, &format!("deliver q --id {}", id.as_str().unwrap())).await.fails(1, "with its key");

    first.kill().await.unwrap();
    let mut second = work();
    let mut printed = lines(&mut second.stdout);
    for step in ["hang", "fail", "fail", "last"] {
        assert_eq!(next(&mut printed).await, event(1, step));
    }
    terminate(second).await.ok();
}

#[tokio::test]
async fn a_schedule_is_stored_shown_run_and_removed() {
    let site = Site::passive().await;
    let nightly = async |more: &str| {
        run(command(&site, &format!("schedule q nightly sales {more} --cron")).arg("0 3 * * *"))
            .await
    };
    assert_has(
        nightly("--zone Asia/Shanghai").await.ok(),
        &["scheduled: 0 3 * * * in Asia/Shanghai", "T19:00:00"],
    );
    assert_has(nightly("--zone asia/shanghai").await.ok(), &["unchanged"]);
    nightly("--zone Shanghai").await.fails(1, "not a known time zone");
    cli(&site, "schedule q bad x --cron 3").await.fails(1, "5 fields");
    cli(&site, "schedule q bad --every 1s").await.fails(2, "<VALUE>");

    let line = cli(&site, "schedules").await.ok();
    let [queue, name, rule, runs, value] = line.trim_end().split('\t').collect::<Vec<_>>()[..]
    else {
        panic!("{line}")
    };
    assert_eq!([queue, name, rule, value], ["q", "nightly", "0 3 * * * in Asia/Shanghai", "sales"]);
    assert_eq!(runs.matches("T19:00:00").count(), 3);
    let shown = objects(&cli(&site, "schedules --match q* --next 2 --json").await.ok()).remove(0);
    assert_eq!(
        shown["next_ms"][1].as_u64().unwrap() - shown["next_ms"][0].as_u64().unwrap(),
        86_400_000
    );

    cli(&site, "schedule q often --every 50ms tick").await.ok();
    assert_eq!(cli(&site, "take q --count 2").await.ok(), "tick\ntick\n");
    assert_eq!(cli(&site, "schedule q often --remove").await.ok(), "removed\n");
    cli(&site, "schedule q often --remove").await.fails(1, "there is no schedule");
    assert_eq!(cli(&site, "schedule --match q* nightly --remove").await.ok(), "q: removed\n");
}

#[tokio::test]
async fn transfer_finds_the_queues_that_match_and_no_others() {
    let site = Site::passive().await;
    let transferring = start(&site, "transfer --match t:*");
    for name in ["other", "t:a"] {
        site.open(name, StringCodec).delayed().offer(&s("x"), NOW).await.unwrap();
    }
    until(async || site.get::<usize>("LLEN t:a") == 1).await;
    terminate(transferring).await.ok();
    assert_eq!(site.get::<usize>("LLEN other"), 0);
}
