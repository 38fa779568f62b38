//! A client that starts before Redis, and health that answers at once.

use test_support::*;

#[tokio::test]
async fn a_lazy_client_says_that_redis_is_away_and_works_once_it_is_up() {
    let mut server = RedisServer::start().unwrap();
    server.kill();
    let client = Client::builder().url(server.url()).retry_timeout(ms(100)).connect_lazy().unwrap();
    let queue = client.blocking_queue("q", StringCodec).unwrap();
    let monitor = client.monitor();
    let consumer = queue.clone();
    let taken = tokio::spawn(async move { consumer.take().await });

    let errors = [
        queue.delayed().offer(&s("early"), NOW).await.unwrap_err(),
        client.inspector().queues().await.unwrap_err(),
        client.inspector().diagnose(&[""; 0]).await.unwrap_err(),
    ];
    for error in errors {
        assert!(error.kind() == ErrorKind::Unavailable && !error.may_have_applied(), "{error}");
        assert!(error.to_string().contains("not been reached yet"), "{error}");
    }
    assert!(!client.health().await.connected && !monitor.health().connected);
    until(async || monitor.health().problems.concat().contains("refused")).await;

    server.restart().unwrap();
    until(async || monitor.health().is_healthy()).await;
    queue.delayed().offer(&s("a"), ms(10)).await.unwrap();
    assert_eq!(soon(taken).await.unwrap().unwrap(), "a");
}

#[tokio::test]
async fn a_lazy_client_finds_a_cluster_and_a_sentinels_master() {
    let (cluster, sentinel) = tokio::join!(Cluster::start(), Sentinel::start());
    for url in [cluster.url(), sentinel.url()] {
        let client = Client::builder().url(url).connect_lazy().unwrap();
        let queue = client.blocking_queue("q", StringCodec).unwrap();
        queue.delayed().offer(&s("a"), HOUR).await.unwrap();
        assert_eq!(client.inspector().queues().await.unwrap(), ["q"]);
    }
}

#[tokio::test]
async fn a_lazy_client_names_a_refused_login_and_closes_at_once() {
    let server = RedisServer::start_with("requirepass right").unwrap();
    let client = Client::builder().url(server.url()).password("wrong").connect_lazy().unwrap();
    until(async || client.health().await.problems.concat().contains("password")).await;
    assert!(!client.health().await.connected);
    within(NOW, client.close()).await;
}

#[test]
fn a_lazy_client_outside_a_runtime_is_an_error() {
    assert_eq!(Client::builder().connect_lazy().unwrap_err().kind(), ErrorKind::InvalidInput);
}

#[tokio::test]
async fn a_monitor_does_not_take_silence_for_health() {
    let server = RedisServer::start().unwrap();
    let relay = Relay::to(server.port()).await;
    let (client, _) = open(Client::builder().url(relay.url()).response_timeout(HOUR)).await;
    let monitor = client.monitor();
    assert!(!monitor.health().connected, "nothing is known yet");
    until(async || monitor.health().is_healthy()).await;
    let json = serde_json::to_value(monitor.health()).unwrap();
    assert_eq!((&json["healthy"], &json["problems"]), (&true.into(), &serde_json::json!([])));

    relay.partition(Direction::ToServer);
    within(ms(4000), until(async || !monitor.health().connected)).await;
    relay.heal();
    until(async || monitor.health().is_healthy()).await;
}
