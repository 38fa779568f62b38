//! A service's jar or war. `starter.rs` runs real ones that have the same files.

use std::io::{Cursor, Write};

use proptest::prelude::*;
use redisson_queue::config::WarningKind;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{Folder, assert_loads, assert_refused, assert_warns, url, warnings};

pub type Entries = Vec<(String, Vec<u8>)>;

/// Weakest first, with the profiles `one` and `two`. `lib:` is in a library of the jar.
const PRECEDENCE: [&str; 18] = [
    "jar:application.yaml",
    "jar:application.yml",
    "lib:parts/imported.yml",
    "jar:application.properties",
    "jar:config/application.yml",
    "jar:application-one.yml",
    "jar:config/application-one.yml",
    "lib:application-two.yml",
    "jar:parts/imported-one.yml",
    "application.yml",
    "application.properties",
    "config/application.yml",
    "config/a/application.yml",
    "config/b/application.yml",
    "application-one.yml",
    "config/application-one.yml",
    "config/a/application-one.yml",
    "application-two.yml",
];

/// Adds entries to an archive, or makes one if `archive` is empty. Spring needs libraries stored.
pub fn zip(archive: Vec<u8>, entries: &Entries) -> Vec<u8> {
    let mut writer = match archive.is_empty() {
        true => ZipWriter::new(Cursor::new(archive)),
        false => ZipWriter::new_append(Cursor::new(archive)).unwrap(),
    };
    for (name, content) in entries {
        let is_library = name.ends_with(".jar");
        let method =
            if is_library { CompressionMethod::Stored } else { CompressionMethod::Deflated };
        writer.start_file(name, SimpleFileOptions::default().compression_method(method)).unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// Each two of the files, the weaker first.
fn pairs(files: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..files).flat_map(|stronger| (0..stronger).map(move |weaker| (weaker, stronger)))
}

/// Saves the files that go beside the jar, and returns those that go into it. Each two files vie
/// for the host of one Cluster node, so the nodes show the whole order.
pub fn rivals(folder: &Folder, prefix: &str, with_imports: bool) -> Entries {
    let files: Vec<_> =
        PRECEDENCE.into_iter().filter(|name| with_imports || !name.contains("imported")).collect();
    let (mut own, mut library) = (Entries::new(), Entries::new());
    for (this, name) in files.iter().enumerate() {
        let mine = pairs(files.len()).filter(|(a, b)| this == *a || this == *b);
        let mut text: String = mine.map(|(a, b)| format!("rq{a}x{b}: file{this}\n")).collect();
        if *name == "jar:application.yml" {
            let nodes = pairs(files.len()).map(|(a, b)| format!("${{rq{a}x{b}}}:{}", a + 1));
            text += &format!("{prefix}.cluster.nodes: {}\n", nodes.collect::<Vec<_>>().join(","));
            text += "spring.profiles.active: one,two\n";
            if with_imports {
                text += "spring.config.import: parts/imported.yml\n";
            }
        }
        match name.split_once(':') {
            Some(("jar", name)) => own.push((format!("BOOT-INF/classes/{name}"), text.into())),
            Some((_, name)) => library.push((name.into(), text.into())),
            None => drop(folder.save(name, text)),
        }
    }
    library.push(("application.yml".into(), "spring.profiles.include: ${hidden}".into()));
    own.push(("BOOT-INF/lib/shop-common.jar".into(), zip(Vec::new(), &library)));
    own
}

fn entries(files: &[(&str, &str)]) -> Entries {
    let content = |name: &str, text: &str| match name.ends_with(".jar") {
        true => zip(Vec::new(), &Entries::new()),
        false => text.into(),
    };
    files.iter().map(|(name, text)| (name.to_string(), content(name, text))).collect()
}

/// A jar of that Spring Boot and that starter, with an `application.yml`.
pub fn service(boot: &str, starter: &str, yaml: &str, more: &[(&str, &str)]) -> Vec<u8> {
    let manifest = format!("Manifest-Version: 1.0\r\nSpring-Boot-Version: {boot}\r\n");
    let starter = format!("BOOT-INF/lib/redisson-spring-boot-starter-{starter}.jar");
    let files = [
        ("META-INF/MANIFEST.MF", &*manifest),
        (&*starter, ""),
        ("BOOT-INF/classes/application.yml", yaml),
    ];
    zip(Vec::new(), &entries(&[&files, more].concat()))
}

const DOUBTFUL: &str = "spring.data.redis: {host: h, port: 1, url: 'redis://u:2/2'}";

#[test]
fn a_jar_tells_the_versions_of_boot_and_the_starter() {
    let folder = Folder::new();
    for (boot, starter, place) in
        [("3.5.6", "3.52.0", "u:2/2"), ("3.4.7", "3.52.0", "u:2"), ("3.1.12", "3.23.3", "h:1")]
    {
        let file = folder.write("shop.jar", service(boot, starter, DOUBTFUL, &[]));
        assert_loads(&file, url(&format!("redis://{place}")));
        assert_eq!(warnings(&file), "");
    }
    let old = folder.write("shop.jar", service("2.7.18", "3.17.7", "spring.redis.host: h", &[]));
    assert_eq!(old.read().unwrap().codec().unwrap().unwrap().name().to_string(), "marshalling");
}

#[test]
fn a_given_version_wins_over_the_jars_with_a_warning() {
    let folder = Folder::new();
    let file = folder.write("shop.jar", service("3.5.6", "3.52.0", DOUBTFUL, &[]));
    assert_eq!(warnings(&file.clone().boot_version("3.5")), "");
    let file = file.boot_version("3.4");
    assert_loads(&file, url("redis://u:2"));
    assert_warns(&file, WarningKind::Version, &["3.5.6", "3.4"]);
}

#[test]
fn a_war_an_executable_jar_and_a_jar_of_any_name_are_read() {
    let folder = Folder::new();
    let war = entries(&[
        ("WEB-INF/classes/application.yml", DOUBTFUL),
        ("WEB-INF/lib/spring-boot-autoconfigure-9.9.9.jar", ""),
        ("WEB-INF/lib/spring-boot-3.4.7.jar", ""),
        ("WEB-INF/lib/redisson-spring-boot-starter-3.52.0.jar", ""),
    ]);
    let jar = service("3.4.7", "3.52.0", DOUBTFUL, &[]);
    let executable = [b"#!/bin/bash\nexit 0\n", &*jar].concat();
    for (name, bytes) in [("a.war", zip(Vec::new(), &war)), ("a.jar", executable), ("shop", jar)] {
        assert_loads(&folder.write(name, bytes), url("redis://u:2"));
    }
}

#[test]
fn files_in_and_beside_a_jar_override_each_other_in_springs_order() {
    let folder = Folder::new();
    let jar = zip(Vec::new(), &rivals(&folder, "spring.data.redis", true));
    let nodes = pairs(PRECEDENCE.len()).map(|(a, b)| format!("file{b}:{}", a + 1));
    let expected = url(&format!("redis://{}", nodes.collect::<Vec<_>>().join(",")));
    assert_loads(&folder.write("shop.jar", jar).service_dir(folder.path("")), expected);
}

#[test]
fn before_boot_2_4_a_profile_inside_the_jar_overrides_a_base_file_beside_it() {
    let folder = Folder::new();
    folder.save("application.yml", "spring.redis.host: beside");
    let profile = [("BOOT-INF/classes/application-prod.yml", "spring.redis.host: inside")];
    for (boot, host) in [("2.3.12.RELEASE", "inside"), ("2.4.0", "beside")] {
        let file = folder.write("shop.jar", service(boot, "3.16.8", "", &profile));
        assert_loads(
            &file.profile("prod").service_dir(folder.path("")),
            url(&format!("redis://{host}")),
        );
    }
}

#[test]
fn files_beside_a_jar_need_a_word_only_if_they_change_where_it_goes() {
    let folder = Folder::new();
    let file = folder.write("a.jar", service("3.5.6", "3.52.0", "spring.data.redis.host: h", &[]));
    folder.save("application.yml", "server.port: 80");
    assert_loads(&file, url("redis://h"));

    folder.save("config/application.yml", "spring.data.redis.host: beside");
    assert_refused(&file, &["a.jar", "--service-dir"]);
    assert_loads(&file.clone().service_dir(folder.path("")), url("redis://beside"));
    let inside = file.variable("SPRING_CONFIG_LOCATION", "classpath:/");
    assert_loads(&inside, url("redis://h"));
}

#[test]
fn variables_move_and_rename_a_jars_files() {
    let folder = Folder::new();
    let yaml = "spring.data.redis: {host: h, port: 1}";
    let file = folder.write("shop.jar", service("3.5.6", "3.52.0", yaml, &[]));
    let file = file.service_dir(folder.path(""));
    folder.save("etc/application.yml", "spring.data.redis.host: etc");
    folder.save("shop.yml", "spring.data.redis.host: named");
    for (name, value, place) in [
        ("SPRING_CONFIG_ADDITIONAL_LOCATION", "file:etc/", "etc:1"),
        ("SPRING_CONFIG_LOCATION", "optional:none/,etc/application.yml", "etc"),
        ("SPRING_CONFIG_NAME", "shop", "named"),
    ] {
        assert_loads(&file.clone().variable(name, value), url(&format!("redis://{place}")));
    }
    assert_refused(&file.variable("SPRING_CONFIG_LOCATION", "file:none/"), &["none", "missing"]);
}

#[test]
fn redissons_file_and_its_certificates_come_from_the_class_path() {
    let folder = Folder::new();
    folder.save("redisson.yml", "singleServerConfig: {address: 'redis://beside:1'}");
    let redisson =
        "singleServerConfig: {address: 'rediss://h:1', sslTruststore: 'classpath:ca.pem'}";
    let ca = rcgen::generate_simple_self_signed(["h".to_owned()]).unwrap().cert.pem();
    let files = [("BOOT-INF/classes/redisson.yml", redisson), ("BOOT-INF/classes/ca.pem", &*ca)];
    let jar = |resource, files| {
        let yaml = format!("spring.redis.redisson.file: {resource}");
        folder.write("shop.jar", service("3.5.6", "3.52.0", &yaml, files))
    };
    let expected = url("rediss://h:1").tls(redisson_queue::Tls::default().ca_pem(ca.clone()));
    assert_loads(&jar("classpath:/redisson.yml", &files), expected);
    assert_loads(&jar("file:redisson.yml", &files), url("redis://beside:1"));
    assert_refused(&jar("classpath:redisson.yml", &files[..1]), &["sslTruststore"]);
    assert_refused(&jar("classpath:redisson.yml", &[]), &["shop.jar!/redisson.yml"]);
}

#[test]
fn a_jar_without_the_starter_is_read_as_written_with_a_warning() {
    let files = [
        ("BOOT-INF/classes/application.yml", "spring.redis.url: redis://u:2/2"),
        ("BOOT-INF/lib/spring-boot-3.4.7.jar", ""),
    ];
    let folder = Folder::new();
    let file = folder.write("shop.jar", zip(Vec::new(), &entries(&files)));
    assert_loads(&file, url("redis://u:2/2"));
    assert_warns(&file, WarningKind::NotRead, &["redisson-spring-boot-starter", "--url"]);
}

#[test]
fn a_fault_in_a_jar_is_named_with_its_entry() {
    let folder = Folder::new();
    let jar = |yaml: &str| folder.write("shop.jar", service("3.5.6", "3.52.0", yaml, &[]));
    let entry = "shop.jar!/BOOT-INF/classes/application.yml";
    assert_refused(&jar("\nspring.data.redis.port: x"), &[entry, "line 2"]);
    assert_refused(&jar(&"#".repeat(2 << 20)), &[entry, "1 MiB"]);
    assert_refused(&jar("server.port: 80"), &["shop.jar", "--url"]);
    assert_refused(&folder.write("shop.jar", "<html>"), &["shop.jar", "as a jar"]);
}

proptest! {
    #![proptest_config(test_support::seeded())]

    #[test]
    fn a_damaged_jar_gives_settings_or_an_error_that_names_it(
        edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4),
    ) {
        let mut bytes = service("3.5.6", "3.52.0", "spring.data.redis.host: h", &[]);
        for (at, byte) in edits {
            *at.get_mut(&mut bytes) = byte;
        }
        match Folder::new().write("shop.jar", bytes).load() {
            Ok(read) => prop_assert_eq!(format!("{read:?}"), format!("{:?}", url("redis://h"))),
            Err(error) => prop_assert!(error.to_string().contains("shop.jar"), "{error}"),
        }
    }
}
