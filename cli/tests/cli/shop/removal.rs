//! Rust removes Java's entry for a value, whatever bytes Java gave it, and no other entry.

use redisson_queue::OrderList;
use redisson_queue::codec::{Codec, Jackson, JavaMap, JavaValue, Json, Kryo5, Lz4, Marshalling};
use serde_json::json;
use test_support::*;

use super::types::Notice;
use super::{Shop, schema};
use crate::run::objects;

/// As a Rust service would build it, with no sight of Java's bytes.
fn notice(sample: &str) -> Notice {
    let entry = |key| (s(key), JavaValue::String(format!("from-{key}")));
    let mut notice = Notice {
        order_id: Some((1 << 53) + 1),
        number: Some(s("SO-17")),
        attempt: 0,
        created: Some(1_700_000_000_000),
        tags: None,
        labels: None,
        extra: None,
    };
    match sample {
        "list-of" => notice.tags = Some(vec![s("a"), s("b")]),
        "source-first" => {
            notice.extra =
                Some(JavaMap::from([(s("shopId"), JavaValue::Integer(5)), entry("source")]))
        }
        "linked" => notice.extra = Some(["a", "source", "z"].map(entry).into()),
        "labels" => notice.labels = Some(vec![s("shopId"), s("source")]),
        _ => {}
    }
    notice
}

const SAMPLES: [&str; 5] = ["list-of", "source-first", "linked", "labels", "stamp"];

async fn removes_each(shop: &mut Shop, java_codec: &str, codec: impl Codec<Notice>) {
    let ready = shop.site.open(java_codec, codec);
    let delayed = ready.delayed();
    for mode in [OrderList::Keep, OrderList::Drop] {
        delayed.set_order_list(mode).await.unwrap();
        for sample in SAMPLES {
            shop.java.must(&format!("offer {java_codec} {java_codec} {sample}"));
            shop.java.must(&format!("put {java_codec} {java_codec} {sample}"));
        }
        for other in [
            Notice { attempt: 1, ..notice("list-of") },
            Notice { number: Some(s("SO-1")), ..notice("list-of") },
            Notice { tags: Some(vec![s("b"), s("a")]), ..notice("list-of") },
            Notice { order_id: None, ..notice("list-of") },
        ] {
            assert!(
                !delayed.remove(&other).await.unwrap() && !ready.remove(&other).await.unwrap(),
                "{other:?}"
            );
        }
        for (done, sample) in SAMPLES.into_iter().enumerate().rev() {
            let value = notice(sample);
            let context = format!("{java_codec}, {sample}, {mode:?}");
            assert!(delayed.contains(&value).await.unwrap(), "{context}");
            assert_eq!(ready.index_of(&value).await.unwrap(), Some(done), "{context}");
            assert!(
                delayed.remove(&value).await.unwrap() && ready.remove(&value).await.unwrap(),
                "{context}"
            );
            assert_eq!(
                [delayed.len().await.unwrap(), ready.len().await.unwrap()],
                [done; 2],
                "{context}"
            );
        }
    }
}

#[tokio::test]
async fn the_same_value_in_other_bytes_is_removed_in_every_codec() {
    let mut shop = Shop::on(VERSIONS[2]).await;
    let kryo = Kryo5::default().schema(schema());
    removes_each(&mut shop, "Kryo5Codec", kryo.clone()).await;
    removes_each(&mut shop, "LZ4Codec", Lz4::new(kryo)).await;
    removes_each(&mut shop, "JsonJacksonCodec", Jackson::default().schema(schema())).await;
    removes_each(&mut shop, "arrays", Jackson::array().schema(schema())).await;
    removes_each(&mut shop, "MarshallingCodec", Marshalling::default().schema(schema())).await;
}

#[tokio::test]
async fn bulk_calls_and_a_predicate_see_through_javas_bytes() {
    let mut shop = Shop::open().await;
    let ready = shop.site.open("q", Kryo5::default().schema(schema()));
    let delayed = ready.delayed();
    for sample in SAMPLES {
        shop.java.must(&format!("offer Kryo5Codec q {sample}"));
        shop.java.must(&format!("put Kryo5Codec q {sample}"));
    }
    let kept = || SAMPLES[1..].iter().map(|sample| notice(sample));
    assert_eq!(
        [delayed.retain_all(kept()).await.unwrap(), ready.retain_all(kept()).await.unwrap()],
        [1; 2]
    );
    let two = || kept().take(2);
    assert_eq!(
        [delayed.remove_all(two()).await.unwrap(), ready.remove_all(two()).await.unwrap()],
        [2; 2]
    );

    shop.java.must("offer Kryo5Codec q small-long");
    delayed.remove_if(|notice: &Notice| notice.labels.is_some()).await.unwrap_err();
    assert_eq!(delayed.len().await.unwrap(), 2);
    assert_eq!(shop.java.ask("remove Kryo5Codec q stamp"), "true");
}

#[tokio::test]
async fn a_search_reads_past_many_steps_and_near_misses() {
    let mut shop = Shop::open().await;
    let ready = shop.site.open("q", Kryo5::default().schema(schema()));
    let near_misses =
        || (0..2500).map(|n| Notice { tags: Some(vec![s("a"), s("b"), s(n)]), ..notice("") });
    ready.delayed().offer_many(near_misses().map(|value| (value, HOUR))).await.unwrap();
    shop.java.must("offer Kryo5Codec q list-of");
    shop.java.must("put Kryo5Codec q list-of");
    ready.put_many(near_misses()).await.unwrap();

    for found in [true, false] {
        assert_eq!(ready.delayed().remove(&notice("list-of")).await.unwrap(), found);
        assert_eq!(ready.remove(&notice("list-of")).await.unwrap(), found);
    }
    let removed = ready.delayed().remove_if(|notice: &Notice| notice.attempt == 0).await.unwrap();
    assert_eq!((removed.cancelled, ready.len().await.unwrap()), (2500, 2500));
}

#[tokio::test]
async fn the_command_cancels_by_plain_json_and_at_any_width() {
    let mut shop = Shop::open().await;
    for (codec, java_codec) in [("kryo5", "Kryo5Codec"), ("jackson", "JsonJacksonCodec")] {
        for sample in SAMPLES {
            shop.java.must(&format!("offer {java_codec} {codec} {sample}"));
        }
        for line in objects(&shop.cli(&format!("list {codec} --json")).await.ok()) {
            let cancel = format!("cancel {codec} --codec {codec} --value {}", line["value"]);
            shop.cli(&cancel).await.ok();
            shop.cli(&cancel).await.fails(1, "not pending");
        }
        for (sample, class) in [("small-long", "Integer"), ("small-integer", "Long")] {
            shop.java.must(&format!("offer {java_codec} {codec} {sample}"));
            shop.cli(&format!("cancel {codec} --codec {codec} --class {class} --value 17"))
                .await
                .ok();
        }
        assert_eq!(shop.site.client.inspector().stats(codec).await.unwrap().pending, 0);
    }
}

#[tokio::test]
async fn json_inside_a_string_is_found_whatever_its_order_and_spacing() {
    let site = Site::passive().await;
    let text = site.open::<String>("q", Kryo5::default()).delayed();
    text.offer(&s(r#"{ "shop": "a\/b", "id": 17, "note": null }"#), HOUR).await.unwrap();
    let json = site.open("q", Json::inside(Kryo5::default())).delayed();
    assert!(!json.remove(&json!({ "id": 1, "shop": "a/b" })).await.unwrap());
    assert!(json.remove(&json!({ "id": 17, "shop": "a/b" })).await.unwrap());
}
