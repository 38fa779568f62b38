//! Settings that only a service's own code reads.

use super::jars::service;
use super::{Folder, assert_loads, assert_refused, cure, url};
use test_support::Log;

#[test]
fn a_key_prefix_or_tenants_are_refused_with_the_prefix_to_pass() {
    for (text, prefix) in [
        ("redisson.keyPrefix: shop", "shop:"),
        ("redisson:\n  key-prefix: ${app}\napp: shop\ntenant.enable: false", "shop:"),
        ("redisson.keyPrefix: my shop", "'my shop:'"),
        ("redisson.keyPrefix: ${RQ_UNSET}", "KEY_PREFIX:"),
        ("redisson.keyPrefix:\ntenant.enable: true", "000000:"),
        ("redisson.keyPrefix: shop\ntenant.enable: true", "shop:000000:"),
    ] {
        let folder = Folder::new();
        let file = folder.yaml(format!("spring.data.redis.host: h\n{text}"));
        assert_refused(&file, &["line", &format!("`--prefix {prefix}`")]);
        assert_loads(&file.ignore("keyPrefix").ignore("tenant.enable"), url("redis://h"));
    }
}

#[test]
fn an_empty_key_prefix_without_tenants_is_no_obstacle() {
    let text = "spring.data.redis.host: h\nredisson.keyPrefix: ' '\ntenant.enable: false";
    assert_loads(&Folder::new().yaml(text), url("redis://h"));
}

#[test]
fn a_second_block_is_refused_unless_it_names_the_same_place() {
    let block = "singleServerConfig: {address: 'redis://h:1', database: DB}";
    for (name, text) in [
        ("application.yml", format!("spring.redisson.config: |\n  {block}")),
        ("application.yml", format!("shop.queues: |\n  {block}")),
        ("application.yml", format!("redisson:\n  {block}")),
        ("application.yml", "redisson.file: classpath:own.yml".to_owned()),
        ("application.yml", "spring.redis.redisson.database: DB".to_owned()),
        ("application.yml", "redisson.address: redis://h:1/DB".to_owned()),
        ("application.yml", "redisson: {host: h, port: 1, database: DB}".to_owned()),
        ("redisson.yml", block.to_owned()),
    ] {
        let with_database = |folder: &Folder, database| {
            let own = "spring.data.redis: {host: h, port: 1, database: 2}\n";
            let (text, block) = (text.replace("DB", database), block.replace("DB", database));
            folder.save("own.yml", block);
            folder.save(name, &text);
            folder.yaml(if name == "redisson.yml" { own.into() } else { format!("{own}{text}") })
        };
        let folder = Folder::new();
        let file = with_database(&folder, "7");
        assert_refused(&file, &[name, "--url"]);
        assert_loads(&file.clone().ignore(cure(&file)), url("redis://h:1/2"));
        assert_loads(&with_database(&folder, "2"), url("redis://h:1/2"));
    }
    let tuning = "spring.data.redis.host: h\nredisson.singleServerConfig: {clientName: shop}";
    assert_loads(&Folder::new().yaml(tuning), url("redis://h"));
}

#[test]
fn load_logs_the_warnings_and_read_does_not() {
    let (folder, log) = (Folder::new(), Log::capture());
    let jar = service("3.5.6", "3.52.0", "spring.data.redis.host: h", &[]);
    let file = folder.write("shop.jar", jar).boot_version("3.4");
    assert_eq!(file.read().unwrap().warnings().len(), 1);
    assert_eq!(log.text(), "");
    drop(file.load().unwrap());
    log.assert_line_with(&["WARN", "3.5.6"]);
}

#[test]
fn a_file_without_known_settings_suggests_the_url_and_not_a_second_profile() {
    let folder = Folder::new();
    folder.save("application-prod.yml", "shop.redis: {host: h, password: SECRET}");
    folder.save("application-bare.yml", "server.port: 81");
    let file = folder.yaml("server.port: 80");
    assert_refused(&file, &["no Redis settings", "--profile", "--url"]);
    assert_refused(&file.clone().profile("prod"), &["prod.yml, line 1: `shop.redis`", "--url"]);
    for profile in ["prod", "bare"] {
        let message = file.clone().profile(profile).load().unwrap_err().to_string();
        assert!(message.contains("--url") && !message.contains("--profile"), "{message}");
    }
}

const SERVER: &str = "singleServerConfig: {address: 'redis://h:1'}";
const OWN: &str = "spring.data.redis: {host: h, port: 1}";

#[test]
fn to_ignore_a_second_block_keeps_the_starters() {
    let folder = Folder::new();
    let other = SERVER.replace("h:1", "other:1");
    folder.save("starter.yml", SERVER);
    folder.save("other.yml", &other);
    for text in [
        format!("spring.redis.redisson.config: |\n  {SERVER}\nredisson.config: |\n  {other}"),
        format!("spring.redis.redisson.config: |\n  {SERVER}\nredisson: |\n  {other}"),
        "spring.redis.redisson.file: starter.yml\nredisson.file: other.yml".to_owned(),
    ] {
        let file = folder.yaml(format!("spring.data.redis.host: unread\n{text}"));
        assert_loads(&file.clone().ignore(cure(&file)), url("redis://h:1"));
    }
}

#[test]
fn a_second_block_with_another_prefix_or_codec_is_refused() {
    let mapper = "nameMapper: !<org.redisson.config.PrefixNameMapper> {prefix: 'shop:'}";
    for (more, is_refused) in [
        (mapper, true),
        ("codec: !<org.redisson.client.codec.StringCodec> {}", true),
        ("codec: !<com.shop.Codec> {}", true),
        ("codec: !<org.redisson.codec.Kryo5Codec> {}", false),
    ] {
        let (inline, unnamed) = (Folder::new(), Folder::new());
        unnamed.save("redisson.yml", format!("{SERVER}\n{more}"));
        let text = format!("{OWN}\nspring.redisson.config: |\n  {SERVER}\n  {more}");
        for mut file in [inline.yaml(text), unnamed.yaml(OWN)] {
            if is_refused {
                assert_refused(&file, &["--prefix", "--codec"]);
                file = file.clone().ignore(cure(&file));
            }
            assert_loads(&file, url("redis://h:1"));
        }
    }
    assert_refused(&Folder::new().yaml(format!("{OWN}\nredisson.{mapper}")), &["--prefix"]);
}

#[test]
fn a_second_block_that_names_a_server_and_no_database_means_database_0() {
    let folder = Folder::new();
    for block in [SERVER, "address: redis://h:1", "host: h"] {
        let text = format!("{OWN}\nredisson.{block}");
        assert_loads(&folder.yaml(&text), url("redis://h:1"));
        let text = format!("{text}\nspring.data.redis.database: 3");
        assert_refused(&folder.yaml(&text), &["`redisson.", "database"]);
        assert_loads(&folder.yaml(text + "\nredisson.database: 3"), url("redis://h:1/3"));
    }
}

#[test]
fn a_log_level_is_no_second_block() {
    let text = format!("{OWN}\nlogging.level.org.redisson.config: WARN");
    assert_loads(&Folder::new().yaml(text), url("redis://h:1"));
}

#[test]
fn a_list_of_other_servers_is_ignored_by_one_name() {
    let folder = Folder::new();
    let file = folder.yaml(format!("{OWN}\nredisson.nodeAddresses: ['a:1', 'b:2']"));
    assert_eq!(cure(&file), "redisson.nodeAddresses");
    assert_loads(&file.clone().ignore(cure(&file)), url("redis://h:1"));
}
