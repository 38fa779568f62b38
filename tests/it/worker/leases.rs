//! Leases, retries and dead letters.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use redisson_queue::codec::LongCodec;
use redisson_queue::inspect::State;
use redisson_queue::worker::{Failure, Job};
use test_support::*;

async fn until_done(site: &Site) {
    until(async || {
        let stats = site.stats().await;
        stats.pending + stats.ready + stats.in_flight == 0
    })
    .await;
}

#[tokio::test]
async fn an_expired_lease_is_redelivered_and_the_stale_holder_changes_nothing() {
    let site = Site::start().await;
    site.queue.put_many(numbered(4)).await.unwrap();
    let mut stale = site.queue.receiver().lease(ms(50)).receive_many(4, NOW).await.unwrap();
    let (receiver, mut fresh) = (site.producer().await.receiver(), Vec::new());
    while fresh.len() < 4 {
        fresh.push(soon(receiver.receive()).await.unwrap());
    }
    assert!(fresh.iter().all(|delivery| delivery.attempt() == 2));

    let before = site.dump();
    let outcomes = [
        stale[0].extend(HOUR).await,
        stale.remove(0).ack().await,
        stale.remove(0).retry(NOW, "late").await,
        stale.remove(0).release().await,
        stale.remove(0).bury("late").await,
    ];
    assert!(
        outcomes.iter().all(|outcome| outcome.as_ref().unwrap_err().kind() == ErrorKind::LeaseLost)
    );
    assert_eq!(site.dump(), before);
    for delivery in fresh {
        delivery.ack().await.unwrap();
    }
    assert_eq!(site.lasting_keys(), [""; 0]);
}

#[tokio::test]
async fn a_release_uses_no_attempt_and_the_last_expiry_buries() {
    let site = Site::start().await;
    site.queue.put(&s("a")).await.unwrap();
    let receiver = site.queue.receiver().max_attempts(2);
    receiver.receive().await.unwrap().release().await.unwrap();
    assert_eq!(site.lasting_keys(), ["q"]);
    receiver.receive().await.unwrap().retry(NOW, "first").await.unwrap();
    soon(receiver.receive()).await.unwrap().release().await.unwrap();

    let last = soon(receiver.receive()).await.unwrap();
    assert_eq!(last.attempt(), 2);
    last.extend(NOW).await.unwrap();
    assert!(receiver.receive_many(1, NOW).await.unwrap().is_empty());
    let dead = site.listed(State::Dead).await;
    assert_eq!((dead[0].attempts, dead[0].last_error.as_deref()), (2, Some("the lease ran out")));
}

#[tokio::test(flavor = "multi_thread")]
async fn dropped_receive_loses_nothing_and_costs_no_attempt() {
    let site = Site::start().await;
    let receiver = site.queue.receiver().lease(HOUR);
    let (mut random, mut acked) = (fastrand::Rng::with_seed(5), Vec::new());
    for value in numbered(300) {
        let turns = random.usize(..600);
        let interrupted = async {
            tokio::select! {
                biased;
                () = async { for _ in 0..turns { tokio::task::yield_now().await } } => None,
                delivery = receiver.receive() => Some(delivery.unwrap()),
            }
        };
        if let Some(delivery) = tokio::join!(site.queue.put(&value), interrupted).1 {
            assert_eq!(delivery.attempt(), 1);
            acked.push(delivery.value().clone());
            delivery.ack().await.unwrap();
        }
    }
    site.client.close().await;
    acked.extend(site.get::<Vec<String>>("LRANGE q 0 -1"));
    assert_each_once(&acked, &numbered(300));
}

#[tokio::test]
async fn failures_back_off_and_end_as_dead_letters_that_can_be_retried_and_purged() {
    let site = Site::start().await;
    site.exec("RPUSH q 1 2 3 4 5 not-a-number");
    let calls = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&calls);
    let handler = move |job: Job<i64>| {
        seen.lock().unwrap().push((job.value, job.attempt, Instant::now()));
        async move {
            match (job.value, job.attempt) {
                (1, _) => Err("always".into()),
                (2, _) => Err(Failure::permanent("for good")),
                (3, 1) => Err(Failure::retry_after(ms(300), "later")),
                (4, _) => panic!("boom"),
                (5, _) => std::future::pending().await,
                _ => Ok(()),
            }
        }
    };
    let worker = site.open("q", LongCodec).worker();
    let worker = worker.max_attempts(3).backoff(ms(50), HOUR).handler_timeout(ms(30));
    worker.run_until(until_done(&site), handler).await.unwrap();

    let gaps = |value| {
        let calls: Vec<_> =
            calls.lock().unwrap().iter().filter(|call| call.0 == value).copied().collect();
        assert!(calls.iter().zip(1..).all(|(call, attempt)| call.1 == attempt));
        calls.windows(2).map(|pair| pair[1].2 - pair[0].2).collect::<Vec<_>>()
    };
    assert!(matches!(gaps(1)[..], [first, second] if first >= ms(50) && second >= ms(100)));
    assert!(matches!(gaps(3)[..], [gap] if gap >= ms(300)));
    let mut dead = site.listed(State::Dead).await;
    dead.sort_by(|a, b| a.payload.cmp(&b.payload));
    let expected = [
        ("1", 3, "always"),
        ("2", 1, "for good"),
        ("4", 3, "boom"),
        ("5", 3, "timed out"),
        ("not-a-number", 1, "decode"),
    ];
    assert_eq!(dead.len(), expected.len());
    for (letter, (payload, attempts, error)) in dead.iter().zip(expected) {
        assert_eq!((&letter.payload[..], letter.attempts), (payload.as_bytes(), attempts));
        assert!(
            letter.last_error.as_ref().unwrap().contains(error) && letter.time.is_some(),
            "{letter:?}"
        );
    }

    let inspector = site.client.inspector();
    let id = dead[0].id.as_ref().unwrap();
    assert!(inspector.purge_dead("q", id).await.unwrap());
    assert!(!inspector.retry_dead("q", id).await.unwrap());
    assert_eq!(inspector.retry_all_dead("q").await.unwrap(), 4);
    assert_eq!(site.lasting_keys(), ["q"]);
    assert_each_once(&site.queue.to_vec().await.unwrap(), &["2", "4", "5", "not-a-number"].map(s));
}

#[tokio::test]
async fn dead_letters_go_when_their_retention_ends() {
    let site = Site::start().await;
    site.queue.put(&s("a")).await.unwrap();
    let receiver = site.queue.receiver();
    receiver.receive().await.unwrap().bury("no").await.unwrap();
    receiver.receive_many(1, NOW).await.unwrap();
    assert_eq!(site.listed(State::Dead).await.len(), 1);
    receiver.dead_retention(NOW).receive_many(1, NOW).await.unwrap();
    assert_eq!(site.lasting_keys(), [""; 0]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn a_handler_that_sleeps_offers_and_panics_stops_nothing_else() {
    let site = Site::start().await;
    let (delayed, others) = (site.queue.delayed(), Arc::new(AtomicUsize::new(0)));
    delayed.offer(&s("bad"), NOW).await.unwrap();
    let handler = move |job: Job<String>| {
        let (delayed, others) = (delayed.clone(), Arc::clone(&others));
        async move {
            if job.value != "bad" {
                others.fetch_add(1, SeqCst);
                return Ok(());
            }
            delayed.offer_many(numbered(50).into_iter().map(|value| (value, ms(20)))).await?;
            while others.load(SeqCst) < 50 {
                std::thread::sleep(ms(5));
            }
            panic!("after all the others");
        }
    };
    site.queue.worker().max_attempts(1).run_until(until_done(&site), handler).await.unwrap();
    let dead = site.listed(State::Dead).await.remove(0);
    assert_has(dead.last_error.unwrap(), &["after all the others"]);
}

#[tokio::test]
async fn a_worker_holds_only_its_concurrency_renews_leases_and_releases_at_shutdown() {
    let site = Site::start().await;
    site.queue.put_many(numbered(10)).await.unwrap();
    let (finish, finishing) = tokio::sync::watch::channel(false);
    let handler = move |job: Job<String>| {
        let mut finishing = finishing.clone();
        async move { Ok(finishing.wait_for(|finish| *finish && job.value == "1").await.map(drop)?) }
    };
    let shutdown = async {
        until(async || site.listed(State::InFlight).await.len() == 3).await;
        let first_expiry = site.listed(State::InFlight).await[2].time;
        until(async || site.listed(State::InFlight).await[0].time > first_expiry).await;
        assert_eq!(site.queue.len().await.unwrap(), 7);
        finish.send_replace(true);
    };
    let worker = site.queue.worker().concurrency(3).lease(ms(3000)).shutdown_timeout(ms(1000));
    soon(worker.run_until(shutdown, handler)).await.unwrap();

    assert_eq!(site.lasting_keys(), ["q"]);
    let mut left = numbered(10);
    left.remove(1);
    assert_each_once(&site.queue.to_vec().await.unwrap(), &left);
}

#[tokio::test]
async fn closing_the_client_releases_what_a_worker_holds() {
    let site = Site::start().await;
    site.queue.put_many(numbered(3)).await.unwrap();
    let worker = tokio::spawn(site.queue.worker().run(|_| std::future::pending()));
    until(async || site.listed(State::InFlight).await.len() == 3).await;
    soon(site.client.close()).await;
    assert_eq!(site.lasting_keys(), ["q"]);
    assert_each_once(&site.get::<Vec<String>>("LRANGE q 0 -1"), &numbered(3));
    worker.await.unwrap().unwrap();
}

#[tokio::test]
async fn an_idle_worker_blocks_and_leaves_the_list_alone_once_it_stops() {
    let site = Site::start().await;
    site.settle().await;
    let idle = async {
        until(async || site.count("blocked_clients") == 1).await;
        // Each claim and each transfer runs this command, and the worker's announcement does not.
        let before = site.calls("zrangebyscore");
        let uptime = site.count("uptime_in_seconds");
        until(async || site.count("uptime_in_seconds") >= uptime + 2).await;
        assert_eq!(site.calls("zrangebyscore"), before);
        assert!(site.calls("blmove") <= 1);
    };
    site.queue.worker().run_until(idle, async |_| Ok(())).await.unwrap();
    site.exec("RPUSH q for-java");
    assert_eq!(site.lasting_keys(), ["q"]);
}

#[tokio::test]
async fn release_returns_leases_retries_and_the_inbox_to_the_ready_list() {
    let site = Site::with_ready(numbered(2502)).await;
    let (receiver, mut held) = (site.queue.receiver(), Vec::new());
    for most in [1000, 1000, 500] {
        held.extend(receiver.receive_many(most, NOW).await.unwrap());
    }
    held.pop().unwrap().retry(HOUR, "later").await.unwrap();
    site.exec("LMOVE q redisson_delay_queue_rs1:inbox:{q} LEFT RIGHT");
    assert_eq!(site.listed(State::InFlight).await.len(), 2501);

    assert_eq!(site.client.inspector().force_release("q").await.unwrap(), 2501);
    assert_eq!(site.lasting_keys(), ["q"]);
    assert_eq!(site.queue.to_vec().await.unwrap(), numbered(2502));
    assert_eq!(held.remove(0).ack().await.unwrap_err().kind(), ErrorKind::LeaseLost);
}

#[tokio::test]
async fn a_claim_whose_reply_is_dropped_comes_back_with_its_lease() {
    let site = Site::with_ready([s("a")]).await;
    let (relay, _, queue) = site.relayed(|it| it.transfer(false)).await;
    relay.drop_replies_to("rs1:jobs", 1);
    let delivery = soon(queue.receiver().lease(ms(100)).receive()).await.unwrap();
    assert_eq!((delivery.value().as_str(), delivery.attempt()), ("a", 2));
}

#[tokio::test]
async fn a_handler_that_releases_its_value_uses_no_attempt_and_pauses_the_worker() {
    let site = Site::start().await;
    site.exec("RPUSH q a");
    let calls = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&calls);
    let handler = move |job: Job<String>| {
        let mut seen = seen.lock().unwrap();
        seen.push((job.attempt, Instant::now()));
        let full = Err(Failure::release(ms(200), "the disk is full"));
        std::future::ready(if seen.len() < 3 { full } else { Ok(()) })
    };
    site.queue.worker().max_attempts(1).run_until(until_done(&site), handler).await.unwrap();
    let calls = calls.lock().unwrap();
    assert_eq!(calls.iter().map(|call| call.0).collect::<Vec<_>>(), [1, 1, 1]);
    assert!(calls.windows(2).all(|pair| pair[1].1 - pair[0].1 >= ms(200)));
}

#[tokio::test]
async fn a_cancelled_handler_has_its_grace_and_is_then_dropped() {
    let site = Site::start().await;
    site.exec("RPUSH q finishes gives-up hangs");
    let handler = async |job: Job<String>| {
        assert_eq!(job, Job::new(job.value.clone(), 1));
        job.cancellation.cancelled().await;
        match &*job.value {
            "finishes" => Ok(()),
            "gives-up" => Err("cancelled".into()),
            _ => std::future::pending().await,
        }
    };
    let worker = site.queue.worker().max_attempts(1).handler_timeout(ms(20)).cancel_grace(ms(300));
    worker.run_until(until_done(&site), handler).await.unwrap();
    let dead = site.listed(State::Dead).await;
    assert!(dead.iter().all(|letter| letter.last_error.as_ref().unwrap().contains("timed out")));
    assert_each_once(&site.dead_letters().await, &["gives-up", "hangs"].map(s));
}
