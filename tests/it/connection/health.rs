//! A server that is up but will not serve: the client goes on as far as it can, and says why.

use redisson_queue::inspect::Problem;
use test_support::deployments::pair;
use test_support::*;

async fn assert_problem(client: &Client, words: &str) {
    let health = client.health().await;
    let is_named = health.problems.iter().any(|problem| problem.contains(words));
    assert!(is_named && !health.is_healthy(), "{health:?}");
}

async fn assert_doctor_sees_refusal(client: &Client, words: &str) {
    let findings = client.inspector().diagnose(&["idle"]).await.unwrap();
    let mut refusals = findings.iter().filter(|it| it.problem == Problem::RefusesWrites);
    assert!(refusals.any(|it| it.summary.contains(words)), "{findings:?}");
}

#[tokio::test]
async fn the_doctor_names_a_full_server() {
    let site = Site::passive().await;
    site.exec("CONFIG SET maxmemory 1");
    assert_doctor_sees_refusal(&site.client, "maxmemory").await;
}

#[tokio::test]
async fn a_refused_login_is_not_connected() {
    let site = Site::passive().await;
    site.exec("ACL SETUSER app on >old ~* allchannels +@all");
    let (client, _) = open(site.builder().username("app").password("old")).await;
    site.exec("ACL SETUSER app resetpass >new");
    site.exec("CLIENT KILL USER app");
    for _ in 0..3 {
        assert!(!client.health().await.connected);
    }
    assert_problem(&client, "wrong user name or password").await;
    site.exec("ACL SETUSER app >old");
    assert!(client.health().await.is_healthy());
}

#[tokio::test]
async fn a_cluster_that_is_down_is_not_connected() {
    let cluster = Cluster::start().await;
    let client = Client::connect(cluster.url()).await.unwrap();
    assert!(client.health().await.connected);
    cluster.nodes[1].exec("CLUSTER DELSLOTS 6000");
    until(async || cluster.nodes[1].get::<String>("CLUSTER INFO").contains("state:fail")).await;
    assert!(!client.health().await.connected);
    assert_problem(&client, "CLUSTERDOWN").await;
}

#[tokio::test]
async fn a_transfer_task_that_is_refused_is_a_problem_until_it_works() {
    let site = Site::start().await;
    site.run("SET", (PENDING, "text"));
    let _delayed = site.queue.delayed();
    until(async || !site.client.health().await.is_healthy()).await;
    assert_problem(&site.client, "cannot transfer \"q\"").await;
    site.run("DEL", PENDING);
    until(async || site.client.health().await.is_healthy()).await;
    site.client.close().await;
    assert_problem(&site.client, "closed").await;
}

#[tokio::test]
async fn a_replica_that_is_named_alone_can_be_read_and_is_not_healthy() {
    let servers = pair().await;
    let (client, queue) = open(Client::builder().url(servers[1].url())).await;
    assert_eq!(queue.len().await.unwrap(), 0);
    assert_problem(&client, "is a replica").await;
    assert_doctor_sees_refusal(&client, "replica").await;
}

#[tokio::test]
async fn at_maxclients_a_take_polls_and_does_not_hammer_the_server() {
    let site = Site::passive().await;
    let (relay, client, queue) = site.relayed(|it| it).await;
    let mut admin = connect(&site.url());
    redis::cmd("CONFIG").arg(&["SET", "maxclients", "1"]).exec(&mut admin).unwrap();

    let (started, dials_before) = (std::time::Instant::now(), relay.flows());
    for value in numbered(4) {
        let delayed = queue.delayed();
        let (taken, _) = tokio::join!(soon(queue.take()), delayed.offer(&value, ms(300)));
        assert_eq!(taken.unwrap(), value);
    }
    let dials = relay.flows() - dials_before;
    assert!(dials as u64 <= 10 + 3 * started.elapsed().as_secs(), "{dials} dials");
    assert!(client.health().await.connected);
    assert_problem(&client, "maxclients").await;
}

#[tokio::test]
async fn a_take_waits_while_the_server_cannot_save() {
    let site = Site::passive().await;
    site.exec("RPUSH q a");
    site.fail_a_snapshot();

    let mend = async {
        until(async || site.info("errorstat_MISCONF").len() > "count=9".len()).await;
        assert_problem(&site.client, "MISCONF").await;
        assert_doctor_sees_refusal(&site.client, "snapshot failed").await;
        site.exec("CONFIG SET stop-writes-on-bgsave-error no");
    };
    assert_eq!(tokio::join!(async { soon(site.queue.take()).await.unwrap() }, mend).0, "a");
}
