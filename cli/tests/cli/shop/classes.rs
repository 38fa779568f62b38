//! From `take` back to `offer`.

use super::Shop;

const CODECS: [(&str, &str); 2] = [("kryo5", "Kryo5Codec"), ("jackson", "JsonJacksonCodec")];

#[tokio::test]
async fn json_with_classes_is_offered_as_the_same_bytes() {
    let mut shop = Shop::open().await;
    for (codec, java_codec) in CODECS {
        let samples =
            "body refund voided price odd-map basket linked list-of source-first stamp small-long";
        for sample in samples.split(' ') {
            shop.java.must(&format!("put {java_codec} {codec} {sample}"));
            let line = shop.cli(&format!("take {codec} --classes")).await.ok();
            shop.piped(&format!("offer {codec} --classes --delay 1h --codec {codec}"), &line)
                .await
                .ok();
            assert_eq!(
                shop.java.ask(&format!("remove {java_codec} {codec} {sample}")),
                "true",
                "{line}"
            );
        }
    }
}

#[tokio::test]
async fn plain_json_is_offered_as_the_same_object_or_refused() {
    let mut shop = Shop::open().await;
    for (codec, java_codec) in CODECS {
        for sample in ["body", "refund", "voided", "price"] {
            shop.java.must(&format!("put {java_codec} {codec} {sample}"));
            let line = shop.cli(&format!("take {codec} --json")).await.ok();
            let offer =
                shop.piped(&format!("offer {codec} --delay 0s --codec {codec}"), &line).await;
            if sample == "price" {
                offer.ok();
                assert_eq!(shop.java.ask(&format!("take {java_codec} {codec} price")), "same");
            } else {
                offer.fails(1, "\"@class\"");
            }
        }
    }
}
