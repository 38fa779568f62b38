//! With no option, what is acknowledged is on a replica, if there is one.

use test_support::deployments::{QUICK_SYNC, follow, pair};
use test_support::*;

/// A replica has its data a moment before its master says so.
async fn until_online(master: &RedisServer) {
    until(async || master.info("slave0").contains("state=online")).await;
}

#[tokio::test]
async fn offers_and_locks_fail_while_the_replicas_link_has_stalled() {
    let [master, replica] = [(); 2].map(|()| RedisServer::start_with(QUICK_SYNC).unwrap());
    let link = Relay::to(master.port()).await;
    replica.run("REPLICAOF 127.0.0.1", link.port());
    until_online(&master).await;
    let (client, queue) = open(Client::builder().url(master.url()).retry_timeout(ms(1500))).await;
    for value in numbered(100) {
        queue.delayed().offer(&value, HOUR).await.unwrap();
    }
    assert_eq!(replica.query::<usize>("ZCARD", PENDING), 100);

    link.partition(Direction::ToClient);
    let lock = client.lock("orders").unwrap();
    let (delayed, value) = (queue.delayed(), s("late"));
    let (offer, locked) = tokio::join!(delayed.offer(&value, HOUR), lock.try_lock());
    let put = queue.put(&value).await;
    let kinds = [offer.err(), put.err(), locked.err()].map(|it| it.map(|error| error.kind()));
    assert_eq!(kinds, [Some(ErrorKind::NotReplicated); 3]);

    link.heal();
    let _guard = soon(lock.lock()).await.unwrap();
    assert!(replica.get::<bool>("EXISTS orders"));
}

#[tokio::test]
async fn without_a_replica_nothing_waits_and_one_that_has_left_is_not_waited_for() {
    let master = RedisServer::start_with(QUICK_SYNC).unwrap();
    let (_client, queue) = open(Client::builder().url(master.url())).await;
    queue.put(&s("alone")).await.unwrap();
    assert_eq!(master.calls("wait"), 0);

    let mut replica = RedisServer::start_with(QUICK_SYNC).unwrap();
    follow(&replica, &master).await;
    until(async || queue.put(&s("copied")).await.is_ok() && master.calls("wait") > 0).await;
    replica.kill();
    soon(queue.put(&s("alone again"))).await.unwrap();
}

#[tokio::test]
async fn a_socket_that_breaks_at_the_first_question_does_not_end_the_waiting() {
    let [master, _replica] = pair().await;
    until_online(&master).await;
    master.exec("ACL SETUSER limited on >secret ~* &* +@all -info");
    let relay = Relay::to(master.port()).await;
    let builder = Client::builder().url(relay.url()).username("limited").password("secret");
    let (_client, queue) = open(builder).await;
    relay.drop_replies_to("ROLE", 2);
    queue.put(&s("a")).await.unwrap();
    assert_eq!((relay.replies_left_to_drop(), master.calls("wait")), (0, 1));
}
