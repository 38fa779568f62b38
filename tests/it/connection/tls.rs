//! Which certificates are accepted, and files that change while a client runs.

use redisson_queue::{Result, Tls, TlsVerification};
use test_support::tls::{Authority, Identity, TlsServer};
use test_support::*;

const ANY_CLIENT: &str = "tls-auth-clients no";

async fn round_trip(url: String, tls: Tls) -> Result<()> {
    let client = Client::builder().url(url).tls(tls).retry_timeout(ms(2000)).connect().await?;
    let queue = client.blocking_queue("q", redisson_queue::codec::StringCodec)?;
    queue.put(&s("a")).await?;
    assert_eq!(queue.poll().await?.unwrap(), "a");
    Ok(())
}

fn url(host: &str, server: &TlsServer) -> String {
    format!("rediss://{host}:{}", server.port)
}

#[tokio::test]
async fn a_cluster_that_announces_addresses_is_checked_by_the_configured_name() {
    let authority = Authority::new();
    let config = format!(
        "{ANY_CLIENT}\ncluster-enabled yes\ntls-cluster yes\ncluster-announce-ip 127.0.0.1"
    );
    let node = TlsServer::with(&authority.pem(), &authority.issue("localhost"), &config);
    node.run("CLUSTER ADDSLOTS", (0..16_384).collect::<Vec<u16>>());
    until(async || node.get::<String>("CLUSTER INFO").contains("cluster_state:ok")).await;
    let tls = Tls::default().ca_pem(authority.pem());
    round_trip(url("localhost", &node), tls.clone()).await.unwrap();
    assert_fails(round_trip(url("127.0.0.1", &node), tls).await, "not valid for name");
}

#[tokio::test]
async fn a_master_that_a_sentinel_announces_needs_the_configured_name() {
    let authority = Authority::new();
    let start = |host, more: &str| {
        let config = format!("{ANY_CLIENT}\n{more}");
        TlsServer::with(&authority.pem(), &authority.issue(host), &config)
    };
    let (right, wrong) = (start("localhost", ""), start("elsewhere", ""));
    let sentinel = start(
        "localhost",
        &format!(
            "tls-replication yes\nsentinel monitor right 127.0.0.1 {} 1\n\
             sentinel monitor wrong 127.0.0.1 {} 1",
            right.port, wrong.port
        ),
    );
    let via = |name| format!("rediss+sentinel://localhost:{}/{name}", sentinel.port);
    let tls = Tls::default().ca_pem(authority.pem());
    round_trip(via("right"), tls.clone()).await.unwrap();
    assert_fails(round_trip(via("wrong"), tls).await, "not valid for name");
}

/// As `openssl req -x509` makes it: marked as an authority.
fn self_signed(hosts: &[&str], last_year: i32) -> Identity {
    let mut params =
        rcgen::CertificateParams::new(hosts.iter().map(s).collect::<Vec<_>>()).unwrap();
    params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    params.not_after = rcgen::date_time_ymd(last_year, 1, 1);
    let key = rcgen::KeyPair::generate().unwrap();
    Identity { certificate: params.self_signed(&key).unwrap().pem(), key: key.serialize_pem() }
}

#[tokio::test]
async fn a_self_signed_certificate_is_accepted_only_if_it_is_the_one_given() {
    let connect = async |identity: &Identity, trusted: &Identity| {
        let server = TlsServer::with(&identity.certificate, identity, ANY_CLIENT);
        round_trip(url("localhost", &server), Tls::default().ca_pem(&*trusted.certificate)).await
    };
    let (good, nameless) = (self_signed(&["localhost"], 2999), self_signed(&[], 2999));
    connect(&good, &good).await.unwrap();
    connect(&nameless, &nameless).await.unwrap();

    let (expired, foreign) = (self_signed(&["localhost"], 2001), self_signed(&["elsewhere"], 2999));
    assert_fails(connect(&expired, &expired).await, "expired");
    assert_fails(connect(&foreign, &foreign).await, "not valid for name");
    assert_fails(connect(&self_signed(&["localhost"], 2999), &good).await, "--tls-ca");
}

#[tokio::test]
async fn the_error_for_a_version_1_certificate_names_the_cure() {
    let old = Identity {
        certificate: s(include_str!("tls/version-1.crt")),
        key: s(include_str!("tls/version-1.key")),
    };
    let server = TlsServer::with(&old.certificate, &old, ANY_CLIENT);
    let trusting = Tls::default().ca_pem(&*old.certificate);
    for tls in [
        trusting.clone(),
        Tls::default().verification(TlsVerification::None),
        trusting.identity_pem(old.certificate, old.key),
    ] {
        assert_fails(round_trip(url("localhost", &server), tls).await, "subjectAltName");
    }
}

#[tokio::test]
async fn a_server_with_no_algorithm_in_common_is_explained() {
    let p521 = Identity {
        certificate: s(include_str!("tls/p521.crt")),
        key: s(include_str!("tls/p521.key")),
    };
    let usual = self_signed(&["localhost"], 2999);
    let old = "tls-protocols TLSv1.2";
    for (identity, config, cause) in [
        (&p521, s(ANY_CLIENT), "P-521"),
        (&p521, format!("{ANY_CLIENT}\n{old}"), "P-521"),
        (&usual, format!("{ANY_CLIENT}\n{old}\ntls-ciphers ECDHE-ECDSA-AES128-SHA256"), "CBC"),
        (&usual, s(old), "client certificate"),
    ] {
        let server = TlsServer::with(&identity.certificate, identity, &config);
        let tls = Tls::default().ca_pem(&*identity.certificate);
        assert_fails(round_trip(url("localhost", &server), tls).await, cause);
    }
}

#[tokio::test]
async fn a_pem_file_may_be_in_utf_16() {
    let server = TlsServer::start();
    let text = format!("\u{feff}{}", std::fs::read_to_string(server.path("ca-cert")).unwrap());
    let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(server.path("saved"), bytes).unwrap();
    let tls = files_of(&server).ca_file(server.path("saved"));
    round_trip(url("localhost", &server), tls).await.unwrap();
}

fn files_of(server: &TlsServer) -> Tls {
    let tls = Tls::default().ca_file(server.path("ca-cert"));
    tls.identity_file(server.path("cert"), server.path("key"))
}

#[tokio::test]
async fn a_bad_file_fails_at_connect_and_shows_no_key() {
    let server = TlsServer::start();
    let key = std::fs::read_to_string(server.path("key")).unwrap();
    let good = files_of(&server);
    std::fs::write(server.path("other-key"), Authority::new().issue("localhost").key).unwrap();
    for (tls, cause) in [
        (good.clone().ca_file(server.path("missing")), "missing"),
        (good.clone().ca_file(server.path("key")), "no PEM certificate"),
        (good.clone().identity_file(server.path("cert"), server.path("cert")), "private key"),
        (good.clone().identity_file(server.path("cert"), server.path("other-key")), "KeyMismatch"),
        (good.identity_file(server.path("cert"), &key), "PEM text"),
    ] {
        let error = round_trip(url("localhost", &server), tls).await.unwrap_err();
        let text = format!("{error:?}");
        assert!(error.kind() == ErrorKind::InvalidInput && text.contains(cause), "{text}");
        assert!(!text.contains(key.lines().nth(1).unwrap()));
    }
}

#[tokio::test]
async fn a_half_rotated_file_is_reported_and_the_last_good_ones_serve() {
    let log = Log::capture_from(tracing::Level::INFO);
    let server = TlsServer::start();
    let builder = Client::builder().url(url("localhost", &server)).tls(files_of(&server));
    let (client, queue) = open(builder.transfer(false).retry_timeout(ms(2000))).await;
    let reconnects = async || {
        server.exec("CLIENT KILL TYPE normal");
        until(async || client.health().await.connected).await;
    };

    std::fs::write(server.path("key"), Authority::new().issue("localhost").key).unwrap();
    reconnects().await;
    std::fs::remove_file(server.path("cert")).unwrap();
    reconnects().await;
    assert_has(log.text(), &["KeyMismatch", "cannot read"]);

    // The server has moved on, and one of the new files has not arrived.
    server.rotate();
    std::fs::rename(server.path("key"), server.path("late")).unwrap();
    assert_fails(queue.len().await, "earlier TLS files are still in use");
    std::fs::rename(server.path("late"), server.path("key")).unwrap();
    reconnects().await;
}
