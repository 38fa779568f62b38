//! Redisson's lock, held against Java.

use futures::FutureExt;
use futures::future::join_all;
use test_support::deployments::pair;
use test_support::*;

const UNLOCKS: &str = "redisson_lock__channel:{q}";

async fn contend_with_java(version: &str, url: &str, java_url: &str, servers: &[RedisServer]) {
    let (client, _) = open(Client::builder().url(url).fallback_interval(HOUR)).await;
    let lock = client.lock("q").unwrap().lease(HOUR);
    let mut java = Peer::with(version, java_url, "string").await;
    let listeners = |count| until_listeners(servers, UNLOCKS, count);

    // Without a wake-up, Java would sleep for our lease, and we for Java's 30 s.
    let guard = lock.lock().await.unwrap();
    assert_eq!(java.call("lock tryLock").await, "false");
    let unlock = async {
        listeners(1).await;
        guard.unlock().await.unwrap();
    };
    tokio::join!(java.call("lock lock"), unlock);
    listeners(0).await;
    assert!(lock.try_lock().await.unwrap().is_none());
    let unlock = async {
        listeners(1).await;
        java.call("lock unlock").await;
    };
    let guard = tokio::join!(lock.try_lock_for(ms(15_000)), unlock).0.unwrap().unwrap();

    assert_eq!(java.call("lock forceUnlock").await, "true");
    assert_eq!(java.call("lock tryLock").await, "true");
    assert_eq!(guard.unlock().await.unwrap_err().kind(), ErrorKind::LeaseLost);
    java.call("lock unlock").await;

    let master = servers.iter().find(|it| it.try_query::<()>("SET {q}count", 0).is_ok()).unwrap();
    let raise = async |_| {
        for _ in 0..20 {
            let guard = lock.lock().await.unwrap();
            let count: usize = master.get("GET {q}count");
            tokio::time::sleep(ms(1)).await;
            master.run("SET {q}count", count + 1);
            drop(guard);
        }
    };
    tokio::join!(java.call("lock raise {q}count 60"), soon(join_all((0..4).map(raise))));
    assert_eq!(master.get::<usize>("GET {q}count"), 140);
    client.close().await;
    assert!(!master.get::<bool>("EXISTS q"));
}

#[tokio::test]
async fn every_redisson_is_excluded_and_woken_and_does_the_same_to_us() {
    for version in VERSIONS {
        let server = RedisServer::start().unwrap();
        let url = server.url();
        contend_with_java(version, &url, &url, &[server]).await;
    }
}

#[tokio::test]
async fn the_lock_works_against_every_redisson_on_a_cluster() {
    let cluster = Cluster::start().await;
    for version in VERSIONS {
        contend_with_java(version, &cluster.url(), &cluster.java_url(), &cluster.nodes).await;
    }
    let client = Client::connect(cluster.url()).await.unwrap();
    assert_eq!(client.lock("a{}b").unwrap_err().kind(), ErrorKind::InvalidInput);
}

#[tokio::test]
async fn a_guard_renews_its_lease_and_says_when_the_lock_is_gone() {
    let site = Site::passive().await;
    let guard = site.client.lock("q").unwrap().lease(ms(1500)).lock().await.unwrap();
    until(async || site.calls("pexpire") >= 5).await;
    assert!(guard.is_held() && site.get::<bool>("EXISTS q"));
    site.exec("DEL q");
    within(ms(500), guard.lost()).await;
    assert!(!guard.is_held() && !site.get::<bool>("EXISTS q"));
}

#[tokio::test]
async fn a_guard_that_is_cut_off_knows_before_another_gets_the_lock() {
    let site = Site::start().await;
    let (relay, client, _) = site.relayed(|it| it).await;
    let guard = client.lock("q").unwrap().lease(ms(600)).lock().await.unwrap();
    relay.partition(Direction::ToServer);
    let next = soon(site.client.lock("q").unwrap().lock()).await.unwrap();
    assert!(!guard.is_held());
    relay.heal();
    assert_eq!(guard.unlock().await.unwrap_err().kind(), ErrorKind::LeaseLost);
    next.unlock().await.unwrap();
}

#[tokio::test]
async fn dropped_calls_and_lost_replies_leave_no_lock_behind() {
    let site = Site::passive().await;
    let (relay, client, _) = site.relayed(|it| it).await;
    let lock = client.lock("q").unwrap().lease(HOUR);
    // In the calls that take the lock.
    const ITS_LEASE: &str = "\r\n3600000\r\n";
    assert!(lock.lock().now_or_never().is_none());
    until(async || site.calls("hset") == 1 && site.get::<usize>("DBSIZE") == 0).await;

    relay.drop_replies_to(ITS_LEASE, 2);
    let guard = lock.try_lock().await.unwrap().unwrap();
    relay.drop_replies_to(UNLOCKS, 2);
    guard.unlock().await.unwrap();
    assert!(!site.get::<bool>("EXISTS q"));

    relay.drop_replies_to(ITS_LEASE, usize::MAX);
    let error = within(ms(700), lock.try_lock_for(ms(200))).await.unwrap_err();
    assert!(error.kind() == ErrorKind::Unavailable && error.may_have_applied());
    assert!(site.calls("hset") == 3);
    until(async || !site.get::<bool>("EXISTS q")).await;
}

#[tokio::test]
async fn a_call_that_arrives_after_its_caller_gave_up_takes_no_lock() {
    let site = Site::passive().await;
    let (slow, fast) = (Relay::to(site.server.port()).await, site.server.port());
    let front = Relay::to(slow.port()).await;
    let client = Client::connect(front.url()).await.unwrap();
    let lock = client.lock("q").unwrap().lease(HOUR);
    lock.lock().await.unwrap().unlock().await.unwrap();
    until(async || site.get::<usize>("DBSIZE") == 0).await;

    slow.partition(Direction::ToServer);
    front.retarget(fast);
    assert_eq!(lock.try_lock_for(ms(50)).await.unwrap_err().kind(), ErrorKind::Unavailable);
    until(async || site.get::<usize>("DBSIZE") == 1).await;
    let scripts = site.calls("evalsha");
    slow.heal();
    until(async || site.calls("evalsha") > scripts).await;
    assert!(!site.get::<bool>("EXISTS q"));
}

#[tokio::test]
async fn many_waiters_cost_a_few_calls_each() {
    let site = Site::start().await;
    let take_a_turn = async |_| site.client.lock("q").unwrap().lock().await.unwrap().unlock().await;
    assert!(soon(join_all((0..200).map(take_a_turn))).await.iter().all(Result::is_ok));
    assert!(site.calls("evalsha") < 200 * 6, "{}", site.calls("evalsha"));
}

#[tokio::test]
async fn a_lock_waits_for_replicas_if_offers_do() {
    let [master, mut replica] = pair().await;
    let builder = Client::builder().url(master.url()).min_replicas(1).retry_timeout(ms(2000));
    let lock = builder.connect().await.unwrap().lock("q").unwrap().lease(HOUR);
    let guard = lock.lock().await.unwrap();
    assert!(replica.get::<bool>("EXISTS q"));
    guard.unlock().await.unwrap();

    // The replica's copy would expire, and it may be promoted.
    let guard = lock.clone().lease(ms(1500)).lock().await.unwrap();
    replica.kill();
    within(ms(1500), guard.lost()).await;
    drop(guard);
    assert_eq!(lock.lock().await.unwrap_err().kind(), ErrorKind::NotReplicated);
    until(async || !master.get::<bool>("EXISTS q")).await;
}

#[tokio::test]
async fn a_bad_name_lease_or_key_is_named_and_changes_nothing() {
    let site = Site::passive().await;
    assert_eq!(site.client.lock("").unwrap_err().kind(), ErrorKind::InvalidInput);
    let lock = site.client.lock("q").unwrap();
    assert_eq!(lock.clone().lease(NOW).lock().await.unwrap_err().kind(), ErrorKind::InvalidInput);
    site.queue.put(&s("a")).await.unwrap();
    let before = site.dump();
    let error = lock.lock().await.unwrap_err();
    assert!(error.kind() == ErrorKind::WrongType && error.to_string().contains("\"q\""), "{error}");
    assert_eq!(site.dump(), before);
}

#[tokio::test]
async fn a_lock_is_kept_while_its_slot_migrates() {
    let cluster = Cluster::start().await;
    let client = Client::connect(cluster.url()).await.unwrap();
    let guard = client.lock("q").unwrap().lease(ms(1500)).lock().await.unwrap();
    let (from, to) = (cluster.owner("q"), (cluster.owner("q") + 1) % 3);
    cluster.move_keys("q", from, to);
    until(async || cluster.nodes[to].calls("pexpire") >= 8 || !guard.is_held()).await;
    assert!(guard.is_held());
}
