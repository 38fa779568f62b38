//! `--codec`, `--schema` and `--json`, against what real Redisson writes.

use test_support::java::{self, JavaProcess};
use test_support::*;

use crate::run::*;

const ORDER: &str = concat!(
    r#"{"createdAt":1700000000123,"customerId":9007199254740993,"gift":true,"id":1,"#,
    r#""note":"leave at the door","number":"SO-2024-000123","price":19.99,"quantity":3,"#,
    r#""status":"UNPAID","tags":["express","fragile"]}"#,
    "\n"
);

/// The sample order in each codec, in hex.
fn orders_from_java(codecs: &[&str]) -> Vec<String> {
    let mut java = JavaProcess::start(&mut java::command(VERSIONS[2], "compat.codec.Vectors"));
    codecs.iter().map(|codec| java.ask(&format!("sample {codec} order")) + "\n").collect()
}

/// Offers with one set of options, and takes with another. The queue changes its codec all the time.
async fn through(site: &Site, offer: &str, line: &str, take: &str) -> String {
    piped(site, format!("offer q --delay 0s --force {offer}").trim_end(), line).await.ok();
    cli(site, format!("take q {take}").trim_end()).await.ok()
}

#[tokio::test]
async fn javas_order_prints_as_the_same_plain_json_in_every_codec() {
    let site = Site::passive().await;
    let codecs = [
        "Kryo5Codec",
        "Kryo5Codec:references",
        "JsonJacksonCodec",
        "TypedJsonJacksonCodec",
        "MarshallingCodec",
        "SerializationCodec",
        "LZ4Codec",
        "ZStdCodec",
        "SnappyCodecV2",
    ];
    let json = |line: &str| serde_json::from_str::<serde_json::Value>(line).unwrap();
    for payload in orders_from_java(&codecs) {
        let taken = through(&site, "--codec bytes", &payload, ORDER_SCHEMA).await;
        assert_eq!(json(&taken), json(ORDER));
    }
}

#[tokio::test]
async fn plain_json_is_offered_as_javas_bytes() {
    let site = Site::passive().await;
    let expected = orders_from_java(&["Kryo5Codec", "JsonJacksonCodec"]);
    for (codec, expected) in ["kryo5", "jackson"].iter().zip(expected) {
        let options = format!("--codec {codec} {ORDER_SCHEMA}");
        assert_eq!(through(&site, &options, ORDER, "--codec bytes").await, expected);
    }
    let (offer, typo) =
        (format!("offer q --delay 0s {ORDER_SCHEMA}"), ORDER.replace("note", "notes"));
    piped(&site, &offer, typo).await.fails(1, "com.shop.Order has no field `notes`");
}

#[tokio::test]
async fn strings_are_bare_unless_that_would_mislead() {
    let site = Site::passive().await;
    for codec in [
        "string",
        "json",
        "jackson",
        "kryo5",
        "marshalling",
        "java",
        "lz4+kryo5",
        "zstd+java",
        "snappy+kryo5",
    ] {
        let option = format!("--codec {codec}");
        // JSON is text, which goes on as it is unless its codec is named.
        let take = if ["json", "jackson"].contains(&codec) { &option } else { "" };
        assert_eq!(through(&site, &option, "订单 1\n", take).await, "订单 1\n", "{codec}");
    }
    assert_eq!(through(&site, "", "42\n", "--json").await, "\"42\"\n");
    assert_eq!(through(&site, "--class Long", "42\n", "--codec bytes").await, "0954\n");
    assert_eq!(through(&site, "--json", "\"a\\nb\"\n", "").await, "\"a\\nb\"\n");
    cli(&site, "take q --codec kryo4").await.fails(2, "the codecs are");
    cli(&site, "offer q a --delay 0s --codec auto").await.fails(1, "only reads");
}

/// As Windows saves it: with a byte order mark and CRLF.
pub fn utf_16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    text.encode_utf16().flat_map(order).collect()
}

#[tokio::test]
async fn values_a_schema_and_a_password_are_read_in_utf_16() {
    let (site, folder) = (Site::passive().await, Folder::new());
    site.exec("ACL SETUSER app on >密码 ~* allchannels +@all");
    let schema = std::fs::read_to_string("../examples/java_objects/order.schema").unwrap();
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let mut offer = format!("offer q --delay 0s --url {}", site.url().replace("//", "//app:@"));
        for (option, text) in [("--schema", &*schema), ("--password-file", "密码\n")] {
            offer += &format!(" {option} {}", folder.save(option, utf_16(text, order)));
        }
        let line = ORDER.replace("door", "门 😀 \u{fffd}");
        piped(&site, &offer, utf_16(&line, order)).await.ok();
        let taken = cli(&site, &format!("take q {ORDER_SCHEMA}")).await.ok();
        assert_eq!(objects(&taken), objects(&line));
    }
}

#[tokio::test]
async fn bytes_that_are_no_text_are_refused_and_not_replaced() {
    let site = Site::passive().await;
    let start = utf_16("a\nb", u16::to_le_bytes);
    for (input, cause) in [
        ([&*start, b"\x00\xd8c\0"].concat(), "line 2 is not text"),
        (b"\xef\xbb\xbfa\n\xc5\xe4\n".to_vec(), "line 2 is not text"),
        (b"a\0\n\0".to_vec(), "line 1 holds a NUL"),
        (b"\xff\xfe\0\0a\0\0\0".to_vec(), "line 1 holds a NUL"),
    ] {
        piped(&site, "offer q --delay 0s", input).await.fails(1, cause);
    }
    assert_eq!(site.lasting_keys(), [""; 0]);
}

/// The container image has no files of zones, so jiff falls back on this database there.
#[test]
fn the_command_has_its_own_time_zones() {
    let zone = jiff::tz::TimeZoneDatabase::bundled().get("Asia/Shanghai").unwrap();
    assert_eq!(zone.to_offset(jiff::Timestamp::UNIX_EPOCH), jiff::tz::offset(8));
}
