//! Settings that only a service's own code reads.

use redisson_queue::config::WarningKind;

use super::{Folder, assert_loads, assert_refused, assert_warns, url, warnings};
use crate::support::log::Log;

#[test]
fn a_key_prefix_or_tenants_bring_a_warning_with_the_prefix_to_pass() {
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
        assert_loads(&file, url("redis://h"));
        assert_warns(&file, WarningKind::KeyPrefix, &["line", &format!("`--prefix {prefix}`")]);
        assert_eq!(warnings(&file.ignore("keyPrefix").ignore("tenant.enable")), "");
    }
}

#[test]
fn an_empty_key_prefix_without_tenants_brings_no_warning() {
    let text = "spring.data.redis.host: h\nredisson.keyPrefix: ' '\ntenant.enable: false";
    assert_eq!(warnings(&Folder::new().yaml(text)), "");
}

#[test]
fn load_logs_the_warnings_and_read_does_not() {
    let (folder, log) = (Folder::new(), Log::capture());
    let file = folder.yaml("spring.data.redis.url: redis://h:1/2\nredisson.keyPrefix: shop");
    assert_eq!(file.read().unwrap().warnings().len(), 2);
    assert_eq!(log.text(), "");
    drop(file.load().unwrap());
    log.assert_line_with(&["WARN", "--prefix shop:"]);
    log.assert_line_with(&["WARN", "--boot-version"]);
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
