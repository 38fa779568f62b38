//! `offer`, `take`, `cancel`, `transfer` and `order-list`.

use test_support::*;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::run::*;

#[tokio::test]
async fn values_pass_to_and_from_an_unconfigured_redisson() {
    let site = Site::passive().await;
    let mut java = Peer::with(LATEST, &site.url(), "default").await;
    java.call("offer 订单😀 20").await;
    assert_eq!(cli(&site, "take q").await.ok(), "订单😀\n");
    cli(&site, "offer q é-1 --delay 20ms").await.ok();
    assert_eq!(java.call("take").await, "é-1");
    java.call("offer unpaid 3600000").await;
    cli(&site, "cancel q --value unpaid").await.ok();
    assert_eq!(java.call("delayed size").await, "0");
}

#[tokio::test]
async fn stdin_gives_the_same_values_however_it_was_saved() {
    let site = Site::passive().await;
    for input in ["a\n订 b\n", "a\n订 b", "\u{feff}a\r\n\r\n \t\r\n订 b\r\n\r\n"] {
        assert_eq!(piped(&site, "offer q --delay 0s", input).await.ok().lines().count(), 2);
        assert_eq!(cli(&site, "take q --count 2").await.ok(), "a\n订 b\n");
    }
    piped(&site, "offer q --delay 0s --codec long", "1\n\ntwo\n3\n").await.fails(1, "line 3");
    piped(&site, "offer q --delay 0s", "a\rb\r").await.fails(1, "carriage return");
    piped(&site, "offer q --delay 0s", b"\xff\xfea").await.fails(1, "line 1");
    assert_eq!(site.lasting_keys(), [""; 0]);
}

#[tokio::test]
async fn a_lone_value_goes_through_at_once_while_both_pipes_stay_open() {
    let site = Site::passive().await;
    let (mut offer, mut take) =
        (start(&site, "offer q --delay 0s"), start(&site, "take q --count 1000"));
    let mut taken = lines(&mut take.stdout);
    for value in ["first", "second"] {
        offer.stdin.as_mut().unwrap().write_all(format!("{value}\n").as_bytes()).await.unwrap();
        assert_eq!(next(&mut taken).await, value);
    }
    terminate(take).await.fails(1, "interrupted after 2 of 1000");
}

#[tokio::test]
async fn take_pops_no_more_than_its_count_and_fails_when_time_runs_out() {
    let site = Site::passive().await;
    let lines = numbered(30_000).join("\n") + "\n";
    piped(&site, "offer q --at 2020-01-01T00:00:00Z", &lines).await.ok();
    let first = into_file(&site, "take q --count 25001").await.ok();
    cli(&site, "transfer q --once").await.ok();
    assert_eq!(site.get::<usize>("LLEN q"), 4999);
    let rest = into_file(&site, "take q --count 5000 --timeout 50ms")
        .await
        .fails(1, "timed out after 4999 of 5000");
    assert!(first + &rest == lines);

    cli(&site, "offer q overdue --delay 0s").await.ok();
    assert_eq!(cli(&site, "take q --timeout 0").await.ok(), "overdue\n");
}

#[tokio::test]
async fn take_puts_back_what_it_cannot_write_or_decode() {
    let site = Site::passive().await;
    let mut take = start(&site, "take q --count 5 --codec long");
    drop(take.stdout.take());
    site.exec("RPUSH q 1 2 three 4");
    finish(take).await.fails(1, "stdout");
    assert_eq!(site.get::<Vec<String>>("LRANGE q 0 -1"), ["1", "2", "three", "4"]);

    let outcome = cli(&site, "take q --count 4 --codec long").await;
    assert!(!outcome.err.contains("three") && !outcome.err.contains(&hex::encode("three")));
    assert_eq!(outcome.fails(1, "5 bytes"), "1\n2\n");
    assert_eq!(site.get::<Vec<String>>("LRANGE q 0 -1"), ["three", "4"]);
}

#[tokio::test]
async fn a_take_into_a_file_prints_every_value_though_a_reply_is_dropped() {
    let site = Site::with_ready(numbered(1777)).await;
    let relay = Relay::to(site.server.port()).await;
    // The second pop asks for the last 777.
    relay.drop_replies_to("\r\n777\r\n", 1);
    let take = format!("--url {} take q --count 1777 --codec long", relay.url());
    assert_eq!(into_file(&site, &take).await.ok(), numbered(1777).join("\n") + "\n");
    assert_eq!((relay.replies_left_to_drop(), site.lasting_keys()), (0, vec![]));
}

#[tokio::test]
async fn a_date_without_dashes_is_refused_with_a_question() {
    let site = Site::passive().await;
    for date in "2027 202701 270131 20270131 31012027 01312027 2027013108 202701310800 \
                 270131080000 20270131080000 20270131080000000"
        .split(' ')
    {
        cli(&site, &format!("offer q a --at {date}")).await.fails(2, "a date?");
    }
    cli(&site, "list q --until 20270131").await.fails(2, "a date?");
    assert_eq!(site.get::<usize>("DBSIZE"), 0);
    for millis in ["0", "1000", "5000", "100000", "1798761600000", "2027013108000"] {
        cli(&site, &format!("offer q a --at {millis}")).await.ok();
    }
}

#[tokio::test]
async fn a_duration_that_overflows_is_an_error() {
    let site = Site::passive().await;
    for delay in ["18446744073709551615s 999999999ns 1ns", "0.5s18446744073709551615.5 s"] {
        run(command(&site, "offer q a --delay").arg(delay)).await.fails(2, "too long");
    }
}

#[tokio::test]
async fn a_take_that_is_stopped_beside_a_reader_that_waits_loses_nothing() {
    let values: Vec<_> = (0..2500).map(|number| format!("{number:0500}")).collect();
    let site = Site::with_ready(&values).await;
    let mut take = start(&site, "take q --count 2500 --codec string");
    let mut stdout = take.stdout.take().unwrap();
    until(async || site.stats().await.held == 1).await;
    terminate(take).await.fails(1, "interrupted");

    let mut written = String::new();
    stdout.read_to_string(&mut written).await.unwrap();
    assert!(
        [written.lines().map(s).collect(), site.queue.to_vec().await.unwrap()].concat() == values
    );
}

#[tokio::test]
async fn cancel_says_by_its_exit_code_whether_the_value_was_pending() {
    let site = Site::passive().await;
    let ticket = cli(&site, "offer q a --delay 1h").await.ok();
    cli(&site, "offer q b --delay 1h").await.ok();
    let keyed = cli(&site, "offer q c --delay 1h --key k").await.ok();
    assert_eq!(cli(&site, "offer q d --delay 2h --key k").await.ok(), keyed);
    assert_ne!(piped(&site, "offer q --delay 2h --key k --replace", "e\n").await.ok(), keyed);
    piped(&site, "offer q --delay 2h --key other", "f\ng\n").await.fails(1, "exactly one");
    for which in [&format!("--ticket {}", ticket.trim()), "--value b", "--key k"] {
        cli(&site, &format!("cancel q {which}")).await.ok();
        cli(&site, &format!("cancel q {which}")).await.fails(1, "not pending");
    }
    assert_eq!(site.lasting_keys(), [""; 0]);
}

#[tokio::test]
async fn mistakes_are_named_and_write_nothing() {
    let site = Site::passive().await;
    for (words, code, cause) in [
        ("offer q a", 2, "--delay"),
        ("offer q a --delay 5", 2, "unit"),
        ("offer q a --delay 5s --at 0", 2, "cannot be used with"),
        ("offer q a --at 1798761600", 2, "seconds"),
        ("offer q a --delay 999999y", 1, "too far"),
        ("offer  a --delay 1s", 1, "name is empty"),
        ("cancel q --ticket nonsense", 2, "not a ticket"),
        ("take q --codec yaml", 2, "yaml"),
        ("--url redis://127.0.0.1:1 stats", 1, "127.0.0.1:1"),
        ("--config missing.yml stats", 1, "missing.yml"),
    ] {
        cli(&site, words).await.fails(code, cause);
    }
    assert_eq!(site.get::<usize>("DBSIZE"), 0);

    let url = site.url().replace("//", "//:hunter2@");
    let shown = format!("{:?}", cli(&site, &format!("-v --url {url} stats")).await);
    let help = run(command(&site, "--help").env("REDIS_URL", url)).await.ok();
    assert!(shown.contains("password") && !(shown + &help).contains("hunter2"));
}

#[tokio::test]
async fn offer_refuses_a_queue_that_is_in_another_codec_unless_forced() {
    let site = Site::passive().await;
    site.queue.delayed().offer(&s(r#"{"@class":"com.shop.Order","id":1}"#), HOUR).await.unwrap();
    cli(&site, "offer q a --delay 1h").await.fails(1, "--codec jackson");
    cli(&site, "offer q a --delay 1h --codec kryo5").await.fails(1, "--force");
    cli(&site, "offer q a --delay 1h --force").await.ok();
}

#[tokio::test]
async fn a_config_file_and_a_prefix_say_where_the_queue_is() {
    let site = Site::passive().await;
    let (folder, port) = (Folder::new(), site.server.port());
    let text = format!(
        "spring.data.redis.host=127.0.0.1\nspring.data.redis.port={port}\nspring.data.redis.database=2"
    );
    let path = folder.save("application.properties", text);
    cli(&site, &format!("--config {path} --prefix app: offer q a --delay 1h")).await.ok();
    site.exec("SWAPDB 0 2");
    assert_eq!(site.get::<usize>("ZCARD redisson_delay_queue_timeout:{app:q}"), 1);
}

#[tokio::test]
async fn transfer_all_finds_queues_as_they_appear_and_serves_metrics() {
    let site = Site::passive().await;
    let port = free_port();
    let transfer = start(&site, &format!("transfer --all {{braced}} --metrics {port}"));
    for name in ["q", "a\"b\n", "{braced}"] {
        cli(&site, &format!("offer {name} a --delay 10ms")).await.ok();
        until(async || site.query::<usize>("LLEN", name) == 1).await;
    }
    until(async || {
        let page = metrics(port).await;
        let wanted = [
            r#"redisson_queue_ready{queue="a\"b\n"} 1"#,
            r#"redisson_queue_transferred_total{queue="q"} 1"#,
        ];
        let manual = checkout::manual("operating.md");
        let rules = manual.lines().filter_map(|line| line.trim().strip_prefix("expr: "));
        let words = rules.flat_map(|rule| rule.split([' ', '(', ')', '[']));
        let mut alerts = words.filter(|word| word.starts_with("redisson_queue_"));
        wanted.iter().all(|line| page.contains(line)) && alerts.all(|metric| page.contains(metric))
    })
    .await;
    terminate(transfer).await.ok();
}

#[tokio::test]
async fn dropping_the_order_list_warns_and_asks_first() {
    let site = Site::passive().await;
    cli(&site, "offer q a --delay 1h").await.ok();
    cli(&site, "order-list q drop").await.fails(1, "remove(value) returns false");
    assert_eq!(site.query::<usize>("LLEN", ORDER), 1);
    piped(&site, "order-list q drop", "Y\r\n").await.ok();
    assert_eq!(site.query::<usize>("LLEN", ORDER), 0);
    cli(&site, "order-list q keep").await.ok();
    assert_eq!(site.lasting_keys(), [ORDER, PENDING]);
}
