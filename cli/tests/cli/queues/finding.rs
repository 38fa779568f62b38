//! `find`, and the commands that act on what it finds.

use std::io::Write;

use test_support::*;

use super::terminal::open_terminal;
use crate::run::*;

#[tokio::test]
async fn an_order_of_javas_is_found_without_a_schema_rescheduled_and_delivered() {
    let site = Site::passive().await;
    let mut java = Peer::with(LATEST, &site.url(), "default").await;
    java.call("offerOrder 9007199254740999 wanted 3600000").await;
    java.call("offerOrder 2 other 3600000").await;
    let missed = cli(&site, "find q nothing").await;
    assert!(missed.err.contains("2 values did not decode"), "{missed:?}");
    missed.fails(1, "not found among 2 values");

    let line = cli(&site, "find q 9007199254740999").await.ok();
    let columns: Vec<_> = line.split('\t').collect();
    assert_eq!((line.lines().count(), columns[0]), (1, "pending"));
    let hit =
        objects(&cli(&site, &format!("find q WANTED --json {ORDER_SCHEMA}")).await.ok()).remove(0);
    assert_eq!((&hit["ticket"], &hit["found_in"]), (&columns[2].into(), &"value".into()));
    assert_eq!(hit["value"]["id"], 9_007_199_254_740_999_u64);

    let moved = cli(&site, &format!("reschedule q --ticket {} --delay 2h", columns[2])).await.ok();
    cli(&site, &format!("deliver q --ticket {}", columns[2])).await.fails(1, "not pending");
    cli(&site, &format!("deliver q --ticket {}", moved.trim())).await.ok();
    assert_eq!(java.call("takeOrder").await, "9007199254740999");
}

#[tokio::test]
async fn keys_and_retries_are_rescheduled_and_delivered() {
    let site = Site::with_ready([s("retry")]).await;
    let delivery = site.queue.receiver().receive().await.unwrap();
    let id = delivery.id();
    delivery.retry(HOUR, "later").await.unwrap();
    cli(&site, "offer q keyed --codec string --key k --delay 1h").await.ok();
    assert_eq!(cli(&site, "find q *e* --limit 1").await.ok().lines().count(), 1);
    for which in [s("--key k"), format!("--id {id}")] {
        cli(&site, &format!("reschedule q {which} --at 2100-01-01T00:00:00Z")).await.ok();
        cli(&site, &format!("deliver q {which}")).await.ok();
    }
    assert_eq!(site.queue.receiver().receive_many(2, NOW).await.unwrap().len(), 2);
    cli(&site, "deliver q").await.fails(2, "--ticket");
    cli(&site, "reschedule q --key k").await.fails(2, "--delay");
}

#[tokio::test]
async fn dead_letters_go_by_error_and_time_and_a_purge_asks_on_a_terminal() {
    let site = Site::passive().await;
    for error in ["timeout", "timeout", "refused", "refused", "other"] {
        site.queue.put(&s("a")).await.unwrap();
        site.queue.receiver().receive().await.unwrap().bury(error).await.unwrap();
    }
    assert_eq!(cli(&site, "dead q purge --until -1h").await.ok(), "purged 0\n");
    cli(&site, "dead q purge --until 1h").await.fails(2, "write -1h");
    assert_eq!(cli(&site, "dead q retry --error TIMEOUT --since -1h").await.ok(), "retried 2\n");

    let answering = async |answer: &str| {
        let (mut keyboard, terminal) = open_terminal();
        keyboard.write_all(answer.as_bytes()).unwrap();
        run(command(&site, "dead q purge --error refused").stdin(terminal)).await
    };
    answering("\n").await.fails(1, "Delete 2 dead letters");
    assert_eq!(site.stats().await.dead, 3);
    assert_eq!(answering("Y\n").await.ok(), "purged 2\n");
    assert_eq!(cli(&site, "dead q purge").await.ok(), "purged 1\n");
}

/// Orders as JSON text. One is of the customer 4210, `cust-12`; the others only look like that.
pub async fn offer_orders(site: &Site) {
    let orders = [
        r#"{"customerId":4210,"customer":"cust-12","cents":5,"ship":{"city":"Oslo"}}"#,
        r#"{"customerId":42104,"customer":"cust-120","cents":42104,"ship":{"city":"Oslo West"}}"#,
        r#"{"customerId":7,"customer":"cust-7","cents":4210,"tags":["gift","fragile"]}"#,
        r#"{"customerId":8,"customer":"xcust-12","cents":4210.5,"note":"取消订单77超时"}"#,
    ];
    site.queue.delayed().offer_many(orders.map(|order| (s(order), HOUR))).await.unwrap();
}

#[tokio::test]
async fn find_matches_whole_words_stars_and_fields() {
    let site = Site::passive().await;
    offer_orders(&site).await;
    for (search, customers) in [
        ("4210", &[4210, 7][..]),
        ("CUST-12", &[4210]),
        ("cust-12*", &[4210, 42104]),
        ("*cust-12", &[4210, 8]),
        ("oslo", &[4210, 42104]),
        ("订单77", &[8]),
        ("cents", &[]),
        ("cust-", &[]),
        ("customerId=4210", &[4210]),
        ("--where customerId=4210", &[4210]),
        ("--where customer=CUST-12", &[]),
        ("--where ship.city=Oslo", &[4210]),
        ("--where ship.city=Oslo* --where cents=42104", &[42104]),
        ("--where tags=fragile", &[7]),
        ("4210 --where customerId=7", &[7]),
    ] {
        let found = cli(&site, &format!("find q {search}")).await;
        let ids = found.out.lines().map(|line| line.split(['{', ',']).nth(1).unwrap());
        let expected = customers.iter().map(|id| format!("\"customerId\":{id}"));
        assert_eq!(ids.collect::<Vec<_>>(), expected.collect::<Vec<_>>(), "{search}");
        assert_eq!(found.code, i32::from(customers.is_empty()), "{search}: {found:?}");
    }
    cli(&site, "find q --where custmer=7").await.fails(1, "has the field custmer");
    cli(&site, "find q --where 4210").await.fails(2, "FIELD=VALUE");
}

#[tokio::test]
async fn a_purge_by_error_spares_longer_numbers_and_shows_what_matched() {
    let site = Site::passive().await;
    for (id, error) in [(1, "exit status: 1"), (2, "exit status: 127"), (3, "exit status: 127")] {
        site.queue.put(&format!("{{\"id\":{id}}}")).await.unwrap();
        site.queue.receiver().receive().await.unwrap().bury(error).await.unwrap();
    }
    let purged = run(command(&site, "dead q purge --error").arg("exit status: 1")).await;
    assert!(purged.err.contains(r#"{"id":1}"#), "{purged:?}");
    assert_eq!(purged.ok(), "purged 1\n");
    assert_eq!(cli(&site, "dead q retry --where id=3").await.ok(), "retried 1\n");
    assert_eq!(site.queue.to_vec().await.unwrap(), [r#"{"id":3}"#]);
}

/// Puts a copy of `value` into each state that a cancel can reach.
async fn in_every_state(site: &Site, value: &str) {
    site.queue.put_first(&s(value)).await.unwrap();
    site.queue.receiver().receive().await.unwrap().retry(HOUR, "later").await.unwrap();
    site.queue.put(&s(value)).await.unwrap();
    site.queue.delayed().offer(&s(value), HOUR).await.unwrap();
}

#[tokio::test]
async fn cancel_reaches_every_waiting_state_and_says_which_it_was() {
    let site = Site::passive().await;
    in_every_state(&site, "wrong").await;
    for state in ["pending", "ready", "waiting for a retry"] {
        let said = cli(&site, "cancel q --value wrong").await.ok();
        assert_eq!(said, format!("cancelled 1 {state}\n"));
    }
    let missed = cli(&site, "cancel q --value wrong").await;
    assert!(missed.code == 1 && !missed.err.contains("delivered"), "{missed:?}");

    site.queue.put(&s("wrong")).await.unwrap();
    let running = site.queue.receiver().receive().await.unwrap();
    cli(&site, "cancel q --value wrong").await.fails(1, "is running");
    let by_id = cli(&site, &format!("cancel q --id {}", running.id())).await;
    assert_eq!(by_id.ok(), "cancelled 1 running\n");
}

#[tokio::test]
async fn cancel_where_shows_its_matches_first_and_admits_what_it_could_not_reach() {
    let site = Site::passive().await;
    let (wrong, right) = (r#"{"customerId":4210}"#, r#"{"customerId":42104}"#);
    in_every_state(&site, wrong).await;
    in_every_state(&site, right).await;
    let asked = cli(&site, "cancel q --where customerId=4210").await;
    assert!(asked.err.contains(wrong) && !asked.err.contains(right), "{asked:?}");
    asked.fails(1, "pass --yes");
    let said = cli(&site, "cancel q --where customerId=4210 --yes").await.ok();
    assert_eq!(said, "cancelled 1 pending, 1 ready, 1 waiting for a retry\n");
    assert_eq!(cli(&site, "find q customerId=42104").await.ok().lines().count(), 3);
    cli(&site, "cancel q --where customerId=4210 --yes").await.fails(1, "not found among 3");

    let _running = site.queue.receiver().receive().await.unwrap();
    let said = cli(&site, "cancel q --text 42104 --yes").await.fails(1, "1 match is running");
    assert_eq!(said, "cancelled 1 pending, 1 waiting for a retry\n");

    let mut java = Peer::with(LATEST, &site.url(), "default").await;
    java.call_on("kryo", "offerOrder 4210 a 3600000").await;
    cli(&site, "cancel kryo --where id=4210 --yes").await.fails(1, "--schema");
    let words = format!("cancel kryo --where id=4210 --where status=unpaid --yes {ORDER_SCHEMA}");
    assert_eq!(cli(&site, &words).await.ok(), "cancelled 1 pending\n");
}

#[tokio::test]
async fn cancel_goes_by_no_error_and_admits_json_that_it_cannot_read() {
    let site = Site::with_ready(["1", "77"].map(s)).await;
    for delivery in site.queue.receiver().receive_many(2, NOW).await.unwrap() {
        delivery.retry(HOUR, "exit status: 1").await.unwrap();
    }
    assert_eq!(cli(&site, "cancel q --text 1 -y").await.ok(), "cancelled 1 waiting for a retry\n");

    site.queue.put_many([r#" {"id":7}"#, r#"{"id":7,"rate":NaN}"#].map(s)).await.unwrap();
    let unsure = cli(&site, "cancel q --where id=7 -y --codec string").await;
    assert_eq!(unsure.fails(1, "1 value did not decode"), "cancelled 1 ready\n");
}

#[tokio::test]
async fn a_match_that_is_taken_while_cancel_asks_is_not_made_up_for_by_a_new_one() {
    let site = Site::with_ready(["x A", "x B"].map(s)).await;
    let (mut keyboard, terminal) = open_terminal();
    let mut cancel = command(&site, "cancel q --text x").stdin(terminal).spawn().unwrap();
    let mut said = lines(&mut cancel.stderr);
    while !next(&mut said).await.contains("[y/N]") {}
    site.exec("LPOP q");
    site.queue.put(&s("x C")).await.unwrap();
    keyboard.write_all(b"y\ny\n").unwrap();
    let outcome = finish(cancel).await;
    assert_eq!((outcome.code, &*outcome.out), (1, "cancelled 1 ready\n"));
    assert!(said.next_line().await.unwrap().unwrap().contains("1 match had moved on"));
    assert_eq!(site.queue.to_vec().await.unwrap(), ["x C"]);
}

#[tokio::test]
async fn reschedule_refuses_the_past() {
    let site = Site::passive().await;
    cli(&site, "offer q a --key k --delay 1h").await.ok();
    let before = site.dump();
    cli(&site, "reschedule q --key k --at 2020-01-01T00:00:00Z").await.fails(1, "in the past");
    cli(&site, "reschedule q --key k --delay 1798761600000ms").await.fails(1, "without ms");
    assert_eq!(site.dump(), before);
}

#[tokio::test]
async fn find_and_list_end_beside_busy_workers_on_a_slow_link() {
    let site = Site::passive().await;
    let relay = Relay::to(site.server.port()).await;
    relay.set_latency(ms(5));
    site.queue.put(&s("wanted")).await.unwrap();
    let _wanted = soon(site.queue.receiver().receive()).await.unwrap();
    let busy = async {
        let (receiver, mut held) = (site.queue.receiver(), Vec::new());
        site.queue.put_many(numbered(5)).await.unwrap();
        for number in 5.. {
            site.queue.put(&s(number)).await.unwrap();
            let newer = receiver.receive_many(1, NOW).await.unwrap();
            for delivery in std::mem::replace(&mut held, newer) {
                delivery.ack().await.unwrap();
            }
        }
    };
    let walks = async {
        for words in ["find q wanted", "list q --state in-flight", "list q --state ready"] {
            let out = cli(&site, &format!("{words} --url {}", relay.url())).await.ok();
            assert!(out.lines().count() < 100, "{words}");
            assert!(words.ends_with("ready") || out.contains("wanted"), "{words}");
        }
    };
    tokio::select! { () = busy => {}, () = walks => {} }
}
