//! Settings that only a service's own code reads.

use super::jars::service;
use super::{Folder, assert_loads, assert_refused, cure, url};
use crate::support::log::Log;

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
