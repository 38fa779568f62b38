//! The dashboard on a Cluster, through a failover, and with a user who may only read.

use test_support::*;

use super::{Dashboard, first_cells, link, text_of};

#[tokio::test]
async fn on_a_cluster_it_sees_every_master_and_blames_only_the_queues_of_a_full_one() {
    let (site, cluster) = (Site::passive().await, Cluster::start().await);
    let client = Client::builder().url(cluster.url()).transfer(false).connect().await.unwrap();
    let names = ["a", "b", "c"];
    assert_eq!(names.map(|name| cluster.owner(name)), [2, 0, 1]);
    for name in names {
        scatter(&client.blocking_queue(name, StringCodec).unwrap(), 60, 1 << 42).await;
    }
    let dashboard = Dashboard::at(&cluster.url(), &site, "--allow-changes").await;
    dashboard.until("/", "totals", "Pending 180").await;

    cluster.migrate("a", 0);
    let found = dashboard.until("/queue?name=a&q=5*", "rows", "11 found among 60 values,").await;
    assert!(dashboard.press(&found, "bulk", "Cancel").await.contains("Cancelled 11."));
    let first = dashboard.open("/queue?name=b").await;
    assert_eq!(first_cells(&dashboard.open(&link(&first, "pager", "Next")).await).len(), 10);

    cluster.nodes[1].exec("CONFIG SET maxmemory 1");
    dashboard.until("/queue?name=c", "title", "Fault").await;
    dashboard.until("/queue?name=b", "title", "Healthy").await;
    dashboard.until("/", "totals", "Pending 169").await;
}

#[tokio::test]
async fn it_follows_a_sentinel_failover_and_changes_the_new_master() {
    let (site, mut group) = (Site::passive().await, Sentinel::start().await);
    let (_client, queue) = open(Client::builder().url(group.url()).transfer(false)).await;
    scatter(&queue, 20, 1 << 42).await;
    let dashboard = Dashboard::at(&group.url(), &site, "--allow-changes").await;
    let found = dashboard.until("/queue?name=q&q=7", "rows", "1 found among 20 values,").await;

    group.servers[0].kill();
    until(async || {
        let totals = text_of(&dashboard.open("/").await, "totals");
        assert!(!totals.contains("Pending 0"), "{totals}");
        group.master() != 0
    })
    .await;
    until(async || queue.delayed().offer_keyed("k", &s("new"), HOUR, KEEP).await.is_ok()).await;
    dashboard.until("/", "totals", "Pending 21").await;
    assert!(dashboard.press(&found, "<tbody", "Deliver now").await.contains("Delivered 1."));
    // The dashboard tries the value on `{q}` for an instant now and then.
    let master = &group.servers[group.master()];
    until(async || master.get::<Vec<String>>("LRANGE q 0 -1") == ["7"]).await;
}

const KEEP: redisson_queue::IfPending = redisson_queue::IfPending::Keep;

#[tokio::test]
async fn a_read_only_user_sees_every_value_and_is_told_that_a_change_was_refused() {
    let site = Site::passive().await;
    scatter(&site.queue, 60, 1 << 42).await;
    site.queue.put_many(["dead", "ready"].map(s)).await.unwrap();
    site.queue.receiver().receive().await.unwrap().bury("failed").await.unwrap();
    // Redis 6 has no key patterns for reading alone.
    let keys = if site.info("redis_version").starts_with('6') { "~*" } else { "%R~*" };
    site.exec(&format!("ACL SETUSER viewer on >secret +@read +@connection {keys}"));
    let url = site.url().replace("//", "//viewer:secret@");
    let dashboard = Dashboard::at(&url, &site, "--allow-changes").await;

    let overview = dashboard.until("/", "findings", "not examined").await;
    assert!(text_of(&overview, "totals").contains("Pending 60"));
    assert!(!text_of(&overview, "queues").contains("Healthy"));
    let first = dashboard.open("/queue?name=q").await;
    assert_eq!(first_cells(&dashboard.open(&link(&first, "pager", "Next")).await).len(), 10);
    for text in ["59", "ready", "dead"] {
        let search = format!("/queue?name=q&q={text}");
        let found = dashboard.until(&search, "rows", "1 found among 62 values,").await;
        dashboard.until(&link(&found, "<tbody", text), "fields", text).await;
    }

    let before = site.dump();
    let notice = dashboard.press(&first, "bulk", "Cancel").await;
    assert!(notice.contains("NOPERM") && notice.contains("Nothing was changed"), "{notice}");
    assert_eq!(site.dump(), before);
}
