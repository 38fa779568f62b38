//! Two replicas of `examples/service`, from before Redis is up until SIGTERM.

use std::process::Stdio;

use futures::TryStreamExt;
use redisson_queue::codec::Kryo5;
use redisson_queue::inspect::State;
use test_support::http::{free_port, until_page};
use test_support::*;
use tokio::process::Command;

#[tokio::test]
async fn two_replicas_of_the_example_service_do_each_job_once() {
    let program = std::env::current_exe().unwrap().with_file_name("..").join("examples/service");
    let mut server = RedisServer::start().unwrap();
    server.kill();
    let ports = [free_port(), free_port()];
    let replicas = ports.map(|port| {
        let mut command = Command::new(&program);
        command.env("REDIS_URL", server.url()).env("LISTEN", format!("127.0.0.1:{port}"));
        let replica =
            command.stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true).spawn();
        replica.expect(
            "the example is not built: run scripts/test, or `cargo build --example service`",
        )
    });
    until_page(ports[0], "/livez", 200, "OK").await;
    until_page(ports[0], "/readyz", 503, "refused").await;
    server.restart().unwrap();
    for port in ports {
        until_page(port, "/readyz", 200, "\"connected\":true").await;
        until_page(port, "/metrics", 200, "redisson_queue_pending{queue=\"reports\"} 0").await;
    }

    let client = Client::connect(server.url()).await.unwrap();
    let inspector = client.inspector();
    let counts = async |queue| {
        let stats = inspector.stats(queue).await.unwrap();
        [stats.pending, stats.ready + stats.running, stats.retrying, stats.dead]
    };
    let mut java = Peer::with(LATEST, &server.url(), "default").await;
    java.call_on("lock:acme:order-2", "lock lock").await;
    java.call_on("unpaid-orders:acme", "offer order-1 1800000").await;
    java.call_on("unpaid-orders:acme", "offer order-2 1800000").await;
    let orders = client.blocking_queue::<String>("unpaid-orders:acme", Kryo5::default()).unwrap();
    orders.put(&s("nonsense")).await.unwrap();
    assert_eq!(inspector.make_due("unpaid-orders:acme", HOUR / 2).await.unwrap(), 2);
    until(async || counts("unpaid-orders:acme").await == [0, 0, 1, 1]).await;
    let retry =
        inspector.list("unpaid-orders:acme", State::InFlight).unwrap().try_next().await.unwrap();
    assert_eq!(retry.unwrap().last_error.unwrap(), "the order is locked");
    java.call_on("lock:acme:order-2", "lock unlock").await;
    inspector.make_due("unpaid-orders:acme", HOUR).await.unwrap();
    until(async || counts("unpaid-orders:acme").await == [0, 0, 0, 1]).await;
    until_page(ports[1], "/metrics", 200, "redisson_queue_dead{queue=\"unpaid-orders:acme\"} 1")
        .await;
    until_page(ports[1], "/metrics", 200, "redisson_queue_healthy 1").await;

    // A new tenant, whose queue has only a ready list.
    java.call_on("unpaid-orders:zeta", "ready addAll order-1").await;
    until(async || counts("unpaid-orders:zeta").await == [0; 4]).await;

    let next_run =
        async || inspector.schedules("reports").await.unwrap().pop().map(|it| it.next_run);
    until(async || next_run().await.is_some()).await;
    let tonight = next_run().await.unwrap();
    inspector.make_due("reports", ms(epoch_ms(tonight) - now_ms())).await.unwrap();
    until(async || counts("reports").await == [0; 4]).await;
    assert!(next_run().await.unwrap() > tonight + 22 * HOUR);

    let mut lines = Vec::new();
    for replica in replicas {
        signal(replica.id().unwrap(), "TERM");
        let output = soon(replica.wait_with_output()).await.unwrap();
        assert!(output.status.success());
        lines.extend(String::from_utf8(output.stdout).unwrap().lines().map(s));
    }
    let cancelled =
        ["acme:order-1", "acme:order-2", "zeta:order-1"].map(|it| format!("cancelled {it}"));
    assert_each_once(&lines, &[&cancelled[..], &[s("reported on sales")]].concat());
}
