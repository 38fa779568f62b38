//! Workers die at random while Java offers and competes.

use std::collections::BTreeSet;
use std::process::Stdio;

use test_support::*;

use crate::run::*;

#[tokio::test(flavor = "multi_thread")]
async fn every_value_ends_acked_dead_or_taken_by_java_and_no_key_is_left() {
    let site = Site::passive().await;
    let mut java = Peer::start(&site.url()).await;
    let dir = tempfile::tempdir().unwrap();
    let log = dir.path().join("handled");
    let script =
        format!("read v && case $v in *00) exit 1;; *) echo $v >> {};; esac", log.display());
    let worker = || {
        let options = "--concurrency 4 --lease 1s --max-attempts 3 --backoff 5ms";
        let mut command = command(&site, &format!("work q --codec string {options} -- sh -c"));
        command.arg(&script).stderr(Stdio::null()).spawn().unwrap()
    };
    let mut workers = [worker(), worker()];
    java.call("consume 1").await;
    java.call("produce  4000 2000").await;

    let (inspector, mut random, mut kills) =
        (site.client.inspector(), fastrand::Rng::with_seed(9), 0);
    let waiting = async || {
        inspector.stats("q").await.map(|it| (it.pending + it.ready, it.in_flight)).unwrap()
    };
    let mayhem = async {
        while kills < 10 || waiting().await.0 > 0 {
            tokio::time::sleep(ms(random.u64(50..400))).await;
            std::mem::replace(&mut workers[random.usize(..2)], worker()).kill().await.unwrap();
            kills += 1;
        }
    };
    tokio::join!(within(3 * PATIENCE, mayhem), java.call("join produce"));
    until(async || waiting().await == (0, 0)).await;
    drop(workers);

    let by_java = java.list("stop consume").await;
    let acked = std::fs::read_to_string(log).unwrap();
    let dead = site.dead_letters().await;
    assert!(!by_java.is_empty() && !acked.is_empty() && !dead.is_empty());
    // A killed worker's values are handled again, but one that a worker had never goes to Java too.
    let by_workers: BTreeSet<_> = acked.lines().map(s).chain(dead).collect();
    assert_each_once(&[by_java, by_workers.into_iter().collect()].concat(), &numbered(4000));
    inspector.purge_all_dead("q").await.unwrap();
    assert_eq!(site.lasting_keys(), [""; 0]);
}
