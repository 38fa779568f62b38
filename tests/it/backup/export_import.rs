//! Exports and imports.

use std::ops::Range;

use futures::TryStreamExt;
use redisson_queue::codec::BytesCodec;
use redisson_queue::inspect::{Import, Imported, Item, State};
use redisson_queue::{IfPending, OrderList, Result, Ticket};
use test_support::*;

const JUNK: &str = "redisson_delay_queue_rs1:junk:{q}";

/// Puts a value in every state, and gives the ticket of `plain`.
pub async fn fill(site: &Site) -> Ticket {
    let (delayed, receiver) = (site.queue.delayed(), site.queue.receiver());
    site.queue.put_many(["dead", "retry", "twin", "twin", ""].map(s)).await.unwrap();
    receiver.receive().await.unwrap().bury("坏了\n\"for good\"").await.unwrap();
    receiver.receive().await.unwrap().retry(HOUR, "for now").await.unwrap();
    site.open("q", BytesCodec).put(&(0..=255).collect()).await.unwrap();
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

pub async fn feed(mut import: Import, file: &str) -> Result<Imported> {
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
        Peer::with(version, &source.url(), "string")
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
    let (copy, mut original) = (target.stats().await, source.stats().await);
    // An export has the values, and not how long they have waited or what workers have done.
    (original.oldest_ready, original.oldest_ready_is_exact) = (copy.oldest_ready, false);
    original.jobs_failed = 0;
    assert_eq!(copy, original);
    assert_eq!(target.members("ZRANGE", PENDING), source.members("ZRANGE", PENDING));
    assert_eq!(target.get::<i64>("GET redisson_bqs:{q}"), 6);
    target.assert_order_list_is_exact();

    let delayed = target.queue.delayed();
    assert!(delayed.cancel(&ticket).await.unwrap() && delayed.cancel_key("键").await.unwrap());
    target.client.inspector().repair("q").await.unwrap();
    let mut java = Peer::start(&target.url()).await;
    assert_eq!(java.call(&format!("delayed remove {LATEST}")).await, "true");
}

/// `stored/export-1.jsonl` is what the test above printed. Never change it: add a file.
#[tokio::test]
async fn an_export_of_version_1_opens_however_it_was_saved() {
    let file = include_str!("../stored/export-1.jsonl");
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
    assert_eq!(feed(start_import(&source).again(true), &file).await.unwrap().added, 1);
    assert_eq!(source.stats().await.ready, 4);

    target.queue.put(&s("twin")).await.unwrap();
    assert_eq!(feed(start_import(&target).merge(true), &file).await.unwrap().added, 9);
    assert_eq!(target.queue.take().await.unwrap(), "twin");
    assert_eq!(contents(&target.client, "q").await, whole);
    assert_eq!(import(&target, &file).await.unwrap(), 0);
    target.queue.clear().await.unwrap();
    assert!(s(import(&target, &file).await.unwrap_err()).starts_with("4 values"));
    assert_eq!(target.stats().await.ready, 0);
    assert_eq!(feed(start_import(&target).again(true), &file).await.unwrap().added, 4);
    assert_eq!(contents(&target.client, "q").await, whole);
}

#[tokio::test]
async fn damage_is_named_with_its_line_and_the_whole_file_then_adds_the_rest() {
    let file = file_of(2500).await;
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
        let dry_run = start_import(&target).dry_run(true);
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
    let (relay, client, _) = target.relayed(|it| it).await;
    relay.drop_replies_to("twin", 3);
    feed(client.inspector().import("q").unwrap(), &file).await.unwrap();
    assert_eq!(contents(&target.client, "q").await, contents(&source.client, "q").await);
}

#[tokio::test]
async fn an_export_says_when_its_queue_has_changed() {
    let site = Site::with_ready(numbered(10)).await;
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
    assert_eq!(feed(start_import(&site).again(true), &file).await.unwrap().added, 0);
    let file = export(&site).await;
    delayed.transfer_due().await.unwrap();
    let _held = site.queue.receiver().receive().await.unwrap();
    delayed.offer_keyed("k", &s("new"), HOUR, IfPending::Replace).await.unwrap();
    let before = contents(&site.client, "q").await;
    assert_eq!(feed(start_import(&site).again(true), &file).await.unwrap().added, 0);
    assert_eq!(contents(&site.client, "q").await, before);
}

/// What a full Redis does under a `volatile-` policy.
pub fn evict(site: &Site) {
    let script = "for _, key in ipairs(redis.call('KEYS', '*')) do
        if redis.call('PTTL', key) > 0 then redis.call('DEL', key) end
    end";
    site.run("EVAL", (script, 0));
}

fn start_import(site: &Site) -> Import {
    site.client.inspector().import("q").unwrap()
}

async fn add_lines(import: &mut Import, file: &str, lines: Range<usize>) -> Result<()> {
    for line in file.lines().take(lines.end).skip(lines.start) {
        import.add_line(line.as_bytes()).await?;
    }
    Ok(())
}

/// An export of so many ready values.
async fn file_of(count: usize) -> String {
    export(&Site::with_ready(numbered(count)).await).await
}

#[tokio::test]
async fn an_import_fails_when_redis_has_lost_a_part_and_a_repeat_fills_the_gap() {
    let file = file_of(3000).await;
    // The snapshot is from the middle of the import, or from the end of an earlier one.
    for (is_again, restart_at) in [(false, 2000), (false, 3001), (true, 2000)] {
        let mut site = Site::passive().await;
        if is_again {
            import(&site, &file).await.unwrap();
            site.exec("DEL q");
            site.exec("SAVE");
        }
        let mut first = start_import(&site).again(is_again);
        add_lines(&mut first, &file, 0..1000).await.unwrap();
        if !is_again {
            site.exec("SAVE");
        }
        add_lines(&mut first, &file, 1000..restart_at).await.unwrap();
        site.server.restart().unwrap();
        assert_fails(add_lines(&mut first, &file, restart_at..3002).await, "has lost");

        feed(start_import(&site).again(is_again), &file).await.unwrap();
        assert!(site.queue.to_vec().await.unwrap() == numbered(3000));
    }
}

#[tokio::test]
async fn an_import_that_fills_an_evicting_redis_is_repeated_without_a_copy() {
    let file = file_of(6000).await;
    let site = Site::with("maxmemory-policy volatile-lru", |it| it.transfer(false)).await;
    let mut first = start_import(&site);
    add_lines(&mut first, &file, 0..3000).await.unwrap();
    site.exec("CONFIG SET maxmemory 1");
    let error = add_lines(&mut first, &file, 3000..6002).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);
    site.exec("CONFIG SET maxmemory 0");
    import(&site, &file).await.unwrap();
    assert!(site.queue.to_vec().await.unwrap() == numbered(6000));

    evict(&site);
    assert_eq!(import(&site, &file).await.unwrap(), 0);
    site.queue.clear().await.unwrap();
    assert!(s(import(&site, &file).await.unwrap_err()).contains("--again"));
    assert_eq!(site.stats().await.ready, 0);
}

#[tokio::test]
async fn an_import_into_a_queue_that_was_deleted_since_names_the_cure() {
    let source = Site::passive().await;
    scatter(&source.queue, 2000, 1 << 49).await;
    let file = export(&source).await;
    for lines in [1000, 2002] {
        let site = Site::passive().await;
        add_lines(&mut start_import(&site), &file, 0..lines).await.unwrap();
        site.queue.delayed().clear().await.unwrap();
        assert_fails(import(&site, &file).await, "--again");
        feed(start_import(&site).again(true), &file).await.unwrap();
        assert!(site.members("ZRANGE", PENDING) == source.members("ZRANGE", PENDING));
    }
}

#[tokio::test]
async fn an_import_does_not_guess_whether_an_equal_value_is_the_same() {
    for (is_same, ready) in [(true, 1), (false, 2)] {
        let site = Site::passive().await;
        let delayed = site.queue.delayed();
        let ticket = delayed.offer(&s("a"), HOUR).await.unwrap();
        let file = export(&site).await;
        // Nothing in Redis tells these two apart.
        if is_same {
            delayed.deliver_now(&ticket).await.unwrap();
        } else {
            delayed.cancel(&ticket).await.unwrap();
            site.queue.put(&s("a")).await.unwrap();
        }
        let error = s(import(&site, &file).await.unwrap_err());
        assert!(error.contains("--again") && error.contains("--merge"), "{error}");
        feed(start_import(&site).again(is_same).merge(!is_same), &file).await.unwrap();
        let stats = site.stats().await;
        assert_eq!(stats.ready + stats.pending, ready);
    }
}

#[tokio::test]
async fn a_killed_second_import_is_finished_by_either_command_without_a_copy() {
    let file = file_of(3000).await;
    for is_again in [false, true] {
        let site = Site::passive().await;
        import(&site, &file).await.unwrap();
        site.exec("LTRIM q 1500 -1");
        add_lines(&mut start_import(&site).again(true), &file, 0..1000).await.unwrap();
        let taken: Vec<String> = site.get("RPOP q 100");
        feed(start_import(&site).again(is_again), &file).await.unwrap();
        assert_each_once(&[taken, site.queue.to_vec().await.unwrap()].concat(), &numbered(3000));
    }
}

#[tokio::test]
async fn an_import_drops_no_order_list_unasked() {
    let (source, target) = (Site::passive().await, Site::passive().await);
    source.client.inspector().set_order_list("q", OrderList::Drop).await.unwrap();
    scatter(&source.queue, 10, 1 << 49).await;
    import(&target, &export(&source).await).await.unwrap();
    assert_eq!(target.stats().await.order_list, OrderList::Keep);
    target.assert_order_list_is_exact();
}

/// Exports `site`, and runs `disturb` once 1,000 values have been written.
async fn disturbed_export(site: &mut Site, disturb: impl AsyncFnOnce(&mut Site)) -> String {
    let mut export = site.client.inspector().export("q").await.unwrap();
    let mut file = String::new();
    while export.values() < 1000 {
        file += &export.next_step().await.unwrap().unwrap();
    }
    disturb(site).await;
    while let Some(lines) = export.next_step().await.unwrap() {
        file += &lines;
    }
    assert!(export.has_changed());
    file
}

#[tokio::test]
async fn a_file_that_may_lack_values_says_so_and_still_restores_the_others() {
    let mut site = Site::passive().await;
    let offers = (0..3000).map(|number| (s(number), at((1 << 49) + 10 * number)));
    let tickets = site.queue.delayed().offer_many_at(offers).await.unwrap();
    // One is missed and one is met twice, so all counts stay the same.
    let swapped = disturbed_export(&mut site, async |site| {
        for (number, time) in [(2500, 15), (500, 29_005)] {
            let delayed = site.queue.delayed();
            delayed.reschedule_at(&tickets[number], at((1 << 49) + time)).await.unwrap().unwrap();
        }
    });
    let swapped = swapped.await;
    let emptied = disturbed_export(&mut site, async |site| site.server.restart().unwrap()).await;

    for (file, pending) in [(swapped, 2999), (emptied, 1000)] {
        let target = Site::passive().await;
        for is_dry_run in [true, false] {
            let error = feed(start_import(&target).dry_run(is_dry_run), &file).await.unwrap_err();
            assert!(s(&error).contains("changed while it was exported"), "{error}");
        }
        assert_eq!(target.stats().await.pending, pending);
    }
}

#[tokio::test]
async fn an_export_ends_however_busy_the_workers_are() {
    let site = Site::passive().await;
    let receiver = site.queue.receiver().lease(HOUR);
    let mut export = site.client.inspector().export("q").await.unwrap();
    let (mut held, mut steps) = (Vec::new(), 0);
    // Between any two steps a worker takes a lease that ends after all others.
    while export.next_step().await.unwrap().is_some() {
        site.queue.put(&s(steps)).await.unwrap();
        held.push(receiver.receive().await.unwrap());
        steps += 1;
        assert!(steps < 50, "the export follows the workers");
    }
}

#[tokio::test]
async fn a_line_with_too_many_parts_is_refused_before_it_is_parsed() {
    let site = Site::passive().await;
    for part in ["1,", "[[]],"] {
        let line = format!("{{\"a\":[{}1]}}", part.repeat(100_000));
        assert_fails(import(&site, &line).await, "line 1: it has too many");
    }
}

#[tokio::test]
async fn imports_of_one_file_at_once_store_each_value_once() {
    let (site, file) = (Site::passive().await, file_of(4000).await);
    let (one, other) = tokio::join!(import(&site, &file), import(&site, &file));
    assert_eq!(one.unwrap() + other.unwrap(), 4000);
    assert!(site.queue.to_vec().await.unwrap() == numbered(4000));
}

#[tokio::test]
async fn a_killed_import_goes_on_after_consumers_have_taken_what_it_had_stored() {
    let (site, file) = (Site::passive().await, file_of(2000).await);
    add_lines(&mut start_import(&site), &file, 0..1000).await.unwrap();
    let taken = take_exactly(&site.queue, 900).await;
    assert_eq!(feed(start_import(&site), &file).await.unwrap().gone, 900);
    assert!([taken, site.queue.to_vec().await.unwrap()].concat() == numbered(2000));
}

#[tokio::test]
async fn a_dead_letter_does_not_stand_in_for_a_pending_value_with_its_bytes() {
    let (source, target) = (Site::passive().await, Site::passive().await);
    source.queue.put(&s("a")).await.unwrap();
    source.queue.receiver().receive().await.unwrap().bury("failed").await.unwrap();
    source.queue.delayed().offer(&s("a"), HOUR).await.unwrap();
    let file = export(&source).await;
    import(&target, &file).await.unwrap();
    target.queue.delayed().clear().await.unwrap();
    assert!(s(import(&target, &file).await.unwrap_err()).contains("--again"));
    assert_eq!(feed(start_import(&target).again(true), &file).await.unwrap().added, 1);
    assert_eq!(contents(&target.client, "q").await, contents(&source.client, "q").await);
}

#[tokio::test]
async fn a_queue_that_was_deleted_between_two_tries_is_not_taken_for_whole() {
    let (source, site) = (Site::passive().await, Site::passive().await);
    scatter(&source.queue, 3000, 1 << 49).await;
    let file = export(&source).await;
    add_lines(&mut start_import(&site), &file, 0..1000).await.unwrap();
    site.queue.delayed().clear().await.unwrap();
    add_lines(&mut start_import(&site), &file, 0..2000).await.unwrap();
    assert!(s(import(&site, &file).await.unwrap_err()).contains("--again"));

    let (site, file) = (Site::passive().await, file_of(3000).await);
    site.queue.put(&s("2500")).await.unwrap();
    assert!(s(import(&site, &file).await.unwrap_err()).contains("same bytes"));
    site.queue.clear().await.unwrap();
    assert_eq!(feed(start_import(&site).again(true), &file).await.unwrap().added, 3000);
}
