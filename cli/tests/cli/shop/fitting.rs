//! `offer`, `cancel`, `take` and `work` beside values of another codec or class than their options say.

use test_support::*;

use super::Shop;
use crate::run::*;

fn listed_value(list: &str) -> &str {
    list.trim_end().rsplit('\t').next().unwrap()
}

#[tokio::test]
async fn offer_refuses_what_java_would_not_get_as_its_own_class_whatever_the_options() {
    let mut shop = Shop::open().await;
    shop.java.must("offer Kryo5Codec ids small-long");
    for options in ["", " --json", " --json --codec kryo5", " --class Integer"] {
        let offer = cli(&shop.site, &format!("offer ids 17 --delay 0s{options}")).await;
        offer.fails(1, "pass --class java.lang.Long");
    }
    cli(&shop.site, "offer ids 17 --delay 0s --codec string").await.fails(1, "pass --codec kryo5");
    cli(&shop.site, "offer ids 17 --delay 0s --class Long").await.ok();
    assert_eq!(shop.java.ask("take Kryo5Codec ids small-long"), "same");
    cli(&shop.site, "offer ids 17 --delay 0s --json --force").await.ok();
    assert_eq!(shop.java.ask("take Kryo5Codec ids small-integer"), "same");

    for (codec, java_codec) in [("kryo5", "Kryo5Codec"), ("jackson", "JsonJacksonCodec")] {
        shop.java.must(&format!("offer {java_codec} {codec} plain"));
        let list = shop.cli(&format!("list {codec}")).await.ok();
        let (line, offer) =
            (listed_value(&list), format!("offer {codec} --delay 0s --codec {codec}"));
        let as_map = piped(&shop.site, &format!("{offer} --json"), line).await;
        as_map.fails(1, "Shop$Notice: pass --schema");
        let with_class = line.replacen('{', r#"{"@class":"compat.shop.Shop$Notice","#, 1);
        let array = shop.piped(&offer, &format!("[{with_class},{with_class}]")).await;
        array.fails(1, "it would be a java.util.ArrayList");
        shop.piped(&offer, line).await.ok();
        assert_eq!(shop.java.ask(&format!("take {java_codec} {codec} plain")), "same");
    }
}

#[tokio::test]
async fn cancel_finds_what_list_printed_and_otherwise_says_why_it_cannot_tell() {
    let mut shop = Shop::open().await;
    for (codec, sample) in [
        ("Kryo5Codec", "small-long"),
        ("Kryo5Codec", "uuid"),
        ("JsonJacksonCodec", "small-long"),
        ("JsonJacksonCodec", "plain"),
        ("SerializationCodec", "plain"),
        ("LZ4Codec", "small-long"),
    ] {
        shop.java.must(&format!("offer {codec} q {sample}"));
        let list = cli(&shop.site, "list q").await.ok();
        let cancel = format!("cancel q --value {}", listed_value(&list));
        let other = cancel.replace("17", "18").replace("ffffffff-", "00000000-");
        cli(&shop.site, &other).await.fails(1, "it is not pending");
        cli(&shop.site, &cancel).await.ok();
        cli(&shop.site, &cancel).await.fails(1, "it is not pending");
    }

    shop.java.must("offer Kryo5Codec q plain");
    let list = shop.cli("list q").await.ok();
    let cancel = format!("cancel q --value {}", listed_value(&list));
    cli(&shop.site, &cancel).await.fails(1, "pass a schema");
    shop.cli(&format!("{cancel} --codec jackson")).await.fails(1, "look like Kryo5");
    let before_a_removal = "java.lang.String number; java.lang.String zone;";
    let schema = super::SCHEMA.replace("java.lang.String number;", before_a_removal);
    let path = shop.folder.save("stale.schema", schema);
    let stale = cli(&shop.site, &format!("{cancel} --schema {path}")).await;
    stale.fails(1, "the class may have changed");
    let part = r#"cancel q --value {"orderId":9007199254740993,"attempt":0}"#;
    shop.cli(part).await.fails(1, "give the whole value");
    shop.cli(&cancel).await.ok();
}

#[tokio::test]
async fn take_and_work_hand_on_text_byte_for_byte_unless_it_is_said_to_be_jackson() {
    let site = Site::passive().await;
    // The last is also a `Long` in Kryo.
    let texts =
        [r#"{"@class":"com.shop.Refund","id":7}"#, r#"["com.shop.Refund","now"]"#, "\"a\"", "\t1"];
    let lines = texts.join("\n") + "\n";
    site.run("RPUSH q", &texts);
    assert_eq!(cli(&site, "take q --count 4").await.ok(), lines);

    site.run("RPUSH q", &texts);
    let work = start(&site, "work q -- cat");
    until(async || {
        let stats = site.stats().await;
        stats.ready + stats.running == 0
    })
    .await;
    assert_eq!(terminate(work).await.ok(), lines);

    for (options, line) in
        [("--json", texts[0]), ("--codec jackson", r#"{"id":7}"#), (ORDER_SCHEMA, r#"{"id":7}"#)]
    {
        site.run("RPUSH q", texts[0]);
        assert_eq!(cli(&site, &format!("take q {options}")).await.ok().trim_end(), line);
    }
}

#[tokio::test]
async fn take_does_not_guess_again_for_a_value_of_another_codec() {
    let site = Site::passive().await;
    piped(&site, "offer q --delay 0s", "a\nb\n").await.ok();
    site.queue.delayed().transfer_due().await.unwrap();
    site.run("RPUSH q", "stray");
    assert_eq!(cli(&site, "take q --count 3").await.fails(1, "look like plain text"), "a\nb\n");
}
