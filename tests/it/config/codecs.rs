//! The codec that a file names. `starter.rs` compares its bytes with Redisson's.

use redisson_queue::config::ConfigFile;

use super::{Folder, assert_loads, url};

const SERVER: &str = "singleServerConfig: {address: 'redis://h:1'}";

fn with_codec(folder: &Folder, codec: &str) -> ConfigFile {
    folder.yaml(format!("{SERVER}\ncodec: {codec}"))
}

fn name(file: &ConfigFile) -> Option<String> {
    file.read().unwrap().codec().unwrap().map(|codec| codec.name().to_string())
}

#[track_caller]
fn assert_loads_without_a_codec(file: &ConfigFile, word: &str) {
    assert_loads(file, url("redis://h:1"));
    let message = file.read().unwrap().codec().unwrap_err().to_string();
    assert!(message.contains(word) && message.contains("application.yml"), "{message}");
}

#[test]
fn each_of_redissons_codecs_has_its_name() {
    let folder = Folder::new();
    for (class, expected) in [
        ("codec.Kryo5Codec", "kryo5"),
        ("codec.JsonJacksonCodec", "jackson"),
        ("codec.JsonJackson3Codec", "jackson3"),
        ("codec.MarshallingCodec", "marshalling"),
        ("codec.SerializationCodec", "java"),
        ("codec.LZ4CodecV2", "lz4+kryo5"),
        ("codec.ZStdCodec", "zstd+kryo5"),
        ("client.codec.StringCodec", "string"),
        ("client.codec.LongCodec", "long"),
        ("client.codec.ByteArrayCodec", "bytes"),
    ] {
        for form in ["!<CLASS> {}", "!!CLASS {}", "{class: CLASS}", "CLASS"] {
            let codec = form.replace("CLASS", &format!("org.redisson.{class}"));
            assert_eq!(name(&with_codec(&folder, &codec)).as_deref(), Some(expected), "{codec}");
        }
    }
    assert_eq!(name(&with_codec(&folder, "null")), None);
}

#[test]
fn the_codec_is_found_through_springs_file() {
    let folder = Folder::new();
    let config = format!("{SERVER}\ncodec: !<org.redisson.codec.JsonJacksonCodec> {{}}");
    folder.save("redisson.yml", &config);
    for setting in ["file: classpath:redisson.yml".to_owned(), format!("config: {config:?}")] {
        let file = folder.yaml(format!("spring.redis.redisson.{setting}"));
        assert_eq!(name(&file).as_deref(), Some("jackson"));
    }
}

#[test]
fn a_wrapper_whose_inner_codec_changed_needs_the_version() {
    let folder = Folder::new();
    for (class, prefix) in [("LZ4Codec", "lz4"), ("SnappyCodecV2", "snappy")] {
        let file = with_codec(&folder, &format!("!<org.redisson.codec.{class}> {{}}"));
        assert_loads_without_a_codec(&file, "--redisson-version");
        assert_loads_without_a_codec(&file.clone().redisson_version("3.12.2"), "FST");
        for (version, inner) in [("3.12.5", "kryo5"), ("3.18.1", "marshalling"), ("3.19", "kryo5")]
        {
            let file = file.clone().redisson_version(version);
            assert_eq!(name(&file), Some(format!("{prefix}+{inner}")));
        }
    }
}

#[test]
fn lz4_is_a_frame_in_redisson_3_24() {
    let folder = Folder::new();
    let file = with_codec(&folder, "!<org.redisson.codec.LZ4CodecV2> {}");
    for (version, expected) in [("3.24.3", "lz4-frame+kryo5"), ("3.25", "lz4+kryo5")] {
        assert_eq!(name(&file.clone().redisson_version(version)).as_deref(), Some(expected));
    }
}

#[test]
fn a_codec_that_we_cannot_match_never_becomes_kryo() {
    let folder = Folder::new();
    for (codec, word) in [
        ("!<com.shop.Kryo5Codec> {}", "com.shop.Kryo5Codec"),
        ("!<org.redisson.codec.KryoCodec> {}", "lacks"),
        ("!<org.redisson.codec.SnappyCodec> {}", "lacks"),
        ("!<org.redisson.codec.ZStdCodec> {innerCodec: !<com.shop.Codec> {}}", "settings"),
        ("!<org.redisson.client.codec.StringCodec> {charset: GBK}", "settings"),
        ("!<org.redisson.codec.Kryo5Codec> {useReferences: maybe}", "true or false"),
        ("{useReferences: true}", "`codec`"),
        ("${RQ_CODEC}", "RQ_CODEC"),
    ] {
        let file = with_codec(&folder, codec);
        assert_loads_without_a_codec(&file, word);
        assert_eq!(name(&file.ignore("codec")), None);
    }
    let own =
        "spring.redis: {host: h, port: 1}\nredisson.codec: org.redisson.codec.JsonJacksonCodec";
    assert_loads_without_a_codec(&folder.yaml(own), "own code");
}

#[test]
fn kryos_settings_are_read_where_redisson_reads_them() {
    let folder = Folder::new();
    let codec =
        "!<org.redisson.codec.Kryo5Codec> {useReferences: true, allowedClasses: [b.B, a.A]}";
    let file = with_codec(&folder, codec);
    let read = file.read().unwrap().codec().unwrap().unwrap();
    assert!(read.use_references());
    assert_eq!(read.allowed_classes(), ["a.A", "b.B"]);
    assert_loads_without_a_codec(&file.redisson_version("4.5"), "4.6");
}

#[test]
fn a_file_without_a_codec_means_the_default_of_an_old_redisson() {
    let folder = Folder::new();
    for text in [SERVER, "spring.redis: {host: h, port: 1}"] {
        let on = |version| folder.yaml(text).redisson_version(version);
        assert_eq!(name(&folder.yaml(text)), None);
        assert_eq!(name(&on("3.19.0")), None);
        assert_eq!(name(&on("3.13.0")).as_deref(), Some("marshalling"));
        assert_loads_without_a_codec(&on("3.12.5"), "FST");
        assert!(on("3.9.1").read().unwrap().codec().unwrap().unwrap().bare_uuids());
    }
}
