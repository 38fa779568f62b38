//! Sort mode on live queues. `src/store/order_list/sort/tests.rs` checks its scripts one by one.

use futures::FutureExt;
use futures::future::join_all;
use redisson_queue::inspect::Problem;
use redisson_queue::{OrderList, Ticket};
use test_support::*;

const MODE: &str = "redisson_delay_queue_rs1:sort:mode:{q}";
const COPY: &str = "redisson_delay_queue_rs1:sort:copy:{q}";

/// A Sort queue with a scattered backlog that is not due, and no process to sort it.
async fn scattered(count: usize) -> (Site, Vec<Ticket>) {
    let site = Site::passive().await;
    site.queue.delayed().set_order_list(OrderList::Sort).await.unwrap();
    let tickets = scatter(&site.queue, count, now_ms() + 3_600_000).await;
    (site, tickets)
}

/// Takes the steps of `transfer_due` until a re-sort is under way.
async fn in_mid_sort<F: Future<Output = T> + Unpin, T>(site: &Site, sorting: &mut F) {
    until(async || {
        assert!((&mut *sorting).now_or_never().is_none(), "the re-sort was never seen");
        // The client has one socket, so by this reply the step has run.
        site.queue.len().await.unwrap();
        site.query("EXISTS", COPY)
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn javas_size_contains_and_remove_stay_right_in_every_version() {
    for version in VERSIONS {
        let (site, _) = scattered(6000).await;
        let mut java = Peer::with(version, &site.url(), "string").await;
        java.call("open").await;
        let _sorter = open(site.builder()).await.1.delayed();
        let mut random = fastrand::Rng::with_seed(2);
        let mut size = 6000;
        for round in 0..6 {
            // Each round scatters the list again, and has entries to promote.
            let fresh = (0..3000).map(|_| (s("more"), HOUR + ms(random.u64(..1 << 20))));
            site.queue.delayed().offer_many(fresh).await.unwrap();
            size += 3000;
            let delayed = site.queue.delayed();
            let resort = tokio::spawn(async move { delayed.transfer_due().await });
            for number in (0..4).map(|step| 1000 * round + step) {
                assert_eq!(java.call(&format!("delayed contains {number}")).await, "true");
                assert_eq!(java.call(&format!("delayed remove {number}")).await, "true");
                assert_eq!(java.call(&format!("delayed contains {number}")).await, "false");
                java.call("offer short 60").await;
                assert_eq!(java.call("take").await, "short");
                size -= 1;
                assert_eq!(java.call("delayed size").await, s(size), "{version}");
            }
            resort.await.unwrap().unwrap();
            site.assert_order_list_is_exact();
        }
        assert!(site.swaps() > 0 && site.query::<usize>("GET", MODE) > 0, "{version}");
    }
}

#[tokio::test]
async fn an_entry_that_is_due_soon_is_promoted_past_a_backlog_without_a_resort() {
    let site = Site::start().await;
    let delayed = site.queue.delayed();
    offer_numbered(&delayed, 20_000, HOUR).await;
    delayed.set_order_list(OrderList::Sort).await.unwrap();
    let producer = site.producer().await;
    until(async || {
        producer.delayed().offer(&s("short"), ms(200)).await.unwrap();
        assert_eq!(soon(site.queue.take()).await.unwrap(), "short");
        site.query::<usize>("GET", MODE) > 0
    })
    .await;
    assert_eq!(site.swaps(), 0);
    site.assert_order_list_is_exact();
}

#[tokio::test(flavor = "multi_thread")]
async fn every_switch_between_modes_is_safe_on_a_live_queue() {
    use OrderList::{Drop, Keep, Sort};
    let site = Site::passive().await;
    let tickets = scatter(&site.queue, 20_000, now_ms() + 3_600_000).await;
    let load = Load::with(site.builder(), Takers::Patient).await;
    let delayed = site.queue.delayed();
    for mode in [Sort, Drop, Sort, Keep, Drop, Keep, Sort] {
        delayed.set_order_list(mode).await.unwrap();
        assert_eq!(site.stats().await.order_list, mode);
        assert_eq!(delayed.order_list().await.unwrap(), mode);
        load.until_flowing().await;
        if mode != Drop {
            site.assert_order_list_is_exact();
        }
    }
    assert_eq!(delayed.remove_all(numbered(20_000)).await.unwrap(), tickets.len());
    assert_eq!(load.finish().await.doubled, 0);
    delayed.set_order_list(Keep).await.unwrap();
    assert_eq!(site.lasting_keys(), [""; 0]);
}

#[tokio::test]
async fn a_sort_whose_process_dies_harms_nothing_and_the_next_process_ends_it() {
    let (site, tickets) = scattered(20_000).await;
    let delayed = site.queue.delayed();
    in_mid_sort(&site, &mut Box::pin(delayed.transfer_due())).await;
    site.assert_order_list_is_exact();
    assert_eq!(site.lasting_keys(), [ORDER, MODE, PENDING], "what it leaves expires");

    let last = tickets.iter().max_by_key(|ticket| ticket.deadline()).unwrap();
    assert!(delayed.cancel(last).await.unwrap());
    let _next = open(site.builder()).await.1.delayed();
    until(async || site.is_in_deadline_order()).await;
    assert_eq!(site.lasting_keys(), [ORDER, MODE, PENDING]);
    assert!(!site.query::<bool>("EXISTS", COPY));
}

#[tokio::test]
async fn a_resort_ends_when_the_mode_changes_or_a_repair_or_a_clear_comes() {
    for interference in ["keep", "drop", "repair", "clear", "evict"] {
        let (site, _) = scattered(8000).await;
        let delayed = site.queue.delayed();
        let mut sorting = Box::pin(delayed.transfer_due());
        in_mid_sort(&site, &mut sorting).await;
        match interference {
            "keep" => delayed.set_order_list(OrderList::Keep).await.unwrap(),
            "drop" => delayed.set_order_list(OrderList::Drop).await.unwrap(),
            "repair" => drop(site.client.inspector().repair("q").await.unwrap()),
            "clear" => delayed.clear().await.unwrap(),
            _ => site.run("DEL", COPY),
        }
        soon(sorting).await.unwrap();
        assert!(!site.query::<bool>("EXISTS", COPY), "{interference}");
        if interference == "drop" {
            assert!(!site.query::<bool>("EXISTS", ORDER));
        } else {
            site.assert_order_list_is_exact();
        }
    }
}

#[tokio::test]
async fn of_several_processes_one_sorts_and_an_idle_queue_then_costs_nothing_more() {
    let (site, _) = scattered(30_000).await;
    let builder = site.builder().fallback_interval(ms(50));
    let _tasks = join_all((0..4).map(async |_| open(builder.clone()).await.1.delayed())).await;
    until(async || site.is_in_deadline_order()).await;
    assert_eq!(site.swaps(), 1);

    // Each process looks at the list once. After that there are only the transfers' own calls.
    until(async || {
        site.exec("CONFIG RESETSTAT");
        until(async || site.calls("evalsha") > 40).await;
        site.calls("llen") == 0
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_scattered_drain_makes_no_long_pass_over_the_list() {
    let site = Site::passive().await;
    site.queue.delayed().set_order_list(OrderList::Sort).await.unwrap();
    let tickets = scatter(&site.queue, 100_000, 1000).await;
    site.exec("CONFIG RESETSTAT");
    let (_client, queue) = open(site.builder()).await;
    let arrived = take_exactly(&queue, tickets.len()).await;

    assert_each_once(&arrived, &numbered(tickets.len()));
    assert!(arrived.is_sorted_by_key(|value| tickets[value.parse::<usize>().unwrap()].deadline()));
    // Keep marks nearly every entry where it finds it.
    assert!(site.calls("lset") < 20_000, "{} entries were searched for", site.calls("lset"));
    until(async || site.lasting_keys() == [MODE]).await;
}

#[tokio::test]
async fn our_searches_and_reads_go_by_deadline() {
    let site = Site::passive().await;
    let delayed = site.queue.delayed();
    delayed.set_order_list(OrderList::Sort).await.unwrap();
    let offers = [("twin", 3), ("other", 2), ("twin", 1)].map(|(value, n)| (s(value), n * HOUR));
    let tickets = delayed.offer_many(offers).await.unwrap();
    assert_eq!(delayed.peek().await.unwrap().unwrap().ticket, tickets[2]);
    assert!(delayed.remove(&s("twin")).await.unwrap());
    assert_eq!(delayed.to_vec().await.unwrap(), ["other", "twin"]);
}

#[tokio::test]
async fn a_lifetime_that_the_list_has_survives_a_promotion_of_all_its_entries() {
    let site = Site::passive().await;
    let delayed = site.queue.delayed();
    delayed.set_order_list(OrderList::Sort).await.unwrap();
    offer_numbered(&delayed, 40, 2 * HOUR).await;
    delayed.offer(&s("sooner"), HOUR).await.unwrap();
    site.run("EXPIRE", (ORDER, 7200));
    delayed.transfer_due().await.unwrap();
    assert!(site.is_in_deadline_order() && site.swaps() == 0);
    assert!((3600..=7200).contains(&site.query::<i64>("TTL", ORDER)));
}

#[tokio::test]
async fn a_lifetime_that_the_list_has_survives_a_resort() {
    let (site, _) = scattered(5000).await;
    site.run("EXPIRE", (ORDER, 7200));
    site.queue.delayed().transfer_due().await.unwrap();
    assert!(site.is_in_deadline_order());
    assert!((3600..=7200).contains(&site.query::<i64>("TTL", ORDER)));
}

#[tokio::test]
async fn a_user_who_may_not_swap_the_list_still_delivers_and_is_told() {
    let (site, _) = scattered(5000).await;
    scatter(&site.queue, 3000, 1000).await;
    site.exec("ACL SETUSER old on >secret ~* &* +@all -rename -lpos");
    let builder = site.builder().username("old").password("secret");

    let passive = open(builder.clone().transfer(false)).await.1;
    let error = passive.delayed().transfer_due().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Denied);
    assert!(error.to_string().contains("all that was due has been moved"), "{error}");
    assert_each_once(&take_exactly(&passive, 3000).await, &numbered(3000));

    scatter(&site.queue, 3000, 1000).await;
    let (client, queue) = open(builder).await;
    assert_each_once(&take_exactly(&queue, 3000).await, &numbered(3000));
    until(async || client.health().await.problems.iter().any(|it| it.contains("cannot sort")))
        .await;
    site.assert_order_list_is_exact();
    until(async || site.lasting_keys() == [ORDER, MODE, PENDING]).await;
}

#[tokio::test]
async fn a_full_redis_gets_the_copys_memory_back_and_still_drains() {
    let (site, _) = scattered(20_000).await;
    let delayed = site.queue.delayed();
    let mut sorting = Box::pin(delayed.transfer_due());
    in_mid_sort(&site, &mut sorting).await;
    scatter(&site.queue, 2000, 1000).await;
    site.exec("CONFIG SET maxmemory 1");
    assert_eq!(soon(sorting).await.unwrap_err().kind(), ErrorKind::OutOfMemory);
    assert!(!site.query::<bool>("EXISTS", COPY));

    let (_client, queue) = open(site.builder()).await;
    assert_each_once(&take_exactly(&queue, 2000).await, &numbered(2000));
    site.exec("CONFIG SET maxmemory 0");
    site.assert_order_list_is_exact();
}

#[tokio::test]
async fn the_doctor_recommends_sort_and_notices_when_nobody_sorts() {
    let site = Site::passive().await;
    scatter(&site.queue, 50_000, now_ms() + 3_600_000).await;
    let cure = async || {
        let mut findings = site.client.inspector().diagnose(&["q"]).await.unwrap();
        findings.retain(|finding| finding.queue.is_some());
        assert!(findings.iter().all(|it| it.problem == Problem::ScatteredBacklog), "{findings:?}");
        findings.pop().map(|finding| finding.cure)
    };
    let advice = cure().await.unwrap();
    assert!(advice.contains("order-list QUEUE sort`") && advice.contains("removeIf"), "{advice}");
    site.queue.delayed().set_order_list(OrderList::Sort).await.unwrap();
    assert!(cure().await.unwrap().starts_with("run `redisson-queue transfer QUEUE`"));
    site.queue.delayed().transfer_due().await.unwrap();
    assert_eq!(cure().await, None);
}

#[tokio::test]
async fn the_doctor_counts_each_ghost_once_although_a_promotion_moves_it() {
    let site = Site::passive().await;
    let delayed = site.queue.delayed();
    delayed.set_order_list(OrderList::Sort).await.unwrap();
    offer_numbered(&delayed, 10_000, 2 * HOUR).await;
    delayed.offer_many((0..500).map(|_| (s("sooner"), HOUR))).await.unwrap();
    // Just short of what the doctor's first step reads. The lengths do not show it.
    site.run("LSET", (ORDER, -1100, "missed"));
    // And where it is read twice.
    site.run("LSET", (ORDER, -900, "repeated"));

    let inspector = site.client.inspector();
    let mut diagnosis = Box::pin(inspector.diagnose(&["q"]));
    until(async || {
        assert!((&mut diagnosis).now_or_never().is_none());
        site.queue.len().await.unwrap();
        site.calls("lrange") > 0
    })
    .await;
    delayed.transfer_due().await.unwrap();
    assert!(site.query::<usize>("GET", MODE) > 0 && site.swaps() == 0);
    let findings = diagnosis.await.unwrap();
    let ghosts = findings.iter().find(|it| it.problem == Problem::ListedButNotPending).unwrap();
    assert!(ghosts.summary.contains(": 2 of its entries"), "{ghosts:?}");
}
