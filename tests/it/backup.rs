//! Exports and imports.

use futures::TryStreamExt;
use redisson_queue::codec::BytesCodec;
use redisson_queue::inspect::{Import, Imported, Item, State};
use redisson_queue::{Client, ErrorKind, IfPending, OrderList, Result, Ticket};

use crate::support::java::{LATEST, OLD_LAYOUT};
use crate::support::peer::Java;
use crate::support::relay::Relay;
use crate::support::*;

const JUNK: &str = "redisson_delay_queue_rs1:junk:{q}";

/// Puts a value in every state, and gives the ticket of `plain`.
pub async fn fill(site: &Site) -> Ticket {
    let (delayed, receiver) = (site.queue.delayed(), site.queue.receiver());
    site.queue.put_many(["dead", "retry", "twin", "twin", ""].map(s)).await.unwrap();
    receiver.receive().await.unwrap().bury("坏了\n\"for good\"").await.unwrap();
    receiver.receive().await.unwrap().retry(HOUR, "for now").await.unwrap();
    site.client.blocking_queue("q", BytesCodec).unwrap().put(&(0..=255).collect()).await.unwrap();
    delayed.offer_keyed_at("键", &s("keyed"), at(1 << 50), IfPending::Keep).await.unwrap();
    site.run("ZADD", (JUNK, "-inf", "set aside"));
    delayed.offer_at(&s("plain"), at(1 << 50)).await.unwrap()
}

pub async fn contents(client: &Client, queue: &str) -> Vec<Vec<Item>> {
    let mut all = Vec::new();
    for state in [State::Pending, State::Ready, State::InFlight, State::Dead] {
        all.push(client.inspector().list(queue, state).unwrap().try_collect().await.unwrap());
    }
    all
}

pub async fn export(site: &Site) -> String {
    let mut export = site.client.inspector().export("q").await.unwrap();
    let mut file = String::new();
    while let Some(lines) = export.next_step().await.unwrap() {
        file += &lines;
    }
    assert!(!export.has_changed());
    file
}

async fn feed(mut import: Import, file: &str) -> Result<Imported> {
    for line in file.split_inclusive('\n') {
        import.add_line(line.as_bytes()).await?;
    }
    import.finish().await
}

pub async fn import(site: &Site, file: &str) -> Result<usize> {
    Ok(feed(site.client.inspector().import("q")?, file).await?.added)
}

#[tokio::test]
async fn an_import_restores_every_state_and_setting_and_java_goes_on_with_it() {
    let (source, target) = (Site::passive().await, Site::passive().await);
    let ticket = fill(&source).await;
    for version in [OLD_LAYOUT, LATEST] {
        Java::with(version, &source.url(), "string")
            .await
            .call(&format!("offer {version} 3600000"))
            .await;
    }
    source.run("ZADD", (PENDING, "1e18", "junk"));
    source.run("RPUSH", (ORDER, "junk"));
    let inspector = source.client.inspector();
    inspector.set_order_list("q", OrderList::Sort).await.unwrap();
    inspector.set_capacity("q", 10).await.unwrap();
    inspector.set_rate_limit("q", "5/s".parse().ok()).await.unwrap();
    inspector.pause("q").await.unwrap();
    let before = source.dump();

    let file = export(&source).await;
    println!("{ticket}\n{file}");
    assert_eq!(source.dump(), before);
    assert_eq!(import(&target, &file).await.unwrap(), 12);
    assert_eq!(contents(&target.client, "q").await, contents(&source.client, "q").await);
    assert_eq!(target.stats().await, source.stats().await);
    assert_eq!(target.members("ZRANGE", PENDING), source.members("ZRANGE", PENDING));
    assert_eq!(target.get::<i64>("GET redisson_bqs:{q}"), 6);
    target.assert_order_list_is_exact();

    let delayed = target.queue.delayed();
    assert!(delayed.cancel(&ticket).await.unwrap() && delayed.cancel_key("键").await.unwrap());
    target.client.inspector().repair("q").await.unwrap();
    let mut java = Java::start(&target.url()).await;
    assert_eq!(java.call(&format!("delayed remove {LATEST}")).await, "true");
}

/// `stored/export-1.jsonl` is what the test above printed. Never change it: add a file.
#[tokio::test]
async fn an_export_of_version_1_opens_however_it_was_saved() {
    let file = include_str!("stored/export-1.jsonl");
    let saved =
        format!("\u{feff}{}\r\n", file.replace('\n', " \r\n\r\n").replace("\",\"", "\", \""));
    for file in [file, file.trim_end(), &saved] {
        let site = Site::passive().await;
        assert_eq!(import(&site, file).await.unwrap(), 12);
        let stats = site.stats().await;
        assert_eq!(
            [stats.pending, stats.ready, stats.retrying, stats.dead, stats.junk],
            [5, 4, 1, 1, 1]
        );
        assert!(stats.paused && stats.order_list == OrderList::Sort);
        assert_eq!(site.queue.delayed().get_key("键").await.unwrap().unwrap().value, "keyed");
    }
}

#[tokio::test]
async fn a_repeated_import_adds_no_copy_unless_it_is_told_to() {
    let (source, target) = (Site::passive().await, Site::passive().await);
    fill(&source).await;
    let file = export(&source).await;
    let whole = contents(&source.client, "q").await;

    // Into the queue that it came from, only what has left since comes back.
    take_exactly(&source.queue, 1).await;
    assert_eq!(import(&source, &file).await.unwrap(), 1);
    assert_eq!(source.stats().await.ready, 4);

    target.queue.put(&s("twin")).await.unwrap();
    assert_eq!(import(&target, &file).await.unwrap(), 9);
    assert_eq!(target.queue.take().await.unwrap(), "twin");
    assert_eq!(contents(&target.client, "q").await, whole);
    target.queue.clear().await.unwrap();
    assert_eq!(import(&target, &file).await.unwrap(), 0);
    let again = target.client.inspector().import("q").unwrap().again(true);
    assert_eq!(feed(again, &file).await.unwrap().added, 4);
    assert_eq!(contents(&target.client, "q").await, whole);
}

#[tokio::test]
async fn damage_is_named_with_its_line_and_the_whole_file_then_adds_the_rest() {
    let source = Site::passive().await;
    source.queue.put_many(numbered(2500)).await.unwrap();
    let file = export(&source).await;
    let lines: Vec<_> = file.split_inclusive('\n').collect();
    let changed = lines[1200].replacen("\"value\":\"M", "\"value\":\"N", 1);
    let cases = [
        (lines[..1200].concat(), "line 1200: the file is cut off", 1199),
        (lines[..1200].concat() + &lines[1200][..20], "line 1201: it is cut off", 1199),
        (lines[..1200].concat() + &changed, "line 1201: its checksum", 1199),
        (lines[..1200].concat() + &lines[1201..].concat(), "line 1201: its checksum", 1199),
        (file.repeat(2), "line 2503: it comes after", 2500),
        (lines[1..].concat(), "line 1: it is not the first line", 0),
        (
            file.replace("\"version\":1", "\"version\":2"),
            "line 1: this release reads only version 1",
            0,
        ),
        (s("\n"), "the file is empty", 0),
    ];
    for (damaged, cause, stored) in cases {
        let target = Site::passive().await;
        let dry_run = target.client.inspector().import("q").unwrap().dry_run(true);
        assert!(feed(dry_run, &damaged).await.is_err() && target.get::<usize>("DBSIZE") == 0);
        let error = import(&target, &damaged).await.unwrap_err();
        assert!(error.kind() == ErrorKind::InvalidInput && s(&error).contains(cause), "{error}");
        assert_eq!((target.stats().await.ready, error.may_have_applied()), (stored, stored > 0));
        assert_eq!(import(&target, &file).await.unwrap(), 2500 - stored);
        assert!(target.queue.to_vec().await.unwrap() == numbered(2500));
    }
}

#[tokio::test]
async fn lost_replies_double_nothing_and_a_key_of_the_wrong_type_stores_nothing() {
    let (source, target) = (Site::passive().await, Site::passive().await);
    fill(&source).await;
    let file = export(&source).await;
    target.run("SET", (JUNK, "text"));
    let before = target.dump();
    assert!(s(import(&target, &file).await.unwrap_err()).contains(JUNK));
    assert_eq!(target.dump(), before);

    target.run("DEL", JUNK);
    let relay = Relay::to(target.server.port()).await;
    relay.drop_replies_to("twin", 3);
    let client = Client::connect(relay.url()).await.unwrap();
    feed(client.inspector().import("q").unwrap(), &file).await.unwrap();
    assert_eq!(contents(&target.client, "q").await, contents(&source.client, "q").await);
}

#[tokio::test]
async fn an_export_says_when_its_queue_has_changed() {
    let site = Site::passive().await;
    site.queue.put_many(numbered(10)).await.unwrap();
    let mut export = site.client.inspector().export("q").await.unwrap();
    site.queue.take().await.unwrap();
    while export.next_step().await.unwrap().is_some() {}
    assert!(export.has_changed());
}

#[tokio::test]
async fn values_that_have_only_moved_on_or_been_replaced_are_not_imported_again() {
    let site = Site::passive().await;
    let delayed = site.queue.delayed();
    delayed.offer_many([(s("claimed"), NOW), (s("ready"), NOW)]).await.unwrap();
    delayed.offer_keyed("k", &s("old"), HOUR, IfPending::Keep).await.unwrap();
    site.queue.put(&s("ready")).await.unwrap();
    let file = export(&site).await;
    assert_eq!(import(&site, &file).await.unwrap(), 0);
    let file = export(&site).await;
    delayed.transfer_due().await.unwrap();
    let _held = site.queue.receiver().receive().await.unwrap();
    delayed.offer_keyed("k", &s("new"), HOUR, IfPending::Replace).await.unwrap();
    let before = contents(&site.client, "q").await;
    assert_eq!(import(&site, &file).await.unwrap(), 0);
    assert_eq!(contents(&site.client, "q").await, before);

    let merge = site.client.inspector().import("q").unwrap().again(true).merge(true);
    assert_eq!(feed(merge, &file).await.unwrap().added, 3);
}
