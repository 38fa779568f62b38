//! Spring Boot's properties.

use std::time::Duration;

use super::{Folder, assert_loads, assert_refused, cure, url};

#[test]
fn every_topology_is_read_under_both_prefixes_and_in_both_formats() {
    let folder = Folder::new();
    for (lines, expected) in [
        ("port=7000", "redis://localhost:7000"),
        ("host=h database=3 username=app", "redis://app:@h/3"),
        ("host=::1", "redis://[::1]"),
        ("host=h port=1 url=rediss://app:pw@h:1/2 database=2", "rediss://app:@h:1/2"),
        ("host=h ssl=true", "rediss://h"),
        ("host=h ssl.enabled=true", "rediss://h"),
        ("host=h ssl.enabled=false ssl.bundle=any", "redis://h"),
        ("host=h database=3 cluster.nodes=a:1,b:2", "redis://a:1,b:2"),
        ("cluster.nodes[1]=b:2 cluster.nodes[0]=a:1", "redis://a:1,b:2"),
        (
            "sentinel.master=m sentinel.nodes=a:1,b:2 sentinel.username=s database=1",
            "redis+sentinel://a:1,b:2/m/1?sentinel_username=s",
        ),
    ] {
        for prefix in ["spring.redis", "spring.data.redis"] {
            let text: String = lines.split(' ').map(|line| format!("{prefix}.{line}\n")).collect();
            assert_loads(&folder.write("a.properties", &text), url(expected));
            assert_loads(
                &folder.yaml(text.replace('=', ": '").replace('\n', "'\n")),
                url(expected),
            );
        }
    }
}

#[test]
fn keys_and_durations_may_be_spelled_in_any_of_springs_ways() {
    for key in ["connect-timeout", "connectTimeout", "connect_timeout", "CONNECT_TIMEOUT"] {
        for span in ["120000", "'120000'", "120000ms", "120s", "2m", "2M", "PT2M"] {
            let text = format!("spring:\n  data.redis:\n    host: h\n    {key}: {span}");
            let expected = url("redis://h").connect_timeout(Duration::from_secs(120));
            assert_loads(&Folder::new().yaml(text), expected);
        }
    }
}

#[test]
fn a_timeout_that_means_no_limit_gives_one_that_connects() {
    let folder = Folder::new();
    assert_loads(&folder.yaml("spring.redis: {host: h, timeout: 0}"), url("redis://h"));
    let longest = url("redis://h").response_timeout(Duration::from_secs(86_400));
    assert_loads(&folder.yaml("spring.redis: {host: h, timeout: 7d}"), longest);
}

#[test]
fn placeholders_take_variables_then_properties_then_defaults() {
    let folder = Folder::new();
    let file = folder.yaml(
        "rq: {cacheHost: 'h.${rq.zone}', zone: eu}\nrqPort: ${RQ_PORT:${RQ_OTHER:7000}}\n\
         spring.redis:\n  host: ${rq.cache-host:no}\n  port: ${rqPort}\n  username: ${RQ_USER:}\n  \
         client-name: ${RQ_UNSET}\n  lettuce.pool.max-wait: ENC(x)\nloop: ${loop}\nv: @project.version@",
    );
    assert_loads(&file, url("redis://h.eu:7000"));
    let file = file.variable("RQ_ZONE", "us").variable("RQ_PORT", "1");
    assert_loads(&file, url("redis://h.us:1"));
}

#[test]
fn a_variable_overrides_the_property_of_its_name() {
    let folder = Folder::new();
    let file = folder.yaml("spring.data.redis: {password: ENC(SECRET), cluster.nodes: ['a:1']}");
    assert_refused(&file, &["`spring.data.redis.password`", "SPRING_DATA_REDIS_PASSWORD"]);
    let file = file.variable("SPRING_DATA_REDIS_PASSWORD", "SECRET");
    assert_loads(&file, url("redis://a:1"));
    assert_loads(&file.variable("SPRING_DATA_REDIS_CLUSTER_NODES_0", "b:2"), url("redis://b:2"));
    let file = folder.yaml("").variable("SPRING_DATA_REDIS_CLUSTER_NODES_0_", "c:3");
    assert_loads(&file.variable("SPRING_DATA_REDIS_PORT", "1"), url("redis://c:3"));
}

#[test]
fn anchors_and_merge_keys_are_followed() {
    let text = "base: &base {host: h, port: 1}\nspring.redis:\n  port: 2\n  <<: *base";
    assert_loads(&Folder::new().yaml(text), url("redis://h:2"));
}

#[test]
fn an_inline_redisson_config_wins_over_the_rest() {
    let folder = Folder::new();
    let text = "spring:\n  data.redis.host: h\n  redis.redisson:\n    file: classpath:none.yml\n    \
                config: |\n      singleServerConfig:\n        \
                address: redis://${spring.data.redis.host}:${RQ_PORT:7000}\n      \
                threads: ${RQ_UNSET}\n      codec: !<org.redisson.codec.Kryo5Codec> {}\n";
    assert_loads(&folder.yaml(text), url("redis://h:7000"));
    let unresolved = folder.yaml(text.replace(":7000", ""));
    assert_refused(&unresolved, &["spring.redis.redisson.config", "address", "RQ_PORT"]);
    assert_refused(&folder.yaml(text.replace('|', "")), &["config: |"]);
}

#[test]
fn a_redisson_file_is_found_on_the_class_path_or_by_its_path() {
    let folder = Folder::new();
    folder.save("r.yml", "singleServerConfig: {address: 'redis://h:1'}");
    let absolute = format!("file:{}", folder.path("r.yml").display());
    for name in ["application.yml", "config/application.yml"] {
        for key in ["file", "config"] {
            for resource in ["classpath:r.yml", "classpath:/r.yml", &absolute] {
                let file = folder.write(name, format!("spring.redis.redisson.{key}: {resource}"));
                assert_loads(&file, url("redis://h:1"));
            }
        }
    }
}

#[test]
fn two_prefixes_that_differ_need_a_choice() {
    let folder = Folder::new();
    let agreeing = folder.yaml("spring.redis.host: h\nspring.data.redis.host: h");
    assert_loads(&agreeing, url("redis://h"));
    let boot_2 = folder.yaml("spring.redis.host: h\nspring.data.redis.repositories.enabled: false");
    assert_loads(&boot_2, url("redis://h"));

    let file = folder.yaml("spring.redis.host: old\nspring.data.redis.host: new");
    assert_refused(&file, &["--ignore-setting spring.redis"]);
    assert_loads(&file.clone().ignore("spring.redis"), url("redis://new"));
    assert_loads(&file.ignore("spring.data.redis"), url("redis://old"));
}

#[test]
fn the_setting_that_an_error_says_to_ignore_cures_it() {
    for (text, expected) in [
        ("spring.config.import: configserver:http://u:SECRET@c", "redis://h"),
        ("spring.config.import: classpath:none.yml", "redis://h"),
        ("spring.data.redis.redisson.file: classpath:r.yml", "redis://h"),
        ("spring.redis.redisson.file: https://u:SECRET@c/r.yml", "redis://h"),
        (
            "spring.data.redis.ssl.bundle: b\nspring.ssl.bundle.jks.b.truststore.location: t.p12",
            "rediss://h",
        ),
        (
            "spring.data.redis.ssl.bundle: b\n\
             spring.ssl.bundle.pem.b.keystore.private-key: base64:SECRET",
            "rediss://h",
        ),
    ] {
        let folder = Folder::new();
        let file = folder.yaml(format!("spring.data.redis.host: h\n{text}"));
        assert_refused(&file, &["application.yml, line"]);
        assert_loads(&file.clone().ignore(cure(&file)), url(expected));
    }
}

#[test]
fn a_wrong_or_missing_setting_is_named() {
    for (text, words) in [
        ("server.port: 80", ["no Redis settings", "--profile"]),
        ("", ["no Redis settings", "singleServerConfig"]),
        ("spring.redis.host: ${RQ_HOST}", ["spring.redis.host", "variable RQ_HOST"]),
        ("spring.redis.host: @redis.host@", ["spring.redis.host", "target/classes"]),
        ("spring.redis.host: h:6379", ["spring.redis.host", "without a port"]),
        ("spring.redis.port: 70000", ["spring.redis.port", "in range"]),
        ("spring.redis: {host: h, timeout: soon}", ["spring.redis.timeout", "10s"]),
        ("spring.redis.sentinel.nodes: a:1", ["sentinel.master", "missing"]),
        ("spring.redis.sentinel: {master: m, nodes: 'a:1,125'}", ["sentinel.nodes", "HOST:PORT"]),
        ("spring.redis.sentinel: {master: m, nodes: 'a:1,b'}", ["sentinel.nodes", "HOST:PORT"]),
        ("spring.redis.cluster.nodes: a:1,7001", ["cluster.nodes", "HOST:PORT"]),
        ("spring.redis.sentinel.master: m", ["sentinel.nodes", "missing"]),
        ("spring.redis.password: '{cipher}SECRET'", ["encrypted", "SPRING_REDIS_PASSWORD"]),
        ("spring.redis.url: redis://:ENC(SECRET)@h", ["encrypted", "SPRING_REDIS_URL"]),
        ("spring.redis.redisson.file: none.yml", ["redisson.file", "none.yml"]),
        ("spring.redis.redisson.config: ${RQ_ALL}", ["redisson.config", "RQ_ALL"]),
    ] {
        assert_refused(&Folder::new().yaml(text), &words);
    }
}
