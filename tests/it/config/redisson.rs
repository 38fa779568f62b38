//! Redisson's own files.

use redisson_queue::{Tls, TlsVerification};

use super::{Folder, assert_loads, assert_refused, url};

const SINGLE: &str = "singleServerConfig:\n  address: redis://h:1\n";

#[test]
fn the_section_that_redisson_prefers_wins() {
    let mut text = String::new();
    for (section, expected) in [
        ("replicatedServersConfig: {nodeAddresses: ['redis://r:1']}", "redis://r:1"),
        ("clusterServersConfig: {nodeAddresses: ['valkey://c:1']}", "redis://c:1"),
        (
            "sentinelServersConfig: {masterName: m, sentinelAddresses: ['redis://s:1']}",
            "redis+sentinel://s:1/m",
        ),
        ("singleServerConfig: {address: 'redis+uds:///r.sock'}", "redis+unix:///r.sock"),
        ("masterSlaveServersConfig: {masterAddress: 'redis://[::1]:1'}", "redis://[::1]:1"),
    ] {
        text += &format!("{section}\n");
        assert_loads(&Folder::new().yaml(&text), url(expected));
    }
}

#[test]
fn json_is_read_with_its_class_entries() {
    let text = "{\n\t\"singleServerConfig\":{\"address\":\"redis:\\/\\/h:1\",\"database\":2,\n\t\t\
                \"password\":null,\"nameMapper\":{\"class\":\"org.redisson.api.DefaultNameMapper\"}}}";
    let folder = Folder::new();
    assert_loads(&folder.write("r.json", text), url("redis://h:1/2"));
    let custom = folder.write("r.json", text.replace("org.redisson.api.Default", "shop."));
    assert_refused(&custom, &["shop.NameMapper"]);
}

#[test]
fn variables_are_filled_in_before_parsing() {
    let folder = Folder::new();
    let file = folder.yaml(
        "clusterServersConfig:\n  nodeAddresses: [${RQ_NODES}, ${RQ_MORE:-redis://c:3}]\n  \
         username: ${rq.user:-null}\n  clientName: [${RQ_UNSET}]\nthreads: ${RQ_UNSET:4}",
    );
    assert_refused(&file, &["line 2", "nodeAddresses", "environment variable RQ_NODES"]);
    let file = file.variable("RQ_NODES", "'redis://a:1', 'redis://b:2'");
    assert_loads(&file, url("redis://a:1,b:2,c:3"));
    assert_loads(&file.variable("rq.user", "app"), url("redis://app:@a:1,b:2,c:3"));
}

#[test]
fn the_environment_is_read_and_a_given_variable_wins() {
    let folder = Folder::new();
    let file = folder.yaml(format!("{SINGLE}  username: ${{CARGO_PKG_NAME}}"));
    assert_loads(&file, url("redis://redisson-queue:@h:1"));
    assert_loads(&file.variable("CARGO_PKG_NAME", "app"), url("redis://app:@h:1"));
}

#[test]
fn a_class_that_changes_keys_or_connections_is_refused_until_it_is_ignored() {
    let folder = Folder::new();
    for setting in ["nameMapper", "natMapper", "commandMapper", "credentialsResolver"] {
        for class in ["!<shop.Own> {}", "!!shop.Own {}", "!shop.Own {}", "{class: shop.Own}"] {
            for indent in ["", "  "] {
                let file = folder.yaml(format!("{SINGLE}{indent}{setting}: {class}"));
                let cure = format!("--ignore-setting {setting}");
                assert_refused(&file, &["line 3", "(shop.Own)", &cure]);
                assert_loads(&file.ignore(setting), url("redis://h:1"));
            }
        }
    }
}

#[test]
fn a_default_mapper_at_the_top_does_not_hide_a_real_one() {
    let text = format!(
        "{SINGLE}  nameMapper: !<shop.Own> {{}}\n\
         nameMapper: !<org.redisson.config.DefaultNameMapper> {{}}"
    );
    assert_refused(&Folder::new().yaml(text), &["singleServerConfig.nameMapper", "--prefix"]);
}

#[test]
fn verification_is_read_at_either_level() {
    for (setting, mode) in [
        ("", TlsVerification::Strict),
        ("sslVerificationMode: NONE", TlsVerification::None),
        ("  sslVerificationMode: CA_ONLY\nsslVerificationMode: STRICT", TlsVerification::CaOnly),
        ("  sslEnableEndpointIdentification: false", TlsVerification::None),
    ] {
        let text = SINGLE.replace("redis:", "rediss:") + setting;
        let expected = url("rediss://h:1").tls(Tls::default().verification(mode));
        assert_loads(&Folder::new().yaml(text), expected);
    }
}

#[test]
fn a_java_keystore_is_refused_only_where_tls_is_on() {
    let folder = Folder::new();
    folder.save("store.jks", [0xfe, 0xed, 0xfe, 0xed]);
    for (setting, cure) in [("sslTruststore", "--tls-ca"), ("sslKeystore", "--tls-cert")] {
        let text = format!("{SINGLE}  {setting}: classpath:store.jks\n  {setting}Password: SECRET");
        assert_loads(&folder.yaml(&text), url("redis://h:1"));
        let file = folder.yaml(text.replace("redis:", "rediss:"));
        assert_refused(&file, &[setting, cure]);
        assert_loads(&file.ignore(setting), url("rediss://h:1"));
    }
}

#[test]
fn a_wrong_setting_is_named_and_its_value_is_not() {
    for (text, words) in [
        ("  database: SECRET", ["singleServerConfig.database", "whole number"]),
        ("  database: -1", ["line 3", "whole number"]),
        ("  password: ENC(SECRET)", ["singleServerConfig.password", "plain text"]),
        ("  password: ${RQ_PASSWORD:SECRET}", ["RQ_PASSWORD", "${NAME:-default}"]),
        ("  password: \"SECRET\n", ["line 3", "not valid YAML"]),
        ("  address: redis://:SECRET", ["singleServerConfig.address", "port"]),
        ("  address: http://:SECRET@h:1", ["singleServerConfig.address", "redis://"]),
        ("  address: ['redis://a:1', 'rediss://b:1']", ["address", "mixes"]),
        ("singleServerConfig: {password: SECRET}", ["singleServerConfig.address", "missing"]),
    ] {
        assert_refused(&Folder::new().yaml(format!("{SINGLE}{text}")), &words);
    }
}
