//! Passwords and certificates from a file get past a real server.

use redisson_queue::codec::StringCodec;
use redisson_queue::config::ConfigFile;
use redisson_queue::testing::RedisServer;
use redisson_queue::{ErrorKind, Result};
use test_support::deployments::sentinel_for;
use test_support::tls::{Authority, TlsServer};
use test_support::{Raw, assert_fails, java, until};

use super::Folder;

async fn round_trip(file: ConfigFile) -> Result<Option<String>> {
    let client = file.load().unwrap().connect().await?;
    let queue = client.blocking_queue("config", StringCodec)?;
    queue.put(&"value".to_owned()).await?;
    queue.poll().await
}

async fn assert_works(file: ConfigFile) {
    assert_eq!(round_trip(file).await.unwrap().as_deref(), Some("value"));
}

#[tokio::test]
async fn the_master_and_its_sentinel_each_get_their_password() {
    let master = RedisServer::start_with("requirepass 007").unwrap();
    let sentinel = RedisServer::start_with(&format!(
        "requirepass 1.50\nsentinel monitor m 127.0.0.1 {} 1\nsentinel auth-pass m 007",
        master.port()
    ))
    .unwrap();
    let (folder, url) = (Folder::new(), sentinel.url());
    for text in [
        format!(
            "password: 007\nsentinelServersConfig:\n  masterName: m\n  sentinelPassword: 1.50\n  \
             sentinelAddresses:\n  - {url}"
        ),
        format!(
            "spring.data.redis:\n  password: 007\n  sentinel:\n    master: m\n    password: 1.50\n    \
             nodes: 127.0.0.1:{}",
            sentinel.port()
        ),
    ] {
        assert_works(folder.yaml(&text)).await;
        let wrong = folder.yaml(text.replace("password: 007", "password: 7"));
        assert_eq!(round_trip(wrong).await.unwrap_err().kind(), ErrorKind::Denied);
    }
}

#[tokio::test]
async fn sentinels_discovery_decides_whether_sentinels_are_asked_for_others() {
    let master = RedisServer::start().unwrap();
    for discovery in [false, true] {
        // The Sentinel logs each command that it refuses.
        let sentinel = sentinel_for(master.port(), 1, "");
        sentinel.exec(
            "ACL SETUSER default -sentinel +sentinel|master +sentinel|get-master-addr-by-name",
        );
        assert_works(Folder::new().yaml(format!(
            "sentinelServersConfig:\n  masterName: main\n  sentinelsDiscovery: {discovery}\n  \
             sentinelAddresses: ['{}']",
            sentinel.url()
        )))
        .await;
        assert_eq!(!sentinel.get::<Vec<redis::Value>>("ACL LOG").is_empty(), discovery);
    }
}

#[tokio::test]
async fn replicated_servers_lead_to_the_master() {
    let master = RedisServer::start().unwrap();
    let replica =
        RedisServer::start_with(&format!("replicaof 127.0.0.1 {}", master.port())).unwrap();
    let addresses = [replica.url(), master.url()];
    let text = format!("replicatedServersConfig:\n  nodeAddresses: {addresses:?}");
    assert_works(Folder::new().yaml(text)).await;
}

#[tokio::test]
async fn pem_files_serve_for_mutual_tls() {
    let folder = Folder::new();
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let (certificate, key) = (issued.cert.pem(), issued.signing_key.serialize_pem());
    folder.save("cert.pem", &certificate);
    folder.save("key.pem", &key);
    folder.save("both.pem", key + &certificate);
    let dir = folder.root().display();
    let port = RedisServer::start().unwrap().port();
    let _server = RedisServer::start_with(&format!(
        "tls-port {port}\ntls-cert-file {dir}/cert.pem\ntls-key-file {dir}/key.pem\n\
         tls-ca-cert-file {dir}/cert.pem"
    ))
    .unwrap();

    let redisson = folder.yaml(format!(
        "sslTruststore: file:{dir}/cert.pem\nsingleServerConfig:\n  \
         address: rediss://127.0.0.1:{port}\n  sslKeystore: file://{dir}/both.pem"
    ));
    assert_works(redisson.clone()).await;
    let untrusting = round_trip(redisson.ignore("sslTruststore")).await;
    assert!(untrusting.unwrap_err().to_string().contains("certificate"));

    assert_works(folder.yaml(format!(
        "spring.data.redis: {{host: 127.0.0.1, port: {port}, ssl.bundle: b}}\n\
         spring.ssl.bundle.pem.b:\n  truststore.certificate: {certificate:?}\n  \
         keystore:\n    certificate: classpath:cert.pem\n    privateKey: key.pem"
    )))
    .await;
}

/// Both settings turn off the check of the host name, and with a truststore nothing else.
const LENIENT: [&str; 2] = ["sslEnableEndpointIdentification: false", "sslVerificationMode: NONE"];

#[tokio::test]
async fn a_truststore_is_checked_even_where_verification_is_off() {
    let (authority, folder) = (Authority::new(), Folder::new());
    let server =
        TlsServer::with(&authority.pem(), &authority.issue("elsewhere"), "tls-auth-clients no");
    folder.save("right.pem", authority.pem());
    folder.save("wrong.pem", Authority::new().pem());
    for setting in LENIENT {
        let trusting = |store: &str| {
            folder.yaml(format!(
                "singleServerConfig:\n  address: rediss://127.0.0.1:{}\n  {setting}\n  \
                 sslTruststore: classpath:{store}",
                server.port
            ))
        };
        assert_works(trusting("right.pem")).await;
        assert_fails(round_trip(trusting("wrong.pem")).await, "certificate");
    }
}

#[test]
fn redisson_too_checks_a_truststore_where_verification_is_off() {
    let (authority, folder) = (Authority::new(), Folder::new());
    let server =
        TlsServer::with(&authority.pem(), &authority.issue("elsewhere"), "tls-auth-clients no");
    for (name, ca, connects) in
        [("right", authority.pem(), true), ("wrong", Authority::new().pem(), false)]
    {
        let store = folder.path(&format!("{name}.p12"));
        let mut keytool = std::process::Command::new("keytool");
        keytool.args(["-importcert", "-noprompt", "-storepass", "secret", "-file"]);
        keytool.arg(folder.save(name, ca)).arg("-keystore").arg(&store);
        assert!(keytool.output().unwrap().status.success());

        // Redisson 4.8.0 fails on a YAML file with a truststore, for want of `--add-opens`.
        let mut redisson = java::command("3.52.0", "compat.config.ConfigFiles");
        for (number, setting) in LENIENT.iter().enumerate() {
            let file = format!("live-{name}{number}");
            let text = format!(
                "singleServerConfig:\n  address: rediss://127.0.0.1:{}\n  {setting}\n  \
                 sslTruststore: file:{}\n  sslTruststorePassword: secret\n  retryAttempts: 0\n  \
                 connectionMinimumIdleSize: 1",
                server.port,
                store.display()
            );
            redisson.arg(folder.save(&file, text));
        }
        let output = redisson.output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr);
        assert_eq!((output.status.success(), log.contains("PKIX")), (connects, !connects), "{log}");
    }
}

#[tokio::test]
async fn certificate_files_that_a_config_file_names_are_read_for_each_socket() {
    let (server, folder) = (TlsServer::start(), Folder::new());
    let [ca, chain, key] = ["ca-cert", "cert", "key"].map(|name| server.path(name));
    let file = folder.yaml(format!(
        "spring.data.redis: {{host: localhost, port: {}, ssl.bundle: b}}\n\
         spring.ssl.bundle.pem.b:\n  truststore.certificate: {ca:?}\n  \
         keystore: {{certificate: {chain:?}, private-key: {key:?}}}",
        server.port
    ));
    let client = file.load().unwrap().connect().await.unwrap();
    server.rotate();
    until(async || client.health().await.connected).await;
    let queue = client.blocking_queue("config", StringCodec).unwrap();
    queue.put(&"value".to_owned()).await.unwrap();
    assert_eq!(server.get::<usize>("LLEN config"), 1);
}
