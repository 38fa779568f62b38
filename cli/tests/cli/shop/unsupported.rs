//! What Rust cannot handle is named as such, and passes no check.

use super::{Shop, Verdicts};
use crate::run::*;
use crate::schema::{compile, make_schema};

#[tokio::test]
async fn fastjson_is_named_and_passes_no_check_and_nothing_is_written_beside_it() {
    let mut shop = Shop::open().await;
    // The JSON of the last one is well-formed.
    for (sample, ours) in [("payment", "{}"), ("small-long", "18"), ("body", "{}")] {
        shop.java.must(&format!("offer fastjson {sample} {sample}"));
        let check = cli(&shop.site, &format!("check {sample} --json")).await;
        let verdicts = Verdicts::of(check);
        assert_eq!(verdicts.0["codecs"], serde_json::json!({ "fastjson": 1 }), "{verdicts:?}");
        assert_eq!(verdicts.answers(), ["no", "unknown", "unknown"]);
        verdicts.assert_cause("consume", "fastjson, which is not supported");

        for codec in ["json", "kryo5"] {
            let offer = format!("offer {sample} {ours} --delay 1h --json --codec {codec}");
            cli(&shop.site, &offer).await.fails(1, "fastjson");
        }
    }
    let as_json = Verdicts::of(cli(&shop.site, "check body --json --codec json").await);
    as_json.assert_cause("consume", "fastjson");

    // It may be the text of a `StringCodec`, so it is still shown, and a user who says so is believed.
    assert!(cli(&shop.site, "list small-long").await.ok().ends_with("\t17L\n"));
    let as_text = cli(&shop.site, "check small-long --codec string").await.ok();
    assert!(as_text.contains("only if  you parse and write fastjson's"), "{as_text}");
    cli(&shop.site, "offer small-long 18L --delay 1h --codec string").await.ok();
}

#[test]
fn schema_warns_of_each_type_of_the_jdk_that_rust_cannot_handle() {
    let folder = compile(
        "import java.util.*;
         class Failure extends RuntimeException {}
         class Locales extends ArrayList<Locale> {}
         class Task<T extends Calendar> {
           Class<? extends Runnable> handler; List<Date> dates; Map<String, List<BitSet>> flags;
           Locale[] locales; Failure failure; Locales more; T when;
         }",
    );
    let warnings = make_schema(folder.root(), &["Task"]).err;
    let expected = [
        "Failure extends java.lang.RuntimeException",
        "Locales holds java.util.Locale",
        "Task.flags holds java.util.BitSet",
        "Task.locales holds java.util.Locale",
        "Task.when holds java.util.Calendar",
    ];
    assert!(expected.iter().all(|it| warnings.contains(it)), "{warnings}");
    assert_eq!(warnings.matches("which Rust does not support").count(), 5, "{warnings}");
    let types = make_schema(folder.root(), &["Task", "--rust"]).out;
    assert!(types.contains("pub handler: Option<String>"), "{types}");
}
