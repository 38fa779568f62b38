//! Files that real Redisson reads and writes mean the same to us.

use std::time::Duration;

use redisson_queue::codec::StringCodec;
use redisson_queue::config::ConfigFile;
use redisson_queue::testing::RedisServer;
use redisson_queue::{ClientBuilder, Tls, TlsVerification};
use test_support::{java, output_of};

use super::{Folder, assert_loads, assert_refused, url};

const TIMEOUTS: &str = "  timeout: 1234\n  connectTimeout: '4321'\n";
const NODES: &str = "  nodeAddresses:\n  - redis://a:1\n  - redis://b:2\n";
const NAT_MAPPER: &str = "  natMapper: !<org.redisson.PACKAGE.HostNatMapper> {hostsMap: {a: b}}\n";

/// Each ends inside its section.
fn modes() -> Vec<(String, ClientBuilder)> {
    let lenient = Tls::default().verification(TlsVerification::None);
    let modes = [
        (
            "singleServerConfig:\n  address: rediss://h:1\n  database: 3\n  username: app\n  \
             sslEnableEndpointIdentification: false\n"
                .to_owned(),
            url("rediss://app:@h:1/3").tls(lenient),
        ),
        (
            "sentinelServersConfig:\n  masterName: m\n  database: 2\n  sentinelUsername: s\n  \
             sentinelAddresses: ['redis://a:1', 'redis://b:2']\n"
                .to_owned(),
            url("redis+sentinel://a:1,b:2/m/2?sentinel_username=s"),
        ),
        (format!("clusterServersConfig:\n{NODES}"), url("redis://a:1,b:2")),
        (format!("replicatedServersConfig:\n{NODES}  database: 4\n"), url("redis://a:1,b:2/4")),
        (
            "masterSlaveServersConfig:\n  masterAddress: redis://a:1\n  \
             slaveAddresses: ['redis://b:2']\n"
                .to_owned(),
            url("redis://a:1,b:2"),
        ),
    ];
    let timed = |(text, builder): (String, ClientBuilder)| {
        let builder = builder.response_timeout(Duration::from_millis(1234));
        (text + TIMEOUTS, builder.connect_timeout(Duration::from_millis(4321)))
    };
    modes.into_iter().map(timed).collect()
}

/// Files that reach a server whose password is 007, and whose user `app` has 1.50.
fn live(version: &str, port: u16) -> Vec<String> {
    let single = |lines: &str| {
        let address = format!("redis://127.0.0.1:{port}");
        format!(
            "singleServerConfig:\n  address: {address}\n  connectionMinimumIdleSize: 1\n{lines}"
        )
    };
    let mut files = vec![
        format!("# 配置\n{}", single("  password: 007\n  database: 9\n  database: '3'\n"))
            .replace('\n', "\r\n"),
        single("  username: ${RQ_USER}\n  password: ${RQ_UNSET:-1.50}\n  database: ${RQ_DB:-1}"),
        single("  password: 007").replace(&format!(":{port}"), &format!(":{port}/2")),
        single("  database: 5\n") + &single("  password: 007"),
        single("  password: wrong").replace("//", "//app:1.50@"),
        single("").replace("//", "//escaped:a+b%41@"),
        // Only newer versions take a lone word for the password.
        match version {
            "3.21.3" => single("  password: 007").replace("//", "//wrong@"),
            _ => single("  password: wrong").replace("//", "//007@"),
        },
    ];
    if version == java::LATEST {
        files.push(single("  password: wrong\npassword: 007"));
        files.push(single(
            "password: 007\nnameMapper: !<org.redisson.config.PrefixNameMapper> {prefix: 'shop:'}",
        ));
    }
    files
}

async fn agrees_with(version: &str) {
    let escaped = if version == "3.21.3" { "a+b%41" } else { "a bA" };
    let server = RedisServer::start_with(&format!(
        "requirepass 007\nuser app on >1.50 ~* &* +@all\nuser escaped on '>{escaped}' ~* &* +@all"
    ))
    .unwrap();
    let variables = [("RQ_USER", "app"), ("RQ_DB", "6")];
    let (folder, modes, live) = (Folder::new(), modes(), live(version, server.port()));
    let package = if version == java::LATEST { "config" } else { "api" };
    let nat = format!("clusterServersConfig:\n{NODES}{}", NAT_MAPPER.replace("PACKAGE", package));

    let mut redisson = java::command(version, "compat.config.ConfigFiles");
    let mut hand_over = |name: String, text: &str| {
        redisson.arg(folder.save(&name, text));
    };
    modes.iter().enumerate().for_each(|(n, (text, _))| hand_over(format!("mode{n}"), text));
    live.iter().enumerate().for_each(|(n, text)| hand_over(format!("live{n}"), text));
    hand_over("nat".to_owned(), &nat);
    output_of(redisson.envs(variables));

    for suffix in ["", ".written"] {
        let file = |name: &str| {
            let file = ConfigFile::new(folder.path(&format!("{name}{suffix}")));
            let file = file.redisson_version(version);
            variables.iter().fold(file, |file, (name, value)| file.variable(*name, *value))
        };
        for (n, (_, expected)) in modes.iter().enumerate() {
            assert_loads(&file(&format!("mode{n}")), expected.clone());
        }
        assert_refused(&file("nat"), &["natMapper", "HostNatMapper"]);
        for name in (0..live.len()).map(|n| format!("live{n}")) {
            let client = file(&name).load().unwrap().connect().await.expect(&name);
            let queue = client.blocking_queue::<String>(&name, StringCodec).unwrap();
            assert_eq!(queue.peek().await.unwrap(), Some(name));
        }
    }
}

#[tokio::test]
async fn files_mean_what_they_mean_to_redisson_3_21() {
    agrees_with("3.21.3").await;
}

#[tokio::test]
async fn files_mean_what_they_mean_to_redisson_3_52() {
    agrees_with("3.52.0").await;
}

#[tokio::test]
async fn files_mean_what_they_mean_to_redisson_4() {
    agrees_with(java::LATEST).await;
}
