//! The master is found although those who should know it are stale, dead or misconfigured.

use test_support::deployments::*;
use test_support::*;

fn sentinel_url(sentinels: &[RedisServer]) -> String {
    format!("redis+sentinel://{}/main", joined(sentinels))
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_that_is_cut_off_from_its_cluster_is_left() {
    let mut cluster = Cluster::behind_relays().await;
    let replica = cluster.add_replica(2).await;
    let (_client, queue) = open(Client::builder().url(cluster.wires[2].data.url())).await;
    queue.put(&s("before")).await.unwrap();
    until_in_sync(&cluster.nodes[replica], &cluster.nodes[2]).await;

    cluster.cut_off(2);
    until(async || {
        let is_down = cluster.nodes[2].get::<String>("CLUSTER INFO").contains("state:fail");
        is_down && cluster.nodes[replica].info("role") == "master"
    })
    .await;
    queue.put(&s("after")).await.unwrap();
    assert_eq!(cluster.nodes[replica].get::<Vec<String>>("LRANGE q 0 -1"), ["before", "after"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stale_sentinel_does_not_keep_the_client_on_the_old_master() {
    let [old, new] = [(); 2].map(|()| RedisServer::start_with(QUICK_SYNC).unwrap());
    let (stale_side, other_side) = (Relay::to(old.port()).await, Relay::to(old.port()).await);
    new.run("REPLICAOF 127.0.0.1", other_side.port());
    until_in_sync(&new, &old).await;
    // The first Sentinel hears from no server, so it never learns of the second or its failover.
    stale_side.partition_from("sentinel-");
    let sentinels =
        [sentinel_for(stale_side.port(), 2, ""), sentinel_for(other_side.port(), 1, "")];
    until_replicas_are_known(&sentinels[1], 1).await;
    let (_client, queue) = open(Client::builder().url(sentinel_url(&sentinels))).await;

    other_side.partition(Direction::ToServer);
    until(async || named_by(&sentinels[1]) == new.port()).await;
    until(async || queue.put(&s("a")).await.is_ok() && new.get::<usize>("LLEN q") > 0).await;

    // The stale one has its turns, and is not believed. A new client does not believe it either.
    let stranded: usize = old.get("LLEN q");
    let (_late_client, late) = open(Client::builder().url(sentinel_url(&sentinels))).await;
    let asked = sentinels[0].count("total_commands_processed");
    let mut looks = 0;
    until(async || {
        futures::future::try_join(queue.put(&s("b")), late.put(&s("c"))).await.unwrap();
        looks += 1;
        sentinels[0].count("total_commands_processed") > asked + looks + 12
    })
    .await;
    assert_eq!((old.info("role"), old.get::<usize>("LLEN q")), (s("master"), stranded));
}

#[tokio::test(flavor = "multi_thread")]
async fn other_sentinels_are_discovered_before_the_listed_one_dies_with_the_master() {
    let mut servers = pair().await;
    let mut sentinels = [(); 3].map(|()| sentinel_for(servers[0].port(), 2, ""));
    for sentinel in &sentinels {
        until_replicas_are_known(sentinel, 1).await;
        until(async || sentinel.get::<Vec<redis::Value>>("SENTINEL sentinels main").len() == 2)
            .await;
    }
    let (_client, queue) = open(Client::builder().url(sentinel_url(&sentinels[..1]))).await;
    sentinels[0].kill();
    servers[0].kill();
    until(async || named_by(&sentinels[1]) == servers[1].port()).await;
    queue.put(&s("a")).await.unwrap();
    assert_eq!(servers[1].get::<usize>("LLEN q"), 1);
}

#[tokio::test]
async fn a_writable_replica_that_a_sentinel_names_is_never_written_to() {
    let servers = pair().await;
    servers[1].exec("CONFIG SET replica-read-only no");
    let misleading = Relay::to(servers[1].port()).await;
    misleading.partition_from("sentinel-");
    let sentinels =
        [sentinel_for(misleading.port(), 2, ""), sentinel_for(servers[0].port(), 2, "")];

    assert_fails(Client::connect(sentinel_url(&sentinels[..1])).await, "is a replica");
    let (_client, queue) = open(Client::builder().url(sentinel_url(&sentinels))).await;
    queue.put(&s("a")).await.unwrap();
    assert_eq!(servers[0].get::<usize>("LLEN q"), 1);
}

/// The name moves to a master that has a due value, and the old server follows a dead address.
async fn move_the_address(relay: &Relay, old: &Site, new: &Site) {
    new.queue.delayed().offer(&s("due"), NOW).await.unwrap();
    relay.retarget(new.server.port());
    let mut gone = RedisServer::start().unwrap();
    gone.kill();
    old.run("REPLICAOF 127.0.0.1", gone.port());
}

#[tokio::test]
async fn a_transfer_task_that_only_reads_notices_that_its_server_was_demoted() {
    // Without HELLO, the server stands in for Redis 5.
    for config in ["", "rename-command HELLO \"\""] {
        let (old, new) = (Site::with(config, |builder| builder).await, Site::passive().await);
        let (relay, client, queue) = old.relayed(|it| it.fallback_interval(ms(300))).await;
        let _delayed = queue.delayed();
        until(async || old.subscribers() == 1 && client.health().await.subscribed).await;

        move_the_address(&relay, &old, &new).await;
        until(async || new.get::<usize>("LLEN q") == 1 && new.subscribers() == 1).await;
    }
}

#[tokio::test]
async fn one_sign_of_demotion_retires_every_socket() {
    let (old, new) = (Site::passive().await, Site::passive().await);
    let (relay, client, queue) = old.relayed(|it| it.fallback_interval(HOUR)).await;
    let take = tokio::spawn(async move { queue.take().await });
    until(async || old.count("blocked_clients") == 1 && client.health().await.subscribed).await;

    // Only the parked take is told, and no timer helps the transfer task or the subscriber.
    move_the_address(&relay, &old, &new).await;
    assert_eq!(soon(take).await.unwrap().unwrap(), "due");
    until(async || (old.subscribers(), new.subscribers()) == (0, 1)).await;
}

#[tokio::test]
async fn a_server_that_keeps_refusing_has_its_name_resolved_again() {
    let (old, new) = (Site::passive().await, Site::passive().await);
    let (relay, _client, queue) = old.relayed(|it| it.transfer(false)).await;
    old.refuse_writes();
    relay.retarget(new.server.port());
    queue.put(&s("a")).await.unwrap();
    assert_eq!(new.queue.len().await.unwrap(), 1);
}

#[tokio::test]
async fn a_take_waits_out_a_slot_that_is_half_migrated() {
    let cluster = Cluster::start().await;
    let (_client, queue) = open(Client::builder().url(cluster.url()).transfer(false)).await;
    cluster.nodes[2].exec("RPUSH q a b c");
    let slot = cluster.move_keys("q", 2, 0);
    assert_eq!(queue.poll_timeout(ms(100)).await.unwrap_err().kind(), ErrorKind::Unavailable);
    let finish = async {
        assert_eq!(queue.len().await.unwrap(), 3);
        cluster.assign(slot, 0);
    };
    assert_eq!(tokio::join!(take_exactly(&queue, 3), finish).0, ["a", "b", "c"]);
}

#[tokio::test]
async fn sentinels_are_logged_in_to_however_they_are_set_up() {
    let master = RedisServer::start().unwrap();
    master.exec("ACL SETUSER app on >secret ~* allchannels +@all");
    let open_sentinel = [sentinel_for(master.port(), 1, "")];
    let locked_sentinel = [sentinel_for(master.port(), 1, "requirepass secret")];
    let to = |sentinels: &[RedisServer]| Client::builder().url(sentinel_url(sentinels));

    to(&open_sentinel).sentinel_password("needless").connect().await.unwrap();
    to(&locked_sentinel).username("app").password("secret").connect().await.unwrap();
    let wrong = to(&locked_sentinel).sentinel_password("wrong").connect().await.unwrap_err();
    assert!(wrong.kind() == ErrorKind::Denied && wrong.to_string().contains("wrong"), "{wrong}");
}

#[tokio::test]
async fn a_single_server_is_not_left_for_the_address_that_it_announces() {
    let cluster = Cluster::behind_relays().await;
    cluster.wires[2].data.partition(Direction::ToServer);
    let tunnel = Client::builder().url(cluster.nodes[2].url()).single_server(true);
    let (_client, queue) = open(tunnel).await;
    queue.delayed().offer(&s("a"), ms(10)).await.unwrap();
    assert_eq!(soon(queue.take()).await.unwrap(), "a");
}

#[tokio::test]
async fn a_proxy_that_hangs_up_on_hello_and_hides_its_role_works() {
    let server = RedisServer::start().unwrap();
    let proxy = Relay::to(server.port()).await;
    proxy.drop_replies_to("HELLO", usize::MAX);
    server.exec("ACL SETUSER default -role -info");
    let (client, queue) = open(Client::builder().url(proxy.url()).fallback_interval(ms(1))).await;
    queue.put(&s("a")).await.unwrap();
    assert_eq!(soon(queue.take()).await.unwrap(), "a");
    assert_eq!(usize::MAX - proxy.replies_left_to_drop(), 1);
    client.close().await;
}

#[tokio::test]
async fn naming_one_server_ends_the_use_of_sentinels() {
    let server = RedisServer::start().unwrap();
    let builder = Client::builder().url("redis+sentinel://127.0.0.1/main");
    builder.host("127.0.0.1").port(server.port()).connect().await.unwrap();
}

#[tokio::test]
async fn a_hiccup_does_not_move_the_client_to_a_second_server_that_calls_itself_master() {
    let servers = [(); 2].map(|()| RedisServer::start().unwrap());
    let relay = Relay::to(servers[0].port()).await;
    let url = format!("{},127.0.0.1:{}", relay.url(), servers[1].port());
    let (_client, queue) = open(Client::builder().url(url).transfer(false)).await;
    for _ in 0..30 {
        relay.drop_replies_to("marked", 1);
        queue.put(&s("marked")).await.unwrap();
    }
    assert_eq!(servers[0].get::<usize>("LLEN q"), 30);
}
