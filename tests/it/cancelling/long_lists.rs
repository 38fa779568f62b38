//! No script reads through a long, scattered order list. These count calls; `scripts/bench` has the times.

use futures::future::try_join_all;
use redisson_queue::IfPending;
use test_support::*;

const LENGTH: usize = 120_000;

/// Awaits `work`. No script of it may read more than half of the list, or pass it more than twenty times.
async fn in_short_scripts<T>(site: &Site, work: impl Future<Output = T>) -> T {
    let mut monitor = connect(&site.url());
    redis::cmd("MONITOR").exec(&mut monitor).unwrap();
    let watcher = tokio::task::spawn_blocking(move || {
        let (mut read, mut passes, mut most) = (0, 0, (0, 0));
        loop {
            let line: String = redis::from_redis_value(monitor.recv_response().unwrap()).unwrap();
            let words: Vec<_> = line.split('"').skip(1).step_by(2).collect();
            let number = |word: &str| word.parse::<i64>().unwrap();
            match words[..] {
                ["ECHO", ..] => return most,
                ["LRANGE", ORDER, from, to] => read += number(to) - number(from) + 1,
                ["LREM", ORDER, ..] => passes += 1,
                ["EVAL" | "EVALSHA", ..] => (read, passes) = (0, 0),
                _ => {}
            }
            most = (most.0.max(read), most.1.max(passes));
        }
    });
    let outcome = work.await;
    site.exec("ECHO finished");
    let (read, passes) = watcher.await.unwrap();
    assert!(
        read <= LENGTH as i64 / 2 && passes <= 20,
        "a script read {read} elements; one made {passes} passes"
    );
    outcome
}

#[tokio::test]
async fn transfers_and_bulk_changes_in_a_scattered_list_go_in_short_scripts() {
    let site = Site::passive().await;
    let (delayed, mut random) = (site.queue.delayed(), fastrand::Rng::with_seed(1));
    let (values, far) = (numbered(LENGTH), now_ms() + 3_600_000);
    // One value in sixty is due, and one in six hundred has a key.
    let deadlines: Vec<_> = (0..LENGTH)
        .map(|n| at(if n % 60 == 0 { 1 } else { far } + random.u64(..900_000)))
        .collect();
    let keys: Vec<_> = (0..LENGTH / 600).map(|number| format!("key-{number}")).collect();
    for ((values, deadlines), key) in values.chunks(600).zip(deadlines.chunks(600)).zip(&keys) {
        delayed.offer_many_at(values.iter().zip(deadlines.iter().copied())).await.unwrap();
        delayed
            .offer_keyed_at(key, key, at(far + random.u64(..900_000)), IfPending::Keep)
            .await
            .unwrap();
    }

    assert_eq!(in_short_scripts(&site, delayed.transfer_due()).await.unwrap(), LENGTH / 60);
    let mut due: Vec<_> = (0..LENGTH).step_by(60).collect();
    due.sort_by_key(|number| deadlines[*number]);
    assert!(
        site.queue.to_vec().await.unwrap() == due.into_iter().map(s).collect::<Vec<_>>(),
        "not in deadline order"
    );

    let cancel = delayed.remove_if(|value| value.ends_with("01") && !value.starts_with("key"));
    assert_eq!(in_short_scripts(&site, cancel).await.unwrap().cancelled, LENGTH / 100 - 1);
    let value = s("replaced");
    let replace = keys.iter().map(|key| delayed.offer_keyed(key, &value, HOUR, IfPending::Replace));
    assert!(
        in_short_scripts(&site, try_join_all(replace))
            .await
            .unwrap()
            .iter()
            .all(|it| it.was_pending)
    );

    let left = values.iter().enumerate().filter(|(n, it)| n % 60 != 0 && !it.ends_with("01"));
    let expected: Vec<_> =
        left.map(|(_, it)| it.clone()).chain(keys.iter().map(|_| value.clone())).collect();
    assert!(delayed.to_vec().await.unwrap() == expected, "the order of the offers has changed");
    site.assert_order_list_is_exact();
}

#[tokio::test]
async fn due_values_that_a_long_list_lacks_are_still_moved_in_bulk() {
    let site = Site::passive().await;
    let delayed = site.queue.delayed();
    offer_numbered(&delayed, 3000, NOW).await;
    site.run("DEL", ORDER);
    offer_numbered(&delayed, LENGTH, HOUR).await;
    let (_, scripts, moved) = super::cost_of(&site, soon(delayed.transfer_due())).await;
    assert!(moved.unwrap() == 3000 && scripts < 300, "{scripts} scripts");
    site.assert_order_list_is_exact();
}

/// A slow link stands in for Java's transfer task, whose long scripts leave us one call now and then.
#[tokio::test]
async fn a_transfer_that_is_held_up_for_each_call_catches_up_in_a_few() {
    let site = Site::passive().await;
    let mut random = fastrand::Rng::with_seed(1);
    let far = now_ms() + 3_600_000;
    let deadlines =
        (0..LENGTH).map(|n| at(if n % 20 == 0 { 1 } else { far } + random.u64(..900_000)));
    site.queue.delayed().offer_many_at(numbered(LENGTH).into_iter().zip(deadlines)).await.unwrap();
    let (relay, _client, queue) = site.relayed(|it| it.transfer(false)).await;
    relay.set_latency(ms(400));
    let (_, scripts, moved) = super::cost_of(&site, soon(queue.delayed().transfer_due())).await;
    assert!(moved.unwrap() == LENGTH / 20 && scripts < 12, "{scripts} scripts");
}
