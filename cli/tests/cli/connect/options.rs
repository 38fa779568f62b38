//! The connection options, on each kind of deployment.

use test_support::tls::TlsServer;
use test_support::*;

use crate::run::*;

/// Runs each command that talks to Redis. `site` is the default server, which must stay untouched.
async fn every_command_works(site: &Site, options: &str) {
    let run = async |words: &str| cli(site, &format!("{options} {words}")).await.ok();
    let ticket = run("offer q later --delay 1h").await;
    run("offer q now --delay 0s").await;
    run("transfer --all --once").await;
    assert_eq!(objects(&run("stats --json").await)[0]["ready"], 1);
    assert!(run("list q").await.contains("later"));
    assert!(run("check q").await.contains("2 encode to the same bytes"));
    assert_eq!(run("take q").await, "now\n");
    for words in
        ["pause q", "limit q --rate 5/s", "find q later", "move q --name r", "move r --name q"]
    {
        run(words).await;
    }
    let file = run("export q").await;
    assert_eq!(piped(site, &format!("{options} import q"), file).await.ok(), "imported 0\n");
    let ticket = run(&format!("reschedule q --ticket {} --delay 2h", ticket.trim())).await;
    run("resume q").await;
    run("limit q --none").await;
    run("order-list q drop --yes").await;
    run("order-list q sort --yes").await;
    run("transfer q --once").await;
    run("order-list q keep").await;
    run("doctor --repair").await;
    assert_eq!(run("release q").await + &run("dead q purge").await, "released 0\npurged 0\n");
    run(&format!("cancel q --ticket {}", ticket.trim())).await;
    assert_eq!(site.lasting_keys(), [""; 0]);
}

#[tokio::test]
async fn a_cluster_is_found_from_one_node() {
    let (site, cluster) = (Site::passive().await, Cluster::start().await);
    every_command_works(&site, &format!("--url {}", cluster.url())).await;
}

#[tokio::test]
async fn a_sentinel_names_the_master_and_an_offer_can_wait_for_replicas() {
    let (site, sentinel) = (Site::passive().await, Sentinel::start().await);
    let url = format!("--url {}", sentinel.url());
    every_command_works(&site, &url).await;
    cli(&site, &format!("{url} offer q a --delay 1h --min-replicas 2")).await.ok();
    assert!(sentinel.servers.iter().all(|server| server.query::<usize>("ZCARD", PENDING) == 1));
}

#[tokio::test]
async fn tls_takes_a_private_ca_and_a_client_certificate() {
    let (site, tls) = (Site::passive().await, TlsServer::start());
    let [ca, cert, key] = ["ca-cert", "cert", "key"].map(|name| s(tls.path(name).display()));
    let to = |host| {
        format!(
            "--url rediss://{host}:{} --tls-ca {ca} --tls-cert {cert} --tls-key {key}",
            tls.port
        )
    };
    every_command_works(&site, &to("localhost")).await;
    cli(&site, &format!("{} stats", to("127.0.0.1"))).await.fails(1, "certificate");
    cli(&site, &format!("{} --tls-verify ca-only stats", to("127.0.0.1"))).await.ok();
}

#[tokio::test]
async fn the_operators_acl_in_the_manual_is_enough() {
    let (site, guarded) = (Site::passive().await, Site::passive().await);
    let manual = checkout::manual("deployment.md");
    let rules = checkout::manuals_acl().replace("~orders", "~q");
    let more = manual.split('`').find(|code| code.starts_with("+scan")).unwrap();
    guarded.run("ACL SETUSER", format!("{rules} {more}").split_whitespace().collect::<Vec<_>>());
    every_command_works(
        &site,
        &format!("--url {}", guarded.url().replace("//", "//queues:secret@")),
    )
    .await;
    assert_eq!(guarded.get::<Vec<redis::Value>>("ACL LOG"), []);
}

#[tokio::test]
async fn a_profile_picks_the_server_and_is_never_ignored() {
    let (site, prod) = (Site::passive().await, Site::passive().await);
    let folder = Folder::new();
    let path =
        folder.save("application.properties", format!("spring.data.redis.url={}", site.url()));
    let settings =
        format!("spring.data.redis.url={}\nspring.data.redis.ssl.bundle=shop", prod.url());
    folder.save("application-prod.properties", settings);
    let options = format!("--config {path} --profile prod");
    cli(&site, &format!("{options} stats")).await.fails(1, "bundle");
    every_command_works(&site, &format!("{options} --ignore-setting bundle")).await;
    cli(&site, "--profile prod dead q purge").await.fails(1, "need --config");
}

#[tokio::test]
async fn a_cluster_node_behind_a_tunnel_works_as_a_single_server() {
    let (site, cluster) = (Site::passive().await, Cluster::behind_relays().await);
    cluster.wires.iter().for_each(|wires| wires.data.partition(Direction::ToServer));
    let (tunnel, folder) = (cluster.nodes[2].url(), Folder::new());
    let redisson = format!("singleServerConfig:\n  address: {tunnel}\n  connectTimeout: 1000");
    let spring = format!("spring.data.redis.url: {tunnel}\nspring.data.redis.connect-timeout: 1s");
    for options in [
        format!("--url {tunnel} --single-server"),
        format!("--config {}", folder.save("redisson.yml", redisson)),
        format!("--config {}", folder.save("application.yml", spring)),
    ] {
        cli(&site, &format!("{options} offer q a --delay 0s")).await.ok();
        assert_eq!(cli(&site, &format!("{options} take q")).await.ok(), "a\n");
    }
    let report = cli(&site, &format!("--url {tunnel} --single-server doctor q")).await.ok();
    assert!(report.contains("other nodes") && !report.contains("healthy"), "{report}");
}

#[tokio::test]
async fn a_password_file_or_command_is_read_again_when_its_password_is_refused() {
    let site = Site::passive().await;
    let file = tempfile::NamedTempFile::new().unwrap();
    let url = site.url().replace("//", "//app:@");
    let path = s(file.path().display());
    for (option, source) in
        [("--password-file", path.clone()), ("--password-command", format!("cat {path}"))]
    {
        site.run("ACL SETUSER app on resetpass ~* allchannels +@all", ">first secret");
        std::fs::write(&file, "\u{feff}first secret\r\n").unwrap();
        let take = command(&site, &format!("--url {url} take q --codec string {option}"))
            .arg(source)
            .spawn()
            .unwrap();
        until(async || site.count("blocked_clients") == 1).await;

        site.exec("ACL SETUSER app resetpass >second-secret");
        site.exec("CLIENT KILL USER app");
        std::fs::write(&file, "second-secret\n").unwrap();
        site.exec("RPUSH q a");
        let outcome = finish(take).await;
        assert!(!outcome.err.contains("secret"), "{outcome:?}");
        assert_eq!(outcome.ok(), "a\n");
    }
}

#[tokio::test]
async fn a_slow_password_command_has_time_and_runs_once() {
    let (site, runs) = (Site::passive().await, tempfile::NamedTempFile::new().unwrap());
    site.exec("ACL SETUSER app on >secret ~* allchannels +@all");
    let url = site.url().replace("//", "//app:@");
    let take = command(&site, &format!("--url {url} take q --codec string --password-command"))
        .arg(format!("echo run >> {}; sleep 6; echo secret", runs.path().display()))
        .spawn()
        .unwrap();
    until(async || site.count("blocked_clients") == 1).await;
    site.exec("RPUSH q a");
    assert_eq!(finish(take).await.ok(), "a\n");
    assert!(site.calls("auth") > 1);
    assert_eq!(std::fs::read_to_string(runs).unwrap(), "run\n");
}

#[tokio::test]
async fn a_password_that_cannot_be_had_is_explained_and_never_shown() {
    let site = Site::passive().await;
    for (script, cause) in [
        ("echo secret; exit 3", "exit status: 3"),
        ("true secret", "is empty"),
        ("echo user; echo secret", "several lines"),
        ("yes secret", "64 KiB"),
    ] {
        let outcome = run(command(&site, "stats --password-command").arg(script)).await;
        assert!(!outcome.err.contains("secret"), "{outcome:?}");
        outcome.fails(1, cause);
    }
    cli(&site, "stats --password-file /no/such/file").await.fails(1, "/no/such/file");
}

#[tokio::test]
async fn the_timeout_options_bound_a_command_on_a_stalled_server() {
    let site = Site::passive().await;
    site.exec("CLIENT PAUSE 600000 WRITE");
    let cancel = cli(&site, "cancel q --key k --response-timeout 200ms --retry-timeout 1s");
    within(ms(1000), cancel).await.fails(1, "outcome unknown");
    within(ms(1500), cli(&site, "stats q --retry-timeout 1s")).await.fails(1, "timed out");
}

#[tokio::test]
async fn a_password_with_a_lifetime_is_fetched_again_while_its_sockets_still_work() {
    let (site, file) = (Site::passive().await, tempfile::NamedTempFile::new().unwrap());
    site.exec("ACL SETUSER app on >old ~* allchannels +@all");
    std::fs::write(&file, "old").unwrap();
    let (url, path) = (site.url().replace("//", "//app:@"), file.path().display());
    let take = start(
        &site,
        &format!("--url {url} --password-file {path} --password-lifetime 2s take q --codec string"),
    );
    until(async || site.count("blocked_clients") == 1).await;
    let logins = site.calls("auth");
    until(async || site.calls("auth") > logins + 3).await;
    site.exec("RPUSH q a");
    assert_eq!(finish(take).await.ok(), "a\n");
    cli(&site, "stats --password-lifetime 2s").await.fails(1, "needs --password-file");
}
