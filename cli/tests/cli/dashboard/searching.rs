//! What a search matches, and what its pages show later.

use test_support::*;

use super::{Dashboard, Form, first_cells, inside, link, text_of};
use crate::queues::finding::offer_orders;
use crate::run::ORDER_SCHEMA;

#[tokio::test]
async fn a_bulk_cancel_shows_what_matched_and_spares_other_customers() {
    let site = Site::passive().await;
    offer_orders(&site).await;
    let dashboard = Dashboard::start(&site, "--allow-changes").await;
    let found = dashboard.until("/queue?name=q&q=4210", "rows", "found among 4 values,").await;
    let shown = text_of(&dashboard.confirmation(&found, "bulk", "Cancel").await, "subject");
    for part in ["2 values", "customerId 1", "cents 1", "cust-12", "cust-7"] {
        assert!(shown.contains(part), "{part}: {shown}");
    }

    let found = dashboard.until("/queue?name=q&q=oslo", "rows", "2 found").await;
    let shown = text_of(&dashboard.confirmation(&found, "bulk", "Cancel").await, "places");
    assert_eq!(shown, "Matched in: ship.city 1 ship.city (a part) 1");
    dashboard.until("/queue?name=q&q=custId%3D4210", "rows", "has the field custId").await;

    let path = "/queue?name=q&q=customerId%3D4210";
    let found = dashboard.until(path, "rows", "1 found among 4 values,").await;
    assert!(dashboard.press(&found, "bulk", "Cancel").await.contains("Cancelled 1."));
    let left = site.queue.delayed().to_vec().await.unwrap();
    assert!(left.len() == 3 && left.iter().all(|it| !it.contains("\"cust-12\"")), "{left:?}");
}

#[tokio::test]
async fn a_reloaded_search_and_a_values_page_follow_the_value() {
    let site = Site::passive().await;
    let ticket = site.queue.delayed().offer(&s("order-7"), HOUR).await.unwrap();
    let dashboard = Dashboard::start(&site, "").await;
    let search = "/queue?name=q&q=order-7";
    let value = link(&dashboard.until(search, "rows", "Pending 1").await, "<tbody", "order-7");
    assert!(text_of(&dashboard.open(&value).await, "main").contains("Pending value"));

    site.queue.delayed().deliver_now(&ticket).await.unwrap();
    assert!(!text_of(&dashboard.open(search).await, "rows").contains("Pending 1"));
    dashboard.until(search, "rows", "Ready 1").await;
    dashboard.until(&value, "main", "Ready value").await;
    site.queue.receiver().receive().await.unwrap().bury("no stock").await.unwrap();
    dashboard.until(&value, "main", "no stock").await;
    site.client.inspector().purge_all_dead("q").await.unwrap();
    let gone = dashboard.until(&value, "main", "is not in the queue").await;
    assert!(!text_of(&gone, "main").contains("delivered"));
}

#[tokio::test]
async fn the_search_and_its_tab_stay_after_an_action_and_after_going_back() {
    let site = Site::with_ready(["a 1", "a 2", "b"].map(s)).await;
    for delivery in site.queue.receiver().receive_many(3, NOW).await.unwrap() {
        delivery.bury("failed").await.unwrap();
    }
    site.queue.delayed().offer(&s("a 3"), HOUR).await.unwrap();
    let dashboard = Dashboard::start(&site, "--allow-changes").await;
    let dead = dashboard.open("/queue?name=q&state=dead").await;
    assert!(inside(&dead, "values").contains(r#"name="state" value="dead""#));

    let found = dashboard.until("/queue?name=q&state=dead&q=a", "rows", "3 found").await;
    let asked = dashboard.confirmation(&found, "<tbody", "Purge").await;
    let back = link(&asked, "<form", "Go back");
    assert_eq!(first_cells(&dashboard.until(&back, "rows", "3 found").await), ["a", "a"]);
    let after = dashboard.send(&Form::of(&asked), "").await;
    let bulk = link(&dashboard.until(&back, "rows", "2 found").await, "bulk", "Purge");
    assert!(after.body.contains(r#"name="q" value="a""#) && bulk.contains("q=a"), "{bulk}");
}

#[tokio::test]
async fn objects_show_in_columns_and_without_a_schema_their_class_and_the_cure() {
    let site = Site::passive().await;
    let mut java = Peer::with(LATEST, &site.url(), "default").await;
    java.call("offerOrder 1 cust-12 3600000").await;
    java.call("offerOrder 2 cust-120 3600000").await;

    let decoding = Dashboard::start(&site, ORDER_SCHEMA).await;
    let page = decoding.until("/queue?name=q&q=cust-12", "rows", "1 found").await;
    let head = inside(&page, "rows").split("</thead>").next().unwrap();
    assert!(head.contains(">id</") && head.contains(">note</"), "{head}");

    let plain = Dashboard::start(&site, "--allow-changes").await;
    let rows = text_of(&plain.open("/queue?name=q").await, "rows");
    for part in ["cust-12 ", "cust-120", "redisson-queue schema app.jar com.shop.Order"] {
        assert!(rows.contains(part), "{part}: {rows}");
    }
    let found = plain.until("/queue?name=q&q=cust-12", "rows", "1 found").await;
    assert!(text_of(&found, "rows").contains("matched in its bytes"));
    // Bytes can match by chance, so only a button of the row itself acts on such a value.
    let asked = plain.until(&link(&found, "bulk", "Cancel"), "subject", "left alone").await;
    assert!(!asked.body.contains("id=\"confirm\""));
    assert!(plain.press(&found, "<tbody", "Cancel").await.contains("Cancelled 1."));
}
