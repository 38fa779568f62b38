//! Jackson mappers that applications set up themselves.

use redisson_queue::codec::{Codec, DateFormats, Jackson};
use test_support::*;

use super::types::Payment;
use super::{Shop, schema};
use crate::run::*;

const DATES: &str = "yyyy-MM-dd HH:mm:ss";

async fn crosses_both_ways(shop: &mut Shop, java_codec: &str, codec: impl Codec<Payment>) {
    let ready = shop.site.open(java_codec, codec);
    shop.java.must(&format!("put {java_codec} {java_codec} payment"));
    let payment = ready.take().await.unwrap();
    assert_eq!(payment.paid_at.as_deref(), Some("2024-01-02T03:04:05"));
    assert_eq!((payment.created, payment.settled), (Some(1_700_000_000_000), Some(true)));

    ready.put(&payment).await.unwrap();
    assert_eq!(shop.java.ask(&format!("take {java_codec} {java_codec} payment")), "same");
    ready.delayed().offer(&payment, HOUR).await.unwrap();
    assert_eq!(shop.java.ask(&format!("remove {java_codec} {java_codec} payment")), "true");
    shop.java.must(&format!("offer {java_codec} {java_codec} payment"));
    assert!(ready.delayed().remove(&Payment { settled: None, ..payment }).await.unwrap());
}

#[tokio::test]
async fn wrapper_arrays_with_date_patterns_cross_both_ways_on_every_version() {
    for version in VERSIONS {
        let mut shop = Shop::on(version).await;
        let codec = Jackson::array().schema(schema());
        crosses_both_ways(&mut shop, "arrays", codec.clone()).await;
        let dates = DateFormats::default().date(DATES).unwrap().time_zone("GMT+8").unwrap();
        crosses_both_ways(&mut shop, "arrays-dates", codec.dates(dates)).await;
    }
}

#[tokio::test]
async fn wrapper_arrays_are_detected_and_the_other_styles_are_refused() {
    let mut shop = Shop::open().await;
    shop.java.must("offer arrays q payment");
    let verdicts = shop.verdicts("q").await;
    assert_eq!(
        (verdicts.answers(), &verdicts.0["codecs"]["jackson-array"]),
        (["yes"; 3], &1.into())
    );
    assert!(verdicts.0["only_if"].to_string().contains("Payment.settled as Java computes it"));
    shop.verdicts("q --codec jackson").await.assert_cause("read", "wrapper array");
    let iso = shop.verdicts("q --codec jackson-array --local-date-time-pattern iso").await;
    assert!(iso.0["only_if"].to_string().contains("paidAt in Java's date pattern"), "{iso:?}");
    cli(&shop.site, "check q --codec json").await.fails(1, "Java can read");

    let line = format!(
        "{}\n",
        shop.cli("list q --classes").await.ok().trim_end().rsplit('\t').next().unwrap()
    );
    for codec in ["jackson", "jackson3", "json"] {
        let offer = format!("offer q --delay 0s --classes --codec {codec}");
        shop.piped(&offer, &line).await.fails(1, "pass --codec jackson-array");
    }
    shop.piped("offer q --delay 0s --classes", &line).await.fails(1, "pass --codec jackson-array");
    shop.piped("offer q --delay 0s --classes --codec jackson-array", &line).await.ok();
    assert_eq!(shop.java.ask("take arrays q payment"), "same");

    shop.java.must("offer time-module other payment");
    let offer = "offer other --delay 1h --classes --codec jackson-array";
    shop.piped(offer, &line).await.fails(1, "pass --codec jackson,");
    shop.piped(&format!("{offer} --force"), &line).await.ok();
}

#[tokio::test]
async fn a_date_in_a_pattern_is_never_read_in_a_guessed_zone() {
    let mut shop = Shop::open().await;
    shop.java.must("offer arrays-dates q payment");
    shop.verdicts("q").await.assert_cause("consume", "Java's time zone");

    let mut check = command(&shop.site, &shop.with_schema("check q --time-zone GMT+8"));
    run(check.args(["--date-pattern", DATES])).await.ok();
    shop.cli("check q --time-zone GMT+8 --date-pattern EEE")
        .await
        .fails(1, "`EEE`, which is not supported");
}

#[tokio::test]
async fn a_time_that_java_writes_as_numbers_is_read_and_removed() {
    let mut shop = Shop::open().await;
    shop.java.must("offer time-module q payment");
    let verdicts = shop.verdicts("q").await;
    assert_eq!(verdicts.answers(), ["yes", "yes", "no"]);
    verdicts.assert_cause("remove", "in `paidAt`, Java has `[2024,1,2,3,4,5]`");

    let ready = shop.site.open::<Payment>("q", Jackson::default().schema(schema()));
    let payment = ready.delayed().peek().await.unwrap().unwrap().value;
    ready.put(&payment).await.unwrap();
    assert_eq!(shop.java.ask("take time-module q payment"), "same");
    assert!(ready.delayed().remove(&payment).await.unwrap());
}

#[tokio::test]
async fn the_codec_in_the_config_file_is_the_default_on_an_empty_queue() {
    let mut shop = Shop::open().await;
    let with_codec = |codec: &str| {
        let url = shop.site.url();
        let yaml = format!("singleServerConfig:\n  address: {url}\ncodec: !<{codec}> {{}}\n");
        let file = shop.folder.save("redisson.yml", yaml);
        format!("offer q 17 --class Long --delay 0s --config {file}")
    };
    cli(&shop.site, &with_codec("com.shop.OwnCodec")).await.fails(1, "--codec");
    cli(&shop.site, &with_codec("org.redisson.codec.JsonJacksonCodec")).await.ok();
    assert_eq!(shop.java.ask("take JsonJacksonCodec q small-long"), "same");
}
